"""Drives the page without a server: the folder of web/build.sh, on a plain file server.

Usage: python3 tests/page/static.py BINARY SCREENSHOT_FOLDER SITE
"""

import contextlib
import functools
import gzip
import http.server
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import exploring
import setting_up
from playwright.sync_api import expect, sync_playwright
from support import (
    DESKTOP,
    LONG_MATE,
    MARKUP,
    MORPHY,
    PHONE,
    START,
    binary,
    centre,
    download,
    expect_man,
    launch,
    paste,
    press,
    shoot,
    solve,
    visit,
)

site = Path(sys.argv[3]).resolve()
SOLVE = """async (form) => {
    const { request } = await import("./dashboard/backend.js");
    try {
        const { job } = await request("jobs", form);
        for (;;) {
            const view = await request(`jobs/${job}/positions/1`);
            if (view.finished) return view.error ? { verdict: view.error } : view.answer;
            await new Promise((resolve) => setTimeout(resolve, 5));
        }
    } catch {
        return { verdict: "error" };
    }
}"""


class Files(http.server.SimpleHTTPRequestHandler):
    def handle(self):
        # A page may be closed in mid-download.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


def stop_a_long_search(page):
    solve(page, START)
    expect(page.locator("#lower")).to_have_text(re.compile(r"No mate in [3-9]"))
    page.locator("#moves").get_by_text("f3", exact=True).click()
    expect_man(page, "white pawn f3")
    expect(page.locator("#state")).to_have_text("running")
    press(page, "Stop")
    expect(page.locator("#state")).to_have_text("stopped")
    expect(page.locator("#lower")).to_have_text(re.compile(r"No mate in \d"))


def prove_a_stopped_mate(page):
    solve(page, LONG_MATE)
    expect(page.locator("#upper")).to_contain_text("Mate in")
    shoot(page, "running")
    press(page, "Stop")
    expect(page.locator("#assurance")).to_contain_text("A shorter mate may exist. The proof checker has confirmed")
    assert "Verified" in subprocess.check_output([binary, "verify", download(page, "Proof")], text=True)


def watch_a_test(page):
    paste(page, "3K1B2/1p6/pp6/rk2N3/b1p5/1pP5/1P2P3/8 w")
    page.get_by_label("Number of moves").fill("20")
    page.get_by_label("Look for").select_option("test")
    press(page, "Solve")
    expect(page.locator("#line .tag").last).to_have_text(re.compile("unique|dual"))
    expect(page.locator("#line .tag").first).to_have_text("open")
    expect(page.locator("#state")).to_have_text("running")
    shoot(page, "testing")
    press(page, "Stop")
    expect(page.locator("#assurance")).to_contain_text("no cook or dual found")


def build_a_table(page):
    """No search shows in time that a mate of this length is the shortest."""
    press(page, "New position")
    press(page, "Bishop and knight")
    press(page, "Solve")
    expect(page.locator("#assurance")).to_contain_text("Proven shortest. The proof checker has confirmed")
    expect(page.locator("#headline")).to_have_text(re.compile(r"White mates in (29|3\d)"))
    expect(page.locator("#moves .open")).to_have_count(0)
    shoot(page, "endgame")


