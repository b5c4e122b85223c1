"""What the functions take."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from os import PathLike
from typing import Literal, Protocol, TypeAlias, TypedDict


class Move(Protocol):
    """Such as a `chess.Move`."""

    def uci(self) -> str: ...


class Board(Protocol):
    """Such as a `chess.Board`."""

    @property
    def move_stack(self) -> Sequence[Move]: ...

    def fen(self) -> str: ...

    def root(self) -> "Board": ...


Position: TypeAlias = str | Board
Moves: TypeAlias = str | Move | Iterable[str | Move]
Path: TypeAlias = str | PathLike[str]
Errors: TypeAlias = Literal["raise", "keep"]
Pieces: TypeAlias = Literal["S", "N", "german", "french", "figurines"]
Time: TypeAlias = float | timedelta | None


class Options(TypedDict, total=False):
    """What else can be asked of a position. Moves are in SAN or UCI notation."""

    goal: Literal["shortest", "any", "all-keys"] | None
    """The shortest mate (the default), the first that is found, or every key."""
    test: bool | None
    """Work out the composer's test with the answer, so that `Answer.tree` need not search."""
    certify: bool | None
    """`Answer.proof` also shows what is ruled out: a shorter mate, any mate, or another key."""
    stip: str | None
    """A stipulation in Popeye's spelling, such as "h#2" or "s#3". The side to move begins."""
    post_key: bool | None
    """The key of `stip` has been played, and the defender is to move. It implies `test`."""
    intended: int | None
    """How many solutions a sound problem has. The default is one. For a direct mate it implies `test`."""
    refutations: int | None
    """A first move that fails to no more defences than this is a try. The default is one. It implies `test`."""
    rules: Literal["problem", "game"] | None
    """In a game the defender may claim a draw. The default is "game" after any moves."""
    board: Literal["8x8", "3x3"] | None
    moves: Moves | None
    """Play these first. They count for repetition."""
    first: Moves | None
    """Search only these first moves."""
    hint: Moves | None
    """Try this line first. It never changes a verdict."""
    solution: Moves | None
    """Audit this line: is each move legal, the quickest and the only one?"""
    language: str | None
    """The language of the piece letters in all moves, by its ISO 639-1 code, such as "de"."""
    strict: bool | None
    """With no solution given, still look for a second key."""
    pgn_moves: Literal["history", "solution"] | None
    """What the moves of a game in a PGN file are."""
    encoding: str | None
    """The encoding of a file that has no byte-order mark, such as "windows-1251". The default is UTF-8."""
