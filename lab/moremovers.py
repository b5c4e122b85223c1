#!/usr/bin/env python3
"""Measure the composer's test of moremovers, and the repairs, on one thread.

    moremovers.py long DEEPMATE SUITE.epd COUNT
        How much of the main line is decided after 5 s, in problems of 12 to 40 moves.
    moremovers.py duals DEEPMATE SUITE.epd COUNT REFERENCE
        The cooks and main-line duals after 2 s, against those of the exhaustive test of REFERENCE, which
        is any build of deepmate. The problems are variations of the suite's, with a man moved or removed.
    moremovers.py repairs DEEPMATE SUITE.epd COUNT POPEYE
        Whether Popeye finds each repair sound. The problems are cooked variations of the last 2 to 5 moves
        of the suite's lines.

Times are processor time, so that a busy machine does not change them. That needs Linux.
"""

import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from common import known_mates, popeye_input

Line = tuple[str, ...]

MACHINE = ["--threads", "1", "--tables", "none"]
LONGEST_REFERENCE = float(os.environ.get("LONGEST_REFERENCE", "120"))
SHORTEST_REFERENCE = 10
LONGEST_STOP = 5
MOST_OF_A_PROBLEM = 12


def run(command: list[str], limit: float) -> tuple[list[Any], float]:
    """The JSON lines of a command that is interrupted after `limit` seconds, and the seconds that it took."""
    with tempfile.TemporaryFile() as out:
        child = subprocess.Popen(command + MACHINE, stdout=out, stderr=subprocess.DEVNULL)
        seconds, is_stopped = 0.0, False
        while child.poll() is None:
            fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
            seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
            if seconds >= limit and not is_stopped:
                child.send_signal(signal.SIGINT)
                is_stopped = True
            if seconds >= limit + LONGEST_STOP:
                child.kill()
            time.sleep(min(0.05, limit / 10))
        out.seek(0)
        return [json.loads(line) for line in out], seconds


def solve(deepmate: str, fen: str, mate: int, limit: float, *flags: str) -> tuple[Any, float]:
    objects, seconds = run([deepmate, "solve", fen, "--mate", str(mate), "--json", *flags], limit)
    return objects[0] if objects else {}, seconds


def problems(suite: str, shortest: int, longest: int) -> list[tuple[str, int]]:
    found = [(fen, mate) for fen, mate in known_mates(suite) if shortest <= mate <= longest]
    random.Random(1).shuffle(found)
    return found


def variation(fen: str, rng: random.Random) -> str:
    """With a man removed, or moved to a square beside it. It may be illegal."""
    squares = list(re.sub(r"\d", lambda gap: "1" * int(gap[0]), fen.split()[0]))
    place = rng.choice([place for place, man in enumerate(squares) if man not in "1/Kk"])
    man, squares[place] = squares[place], "1"
    beside = place + rng.choice([-9, -1, 1, 9])
    if rng.random() < 0.5 and 0 <= beside < len(squares) and squares[beside] == "1":
        squares[beside] = man
    return re.sub("1+", lambda gap: str(len(gap[0])), "".join(squares)) + f" {fen.split()[1]} - -"


def long(deepmate: str, suite: str, count: int) -> None:
    found = whole = eight = 0
    for fen, mate in problems(suite, 12, 40)[:count]:
        answer, _ = solve(deepmate, fen, mate, 5, "--all-keys")
        test = answer["composer"]
        statuses = "".join(move["status"][0] for move in test["main_line"])
        print(f"{fen} #{mate} {statuses} {test['statement']}", flush=True)
        if answer["verdict"] == "mate":
            found += 1
            whole += len(statuses) == answer["mate"] and test["main_line"][-1]["san"].endswith("#")
            eight += "o" not in statuses[-8:]
    print(f"{found} mates, {whole} with the whole main line, {eight} with the last eight moves decided")


def choice(test: Any, line: Line) -> set[str] | None:
    """The attacks that a tree has after a line, if it holds that line."""
    attacks = test["keys"]
    for attack, defence in zip(line[::2], line[1::2], strict=True):
        defences: list[Any] = next((it.get("defences", []) for it in attacks if it["move"] == attack), [])
        attacks = next((it["continuations"] for it in defences if it["move"] == defence), [])
    return {attack["move"] for attack in attacks} or None


def starts(line: list[str]) -> Iterator[Line]:
    return (tuple(line[:ply]) for ply in range(0, len(line), 2))


