"""A coordinator and its workers."""

from __future__ import annotations

import json
import os
import pathlib
from collections.abc import Iterable
from time import sleep
from typing import TYPE_CHECKING, Any

from . import _native
from ._answer import Answer
from ._options import Options, Path, Position, Time
from ._solver import Engine

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Cluster(Engine):
    """A connection to the coordinator at `url`, whose workers do all the searching.

    `token` defaults to DEEPMATE_TOKEN. `certificate` is a PEM file to trust in place of the public
    authorities. A cluster takes no node limit.
    """

    def __init__(self, url: str, token: str | None = None, certificate: Path | None = None) -> None:
        trusted = None if certificate is None else pathlib.Path(certificate).read_bytes()
        token = token or os.environ.get("DEEPMATE_TOKEN", "").strip() or None
        self._native = _native.Engine.cluster(url, token, trusted)

    def submit(
        self, positions: Iterable[Position], mate: int | None = None, time: Time = None, **options: Unpack[Options]
    ) -> list[int]:
        """Leaves the positions running, and returns the number of their job, or of several if they are very many."""
        if isinstance(positions, str):
            raise TypeError("positions must be many: put a single one in a list")
        return self._native.submit(positions, _native.Question(mate, time, None, options))

    def results(self, job: int, wait: bool = True) -> list[Answer]:
        """A job's answers in order. If it does not `wait` for the end, they are the best so far."""
        while wait and (state := self._manage("show", job)[0])["finished"] < state["positions"]:
            sleep(0.1)
        answers = self._native.results(job)
        return [Answer._of_error(it) if isinstance(it, Exception) else Answer(it) for it in answers]

    def jobs(self) -> list[dict[str, Any]]:
        """The unfinished jobs and the latest finished ones, as `deepmate jobs list --json` prints them."""
        return self._manage("list", 0)

    def pause(self, job: int) -> None:
        """Frees a job's workers and stops its clock."""
        self._manage("pause", job)

    def resume(self, job: int) -> None:
        """Goes on with a job that was paused, cancelled or out of time."""
        self._manage("resume", job)

    def cancel(self, job: int) -> None:
        """Stops a job. Each position keeps its best answer so far."""
        self._manage("cancel", job)

    def _manage(self, action: str, job: int) -> list[dict[str, Any]]:
        jobs: list[dict[str, Any]] = json.loads(self._native.manage(action, job))
        return jobs
