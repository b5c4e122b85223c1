"""Drives the web page in Chromium, against a real coordinator and two workers.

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

from playwright.sync_api import expect, sync_playwright

ROOK_ENDING = "8/8/2k5/8/8/4K3/8/7R w - - 0 1"
MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
MARKUP = "<img src=x onerror=alert(1)>"
ENVIRONMENT = os.environ | {"DEEPMATE_TOKEN": "sesame"}
binary, folder = sys.argv[1:]


def start(cleanup, *args):
    process = subprocess.Popen([binary, *args], env=ENVIRONMENT, stderr=subprocess.PIPE, text=True)
    cleanup.callback(process.wait)
    cleanup.callback(process.kill)
    return process


def shoot(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.screenshot(path=f"{folder}/{name}.png", full_page=True, animations="disabled")


def solve(page, fen, board="8x8"):
    page.get_by_text("New position").click()
    page.get_by_label("FEN").fill(fen)
    page.locator("[name=board]").select_option(board)
    page.get_by_role("button", name="Solve").click()


def try_the_form(page):
    page.get_by_label("FEN").fill(MORPHY)
    page.get_by_label("Time").fill(MARKUP)
    expect(page.locator("#form-note")).to_contain_text(MARKUP)
    page.get_by_label("Time").fill("")
    expect(page.locator("#board .man")).to_have_count(7)
    shoot(page, "form")


def watch_and_cancel(page):
    solve(page, ROOK_ENDING)
    expect(page.locator("#first-moves li")).to_have_count(22)
    expect(page.locator("#lower")).to_have_text(re.compile(r"No mate in ([7-9]|\d\d)"))
    expect(page.locator("#upper")).to_contain_text("Mate in")
    shoot(page, "running")
    solve(page, "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
    expect(page.locator("#job-name")).to_have_text("Job 2")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Cancel job").click()
    expect(page.locator("#state")).to_have_text("cancelled")


def step_through(page):
    solve(page, MORPHY)
    expect(page.locator("#assurance")).to_contain_text("confirmed the mate")
    page.get_by_role("button", name="Next").click()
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


with ExitStack() as cleanup:
    state = cleanup.enter_context(tempfile.TemporaryDirectory())
    coordinator = start(cleanup, "coordinator", "--listen=127.0.0.1:0", f"--state={state}")
    url = coordinator.stderr.readline().split()[-1]
    worker = ["worker", f"--coordinator={url}", "--threads=1", "--hash=32"]
    for name in ["worker-1", "worker-2"]:
        start(cleanup, *worker, f"--name={name}")
    playwright = cleanup.enter_context(sync_playwright())
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    login = {"username": "any", "password": "sesame"}
    page = browser.new_page(http_credentials=login, viewport={"width": 1100, "height": 720})
    page.set_default_timeout(120_000)
    expect.set_options(timeout=120_000)
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.goto(url)
    for trial in [try_the_form, watch_and_cancel, step_through, try_a_phone]:
        trial(page)
    turn_the_pages(page, url)
    start(cleanup, *worker, f"--name={MARKUP}")
    expect(page.locator("#workers")).to_contain_text(MARKUP)
    try_another_site(page, url)
    coordinator.kill()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert not faults, faults
    print("passed")
