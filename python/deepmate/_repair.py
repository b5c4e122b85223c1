"""The sound versions of a cooked or dualled problem."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Repair:
    """A version that is proven sound, and in which the author's line works."""

    fen: str
    change: str
    """In words: "add a black pawn on e6"."""
    soundness: Literal["sound"]
    men: int
    duals: int
    main_line_duals: int
    full_length_duals: int
    short_duals: int
    line: str
    """Its main line in SAN, with move numbers."""


@dataclass(frozen=True)
class Repairs:
    """The repairs of a problem. It can be iterated and indexed as `found` is."""

    found: list[Repair]
    """Those with the fewest men first, and of them those with the fewest duals."""
    verdict: str | None
    """What the composer's test says of the problem as it stands, once that is known."""
    versions: int
    tested: int
    complete: bool
    """False if the search was stopped before every version was tested."""

    def __iter__(self) -> Iterator[Repair]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def __getitem__(self, index: int) -> Repair:
        return self.found[index]


def of_json(text: str) -> Repairs:
    fields = json.loads(text)
    return Repairs([Repair(**json.loads(repair)) for repair in fields.pop("found")], **fields)
