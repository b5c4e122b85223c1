"""The installed package, as a program that imports it sees it."""

import copy
import datetime
import doctest
import itertools
import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path
from xml.etree import ElementTree

import chess
import chess.variant
import deepmate
import pytest

MORPHY = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
ROOK = "8/5P1k/5K2/8/8/8/8/8 w - - 0 1"
START = chess.STARTING_FEN
COMMAND = Path(sysconfig.get_path("scripts")) / "deepmate"
DOCS = Path(__file__).parents[2] / "docs"


def test_the_contract():
    answer = deepmate.solve(MORPHY, mate=3, time=10.0, threads=1)
    assert (answer.verdict, answer.mate, answer.shortest) == ("mate", 2, True)
    assert answer.keys == ["a1a6"]
    board = chess.Board(MORPHY)
    for move in answer.pv:
        board.push_uci(move)
    assert board.is_checkmate()
    assert "Key:  Ra6" in str(answer)
    assert repr(answer).startswith("<Answer White mates in 2: 1. Ra6")
    assert not hasattr(answer, "mates")


def test_the_examples_in_the_docs_run(monkeypatch):
    monkeypatch.chdir(DOCS.parent)
    pages = [DOCS / "python.md", DOCS.parent / "README.md"]
    for page in pages:
        text = page.read_text(encoding="utf-8").replace("\n```", "\n\n```")
        test = doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0)
        failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
        assert tried and not failed
    assert doctest.testmod(deepmate).failed == 0


def test_it_does_not_import_python_chess():
    code = f"import deepmate, sys; deepmate.solve({MORPHY!r}); assert 'chess' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_board_brings_its_history():
    board = chess.Board("7k/8/5K2/8/8/8/8/R7 w - - 0 1")
    for move in ["Kg6", "Kg8", "Kf6", "Kh8", "Kg6", "Kg8", "Kf6", "Kh8"]:
        board.push_san(move)
    # Kg6 would let Black claim a repetition.
    assert "f6g6" in deepmate.solve(board.fen(), mate=2, goal="all-keys").keys
    answer = deepmate.solve(board, mate=2, goal="all-keys")
    assert (answer.rules, answer.keys, answer.fen) == ("game", ["f6f7"], board.fen())
    assert len(board.move_stack) == 8


def test_moves_follow_those_of_a_board():
    board = chess.Board()
    for move in ["e4", "e5", "Nf3", "Nc6", "Bc4", "Bc5", "O-O"]:
        board.push_san(move)
    fen = deepmate.solve(board, mate=1, moves=[chess.Move.from_uci("g8f6"), "d3"]).fen
    board.push_san("Nf6"), board.push_san("d3")
    assert fen == board.fen()


def changed_board():
    board = chess.Board()
    board.push_san("e4")
    board.turn = chess.WHITE
    return board


@pytest.mark.parametrize(
    ("position", "options", "kind", "cause"),
    [
        ("8/8/8/8/8/8/8/K7 w - - 0 1", {}, deepmate.BadInputError, "Black has no king"),
        ("", {}, ValueError, "FEN"),
        ("\ud800", {}, ValueError, "FEN"),
        (None, {}, TypeError, "a FEN or a chess.Board, not NoneType"),
        (chess.Board(chess960=True), {}, ValueError, "Chess960"),
        (chess.variant.AtomicBoard(), {}, ValueError, "variant atomic"),
        (changed_board(), {}, ValueError, "do not lead to its position"),
        (MORPHY, {"mate": 0}, ValueError, "mate is 0"),
        (MORPHY, {"mate": 2.5}, ValueError, "whole number"),
        (MORPHY, {"mate": 251}, ValueError, "from 1 to 250"),
        (MORPHY, {"mate": 10**30}, ValueError, "too large"),
        (MORPHY, {"mate": "2"}, TypeError, "mate must be a number, not str"),
        (MORPHY, {"time": -1}, ValueError, "above zero"),
        (MORPHY, {"time": float("nan")}, ValueError, "above zero"),
        (MORPHY, {"time": "10s"}, TypeError, "seconds or a timedelta"),
        (MORPHY, {"threads": 0}, ValueError, "threads is 0"),
        (MORPHY, {"rules": "fide"}, ValueError, "one of 'problem', 'game'"),
        (MORPHY, {"moves": "Rb8"}, ValueError, "Rb8 is not a legal move"),
        (MORPHY, {"stip": "hr#2"}, ValueError, "is not supported"),
        (MORPHY, {"stip": "s#2", "mate": 2}, ValueError, "for direct mates"),
        (MORPHY, {"depth": 3}, TypeError, 'no option "depth"'),
    ],
)
def test_bad_input_names_its_cause(position, options, kind, cause):
    with pytest.raises(kind, match=cause):
        deepmate.solve(position, **options)


