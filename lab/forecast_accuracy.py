"""Measures how often a forecast's range holds.

Usage: forecast_accuracy.py DEEPMATE SUITE.epd SECONDS LINE...
Each problem is solved by one worker with one thread and no limit, for at most SECONDS. The first
forecast that `jobs list` shows for each depth is held against the time that the depth, and
"shortest", then took. A problem that runs out of time counts wherever its range has ended by then.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from cluster_speed import start, start_coordinator


def ask(deepmate: str, url: str, *args: str) -> Any:
    command = [deepmate, *args, "--json", "--cluster", url]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])


def judge(estimate: dict[str, float], made: float, ended: float | None, stopped: float) -> str | None:
    if (stopped if ended is None else ended) - made > estimate["most"]:
        return "later"
    if ended is None:
        return None
    return "sooner" if ended - made < estimate["least"] else "within"


def main(deepmate: str, suite: str, seconds: str, *lines: str) -> None:
    records = Path(suite).read_text().splitlines()
    counts: dict[str, Counter[str]] = {"next": Counter(), "end": Counter()}
    with ExitStack() as stack:
        url = start_coordinator(stack, deepmate)
        worker = [deepmate, "worker", "--coordinator", url, "--threads", "1", "--tables", "none"]
        start(stack, worker, "working for")
        for line in lines:
            fen = records[int(line) - 1].split("bm #")[0].strip()
            job = str(ask(deepmate, url, "solve", fen, "--detach", "--time", seconds)["job"])
            firsts: dict[int, Any] = {}
            depths: list[Any] = []
            while (state := ask(deepmate, url, "jobs", "list"))["state"] == "running":
                progress = state.get("progress", {})
                depths = progress.get("depths", depths)
                if progress.get("forecast"):
                    firsts.setdefault(progress["forecast"]["depth"], progress)
                time.sleep(0.1)
            answer = ask(deepmate, url, "jobs", "result", job)
            end = answer["seconds"] if answer["shortest"] else None
            for depth, progress in firsts.items():
                spans = [known["seconds"] for known in depths if known["depth"] < depth]
                later = [known["seconds"] for known in depths if known["depth"] >= depth]
                decided = sum(spans) + later[0] if later else end
                for name, ended in [("next", decided), ("end", end)]:
                    estimate, made = progress["forecast"][name], progress["seconds"]
                    verdict = estimate and judge(estimate, made, ended, answer["seconds"])
                    counts[name].update([verdict] if verdict else [])
    for name, count in counts.items():
        print(f"{name}: {dict(count)} of {count.total()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
