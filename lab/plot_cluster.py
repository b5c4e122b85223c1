"""Plots the output of simulate_cluster and prints its efficiencies.

Usage: plot_cluster.py RUNS.csv PLOT.svg
"""

import csv
import sys
from collections import defaultdict
from statistics import geometric_mean

import matplotlib.pyplot as plt

# The goal, and the label.
Curve = tuple[str, str]
TITLES = {"prove": "Ruling out a shorter mate", "find": "Finding a long mate"}


def speedups(path: str) -> dict[Curve, dict[int, float]]:
    """Over one worker on a 1 ms link, as the geometric mean of the problems."""
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    alone = {
        (row["goal"], row["line"]): float(row["seconds"])
        for row in rows
        if (row["latency_ms"], row["workers"]) == ("1", "1")
    }
    ratios: dict[Curve, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        remark = "" if row["solved"] == "true" else " (given up: at most)"
        curve = (row["goal"], f"{row['latency_ms']} ms links{remark}")
        ratio = alone[row["goal"], row["line"]] / float(row["seconds"])
        ratios[curve][int(row["workers"])].append(ratio)
    return {
        curve: {workers: geometric_mean(points[workers]) for workers in sorted(points)}
        for curve, points in sorted(ratios.items())
    }


def main(runs: str, plot: str) -> None:
    curves = speedups(runs)
    plt.rcParams["svg.fonttype"] = "none"
    titles = {goal: TITLES[goal] for goal, _ in curves}
    figure = plt.figure(figsize=(5 * len(titles), 4.4), layout="constrained")
    for place, (goal, title) in enumerate(titles.items(), start=1):
        axes = figure.add_subplot(1, len(titles), place)
        ticks = [1, 4, 16, 64]
        axes.plot(ticks, ticks, color="0.7", linestyle=":", label="perfect")
        for (curve_goal, label), points in curves.items():
            if curve_goal == goal:
                axes.plot(list(points), list(points.values()), marker="o", label=label)
                cells = (f"{n}: {gain:.1f}x ({gain / n:.0%})" for n, gain in points.items())
                print(f"{goal}, {label}: {', '.join(cells)}")
        axes.set_xscale("log", base=2)
        axes.set_yscale("log", base=2)
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_yticks(ticks, map(str, ticks))
        axes.set(title=f"{title} (simulated)", xlabel="workers", ylabel="speed-up")
        axes.legend()
    figure.savefig(plot, metadata={"Date": None} if plot.endswith(".svg") else None)


if __name__ == "__main__":
    main(*sys.argv[1:])
