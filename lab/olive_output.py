#!/usr/bin/env python3
"""Calls deepmate and Popeye as Olive does, and reads both outputs with Olive's own parser.

    olive_output.py DEEPMATE PATH/TO/py OLIVE_FOLDER FILE.olv

It compares the lines of play that the parser finds, for each orthodox problem that Popeye solves
within a few seconds. Needs PyYAML.
"""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml  # type: ignore[import-untyped]

SECONDS = 3


class Orthodox:
    """Stands in for Olive's table of options."""

    def is_popeye_option(self, option: str) -> bool:
        return option.split()[0] in ("Defence", "SetPlay", "EnPassant", "Duplex", "NoCastling")

    def is_special_condition(self, option: str) -> bool:
        return False


def output(program: str, text: str) -> str | None:
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        try:
            done = subprocess.run(
                [program, "-maxmem", "64M", file.name], capture_output=True, text=True, timeout=SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            return None
    return done.stdout


def paths(node: Any) -> set[tuple[str, ...]]:
    move = getattr(node, "move", None)
    name = f"{move.dep} {move.arr} {move.mark}" if move is not None and hasattr(move, "dep") else str(getattr(node, "id", ""))
    return {(name, *rest) for child in node.siblings for rest in paths(child)} or {(name,)}


def main() -> None:
    deepmate, popeye, folder, collection = sys.argv[1:]
    sys.path.insert(0, folder)
    olive = importlib.import_module("legacy.popeye")
    same = different = 0
    for problem in yaml.load_all(Path(collection).read_text(), yaml.BaseLoader):
        pieces = "\n".join(f"  {color} {' '.join(men)}" for color, men in problem["algebraic"].items())
        text = olive.create_input(problem, False, ["Variation", "NoBoard"], pieces, Orthodox())
        is_orthodox = all(len(man) == 3 and man[0] in "KQRBSP" for it in problem["algebraic"].values() for man in it)
        if "Condition" in text or not is_orthodox or not olive.RE_PY_STIP.match(problem["stipulation"]):
            continue
        if (theirs := output(popeye, text)) is None:
            continue
        ours = output(deepmate, text) or ""
        try:
            expected = paths(olive.parse_output(problem, theirs))
        except olive.ParseError:
            print(f"Olive cannot read Popeye's own output for a {problem['stipulation']}")
            continue
        if expected == paths(olive.parse_output(problem, ours)):
            same += 1
        else:
            different += 1
            print(f"differs:\n{text}\n")
    print(f"{same} the same, {different} differ")
    sys.exit(different > 0)


if __name__ == "__main__":
    main()