def test_limits_leave_the_best_answer_so_far():
    answer = deepmate.solve(START, time=datetime.timedelta(milliseconds=50))
    assert (answer.verdict, answer.mate, answer.stopped) == ("unknown", None, True)
    first, second = (deepmate.solve(START, nodes=1e5, threads=1) for _ in range(2))
    assert (first.nodes, first.at_least) == (second.nodes, second.at_least)


def test_progress_can_stop_the_search():
    def is_deep_enough(progress):
        return progress.best is not None and progress.best.at_least > 3

    assert deepmate.solve(START, progress=is_deep_enough).at_least > 3
    with pytest.raises(ZeroDivisionError):
        deepmate.solve(START, progress=lambda _: 1 / 0)


def test_other_threads_run_meanwhile():
    """The timer can only reach the search if that has let go of the GIL."""
    code = f"""
import deepmate, os, threading
threading.Timer(0.3, os._exit, [7]).start()
deepmate.solve({START!r})"""
    assert subprocess.run([sys.executable, "-c", code], timeout=60, check=False).returncode == 7


def test_threads_with_small_stacks_share_a_solver():
    solver, mates = deepmate.Solver(threads=1, hash_mb=16, tables="none"), []

    def work():
        mates.append(solver.solve("KrN/Pnn/PPk w - -", board="3x3").mate)

    threading.stack_size(256 << 10)
    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    threading.stack_size(0)
    for thread in threads:
        thread.join()
    assert mates == [16] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
