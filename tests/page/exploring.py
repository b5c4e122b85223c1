"""Playing on the board of a solved problem, whatever answers the page."""

import re

from playwright.sync_api import expect
from support import (
    MORPHY,
    centre,
    drag,
    expect_man,
    paste,
    press,
    shoot,
    solve,
    type_move,
)


def play_a_wrong_move(page):
    solve(page, f"https://lichess.org/analysis/{MORPHY.replace(' ', '_')}")
    expect(page.locator("#headline")).to_have_text("White mates in 2")
    expect(page.locator("#moves .mates")).to_have_text("Ra6 mate in 2")
    expect(page.locator("#moves button")).to_have_count(16)
    drag(page, "a1", "a5")
    expect(page.locator("#status")).to_contain_text(re.compile(r"Ra5 does not mate in 2: .* refute"))
    expect(page.locator("#moves .refutes").first).to_contain_text("refutes")
    shoot(page, "refuted")
    press(page, "Back")
    for square in ["a1", "a6"]:
        page.mouse.click(*centre(page, square))
    expect(page.locator("#status")).to_have_text("Ra6 mates in 2.")


def promote(page):
    solve(page, "8/5P1k/5K2/8/8/8/8/8 w - - 0 1")
    expect(page.locator("#moves .mates")).to_have_text("f8=R mate in 2")
    drag(page, "f7", "f8")
    page.locator("#promotions").get_by_text("f8=Q").click()
    expect(page.locator("#status")).to_contain_text("stalemate")


def solve_it_yourself(page):
    press(page, "New position")
    press(page, "Mate in 2")
    press(page, "Solve it yourself")
    expect(page.locator("#headline")).to_have_text("White mates in 2")
    expect(page.locator("#moves button")).to_have_count(16)
    assert page.locator("main").inner_text().count("Ra6") == 1
    expect(page.locator("#moves .plain")).to_have_count(16)
    type_move(page, "Ra5")
    expect(page.locator("#status")).to_contain_text("Ra5 does not mate in 2")
    shoot(page, "practice")
    press(page, "Try again")
    type_move(page, "ra6")
    expect(page.locator("#status")).to_contain_text("Right. The defence is")
    type_move(page, "b7" if "bxa6" in page.locator("#status").inner_text() else "Rxa7")
    expect(page.locator("#status")).to_have_text("Checkmate. You have solved it!")
    press(page, "Show the answer")
    expect(page.locator("#line")).to_contain_text("1. Ra6")


def help_to_mate(page):
    press(page, "New position")
    press(page, "Helpmate")
    press(page, "Solve")
    expect(page.locator("#moves .mates")).to_have_text("Kg1 solves")
    type_move(page, "Kg1")
    expect(page.locator("#moves .mates")).to_have_text("g8=Q+ solves")
    type_move(page, "g8=R")
    expect(page.locator("#status")).to_have_text("No solution goes on from here.")


def read_the_tree(page):
    press(page, "New position")
    press(page, "Composer's test")
    press(page, "Solve")
    expect(page.locator("#state")).to_have_text("done")
    expect(page.locator("#line .move")).to_have_count(23)
    expect(page.locator("#line .tag")).to_have_count(12)
    expect(page.locator("#line .tag").first).to_have_text("unique")
    expect(page.locator("#line .open")).to_have_count(0)
    key = page.locator("#tree li").first
    expect(key).to_contain_text("1. Ne3!threat2. Nd5")
    key.get_by_text("2. Nd5").click()
    expect_man(page, "white knight d5")
    key.get_by_role("button", name="variation").click()
    expect(key.locator("li").first).to_contain_text("threat2. Nd5")
    shoot(page, "tree")


def repair_a_cook(page):
    paste(page, "kbK5/pp6/1P6/8/8/8/8/R4B2 w - - 0 1")
    page.get_by_label("Number of moves").fill("2")
    page.get_by_label("Look for").select_option("test")
    press(page, "Solve")
    expect(page.locator("#line .dual")).to_have_count(1)
    press(page, "Look for repairs")
    expect(page.locator("#repair-note")).to_contain_text("sound versions among all")
    version = page.locator("#versions button", has_text="remove the white bishop on f1")
    expect(version.locator(".man")).to_have_count(7)
    shoot(page, "repairs")
    version.click()
    expect(page.locator("#assurance")).to_contain_text("Sound")
    expect(page.locator("#repairs")).to_be_hidden()


AT_A_DESK = [play_a_wrong_move, promote, solve_it_yourself, help_to_mate, read_the_tree, repair_a_cook]
