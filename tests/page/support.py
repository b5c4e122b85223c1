"""What the tests of the page share. They need playwright from PyPI, and chromium on the PATH."""

import os
import re
import shutil
import sys

from playwright.sync_api import expect

LONG_MATE = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - - 0 1"
MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
MARKUP = "<img src=x onerror=alert(1)>"
DESKTOP = {"viewport": {"width": 1100, "height": 760}}
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", "120000"))
binary, folder = sys.argv[1:3]
expect.set_options(timeout=PATIENCE_MS)


def launch(playwright, *flags):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def visit(browser, url, faults, **options):
    page = browser.new_page(**options)
    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.goto(url)
    return page


def shoot(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.evaluate("scrollTo(0, 0)")
    page.screenshot(path=f"{folder}/{name}.png", full_page=True, animations="disabled")


def paste(page, text):
    press(page, "New position")
    page.locator("#box").fill(text)


def solve(page, text):
    paste(page, text)
    press(page, "Solve")


def type_move(page, name):
    page.get_by_label("Type a move").fill(name)
    page.keyboard.press("Enter")


def expect_man(page, man):
    expect(page.locator("#board")).to_have_attribute("aria-label", re.compile(man))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    if name.startswith("Solve"):
        expect(page.locator("#job")).to_be_visible()


def centre(page, place):
    """Of a square, or of a spare man."""
    if " " in place:
        box = page.get_by_role("button", name=place).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    find = """name => {
        const { x, y, width } = document.querySelector(`[data-square=${name}]`).getBoundingClientRect();
        return [x + width / 2, y + width / 2];
    }"""
    return page.evaluate(find, place)


def drag(page, start, end):
    page.mouse.move(*centre(page, start))
    page.mouse.down()
    page.mouse.move(*(centre(page, end) if end else (2, 2)), steps=3)
    page.mouse.up()


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return started.value.path()
