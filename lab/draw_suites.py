#!/usr/bin/env python3
"""Draw the benchmark suites from a copy of github.com/vondele/matetrack, at commit c88991a."""

import argparse
import hashlib
import json
import re
import sys
from pathlib import Path

SUITE_LINES = Path(__file__).with_name("suite-lines.json")
PROBLEM = re.compile(r"(\S+ [wb] \S+ \S+) .*?(bm #-?\d+;)")
# Line numbers mean other problems in any other version of the file.
DIGEST = "992087442d38a2d8bc3db9331edf900865c3aba4f58ebb3bb48ddb804125d0ef"


def draw(lines: list[str], numbers: list[int]) -> str:
    """The position and the known mate from each of the lines, counted from 1."""
    matches = (PROBLEM.match(lines[number - 1]) for number in numbers if number <= len(lines))
    return "".join(f"{match[1]} {match[2]}\n" for match in matches if match)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("matetrack", type=Path, help="its matetrack.epd")
    parser.add_argument("folder", type=Path, help="where the suites go")
    args = parser.parse_args()
    try:
        lines = args.matetrack.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        suites = {
            name: draw(lines, numbers)
            for name, numbers in json.loads(SUITE_LINES.read_text()).items()
        }
        if hashlib.sha256("".join(suites.values()).encode()).hexdigest() != DIGEST:
            sys.exit(f"{args.matetrack} is not matetrack.epd of commit c88991a: check that one out")
        args.folder.mkdir(parents=True, exist_ok=True)
        for name, text in suites.items():
            (args.folder / f"{name}.epd").write_text(text)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
