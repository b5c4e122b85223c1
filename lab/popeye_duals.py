#!/usr/bin/env python3
"""Compare keys, duals, tries and set play with Popeye's.

    popeye_duals.py DEEPMATE POPEYE SUITE.epd [POSITIONS]

The positions are the last 2, 3 and 4 moves of the lines that deepmate finds for the suite. Some
are stipulated a move longer than that remainder, which gives cooks and short solutions.
Popeye runs with NoThreat, or it hides defences. Exits with 1 on any difference. Needs python-chess.
"""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import chess
from common import known_mates, popeye_input

Line = tuple[str, ...]
# Every line from the diagram to any move of the tree. A refutation ends in "!".
Trees = dict[str, set[Line]]

LENGTHS = (2, 3, 4)
MOVE = re.compile(r"\s*(\d+)(\.\.\.|\.)(?:(0-0-0|0-0)|[KQRBS]?([a-h]\d)[-*]([a-h]\d)(?:=(\w))?)(.*)")


def solve(deepmate: str, fen: str, *flags: str) -> Any:
    command = [deepmate, "solve", fen, "--json", "--threads", "1", "--hash", "64", *flags]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def positions(deepmate: str, suite: str) -> Iterator[tuple[chess.Board, int]]:
    """One position from each line, with White to move, taking the lengths in turn."""
    known = [(fen, mate) for fen, mate in known_mates(suite) if 4 <= mate <= 9]
    random.Random(1).shuffle(known)
    found = 0
    for fen, mate in known:
        board = chess.Board(fen)
        pv = solve(deepmate, board.fen(), "--any", "--mate", str(mate), "--time", "100ms")["pv"]
        length = LENGTHS[found % len(LENGTHS)]
        remainder = length - (length > 2 and found % 4 == 0)
        if len(pv) >= 2 * remainder - 1:
            for move in pv[: len(pv) - (2 * remainder - 1)]:
                board.push_uci(move)
            found += 1
            yield (board if board.turn else board.mirror()), length


def our_trees(deepmate: str, board: chess.Board, length: int) -> Trees:
    flags = ["--mate", str(length), "--all-keys", "--all-defences", "--tree-limit", "1000000"]
    test = solve(deepmate, board.fen(), *flags)["composer"]
    if test["cut"]:
        raise SystemExit(f"the tree of {board.fen()} is cut: {test['cut']}")

    def lines(moves: list[Any], before: Line) -> Iterator[Line]:
        for move in moves:
            line = (*before, move["move"])
            yield line
            yield from lines(move.get("defences", move.get("continuations", [])), line)
            if "refutation" in move:
                yield (*line, move["refutation"]["move"] + "!")

    return {phase: set(lines(test[phase], ())) for phase in ("keys", "tries", "set_play")}


def popeye_trees(popeye: str, board: chess.Board, length: int) -> Trees:
    options = "NoThreat Variation Try" + ("" if board.is_check() else " SetPlay")
    command, problem = [popeye, "-maxmem", "64M"], popeye_input(board.fen(), f"#{length}", options)
    run = subprocess.run(command, input=problem, capture_output=True, text=True, check=True)
    if "solution finished" not in run.stdout:
        raise SystemExit(f"Popeye fails on {board.fen()}:\n{run.stdout}{run.stderr}")
    trees: Trees = {"keys": set(), "tries": set(), "set_play": set()}
    phase = "set_play"
    line: list[str] = []
    for match in filter(None, map(MOVE.match, run.stdout.splitlines())):
        number, dots, castling, origin, target, promotion, marks = match.groups()
        ply = 2 * int(number) - (2 if dots == "." else 1)
        if castling:
            rank = "18"[ply % 2]
            origin, target = "e" + rank, ("g" if castling == "0-0" else "c") + rank
        move = origin + target + (promotion or "").lower().replace("s", "n")
        if ply == 0:
            phase = "tries" if "?" in marks else "keys"
        line[ply - (phase == "set_play") :] = [move + ("!" if ply == 1 and "!" in marks else "")]
        trees[phase].add(tuple(line))
    return trees


def main() -> None:
    deepmate, popeye, suite, *rest = sys.argv[1:]
    wanted = int(rest[0]) if rest else 210
    seen: set[str] = set()
    totals: Counter[str] = Counter()
    for board, length in positions(deepmate, suite):
        if board.epd() in seen:
            continue
        seen.add(board.epd())
        ours, theirs = our_trees(deepmate, board, length), popeye_trees(popeye, board, length)
        totals[f"mate in {length}"] += 1
        for phase, lines in ours.items():
            totals[f"moves in {phase}"] += len(lines)
            if lines != theirs[phase]:
                totals["differences"] += 1
                print(f"{board.fen()} #{length}: the {phase} differ")
                print("  only deepmate:", sorted(lines - theirs[phase], key=len)[:3])
                print("  only Popeye:  ", sorted(theirs[phase] - lines, key=len)[:3])
        choices = Counter(line[:-1] for line in ours["keys"] if len(line) % 2)
        totals["cooked"] += choices.pop((), 0) > 1
        totals["duals"] += sum(count > 1 for count in choices.values())
        if len(seen) == wanted:
            break
    print(f"{len(seen)} positions, {totals['differences']} differences:", dict(sorted(totals.items())))
    sys.exit(1 if totals["differences"] or len(seen) < wanted else 0)


if __name__ == "__main__":
    main()
