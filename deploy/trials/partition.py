#!/usr/bin/env python3
"""Cuts and heals the network between containers in the middle of a job.

Passes if the answer is the local solver's and no finished subtree was handed out again.
"""

import argparse
import json
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

ROOK_ENDING = "8/7p/2k5/8/8/4K3/8/7R w - - 0 1"
PATIENCE_SECONDS = 600
LEASE_SECONDS = 2
TASKS_BETWEEN_CUTS = 20
PROVER_TASK = re.compile(r" (assigned|reported) task=(\S*/Prove/\S*)")


def docker(*args: str) -> str:
    done = subprocess.run(["docker", *args], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"error: docker {args[0]}: {done.stderr.strip()}")
    return done.stdout + (done.stderr if args[0] == "logs" else "")


def finished_and_repeated(log: str) -> tuple[set[str], list[str]]:
    """The subtrees that were decided, and those that were assigned after that."""
    finished: set[str] = set()
    repeated = []
    for line in log.splitlines():
        if match := PROVER_TASK.search(line):
            if match[1] == "assigned" and match[2] in finished:
                repeated.append(match[2])
            if "decided=true" in line:
                finished.add(match[2])
    return finished, repeated


class Cluster:
    """Containers on a network of their own, which has no way out."""

    def __init__(self, image: str, cleanup: ExitStack) -> None:
        self.image, self.cleanup = image, cleanup
        self.network = f"deepmate-partition-{secrets.token_hex(4)}"
        self.token = secrets.token_hex(16)
        docker("network", "create", "--internal", self.network)
        cleanup.callback(docker, "network", "rm", self.network)
        flags = ["--log=debug", f"--lease={LEASE_SECONDS}"]
        self.coordinator = self.start("coordinator", "coordinator", *flags)
        self.wait("the coordinator", lambda: "listening on" in self.log())

    def start(self, role: str, *command: str) -> str:
        name = f"{self.network}-{role}"
        settings = [
            f"--env=DEEPMATE_TOKEN={self.token}",
            f"--env=DEEPMATE_COORDINATOR=http://{self.network}-coordinator:7878",
        ]
        docker("create", "--name", name, "--network", self.network, *settings, self.image, *command)
        self.cleanup.callback(docker, "rm", "--force", name)
        docker("start", name)
        return name

    def ask(self, *command: str) -> str:
        return docker("exec", self.coordinator, "/deepmate", *command)

    def log(self) -> str:
        return docker("logs", self.coordinator)

    def wait(self, what: str, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"FAILED: waited in vain for {what}")
            time.sleep(0.2)

    def wait_in_job(self, event: str, count: int, since: int) -> None:
        def has_happened() -> bool:
            log, end, _ = self.log().partition(" finished job=")
            if log[since:].count(event) >= count:
                return True
            if end:
                sys.exit("FAILED: the job ended before the last cut was healed; give a harder one")
            return False

        self.wait(f"{count} of {event!r}", has_happened)

    def let_work(self) -> None:
        self.wait_in_job("decided=true", TASKS_BETWEEN_CUTS, len(self.log()))

    def cut_and_heal(self, container: str, workers_lost: int) -> None:
        since = len(self.log())
        docker("network", "disconnect", self.network, container)
        self.wait_in_job(" left: ", workers_lost, since)
        finished, _ = finished_and_repeated(self.log())
        docker("network", "connect", self.network, container)
        self.wait_in_job(" connected ", workers_lost, since)
        role = container.removeprefix(f"{self.network}-")
        print(f"cut off {role} with {len(finished)} subtrees finished, and healed it", flush=True)


def outcome(answer: str) -> dict[str, object]:
    fields = json.loads(answer)
    return {name: fields[name] for name in ("verdict", "mate", "shortest")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", default="deepmate")
    parser.add_argument("--fen", default=ROOK_ENDING, help="a position that outlasts the cuts")
    args = parser.parse_args()

    with ExitStack() as cleanup:
        cluster = Cluster(args.image, cleanup)
        workers = [cluster.start(f"worker-{n}", "worker", "--threads=1") for n in (1, 2)]
        cluster.wait("the workers", lambda: cluster.log().count(" connected ") >= len(workers))
        # Slowly at first, so that the job outlasts the cuts on a fast machine too.
        docker("update", "--cpus=0.2", *workers)
        job = cluster.ask("solve", args.fen, "--cluster=http://127.0.0.1:7878", "--detach").strip()
        for container, workers_lost in [(workers[0], 1), (cluster.coordinator, len(workers))]:
            cluster.let_work()
            cluster.cut_and_heal(container, workers_lost)
        cluster.let_work()
        docker("update", "--cpus=1", *workers)
        cluster.wait("the answer", lambda: " finished job=" in cluster.log())
        answer = outcome(cluster.ask("jobs", "result", job, "--json"))
        finished, repeated = finished_and_repeated(cluster.log())

    solve = ["solve", args.fen, "--json", "--threads=1"]
    local = outcome(docker("run", "--rm", "--network=none", args.image, *solve))
    print(f"cluster: {answer}\nlocal:   {local}")
    print(f"{len(finished)} subtrees finished, {len(repeated)} handed out again", *repeated[:5])
    if answer != local or repeated or not finished:
        sys.exit("FAILED")
    print("passed")


if __name__ == "__main__":
    main()