def answer_every_case(page):
    for line in (Path(__file__).parents[1] / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        form = {"fen": case["fen"], "moves": case["moves"], "rules": case["rules"], "mate": str(case.get("max") or "")}
        answer = page.evaluate(SOLVE, form)
        assert (answer["verdict"], answer.get("mate")) == (case["verdict"], case.get("mate")), case["name"]


def solve_every_stipulation(page):
    fen = "7k/5P2/5K2/6R1/8/8/1p6/1B6 w - - 0 1"
    options = page.locator("[name=stipulation] option").evaluate_all("all => all.map(({ value }) => value)")
    for stipulation in filter(None, options):
        command = [binary, "solve", fen, "--stip", f"{stipulation}3", "--json", "--tables=none"]
        wanted = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
        answer = page.evaluate(SOLVE, {"fen": wanted["fen"], "stipulation": stipulation, "mate": "3"})
        assert (answer["verdict"], answer["keys"]) == (wanted["verdict"], wanted["keys"]), stipulation


def send_a_link(page, open_link):
    paste(page, "8/6P1/8/8/8/8/2R5/K6k b - - 0 1 stip \"h#2\";")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("Helpmate in 2: 1 solution")
    other = open_link(page.url)
    expect(other.locator("#headline")).to_have_text("Helpmate in 2: 1 solution")
    page.go_back()
    expect(page.locator("#box")).to_be_visible()
    other.goto(page.url.split("#")[0] + f"#fen={MORPHY}&stip={MARKUP}")
    expect(other.locator("#form-note")).to_contain_text("<img src")
    other.close()


def use_the_keyboard(page):
    def tab_to(name):
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate("name => document.activeElement.matches(name)", name):
                return
        raise AssertionError(f"Tab does not reach {name}")

    tab_to("#box")
    page.keyboard.type(MORPHY + "\n")
    expect(page.locator("#headline")).to_have_text("White mates in 2")
    page.keyboard.press("End")
    expect(page.locator("#status")).to_have_text("Checkmate.")
    page.keyboard.press("Home")
    tab_to("#typed")
    page.keyboard.type("Ra5\n")
    expect(page.locator("#status")).to_contain_text("Ra5 does not mate in 2")
    tab_to("#moves .refutes")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("White does not mate in 1")
    page.keyboard.press("Shift+Tab")
    with page.expect_download():
        tab_to("[download$=proof]")
        page.keyboard.press("Enter")


def use_a_phone(page):
    shoot(page, "phone-empty")
    page.locator("#box").fill(f"lichess.org/editor/{MORPHY.replace(' ', '_')}")
    page.locator("#solve").tap()
    expect(page.locator("#moves .mates")).to_have_count(1)
    for square in ["a1", "a5"]:
        page.touchscreen.tap(*centre(page, square))
    expect(page.locator("#status")).to_contain_text(re.compile(r"Ra5 does not mate in 2: .* refute"))
    shoot(page, "phone-refuted")
    assert "Verified" in subprocess.check_output([binary, "verify", download(page, "Proof")], text=True)
    stop_a_long_search(page)
    exploring.read_the_tree(page)


def run_out_of_memory(playwright, url, faults):
    browser = launch(playwright, f"--js-flags=--wasm-max-mem-pages={100 * 16}")
    page = visit(browser, f"{url}#fen={MORPHY}", faults, **DESKTOP)
    expect(page.locator("#failure")).to_contain_text("too little memory")
    shoot(page, "no-memory")
    press(page, "Edit")
    page.locator("#more summary").click()
    page.get_by_label("Memory").select_option("16")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("White mates in 2")
    # An allocation that fails in mid-work ends its worker, and another takes its place.
    make = """() => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(100 << 20)], "large.pgn"));
        return data;
    }"""
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make)})
    expect(page.locator("#file-note")).to_contain_text("too little memory")
    paste(page, MORPHY)
    expect(page.locator("#task")).to_contain_text("White to move")
    browser.close()


def lose_the_solver(browser, url, faults):
    page = visit(browser, "about:blank", faults)
    page.route("**/*.wasm", lambda route: route.abort())
    page.goto(f"{url}#fen={MORPHY}")
    expect(page.locator("#form-note")).to_contain_text("cannot be loaded")
    page.unroute("**/*.wasm")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("White mates in 2")


assert sum(len(gzip.compress(file.read_bytes())) for file in site.rglob("*") if file.is_file()) <= 3_000_000
# A host may serve the page from any folder.
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=site.parent))
threading.Thread(target=server.serve_forever, daemon=True).start()
origin = f"http://127.0.0.1:{server.server_port}"
url = f"{origin}/{site.name}/"
with sync_playwright() as playwright:
    browser, faults = launch(playwright), []
    page = visit(browser, "about:blank", faults, **DESKTOP)
    page.context.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(origin) or faults.append(sent.url))
    page.goto(url)
    own = [stop_a_long_search, prove_a_stopped_mate, watch_a_test, build_a_table, answer_every_case, solve_every_stipulation]
    for trial in setting_up.AT_A_DESK + exploring.AT_A_DESK + own:
        trial(page)
    send_a_link(page, lambda link: visit(browser, link, faults, **DESKTOP))
    page.close()
    for trial, device in [(use_the_keyboard, DESKTOP), (setting_up.set_up_with_a_finger, PHONE), (use_a_phone, PHONE)]:
        page = visit(browser, url, faults, **device)
        trial(page)
        page.close()
    lose_the_solver(browser, url, faults)
    run_out_of_memory(playwright, url, faults)
    assert not faults, faults
    print("passed")
