#!/usr/bin/env python3
"""Certifies each mate of a suite as the shortest, and compares the processor time with the search's.

    measure_certificates.py PATH/TO/deepmate SUITE.epd [--longest MOVES]

Each position gets three processes on one thread: `solve`, `solve --certify` and `verify`. The ratio is
what the second takes beyond the first, plus the third, over the first.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from common import known_mates


class Run(NamedTuple):
    result: dict[str, Any]
    seconds: float
    megabytes: float


def run(*command: str) -> Run:
    with subprocess.Popen([*command, "--json", "--threads", "1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        result = json.load(child.stdout)
        _, _, usage = os.wait4(child.pid, 0)
    return Run(result, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deepmate")
    parser.add_argument("suite", type=Path)
    parser.add_argument("--longest", type=int, default=8)
    args = parser.parse_args()
    rows: dict[str, list[tuple[float, float, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        proof = Path(folder, "mate.proof")
        for fen, mate in known_mates(args.suite):
            if not 0 <= mate <= args.longest:
                continue
            solve = (args.deepmate, "solve", fen, "--mate", str(mate), "--tables", "none")
            search = run(*solve)
            write = run(*solve, "--certify", "--proof", str(proof))
            check = run(args.deepmate, "verify", str(proof))
            if not check.result["shortest"] or check.result["mate"] != search.result["mate"]:
                raise SystemExit(f"{fen} is not certified shortest: {check.result}")
            ratio = (write.seconds - search.seconds + check.seconds) / search.seconds
            row = (max(ratio, 0.1), max(write.megabytes, check.megabytes), proof.stat().st_size / 1e6)
            proof.unlink()
            print(f"{fen}: search {search.seconds:.3f} s, with writing {write.seconds:.3f} s, check {check.seconds:.3f} s", flush=True)
            rows[f"mate in {mate}"].append(row)
            rows["the whole suite"].append(row)
    for name, group in sorted(rows.items()):
        ratios, memory, sizes = zip(*group)
        print(
            f"{name}: {len(group)} certified in {statistics.geometric_mean(ratios):.1f} times the search, at most {max(ratios):.0f};"
            f" {max(memory):.0f} MB of memory; files of {statistics.median(sizes):.3f} MB in the median, at most {max(sizes):.1f}"
        )


if __name__ == "__main__":
    main()