@pytest.mark.parametrize("call", ["deepmate.solve(fen)", "deepmate.solve(fen, stip='s#30')", "list(deepmate.solve_many([fen] * 9, time=None))"])
def test_ctrl_c_stops_the_search(call):
    code = f"""
import deepmate, os, signal, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
fen = {START!r}
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    {call}
except KeyboardInterrupt:
    before = time.process_time()
    time.sleep(0.5)
    print(time.process_time() - before < 0.05, deepmate.solve({MORPHY!r}).mate)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "True 2\n"


def test_many_answers_stream_in_order():
    positions = itertools.cycle([MORPHY, chess.Board(ROOK), "7k/8/6K1/8/8/8/8/R7 w - -"])
    answers = itertools.islice(deepmate.solve_many(positions), 3000)
    assert [answer.keys for answer in answers] == [["a1a6"], ["f7f8r"], ["a1a8"]] * 1000
    assert list(deepmate.solve_many([])) == []
    with pytest.raises(TypeError, match="use solve for one"):
        deepmate.solve_many(MORPHY)


def test_a_bad_position_keeps_its_place():
    positions = [MORPHY, "8/8/8/8/8/8/8/K7 w - -", float("nan"), ROOK]
    answers = deepmate.solve_many(positions)
    assert next(answers).mate == 2
    with pytest.raises(deepmate.BadInputError, match="position 1: Black has no king"):
        next(answers)
    kept = list(deepmate.solve_many(positions, errors="keep"))
    assert [answer.verdict for answer in kept] == ["mate", "error", "error", "mate"]
    assert "not float" in kept[2].error and kept[2].keys == [] and kept[3].error is None
    assert copy.deepcopy(kept[1]).to_dict()["verdict"] == "error"


def test_an_exception_of_the_input_comes_after_the_answers_before_it():
    def positions():
        yield from [MORPHY] * 500
        raise KeyError("no more")

    mates = []
    with pytest.raises(KeyError, match="no more"):
        mates.extend(answer.mate for answer in deepmate.solve_many(positions(), errors="keep"))
    assert mates == [2] * 500


def test_an_encoding_is_named_and_never_guessed(tmp_path):
    path = tmp_path / "problems.epd"
    path.write_text(f'{ROOK} id "Dvořák";\n' * 2, encoding="cp1250")
    assert next(deepmate.solve_file(path, encoding="cp1250")).id == "Dvořák"
    with pytest.warns(UserWarning, match="line 1: .*encoding=") as caught:
        assert [answer.mate for answer in deepmate.solve_file(path)] == [2, 2]
    assert len(caught) == 1
    with pytest.raises(deepmate.BadInputError, match="unknown encoding"):
        deepmate.solve_file(path, encoding="klingon")


def test_a_file_is_audited(tmp_path):
    path = tmp_path / "puzzles.csv"
    path.write_text(f"Id,FEN,Solution\nright,{ROOK},f8=R Kh6 Rh8#\nwrong,{ROOK},f8=Q\n")
    right, wrong = deepmate.solve_file(path)
    assert (right.id, right.line, right.audit, wrong.audit) == ("right", 2, "sound", "wrong")
    assert wrong.to_dict()["audit_moves"][0]["other"] == "f7f8r"
    with pytest.raises(FileNotFoundError):
        deepmate.solve_file(tmp_path / "none.epd")


def test_a_certificate_shows_what_is_ruled_out():
    verified = deepmate.verify(deepmate.solve(MORPHY, goal="all-keys", certify=True).proof())
    assert (verified.at_least, verified.shortest, verified.keys) == (2, True, ["a1a6"])
    verified = deepmate.verify(deepmate.solve(START, mate=4, certify=True).proof())
    assert (verified.verdict, verified.mate, verified.at_least) == ("no-mate", None, 5)
    assert not deepmate.verify(deepmate.solve(MORPHY).proof()).shortest


def test_proofs_and_the_composers_test():
    answer = deepmate.solve(MORPHY, mate=2, goal="all-keys")
    proof = answer.proof()
    assert (deepmate.verify(proof).mate, deepmate.verify(proof.encode()).fen) == (2, MORPHY)
    with pytest.raises(deepmate.ProofError, match="line "):
        deepmate.verify(proof.replace("a1a6", "a1a5"))
    tree = answer.tree()
    assert tree.sound and "zugzwang" in str(tree) and tree.details["soundness"] == "sound"
    with pytest.raises(deepmate.BadInputError, match="no mate to prove"):
        deepmate.solve(START, mate=1).proof()


def test_moves_in_another_language():
    morphy = "kbK5/pp6/1P6/8/8/8/8/R7 w - -"
    assert deepmate.solve(morphy, moves="Ta6 Lc7", language="de").mate == 1
    with pytest.raises(deepmate.BadInputError, match="unknown language"):
        deepmate.solve(morphy, language="xx")


def test_other_stipulations():
    fen = "8/6P1/8/8/8/8/2R5/K6k b - - 0 1"
    answer = deepmate.solve(chess.Board(fen), stip="H#2")
    assert (answer.verdict, answer.stip, answer.complete, answer.mate) == ("solved", "h#2", True, None)
    assert answer.solutions == [["h1g1", "g7g8q", "g1h1", "g8g2"]]
    assert answer._repr_html_().count("<polygon") == 1
    assert "g8=D" in answer.tree(pieces="german").magazine
    assert not deepmate.solve(fen, stip="h#2", intended=2).tree().sound
    assert [answer.verdict for answer in deepmate.solve_many([fen], stip="h#1")] == ["no-solution"]
    with pytest.raises(deepmate.BadInputError):
        answer.proof()


def test_answers_cross_processes():
    answer = deepmate.solve(MORPHY)
    copied = pickle.loads(pickle.dumps(answer))
    assert (copied.to_dict(), str(copied), copied.pv) == (answer.to_dict(), str(answer), answer.pv)
    if sys.platform == "linux":
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply(deepmate.solve, (START, 5)).verdict == "no-mate"


def test_a_notebook_gets_a_board_with_the_solution():
    svg = "{http://www.w3.org/2000/svg}"
    figure = ElementTree.fromstring(deepmate.solve(MORPHY)._repr_html_())
    assert len(figure.findall(f".//{svg}rect")) == 64
    assert len(figure.findall(f".//{svg}text[@font-size='84']")) == 7
    assert len(figure.findall(f".//{svg}polygon")) == 1
    assert "1. Ra6" in figure.find("pre").text
    assert ElementTree.fromstring(deepmate._notebook.figure(MORPHY, [], "<b>")).find("pre").text.endswith("<b>")
    mini = deepmate.solve("KrN/Pnn/PPk w - -", board="3x3")
    assert mini._repr_html_().count("<rect") == 9


def test_the_command():
    def run(*arguments):
        return subprocess.run([COMMAND, *arguments], capture_output=True, text=True, check=False)

    assert json.loads(run("solve", MORPHY, "--json").stdout)["keys"] == ["a1a6"]
    assert run("--version").stdout == f"deepmate {deepmate.__version__}\n"
    refused = run("solve", "8/8/8/8/8/8/8/K7 w - - 0 1")
    assert (refused.returncode, refused.stderr) == (2, "error: Black has no king\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_command_answers_on_ctrl_c():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([COMMAND, "solve", START, "--json"], **pipes) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=60)[0])["verdict"] == "unknown"
