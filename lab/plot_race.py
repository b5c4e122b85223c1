#!/usr/bin/env python3
"""Plot best mates over time: `plot_race.py OUT.svg TITLE=RACE.csv ...`. Needs matplotlib.

Each CSV has a row per engine and position, with the columns engine, known, mate and seconds.
"""

import csv
import sys
from collections import defaultdict

import matplotlib.pyplot as plt

FIRST_SECOND = 0.001
LAST_SECOND = 2.0


def times_of_best_mates(path: str) -> dict[str, list[float]]:
    times: dict[str, list[float]] = defaultdict(list)
    with open(path, newline="") as rows:
        for row in csv.DictReader(rows):
            found = times[row["engine"]]
            if row["mate"] and int(row["mate"]) <= int(row["known"]):
                found.append(max(float(row["seconds"]), FIRST_SECOND))
    return times


def main() -> None:
    output, *races = sys.argv[1:]
    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, len(races), figsize=(4.4 * len(races), 3.8), squeeze=False)
    colors: dict[str, str] = {}
    for panel, race in zip(panels[0], races, strict=True):
        title, path = race.rsplit("=", 1)
        for engine, times in times_of_best_mates(path).items():
            counts = [*range(1, len(times) + 1), len(times)]
            color = colors.setdefault(engine, f"C{len(colors)}")
            label = f"{engine} ({len(times)})"
            panel.step([*sorted(times), LAST_SECOND], counts, where="post", color=color, label=label)
        panel.set(title=title, xscale="log", xlabel="seconds", ylabel="best mates", ylim=(0, None))
        panel.grid(alpha=0.3)
        panel.legend(fontsize="small")
    figure.tight_layout()
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main()
