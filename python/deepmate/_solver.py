"""The solver, and the functions that need none."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native, _repair, _scan
from ._answer import Answer, Progress
from ._errors import BadInputError
from ._options import Errors, Options, Path, Position, Time
from ._repair import Repairs
from ._scan import ScannedGame

if TYPE_CHECKING:
    from typing_extensions import Unpack

_T = TypeVar("_T")


class Engine:
    """What a `Solver` and a `Cluster` can both be asked."""

    _native: _native.Engine

    def solve(
        self,
        position: Position,
        mate: int | None = None,
        time: Time = None,
        *,
        nodes: int | None = None,
        progress: Callable[[Progress], object] | None = None,
        **options: Unpack[Options],
    ) -> Answer:
        """Like `deepmate.solve`."""

        def report(best: _native.Answer | None, nodes: int, seconds: float) -> object:
            return progress and progress(Progress(Answer(best) if best else None, nodes, seconds))

        question = _native.Question(mate, time, nodes, options)
        return Answer(self._native.solve(position, question, report if progress else None))

    def solve_many(
        self,
        positions: Iterable[Position],
        mate: int | None = None,
        time: Time = 10.0,
        *,
        nodes: int | None = None,
        errors: Errors = "raise",
        **options: Unpack[Options],
    ) -> Generator[Answer, None, None]:
        """Like `deepmate.solve_many`."""
        if isinstance(positions, str | os.PathLike):
            raise TypeError("positions must be many: use solve for one, and solve_file for a file")
        stream = self._native.solve_many(positions, _native.Question(mate, time, nodes, options))
        return _results(stream, errors, Answer, Answer._of_error)

    def solve_file(
        self,
        path: Path,
        mate: int | None = None,
        time: Time = 10.0,
        *,
        nodes: int | None = None,
        errors: Errors = "raise",
        **options: Unpack[Options],
    ) -> Generator[Answer, None, None]:
        """Like `deepmate.solve_file`."""
        os.stat(path)  # For Python's own FileNotFoundError.
        stream = self._native.solve_file(path, _native.Question(mate, time, nodes, options))
        return _results(stream, errors, Answer, Answer._of_error)


class Solver(Engine):
    """Threads, and tables that outlive each question. Any number of threads may share it.

    `threads` defaults to all cores, and `hash_mb` to 256 or what fits a container. `tables` is the
    folder of endgame tables, or "none"; it defaults to DEEPMATE_TABLES, and else to the user's
    cache folder.
    """

    def __init__(
        self, threads: int | None = None, hash_mb: int | None = None, tables: Path | None = None
    ) -> None:
        self._native = _native.Engine.solver(threads, hash_mb, tables, False)

    def repair(
        self,
        position: Position,
        mate: int | None = None,
        time: Time = None,
        *,
        progress: Callable[[Repairs], object] | None = None,
        **options: Unpack[Options],
    ) -> Repairs:
        """Like `deepmate.repair`."""
        for name in ("goal", "certify", "refutations", "rules", "first", "strict"):
            if options.get(name) is not None:
                warnings.warn(f"{name} has no effect on a repair", stacklevel=2)

        def report(text: str) -> object:
            return progress and progress(_repair.of_json(text))

        return _repair.of_json(self._native.repair(position, _native.Question(mate, time, None, options), report))

    def scan(
        self,
        path: Path,
        mate: int = 3,
        time: Time = 1.0,
        *,
        nodes: int | None = None,
        puzzles: bool = False,
        errors: Errors = "raise",
        encoding: str | None = None,
        language: str | None = None,
    ) -> Generator[ScannedGame, None, None]:
        """Like `deepmate.scan`."""
        os.stat(path)
        question = _native.Question(None, time, nodes, {"encoding": encoding, "language": language})
        stream = self._native.scan(path, question, mate, puzzles)

        def game(fields: dict[str, Any]) -> ScannedGame:
            if fields["error"] and errors == "raise":
                warnings.warn(f"{fields['error']}; scanned up to there", stacklevel=3)
            return _scan.of_fields(fields)

        return _results(stream, errors, game, _scan.of_error)


def _results(
    stream: _native.Stream,
    errors: Errors,
    wrap: Callable[[Any], _T],
    keep: Callable[[Exception], _T],
) -> Generator[_T, None, None]:
    if errors not in ("raise", "keep"):
        raise BadInputError(f"errors is {errors!r}, but must be 'raise' or 'keep'")

    def results() -> Generator[_T, None, None]:
        # A traceback keeps the stream alive, and its searches must not go on behind a notebook.
        try:
            for item in stream:
                if not isinstance(item, Exception):
                    yield wrap(item)
                elif errors == "keep" and isinstance(item, BadInputError | TypeError):
                    yield keep(item)
                else:
                    raise item
        finally:
            stream.close()

    return results()


@functools.lru_cache(maxsize=2, typed=True)
def _shared(threads: int | None) -> Solver:
    return Solver(threads)


def _solver(threads: int | None, nodes: int | None) -> Solver:
    """Under a node limit, nothing may be left of earlier calls."""
    if nodes is None:
        return _shared(threads)
    solver = Solver.__new__(Solver)
    solver._native = _native.Engine.solver(threads, None, None, True)
    return solver


def solve(
    position: Position,
    mate: int | None = None,
    time: Time = None,
    threads: int | None = None,
    *,
    nodes: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    **options: Unpack[Options],
) -> Answer:
    """Finds the shortest mate of a FEN, or of a `chess.Board` with its history.

    It looks no further than `mate` moves. After `time` seconds or about `nodes` nodes, the best
    answer so far stands; with `nodes` and threads=1 it is the same on every run. With no limit, it
    runs until the position is solved or Ctrl-C is pressed. `threads` defaults to all cores.

    `progress` is called about 20 times a second, and stops the search by returning True.
    `deepmate.Options` lists the other keywords. Raises BadInputError.
    """
    solver = _solver(threads, nodes)
    return solver.solve(position, mate, time, nodes=nodes, progress=progress, **options)


def solve_many(
    positions: Iterable[Position],
    mate: int | None = None,
    time: Time = 10.0,
    threads: int | None = None,
    *,
    nodes: int | None = None,
    errors: Errors = "raise",
    **options: Unpack[Options],
) -> Generator[Answer, None, None]:
    """Solves a position on each core, and yields the answers in order.

    The limits hold for each position. `positions` may be endless: it is read at most a few thousand
    ahead. A bad position raises BadInputError, or with errors="keep" has the verdict "error".
    """
    solver = _solver(threads, nodes)
    return solver.solve_many(positions, mate, time, nodes=nodes, errors=errors, **options)


def solve_file(
    path: Path,
    mate: int | None = None,
    time: Time = 10.0,
    threads: int | None = None,
    *,
    nodes: int | None = None,
    errors: Errors = "raise",
    **options: Unpack[Options],
) -> Generator[Answer, None, None]:
    """Like `solve_many`, for any file that `deepmate solve` reads. Its solutions are audited."""
    solver = _solver(threads, nodes)
    return solver.solve_file(path, mate, time, nodes=nodes, errors=errors, **options)


def repair(
    position: Position,
    mate: int | None = None,
    time: Time = None,
    threads: int | None = None,
    *,
    progress: Callable[[Repairs], object] | None = None,
    **options: Unpack[Options],
) -> Repairs:
    """Tries every small change to a cooked or dualled mate in `mate`, and keeps the sound versions.

    The author's line must still work: the `solution`, or else the main line of any key of full length.
    After `time` seconds, the repairs so far stand. `progress` gets them when there are new ones, and
    stops the search by returning True. Raises BadInputError.
    """
    return _shared(threads).repair(position, mate, time, progress=progress, **options)


def scan(
    path: Path,
    mate: int = 3,
    time: Time = 1.0,
    threads: int | None = None,
    *,
    nodes: int | None = None,
    puzzles: bool = False,
    errors: Errors = "raise",
    encoding: str | None = None,
    language: str | None = None,
) -> Generator[ScannedGame, None, None]:
    """Yields each game of a PGN file, with the mates that its players had, missed or allowed.

    The limits hold for each position. `puzzles` also makes puzzles of those with a single solution.
    `encoding` and `language` are as in `deepmate.Options`.
    """
    solver = _solver(threads, nodes)
    return solver.scan(
        path, mate, time, nodes=nodes, puzzles=puzzles, errors=errors, encoding=encoding, language=language
    )
