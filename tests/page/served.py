"""Drives the web page in Chromium, under `deepmate serve` and against a coordinator with two workers.

Usage: python3 tests/page/served.py BINARY SCREENSHOT_FOLDER
"""

import http.server
import os
import re
import subprocess
import tempfile
import threading
from contextlib import ExitStack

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
    launch,
    press,
    shoot,
    solve,
    visit,
)

ENVIRONMENT = os.environ | {"DEEPMATE_TOKEN": "sesame", "DEEPMATE_TABLES": "none"}


def start(cleanup, *args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([binary, *args], env=ENVIRONMENT, text=True, **pipes)
    cleanup.callback(process.wait)
    cleanup.callback(process.kill)
    return process


def try_the_form(page):
    page.locator("#box").fill(MORPHY)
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
    expect(page.locator("#forecast")).to_contain_text("is decided in")
    shoot(page, "running")
    solve(page, START)
    expect(page.locator("#job-name")).to_have_text("Job 2")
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
    solve(page, "KrN/Pnn/PPk w - -")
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


def open_a_link(page):
    """Any site could link to the server, so that starts no job."""
    expect(page.locator("#task")).to_have_text("White to move, problem rules, within 2 moves")
    expect(page.locator("#job")).to_be_hidden()


def try_serve(cleanup, browser, faults):
    state = cleanup.enter_context(tempfile.TemporaryDirectory())
    server = start(cleanup, "serve", "--no-open", "--port=0", "--threads=1", f"--state={state}")
    url = server.stdout.readline().split()[-1]
    page = visit(browser, url, faults, **DESKTOP)
    for trial in setting_up.AT_A_DESK + exploring.AT_A_DESK:
        trial(page)
    setting_up.set_up_with_a_finger(visit(browser, url, faults, **PHONE))
    open_a_link(visit(browser, f"{url}/#fen={MORPHY}&stip=%232&job=1000", faults))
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
    expect(page.locator("#trouble")).to_contain_text("does not answer")


with ExitStack() as cleanup:
    playwright = cleanup.enter_context(sync_playwright())
    browser = launch(playwright)
    faults = []
    try_serve(cleanup, browser, faults)
    try_a_cluster(cleanup, browser, faults)
    assert not faults, faults
    print("passed")
