"""Drives the web page in Chromium, under `deepmate serve` and against a coordinator with two workers.

Usage: python3 tests/dashboard_browser.py BINARY SCREENSHOT_FOLDER
It needs playwright from PyPI, and chromium on the PATH.
"""

import http.server
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

LONG_MATE = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - - 0 1"
MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
MARKUP = "<img src=x onerror=alert(1)>"
ENVIRONMENT = os.environ | {"DEEPMATE_TOKEN": "sesame", "DEEPMATE_TABLES": "none"}
DESKTOP = {"viewport": {"width": 1100, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
PATIENCE_MS = 120_000
binary, folder = sys.argv[1:]


def start(cleanup, *args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([binary, *args], env=ENVIRONMENT, text=True, **pipes)
    cleanup.callback(process.wait)
    cleanup.callback(process.kill)
    return process


def shoot(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.screenshot(path=f"{folder}/{name}.png", full_page=True, animations="disabled")


def solve(page, fen, board="8x8"):
    page.get_by_text("New position").click()
    page.get_by_label("FEN").fill(fen)
    if page.locator("[name=board]").input_value() != board:
        page.locator("#more").evaluate("more => more.open = true")
        page.locator("[name=board]").select_option(board)
    press(page, "Solve")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def centre(page, place):
    """Of a square, or of a spare man."""
    if " " in place:
        box = page.get_by_role("button", name=place).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    box = page.locator("#board").bounding_box()
    file, row = "abcdefgh".index(place[0]), 8 - int(place[1])
    return box["x"] + (file + 0.5) * box["width"] / 8, box["y"] + (row + 0.5) * box["width"] / 8


def drag(page, start, end):
    page.mouse.move(*centre(page, start))
    page.mouse.down()
    page.mouse.move(*(centre(page, end) if end else (2, 2)), steps=3)
    page.mouse.up()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()


def set_up_with_a_mouse(page):
    shoot(page, "empty")
    fen = page.get_by_label("FEN")
    drag(page, "white king", "e1")
    drag(page, "white rook", "a1")
    expect(page.locator("#form-note")).to_have_text("Black has no king")
    expect(fen).to_have_value("8/8/8/8/8/8/8/R3K3 w Q - 0 1")
    page.get_by_label("White O-O-O").uncheck()
    page.get_by_label("Side to move").select_option("b")
    expect(fen).to_have_value("8/8/8/8/8/8/8/R3K3 b - - 0 1")
    page.get_by_label("Side to move").select_option("w")
    for start, end in [("e1", "c8"), ("black king", "a8"), ("black bishop", "b8"), ("white pawn", "b6")]:
        drag(page, start, end)
    press(page, "black pawn")
    for square in ["a7", "b7", "c7"]:
        page.mouse.click(*centre(page, square))
    drag(page, "c7", None)
    expect(fen).to_have_value(MORPHY)
    expect(page.locator("#task")).to_contain_text("White to move")
    shoot(page, "set-up")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("White mates in 2")


def follow_the_proof(page):
    page.get_by_text("Step through the proof").click()
    expect(page.locator("#defences button")).to_have_count(7)
    page.locator("#defences").get_by_text("bxa6").click()
    expect(page.locator("#proof-line")).to_contain_text("b7#")
    press(page, "Next")
    expect(page.locator("#board")).to_have_attribute("aria-label", re.compile("white pawn b7"))
    shoot(page, "proof")
    assert "1. Ra6" in download(page, "Solution as PGN").read_text()
    assert "Verified" in subprocess.check_output([binary, "verify", download(page, "Proof")], text=True)


def run_the_composers_test(page):
    press(page, "Edit")
    expect(page.get_by_label("FEN")).to_have_value(MORPHY)
    page.get_by_label("Number of moves").fill("2")
    page.get_by_label("Look for").select_option("test")
    press(page, "Solve")
    expect(page.locator("#text")).to_contain_text("zugzwang")
    page.locator("#line").get_by_text("b7#").click()
    expect(page.locator("#task")).to_have_text("After 2. b7#")
    assert "</html>" in download(page, "Solution as a page").read_text(encoding="utf-8")
    shoot(page, "test")


def choose_a_stipulation(page):
    page.get_by_text("New position").click()
    page.get_by_label("FEN").fill("8/6P1/8/8/8/8/2R5/K6k w - - 0 1")
    page.get_by_label("Stipulation").select_option("h#")
    page.get_by_label("Number of moves").fill("2")
    expect(page.locator("#task")).to_have_text("Black begins a helpmate in 2")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("Helpmate in 2: 1 solution")
    press(page, "End")
    expect(page.locator("#board")).to_have_attribute("aria-label", re.compile("white queen g2"))
    shoot(page, "helpmate")


def name_an_encoding(page):
    file = {"name": "czech.epd", "mimeType": "text/plain", "buffer": f'{MORPHY} id "Dvořák";'.encode("cp1250")}
    page.locator("#chooser").set_input_files(file)
    expect(page.locator("#file-note")).to_contain_text("some bytes do not decode")
    page.get_by_label("Encoding of the file").press_sequentially("windows-1250")
    page.keyboard.press("Enter")
    expect(page.locator("#entries")).to_contain_text("Dvořák")
    expect(page.locator("#file-note")).to_be_empty()
    shoot(page, "encoding")
    page.get_by_label("Encoding of the file").fill("")
    page.keyboard.press("Enter")
    expect(page.locator("#file-note")).to_contain_text("some bytes do not decode")


def drop_a_file(page):
    name_an_encoding(page)
    text = f'{MORPHY} id "{MARKUP}";\n8/8/8/8/8/8/8/K7 w - -\nk7/8/1K6/8/8/8/8/7R b - -\n'
    make = """text => {
        const data = new DataTransfer();
        data.items.add(new File([text], "column.epd"));
        return data;
    }"""
    page.dispatch_event("main", "drop", {"dataTransfer": page.evaluate_handle(make, text)})
    expect(page.locator("#entries")).to_contain_text(MARKUP)
    expect(page.locator("#entries")).to_contain_text("line 2: Black has no king")
    page.locator("#entries button").nth(2).click()
    expect(page.locator("#task")).to_contain_text("Black to move")
    page.get_by_label("Look for").select_option("shortest")
    shoot(page, "file")
    press(page, "Solve all 2")
    page.locator("#results").get_by_text("Black is mated in 1").click()
    expect(page.locator("#headline")).to_have_text("Black is mated in 1")
    shoot(page, "results")


def set_up_with_a_finger(page):
    page.locator("#chooser").set_input_files(Path(__file__).parent / "files/puzzles.csv.zst")
    expect(page.locator("#entries button")).to_have_count(4)
    page.get_by_label("FEN").fill("7k/8/8/6K1/8/8/8/8 w - - 0 1")
    page.locator("[name=moves]").evaluate("moves => moves.value = ''")
    page.get_by_label("Number of moves").fill("")
    page.evaluate("scrollTo(0, 0)")
    for place in ["white rook", "b1", "white rook", "b1", "a1"]:
        page.touchscreen.tap(*centre(page, place))
    touch = page.context.new_cdp_session(page)
    for kind, squares in [("touchStart", ["g5"]), ("touchMove", ["g7"]), ("touchMove", ["g6"]), ("touchEnd", [])]:
        points = [dict(zip("xy", centre(page, square))) for square in squares]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.get_by_label("FEN")).to_have_value("7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    shoot(page, "phone-set-up")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("White mates in 1")
    expect(page.get_by_role("link", name="Proof")).to_be_visible()
    shoot(page, "phone-solved")


def try_the_form(page):
    page.get_by_label("FEN").fill(MORPHY)
    page.get_by_role("textbox", name="Time").fill(MARKUP)
    expect(page.locator("#form-note")).to_contain_text(MARKUP)
    page.get_by_role("textbox", name="Time").fill("")
    expect(page.locator("#board .man")).to_have_count(7)
    shoot(page, "form")


def watch_and_cancel(page):
    solve(page, LONG_MATE)
    expect(page.locator("#first-moves li")).to_have_count(28)
    expect(page.locator("#lower")).to_have_text(re.compile(r"No mate in ([7-9]|\d\d)"))
    expect(page.locator("#upper")).to_contain_text("Mate in")
    shoot(page, "running")
    solve(page, "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
    expect(page.locator("#job-name")).to_have_text("Job 2")
    expect(page.locator("#forecast")).to_contain_text("is decided in")
    expect(page.locator("#plot .lower")).to_have_attribute("d", re.compile("^M.*V"))
    for button, state in [("Pause", "paused"), ("Resume", "running")]:
        page.get_by_role("button", name=button).click()
        expect(page.locator("#state")).to_have_text(state)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel job").click()
    expect(page.locator("#state")).to_have_text("cancelled")


def step_through(page):
    solve(page, MORPHY)
    expect(page.locator("#assurance")).to_contain_text("confirmed the mate")
    press(page, "Next")
    expect(page.locator("#board")).to_have_attribute("aria-label", re.compile("white rook a6"))
    page.keyboard.press("End")
    expect(page.locator("#line [aria-current=true]")).to_contain_text("#")
    shoot(page, "solved")


def try_a_phone(page):
    page.set_viewport_size({"width": 375, "height": 740})
    page.emulate_media(color_scheme="dark")
    solve(page, "KrN/Pnn/PPk w - -", "3x3")
    expect(page.locator("#headline")).to_have_text("White mates in 16")
    page.locator("#line button").nth(2).click()
    expect(page.locator("#board rect")).to_have_count(9)
    shoot(page, "phone")


def turn_the_pages(page, url):
    text = f"{MORPHY}\nk7/8/1K6/8/8/8/8/7R b - - 0 1\n"
    command = [binary, "solve", "-", "--detach", f"--cluster={url}"]
    job = subprocess.check_output(command, input=text, env=ENVIRONMENT, text=True).strip()
    page.locator(f"#jobs a[href='#{job}']").click()
    page.locator("#number").fill("2")
    page.keyboard.press("Enter")
    expect(page.locator("#headline")).to_have_text("Black is mated in 1")


def try_another_site(page, url):
    """The browser knows the token by now, and lends it to a page from another port."""

    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    other = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank)
    threading.Thread(target=other.serve_forever, daemon=True).start()
    jobs = page.locator("#jobs a").count()
    page.goto(f"http://127.0.0.1:{other.server_port}")
    post = """([url, fen, mode]) => fetch(url, {method: "POST", mode, credentials: "include",
        headers: {"Content-Type": "application/json"}, body: JSON.stringify({fen})}).catch(() => {})"""
    for mode in ["no-cors", "cors"]:
        page.evaluate(post, [f"{url}/dashboard/jobs", MORPHY, mode])
    page.goto(url)
    expect(page.locator("#jobs a")).to_have_count(jobs)


def visit(browser, url, faults, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.goto(url)
    return page


def try_serve(cleanup, browser, faults):
    state = cleanup.enter_context(tempfile.TemporaryDirectory())
    server = start(cleanup, "serve", "--no-open", "--port=0", "--threads=1", f"--state={state}")
    url = server.stdout.readline().split()[-1]
    page = visit(browser, url, faults, **DESKTOP)
    for trial in [set_up_with_a_mouse, follow_the_proof, run_the_composers_test, choose_a_stipulation, drop_a_file]:
        trial(page)
    set_up_with_a_finger(visit(browser, url, faults, **PHONE))
    server.terminate()
    assert server.wait() == 0


def try_a_cluster(cleanup, browser, faults):
    state = cleanup.enter_context(tempfile.TemporaryDirectory())
    coordinator = start(cleanup, "coordinator", "--listen=127.0.0.1:0", f"--state={state}")
    url = coordinator.stderr.readline().split()[-1]
    worker = ["worker", f"--coordinator={url}", "--threads=1", "--hash=32"]
    for name in ["worker-1", "worker-2"]:
        start(cleanup, *worker, f"--name={name}")
    login = {"username": "any", "password": "sesame"}
    page = visit(browser, url, faults, http_credentials=login, **DESKTOP)
    for trial in [try_the_form, watch_and_cancel, step_through, try_a_phone]:
        trial(page)
    turn_the_pages(page, url)
    start(cleanup, *worker, f"--name={MARKUP}")
    expect(page.locator("#workers")).to_contain_text(MARKUP)
    expect(page.locator("#workers")).to_be_visible()
    try_another_site(page, url)
    coordinator.kill()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")


with ExitStack() as cleanup:
    playwright = cleanup.enter_context(sync_playwright())
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    expect.set_options(timeout=PATIENCE_MS)
    faults = []
    try_serve(cleanup, browser, faults)
    try_a_cluster(cleanup, browser, faults)
    assert not faults, faults
    print("passed")
