"""A game with its forced mates."""

from __future__ import annotations

import csv
import json
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ScannedGame:
    """A game with its forced mates. It prints as `deepmate scan` does."""

    number: int
    line: int
    tags: dict[str, str]
    findings: list[dict[str, Any]]
    """The objects of `deepmate scan --json`."""
    puzzles: list[dict[str, str]]
    """Rows of Lichess's puzzle file, if they were asked for."""
    undecided: int
    """How many searches reached a limit. If none did, no finding is missing."""
    pgn: str = field(repr=False)
    """The annotated game."""
    text: str = field(repr=False)
    error: str | None = None
    """Why the game was not read to its end, and at which line. The moves before that place are scanned.

    With errors="keep", a game that cannot be read at all has this alone.
    """
    warnings: list[str] = field(default_factory=list)
    """What was dropped from the input, or assumed."""

    def __str__(self) -> str:
        return self.text


def of_fields(fields: dict[str, Any]) -> ScannedGame:
    fields["findings"] = [json.loads(line) for line in fields["findings"].split("\n")[:-1]]
    fields["puzzles"] = list(csv.DictReader([fields.pop("header"), *fields["puzzles"].splitlines()]))
    return ScannedGame(**fields)


def of_error(error: Exception) -> ScannedGame:
    return ScannedGame(0, 0, {}, [], [], 0, "", f"error: {error}", str(error))
