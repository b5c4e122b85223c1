"""Times local mode, one worker and two workers as real processes, each with one thread.

Usage: cluster_speed.py DEEPMATE SUITE.epd LINE...
Both clusters stay up for all the lines. Wall-clock times need a quiet machine with two cores;
nodes and CPU times do not.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean

from common import children_seconds

# A longer mate is only found, and not proven shortest.
LONGEST_PROOF = 14
FLAGS = ["--threads", "1", "--tables", "none"]
# A new worker maps its table's pages in this time.
SETTLING_SECONDS = 1.5


def start(stack: ExitStack, command: list[str], ready: str) -> str:
    """Starts a process that ends with the stack, and returns the rest of its `ready` line."""
    process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
    stack.callback(process.terminate)
    for line in process.stderr or []:
        if ready in line:
            return line.split(ready)[1].strip()
    raise SystemExit(f"{command[1]} did not start")


def start_cluster(stack: ExitStack, deepmate: str, workers: int) -> str:
    state = stack.enter_context(tempfile.TemporaryDirectory())
    url = start(stack, [deepmate, "coordinator", "--listen", "127.0.0.1:0", "--state", state], "listening on")
    for _ in range(workers):
        start(stack, [deepmate, "worker", "--coordinator", url, *FLAGS], "working for")
    time.sleep(SETTLING_SECONDS)
    return url


def measure(deepmate: str, record: str, name: str, *flags: str) -> float:
    fen, rest = record.split("bm #")
    mate = rest.split(";")[0].lstrip("-")
    solve = [deepmate, "solve", fen.strip(), "--mate", mate, "--json", *FLAGS, *flags]
    if int(mate) > LONGEST_PROOF:
        solve.append("--any")
    began = time.monotonic()
    answer = json.loads(subprocess.run(solve, capture_output=True, check=True).stdout)
    seconds = time.monotonic() - began
    if not answer["mate"] or not answer["shortest"] and "--any" not in solve:
        raise SystemExit(f"not proven: {answer}")
    print(f"  {name:11} {seconds:6.2f} s {answer['nodes']:11} nodes", flush=True)
    return seconds


def main(deepmate: str, suite: str, *lines: str) -> None:
    records = Path(suite).read_text().splitlines()
    times, local_cpu = [], 0.0
    with ExitStack() as pair:
        two_url = start_cluster(pair, deepmate, 2)
        with ExitStack() as single:
            one_url = start_cluster(single, deepmate, 1)
            for line in lines:
                print(f"line {line}")
                record, cpu = records[int(line) - 1], children_seconds()
                local = measure(deepmate, record, "local")
                local_cpu += children_seconds() - cpu
                one = measure(deepmate, record, "one worker", "--cluster", one_url)
                two = measure(deepmate, record, "two workers", "--cluster", two_url)
                times.append((local, one, two))
            cpu = children_seconds()
        cpu = children_seconds() - cpu
    slower = geometric_mean(one / local for local, one, _ in times)
    faster = geometric_mean(one / two for _, one, two in times)
    print(f"one worker takes {slower:.2f} times local mode; two are {faster:.2f} times as fast")
    print(f"one worker and its coordinator take {cpu / local_cpu:.2f} times local mode's CPU")


if __name__ == "__main__":
    main(*sys.argv[1:])
