"""What the lab's scripts share."""

import re
import resource
from pathlib import Path


def children_seconds() -> float:
    """The processor time of the child processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def known_mates(suite: str | Path) -> list[tuple[str, int]]:
    """The first four fields of each FEN, and its mate, which is negative if the side to move is mated."""
    found = re.findall(r"(?m)^(\S+ \S+ \S+ \S+) .*?bm #(-?\d+)", Path(suite).read_text())
    return [(fen, int(mate)) for fen, mate in found]


def popeye_input(fen: str, stipulation: str, options: str) -> str:
    """Popeye assumes every castling right and no en passant, so it is told what the FEN says."""
    placement, turn, rights, passed = fen.split()[:4]
    if moved := "".join(rook for right, rook in zip("KQkq", ("h1", "a1", "h8", "a8")) if right not in rights):
        options += f" NoCastling {moved}"
    if passed != "-":
        options += " EnPassant " + "".join(passed[0] + rank for rank in ("765" if turn == "w" else "234"))
    forsyth = placement.replace("N", "S").replace("n", "s")
    return f"BeginProblem\nOption NoBoard {options}\nStipulation {stipulation}\nForsyth {forsyth}\nEndProblem\n"
