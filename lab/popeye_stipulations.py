#!/usr/bin/env python3
"""Compares solutions and processor time with Popeye's, on an EPD file with `stip "h#3";`.

    popeye_stipulations.py DEEPMATE PATH/TO/py FILE [--race] [--time SECONDS] [--cache FILE]

Lines are compared in help and series play, and keys otherwise. With --race, Popeye also runs with
`Intelligent` where that applies, its quicker run counts, and the ratios are given over the problems
that take it 0.2 s or more.
"""

import argparse
import json
import re
import signal
import statistics
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from common import children_seconds, popeye_input

MOVE = re.compile(r"(0-0(?:-0)?)|([a-h][1-8])[-*]([a-h][1-8])(?:=([QRBS]))?")
CASTLING = {"e1g1": "0-0", "e8g8": "0-0", "e1c1": "0-0-0", "e8c8": "0-0-0"}
CROWDED = 14

Run = tuple[float, list[str]]


def timed(command: list[str], text: str, limit: float) -> tuple[float, str] | None:
    def restrict() -> None:
        signal.setitimer(signal.ITIMER_PROF, limit)

    before = children_seconds()
    done = subprocess.run(command, input=text, capture_output=True, text=True, preexec_fn=restrict, check=False)
    seconds = children_seconds() - before
    if done.returncode < 0 and done.returncode != -signal.SIGPROF:
        raise SystemExit(f"{command[0]} crashes on:\n{text}")
    return (seconds, done.stdout) if done.returncode >= 0 else None


def run_popeye(popeye: str, fen: str, stipulation: str, option: str, limit: float) -> Run | None:
    done = timed([popeye, "-maxmem", "256M"], popeye_input(fen, stipulation, option), limit)
    if done is None:
        return None
    if "Time =" not in done[1]:
        raise SystemExit(f"Popeye fails on {fen}:\n{done[1]}")
    solutions = []
    for line in re.findall(r"(?m)^ +1\..*", done[1]):
        moves = [castle or a + b + role.lower().replace("s", "n") for castle, a, b, role in MOVE.findall(line)]
        moves = [CASTLING.get(move, move) for move in moves]
        if "h" in stipulation or "ser" in stipulation:
            solutions.append(" ".join(moves))
        elif "!" in line and "..." not in line:
            solutions.append(moves[0])
    return done[0], solutions


def run_ours(deepmate: str, line: str, limit: float) -> Run | None:
    done = timed([deepmate, "solve", "-", "--json", "--threads=1", "--hash=256"], line + "\n", limit)
    if done is None:
        return None
    answer = json.loads(done[1])
    solutions = [" ".join(CASTLING.get(move, move) for move in moves) for moves in answer["solutions"]]
    return (done[0], solutions) if answer["complete"] else None


def special_moves(fen: str, solutions: list[str]) -> list[str]:
    rights, passed = fen.split()[2:]
    has = {
        "a right to castle": rights != "-",
        "a right to take en passant": passed != "-",
        "castling in a solution": rights != "-" and any("0-0" in line for line in solutions),
        "a promotion in a solution": any(len(move) == 5 and move[0] != "0" for it in solutions for move in it.split()),
    }
    return [name for name, holds in has.items() if holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("deepmate", "popeye", "epd"):
        parser.add_argument(name)
    parser.add_argument("--race", action="store_true")
    parser.add_argument("--time", type=float, default=10)
    parser.add_argument("--cache", type=Path, help="keep Popeye's results here, to run it only once")
    args = parser.parse_args()
    cache: dict[str, Run | None] = {}
    if args.cache and args.cache.exists():
        cache.update(map(json.loads, args.cache.read_text().splitlines()))
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])
    features: Counter[str] = Counter()
    ratios: dict[str, list[float]] = defaultdict(list)
    for line in Path(args.epd).read_text().splitlines():
        fen, stipulation = re.findall(r'(.*?) stip "(.*?)"', line)[0]
        if line not in cache:
            best = None
            for option in ["Intelligent", ""] if args.race and re.match("h[#=]", stipulation) else [""]:
                best = run_popeye(args.popeye, fen, stipulation, option, best[0] if best else args.time) or best
            cache[line] = best
            if args.cache:
                with args.cache.open("a") as file:
                    print(json.dumps([line, best]), file=file)
        kind, theirs = stipulation.rstrip("0123456789."), cache[line]
        ours = run_ours(args.deepmate, line, args.time) if theirs else None
        if theirs is None or ours is None:
            counts[kind][3] += 1
            if theirs:
                print(f"only Popeye finishes: {line}")
            continue
        expected, found = sorted(theirs[1]), sorted(ours[1])
        for index, holds in enumerate([True, bool(expected), expected != found]):
            counts[kind][index] += holds
        is_crowded = sum(letter.isalpha() for letter in fen.split()[0]) >= CROWDED
        features.update(special_moves(fen, expected) + ["crowded"] * is_crowded)
        if expected != found:
            print(f"differs: {line}\n  only Popeye: {set(expected) - set(found)}\n  only ours: {set(found) - set(expected)}")
        if args.race and theirs[0] >= 0.2:
            ratios[f"{kind} {'crowded' if is_crowded else 'sparse'}"].append(theirs[0] / ours[0])
            print(f"{line} {theirs[0]:.2f} s against {ours[0]:.3f} s", file=sys.stderr)
    for kind, (compared, solved, different, unfinished) in counts.items():
        print(f"{kind}: {compared} compared, {solved} with a solution, {different} differ; {unfinished} unfinished")
    print(", ".join(f"{name}: {count}" for name, count in sorted(features.items())))
    for group, values in sorted(ratios.items()):
        print(f"{group}: {statistics.geometric_mean(values):.1f} times as fast on {len(values)}, at least {min(values):.1f}")
    sys.exit(any(count[2] for count in counts.values()))


if __name__ == "__main__":
    main()
