#!/usr/bin/env python3
"""Checks the SkyPilot task against SkyPilot's schema, and runs its scripts on two local nodes.

Usage: unshare --map-root-user --net PYTHON deploy/trials/skypilot.py BINARY
PYTHON has `skypilot` installed. The nodes are folders, and nothing leaves the loopback.
"""

import importlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

TASK = Path(__file__).parent.parent / "skypilot/deepmate.yaml"
# The last is never proven shortest, so the budget ends each launch.
PROBLEMS = """kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1
8/8/8/8/8/8/8/K7 w - - 0 1
1r5r/8/8/8/8/p7/p5Q1/k2K4 w - - 0 1
"""


def checked_task(settings: dict[str, str]) -> Any:
    task = importlib.import_module("yaml").safe_load(TASK.read_text())
    for part in ("envs", "secrets"):
        task[part] = {name: settings.get(name, value) for name, value in task[part].items()}
    schemas = importlib.import_module("sky.utils.schemas")
    validate = importlib.import_module("sky.utils.common_utils").validate_schema
    validate(task, schemas.get_task_schema(), "the task: ")
    validate(task["resources"], schemas.get_resources_schema(), "its resources: ")
    validate(task["file_mounts"]["~/bucket"], schemas.get_storage_schema(), "its bucket: ")
    return task


def launch(work: Path, settings: dict[str, str]) -> list[subprocess.Popen[bytes]]:
    """Starts on new nodes, which have nothing but the task's mounts."""
    task, nodes = checked_task(settings), []
    for rank in range(2):
        home = Path(tempfile.mkdtemp(dir=work))
        for target, source in task["file_mounts"].items():
            path = home / target.removeprefix("~/")
            path.parent.mkdir(exist_ok=True)
            if isinstance(source, str):
                shutil.copyfile(settings[source.strip("${}")], path)
            else:
                path.symlink_to(work / "bucket")
        environment = task["envs"] | task["secrets"] | {"HOME": str(home), "PATH": os.defpath}
        environment |= {"SKYPILOT_NODE_RANK": str(rank), "SKYPILOT_NODE_IPS": "127.0.0.1\n127.0.0.2"}
        environment |= {"DEEPMATE_THREADS": "1", "DEEPMATE_HASH": "32", "DEEPMATE_LOG": "warn"}
        subprocess.run(["bash", "-ec", task["setup"]], env=environment, check=True)
        nodes.append(subprocess.Popen(["bash", "-c", task["run"]], env=environment, start_new_session=True))
    return nodes


def results(work: Path, nodes: list[subprocess.Popen[bytes]]) -> Any:
    assert [node.wait(timeout=300) for node in nodes] == [0, 0]
    [path] = work.glob("bucket/*/results.jsonl")
    return [json.loads(line) for line in path.read_text().splitlines()]


def main(binary: str, work: Path) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("error: run this in a network namespace of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ["HOME"] = str(work)
    (work / "bucket").mkdir()
    (work / "input").write_text(PROBLEMS)
    settings = {"BINARY": binary, "PROBLEMS": str(work / "input"), "BUCKET": "trial"}
    settings |= {"DEEPMATE_TOKEN": "secret", "BUDGET": "20s", "SAVE_SECONDS": "2"}

    nodes, saves = launch(work, settings), set[float]()
    while len(saves) < 3 and nodes[0].poll() is None:
        saves |= {path.stat().st_mtime for path in work.glob("bucket/*/state.tar")}
        time.sleep(0.1)
    assert not any(work.glob("bucket/*/results.jsonl"))
    print("The machines are taken away.", flush=True)
    for node in nodes:
        os.killpg(node.pid, signal.SIGKILL)
        node.wait()

    first = results(work, launch(work, settings))
    assert first[0]["mate"] == 2 and "error" in first[1] and not first[2]["finished"], first
    second = results(work, launch(work, settings | {"BUDGET": "30s"}))
    assert second[2]["nodes"] > first[2]["nodes"] and second[2]["at_least"] >= first[2]["at_least"]
    subprocess.run([binary, "verify", *work.glob("bucket/*/first.proof")], check=True)
    print("PASSED")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