def tests(deepmate: str, suite: str, reference: str) -> Iterator[tuple[str, Any, Any]]:
    """Variations whose exhaustive test takes long enough, each with its test after 2 s and the reference's answer.

    Variations of one problem take about as long, so a problem is left after a few that do not fit.
    """
    rng, seen = random.Random(1), set()
    for original, mate in problems(suite, 8, 11):
        fitting = misfits = 0
        for fen in [original, *(variation(original, rng) for _ in range(30))]:
            if fitting == MOST_OF_A_PROBLEM or misfits > fitting + 1:
                break
            if fen in seen or solve(deepmate, fen, mate, 0.1, "--any")[0].get("verdict") != "mate":
                continue
            seen.add(fen)
            answer, _ = solve(deepmate, fen, mate, 2, "--all-keys")
            misfits += 1
            # The others take the reference too little time, or far too much.
            if answer["composer"]["all_keys"] or answer["at_least"] < mate - 2:
                continue
            whole, seconds = solve(reference, fen, mate, LONGEST_REFERENCE, "--all-keys", "--refutations", "0")
            if not whole or whole["composer"]["cut"] == "stopped" or seconds < SHORTEST_REFERENCE:
                print(f"{fen} #{mate} is left out after {seconds:.0f} s", flush=True)
                continue
            fitting, misfits = fitting + 1, misfits - 1
            yield f"{fen} #{mate} {seconds:.0f} s", answer["composer"], whole


def duals(deepmate: str, suite: str, count: int, reference: str) -> None:
    tested = true = reported = false = unchecked = 0
    for name, quick, whole in islice(tests(deepmate, suite, reference), count):
        test = whole["composer"]
        line = [move for it in quick["main_line"] for move in (it["move"], (it["defence"] or it)["move"])]
        # A problem may have several main lines, so the reference's tree is read along the one that is shown.
        for start, move in zip(starts(line), quick["main_line"], strict=True):
            known, shown = choice(test, start), {move["move"], *move["others"]}
            if known is None:
                unchecked += len(move["others"])
            else:
                true += len(known) - 1
                reported += max(len(known & shown) - 1, 0)
                false += len(shown - known) if move["others"] else 0
        tested += 1
        print(f"{name}: so far {reported} of {true}, {false} false, {unchecked} off the tree", flush=True)
    print(f"{tested} problems: {reported} of {true} cooks and duals, {false} false, {unchecked} off the reference's tree")


def is_sound(popeye: str, fen: str, mate: int) -> bool:
    """Whether Popeye has one key, and none in a move less."""

    def keys(moves: int) -> int:
        text = popeye_input(fen, f"#{moves}", "HalfDuplex" if fen.split()[1] == "b" else "")
        done = subprocess.run([popeye, "-maxmem", "16M"], input=text, capture_output=True, text=True, check=True)
        return len(re.findall(r"(?m)^ +1\.\S.*!$", done.stdout))

    return keys(mate) == 1 and keys(mate - 1) == 0


def repairs(deepmate: str, suite: str, count: int, popeye: str) -> None:
    rng, cooked, mended, checked, sound = random.Random(1), 0, 0, 0, 0
    pool = problems(suite, 5, 8)
    while cooked < count:
        mate = 2 + cooked % 4
        # Popeye takes too long over the many versions of a heavy moremover.
        fen, length = rng.choice([it for it in pool if mate < 4 or sum(map(str.isalpha, it[0].split()[0])) <= 12])
        line = solve(deepmate, fen, length, 0.1, "--any")[0]["pv"]
        fen = variation(solve(deepmate, fen, 1, 0.1, "--moves", " ".join(line[: 1 - 2 * mate]))[0]["fen"], rng)
        answer, _ = solve(deepmate, fen, mate, 0.2, "--all-keys", "--refutations", "0")
        if answer.get("soundness") != "cooked" or answer["mate"] != mate or answer["composer"]["cut"]:
            continue
        found, seconds = run([deepmate, "repair", fen, "--mate", str(mate)], 60)
        good = sum(is_sound(popeye, repair["fen"], mate) for repair in found)
        cooked, mended, checked, sound = cooked + 1, mended + bool(found), checked + len(found), sound + good
        print(f"{fen} #{mate}: {len(found)} repairs in {seconds:.2f} s, {good} sound by Popeye", flush=True)
    print(f"{mended} of {cooked} problems mended; Popeye finds {sound} of {checked} repairs sound")


def main() -> None:
    match sys.argv[1:]:
        case ["long", deepmate, suite, count]:
            long(deepmate, suite, int(count))
        case ["duals", deepmate, suite, count, reference]:
            duals(deepmate, suite, int(count), reference)
        case ["repairs", deepmate, suite, count, popeye]:
            repairs(deepmate, suite, int(count), popeye)
        case _:
            raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
