#!/usr/bin/env python3
"""Measures a call from Python, `solve_many` beside the command line, and a pipe that stays open.

Usage: lab/measure_library.py PUZZLES.csv
The package must be installed. The puzzles are those of `make_puzzles --unsolved`.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import deepmate
from common import children_seconds

COMMAND = [sys.executable, "-m", "deepmate", "solve", "--json"]
CALLS = 2000
ROUNDS = 7


def cost(work: Callable[[], None]) -> float:
    start = time.process_time() + children_seconds()
    work()
    return time.process_time() + children_seconds() - start


def each(name: str, fens: list[str], ask: Callable[[str], object]) -> None:
    times = []
    for fen in fens:
        start = time.perf_counter()
        ask(fen)
        times.append(1000 * (time.perf_counter() - start))
    print(f"{name}: median {statistics.median(times):.3f} ms, mean {statistics.mean(times):.3f} ms")


def through_a_pipe(fens: list[str]) -> None:
    with subprocess.Popen([*COMMAND, "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def ask(fen: str) -> bytes:
            assert child.stdin and child.stdout
            child.stdin.write(f"{fen}\n".encode())
            child.stdin.flush()
            return child.stdout.readline()

        ask(fens[0])
        each("a two-mover through a pipe", fens[1:], ask)


def in_bulk(fens: list[str], path: Path, threads: int) -> None:
    def command(*more: str) -> None:
        arguments = [*COMMAND, str(path), f"--threads={threads}", *more]
        subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)

    def module() -> None:
        assert all(answer.mate for answer in deepmate.solve_many(fens, threads=threads))

    # The command's start, which is mostly Python's, does not count against it.
    rounds = [(cost(command) - cost(lambda: command("--help")), cost(module)) for _ in range(ROUNDS)]
    for name, times in zip(["the command line", "solve_many"], zip(*rounds)):
        rate = len(fens) / statistics.median(times)
        print(f"{name}, threads={threads}: {rate:.0f} a processor second")


def main() -> None:
    os.environ["DEEPMATE_TABLES"] = "none"
    puzzles = [(answer.fen, answer.mate) for answer in deepmate.solve_file(sys.argv[1])]
    two_movers = [fen for fen, mate in puzzles if mate == 2][:CALLS]
    each("a two-mover from Python", two_movers, lambda fen: deepmate.solve(fen).keys)
    through_a_pipe(two_movers)
    fens = [fen for fen, _ in puzzles]
    with TemporaryDirectory() as folder:
        path = Path(folder, "puzzles.epd")
        path.write_text("\n".join(fens))
        for threads in (1, 2):
            in_bulk(fens, path, threads)


if __name__ == "__main__":
    main()
