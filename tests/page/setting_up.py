"""Giving the page a problem, whatever answers it."""

import subprocess
from pathlib import Path

from playwright.sync_api import expect
from support import (
    MARKUP,
    MORPHY,
    START,
    binary,
    centre,
    download,
    drag,
    expect_man,
    paste,
    press,
    shoot,
)


def set_up_with_a_mouse(page):
    shoot(page, "empty")
    fen = page.locator("#box")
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
    expect_man(page, "white pawn b7")
    shoot(page, "proof")
    assert "1. Ra6" in download(page, "Solution as PGN").read_text()
    assert "Verified" in subprocess.check_output([binary, "verify", download(page, "Proof")], text=True)


def run_the_composers_test(page):
    press(page, "Edit")
    expect(page.locator("#box")).to_have_value(MORPHY)
    page.get_by_label("Number of moves").fill("2")
    page.get_by_label("Look for").select_option("test")
    press(page, "Solve")
    expect(page.locator("#tree")).to_contain_text("zugzwang")
    page.locator("#tree").get_by_text("b7#").first.click()
    expect(page.locator("#task")).to_have_text("After 2. b7#")
    assert "</html>" in download(page, "Solution as a page").read_text(encoding="utf-8")
    shoot(page, "test")


def choose_a_stipulation(page):
    paste(page, "8/6P1/8/8/8/8/2R5/K6k w - - 0 1")
    page.get_by_label("Stipulation").select_option("h#")
    page.get_by_label("Number of moves").fill("2")
    expect(page.locator("#task")).to_have_text("Black begins a helpmate in 2")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("Helpmate in 2: 1 solution")
    press(page, "End")
    expect_man(page, "white queen g2")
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
    page.locator("#chooser").set_input_files(Path(__file__).parents[1] / "files/puzzles.csv.zst")
    expect(page.locator("#entries button")).to_have_count(4)
    page.locator("#box").fill("7k/8/8/6K1/8/8/8/8 w - - 0 1")
    for place in ["white rook", "b1", "white rook", "b1", "a1"]:
        page.locator("#spare" if " " in place else "#board").scroll_into_view_if_needed()
        page.touchscreen.tap(*centre(page, place))
    touch = page.context.new_cdp_session(page)
    for kind, squares in [("touchStart", ["g5"]), ("touchMove", ["g7"]), ("touchMove", ["g6"]), ("touchEnd", [])]:
        points = [dict(zip("xy", centre(page, square))) for square in squares]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator("#box")).to_have_value("7k/8/6K1/8/8/8/8/R7 w - - 0 1")
    shoot(page, "phone-set-up")
    press(page, "Solve")
    expect(page.locator("#headline")).to_have_text("White mates in 1")
    expect(page.get_by_role("link", name="Proof")).to_be_visible()
    shoot(page, "phone-solved")


def paste_anything(page):
    task, note = page.locator("#task"), page.locator("#file-note")
    paste(page, "BeginProblem\nPieces White Ka1 Rc2 Pg7\nBlack Kh1\nStipulation h#2\nEndProblem\n")
    expect(task).to_have_text("Black begins a helpmate in 2")
    page.locator("#box").fill(f"https://lichess.org/analysis/standard/{MORPHY.replace(' ', '_')}?color=white")
    expect(task).to_have_text("White to move, problem rules")
    page.locator("#box").fill("f3 e5 g4")
    expect(task).to_have_text("Black to move, game rules")
    page.locator("#box").fill("k1K/3/1R1 w")
    expect(page.locator("#board rect")).to_have_count(9)
    for text, cause in [("https://lichess.org/abcd1234", "holds no FEN"), (MARKUP, "this is HTML"), ("1. e4 e4", "e4")]:
        page.locator("#box").fill(text)
        expect(note).to_contain_text(cause)
    press(page, "Start position")
    expect(page.locator("#box")).to_have_value(START)
    press(page, "Flip")
    assert centre(page, "a1")[1] < centre(page, "a8")[1]
    drag(page, "e2", "e4")
    expect_man(page, "white pawn e4")
    press(page, "Flip")


def scan_a_game(page):
    paste(page, f'[White "{MARKUP}"]\n\n1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qf3 Nd4 *')
    expect(page.locator("#scan-note")).to_contain_text("1 missed mate in 1 game.")
    shoot(page, "scan")
    page.get_by_text(f"{MARKUP}: 4. Qf3 missed mate in 1").click()
    expect(page.locator("#line")).to_have_text("4. Qxf7#")


def verify_a_proof(page):
    proof = download(page, "Proof").read_text()
    paste(page, proof)
    expect(page.locator("#file-note")).to_have_text("Verified: White, to move, forces mate within 1 move.")
    page.locator("#box").fill(proof.replace("h5f7", "h5e5"))
    expect(page.locator("#file-note")).to_contain_text("proof is refused")


AT_A_DESK = [
    set_up_with_a_mouse,
    follow_the_proof,
    run_the_composers_test,
    choose_a_stipulation,
    drop_a_file,
    paste_anything,
    scan_a_game,
    verify_a_proof,
]
