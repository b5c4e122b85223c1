"""What is found out about a position."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _notebook
from ._errors import Error
from ._options import Pieces, Time


class Answer:
    """What is proven about a position. It prints as the command line does."""

    verdict: Literal[
        "mate", "mated", "no-mate", "solved", "no-solution", "unknown", "game-over", "error"
    ]
    """Of the side to move. "no-mate" is proven; "unknown" means that the search was stopped.
    "solved" and "no-solution" are for other stipulations than direct mate."""
    mate: int | None
    """The length of the proven mate, whoever gives it."""
    longer_mate: int | None
    """With no mate within the limit: the length of the shortest proven one beyond it."""
    at_least: int | None
    """No shorter mate exists. None if there is no mate at all."""
    shortest: bool
    """Whether `mate` equals `at_least`."""
    keys: list[str]
    """One key in UCI notation, or with goal="all-keys" each, the quickest first."""
    all_keys: bool
    """Whether all keys were sought, and none is missing."""
    pv: list[str]
    """A line in UCI notation that is `mate` moves long and ends in mate."""
    san: list[str]
    """The same line in SAN."""
    numbered_line: str
    """The same with move numbers: "1. Ra6 bxa6 2. b7#"."""
    stip: str | None
    """The stipulation, unless it is a direct mate."""
    solutions: list[list[str]]
    """Under such a stipulation: whole lines in help and series play, and otherwise a key each."""
    complete: bool
    """Whether none of `solutions` is missing."""
    headline: str
    """The verdict as a sentence: "White mates in 2"."""
    stated: Literal["right", "wrong", "open"] | None
    """How the mate that the position's file states compares."""
    audit: Literal["sound", "cooked", "wrong", "open"] | None
    """How the given solution compares."""
    notes: list[str]
    """In words: a wrong stated mate, the faults of a solution, a draw that spoils the mate."""
    warnings: list[str]
    """What was dropped from the input, or assumed."""
    stopped: bool
    """Whether a limit ended the work. What the answer says is proven all the same."""
    nodes: int
    seconds: float
    fen: str
    """The position that was solved, after any moves."""
    rules: Literal["problem", "game"]
    id: str | None
    """What the position's file calls it."""
    line: int | None
    """Where it starts in its file."""
    fields: dict[str, str]
    """Its EPD operations, CSV cells or PGN tags."""
    error: str | None
    """Why the verdict is "error". All else is then empty."""
    _text: str
    _json: str

    def __init__(self, native: _native.Answer) -> None:
        self._native: _native.Answer | None = native

    @staticmethod
    def _of_error(error: Exception) -> Answer:
        empty = {"bool": False, "int": 0, "float": 0.0, "str": ""}
        answer = Answer.__new__(Answer)
        for name, kind in Answer.__annotations__.items():
            setattr(answer, name, [] if kind.startswith("list") else empty.get(kind))
        answer.verdict, answer.error, answer.fields, answer._native = "error", str(error), {}, None
        answer.headline = answer._text = f"error: {error}"
        answer._json = json.dumps({"verdict": "error", "error": answer.error})
        return answer

    if not TYPE_CHECKING:
        # Most callers read few fields of many answers, so each is made when it is first read.
        def __getattr__(self, name: str) -> object:
            native = self.__dict__.get("_native")
            if native is None:
                raise AttributeError(name)
            value = self.__dict__[name] = native.field(name)
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *Answer.__annotations__})

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in Answer.__annotations__} | {"_native": None}

    def to_dict(self) -> dict[str, Any]:
        """The object that `deepmate solve --json` prints, with every detail of an audit."""
        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def proof(self, time: Time = None) -> str:
        """The text of a checked proof file. Raises TimeoutError if `time` is not enough."""
        return self._with_solver().proof(time)

    def tree(self, time: Time = None, pieces: Pieces = "S") -> Tree:
        """The composer's test, for an answer with goal="all-keys". `pieces` is for `magazine`."""
        fields, details = map(json.loads, self._with_solver().tree(time, pieces))
        return Tree(details=details, **fields)

    def _with_solver(self) -> _native.Answer:
        if self._native is None:
            raise Error(self.error or "a copied answer has no solver: solve the position again")
        return self._native

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<Answer {self.headline}{': ' if self.numbered_line else ''}{self.numbered_line}>"

    def _repr_html_(self) -> str | None:
        if self.error:
            return None
        first_moves = sorted({line[0] for line in self.solutions}) or self.keys or self.pv[:1]
        return _notebook.figure(self.fen, first_moves, self._text)


@dataclass(frozen=True)
class Progress:
    """How a search is coming on."""

    best: Answer | None
    """The best answer so far, once there is one."""
    nodes: int
    seconds: float


@dataclass(frozen=True)
class Tree:
    """A problem's keys with their threats, variations and duals, its tries and its set play."""

    sound: bool
    """Whether it is proven that there are as many solutions as intended, and none is short."""
    duals: int
    complete: bool
    """False if a limit cut the tree short."""
    statement: str | None
    """Of a direct mate, what an editor can quote: "C+", or how far the test has got."""
    text: str = field(repr=False)
    magazine: str = field(repr=False)
    """As a magazine prints it: "1.Ra6! (zugzwang) bxa6 2.b7#; B~ 2.Rxa7#"."""
    pgn: str = field(repr=False)
    html: str = field(repr=False)
    """One page with a board."""
    details: dict[str, Any] = field(repr=False)
    """The `composer` object of `deepmate solve --all-keys --json`."""

    @property
    def main_line(self) -> list[dict[str, Any]]:
        """For each attacker's move: `move`, `san`, `others`, and the `status` "unique", "dual" or "open"."""
        moves: list[dict[str, Any]] = self.details["main_line"]
        return moves

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Verified:
    """What a proof shows. Only one that was made with `certify=True` rules anything out."""

    fen: str
    verdict: Literal["mate", "mated", "no-mate"]
    mate: int | None
    """The mate is forced within this many moves."""
    rules: Literal["problem", "game"]
    start: str
    """The position from which `moves` lead to `fen`."""
    moves: list[str]
    at_least: int | None
    """No mate is shorter. None if there is none at all."""
    shortest: bool
    keys: list[str]
    """No first move but these mates within `keys_within` moves. Empty if the proof does not say."""
    keys_within: int | None
    only_key: bool


def verify(proof: str | bytes) -> Verified:
    """Checks the text of a proof file, without trusting the solver. Raises ProofError."""
    if not isinstance(proof, str | bytes):
        raise TypeError(f"a proof must be the text of its file, not {type(proof).__name__}")
    shown = json.loads(_native.verify(proof.encode() if isinstance(proof, str) else proof))
    shown["keys"] = shown["keys"] or []
    return Verified(**{name: shown[name] for name in Verified.__annotations__})
