#!/usr/bin/env python3
"""Compares the page's WebAssembly in Chromium with the command line: verdicts, and processor time.

Both get a new solver with one thread and 256 MB for each problem. It needs playwright from PyPI, and chromium on the PATH.
"""

import argparse
import functools
import http.server
import json
import random
import shutil
import statistics
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any

from common import children_seconds, known_mates
from playwright.sync_api import sync_playwright

SOLVE = """async (form) => {
    const { Thread, parse } = await import("./dashboard/thread.js");
    const [thread, permit] = [new Thread(), URL.createObjectURL(new Blob())];
    // A mate's last view comes before its proof is gathered.
    const { answer, effort } = await new Promise((resolve, reject) => {
        const onNews = (kind, body) => kind === "view" && parse(body).finished && resolve(parse(body));
        thread.ask("solve", [JSON.stringify(form)], { hashMb: 256, permits: [permit, permit], onNews }).then(resolve, reject);
    });
    thread.end();
    return { ...answer, ...effort };
}"""
# Below this, starting a process or a worker is much of the time.
LEAST_SECONDS = 0.2


class Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def solve_natively(binary: str, fen: str, flags: list[str], seconds: int) -> tuple[dict[str, Any] | None, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = ["prlimit", f"--cpu={seconds}", binary, "solve", fen, "--json", "--threads=1", f"--tables={folder}", *flags]
        start = children_seconds()
        output = subprocess.run(command, capture_output=True, check=False).stdout
        return json.loads(output or "null"), children_seconds() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("site", type=Path, help="the folder that web/build.sh has made")
    parser.add_argument("suite", type=Path, help="EPD with `bm #N;`")
    parser.add_argument("--prove", action="store_true", help="rule out the mate in N-1, and do not find that in N")
    parser.add_argument("--count", type=int, default=100, help="how many problems to draw, with a fixed seed")
    parser.add_argument("--seconds", type=int, default=3, help="a problem that takes the command line more is left out")
    parser.add_argument("--hard", action="store_true", help="leave out the problems that are too easy to be timed")
    args = parser.parse_args()
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=str(args.site)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    problems = [(fen, abs(mate)) for fen, mate in known_mates(args.suite) if abs(mate) > args.prove]
    random.Random(1).shuffle(problems)
    same, alike, left_out, ratios = [], 0, 0, []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        session, page = browser.new_browser_cdp_session(), browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/")

        def browser_seconds() -> float:
            return float(sum(process["cpuTime"] for process in session.send("SystemInfo.getProcessInfo")["processInfo"]))

        for fen, length in problems:
            mate = str(length - args.prove)
            flags = [f"--mate={mate}", *([] if args.prove else ["--any"])]
            wanted, native = solve_natively(args.binary, fen, flags, args.seconds)
            if wanted is None or args.hard and native < LEAST_SECONDS:
                left_out += 1
                continue
            start = browser_seconds()
            found = page.evaluate(SOLVE, {"fen": fen, "mate": mate, "goal": "shortest" if args.prove else "any"})
            seconds = browser_seconds() - start
            same.append(all(found[name] == wanted[name] for name in ["verdict", "mate"]))
            alike += found["nodes"] == wanted["nodes"]
            if native >= LEAST_SECONDS:
                ratios.append((native / seconds, native / seconds * found["nodes"] / wanted["nodes"]))
            print(f"#{length}: {found['verdict']}, {wanted['nodes']} nodes in {native:.2f} s, {found['nodes']} in {seconds:.2f} s", flush=True)
            if len(same) == args.count:
                break
    print(f"{sum(same)} of {len(same)} with the same verdict and length, {alike} with the same nodes, {left_out} left out")
    for name, each in zip(["by the time to the answer", "by the node"], zip(*ratios)):
        speed = statistics.geometric_mean(each)
        print(f"{name}, {speed:.2f} of the native speed ({min(each):.2f} to {max(each):.2f}) on {len(each)} problems")


if __name__ == "__main__":
    main()
