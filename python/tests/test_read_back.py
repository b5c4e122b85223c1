"""deepmate and python-chess read back each format that the command writes, whatever a user's text holds."""

import csv
import io
import json
import subprocess
import sysconfig
from pathlib import Path

import chess
import chess.pgn
import pytest

COMMAND = Path(sysconfig.get_path("scripts")) / "deepmate"
POSITIONS = [
    ("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", 2),
    ("kbK5/pp6/RP6/8/8/8/8/8 b - - 1 1", 1),
    ("k7/8/8/8/8/8/P7/K7 w - - 7 60", None),
]
TEXTS = ['the "gem"', "a\\b", "ends with \\", '\\"', '"', 'x"; dm 9; c0 "', 'x"]', "#1, %; {é} ♞", "C:\\new\\table"]
ROWS = [(text, fen, mate) for text in TEXTS for fen, mate in POSITIONS]


def solve(text, *flags):
    command = [COMMAND, "solve", "-", "--mate", "2", *flags]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", check=True).stdout


def written(form):
    table = io.StringIO()
    csv.writer(table).writerows([("Id", "FEN", "bm"), *((text, fen, "none: " + text) for text, fen, _ in ROWS)])
    return solve(table.getvalue(), "--format", form)


def mates(board, line):
    for move in line:
        board.push(move)
    return board.is_checkmate()


@pytest.mark.parametrize("form", ["json", "csv", "epd", "pgn"])
def test_deepmate_reads_it(form):
    again = map(json.loads, solve(written(form), "--json").splitlines())
    assert [(row["id"], row["fen"], row["mate"]) for row in again] == ROWS


def test_python_chess_reads_epd():
    for line, (text, fen, mate) in zip(written("epd").splitlines(), ROWS, strict=True):
        board, operations = chess.Board.from_epd(line)
        assert (operations["id"], board.fen()) == (text, fen)
        assert mates(board, operations.get("pv", [])) == (mate is not None)


def test_python_chess_reads_pgn():
    file = io.StringIO(written("pgn"))
    for text, fen, mate in ROWS:
        game = chess.pgn.read_game(file)
        assert (game.errors, game.headers["Event"], game.board().fen()) == ([], text, fen)
        assert mates(game.board(), game.mainline_moves()) == (mate is not None)
    assert chess.pgn.read_game(file) is None


def test_python_reads_csv():
    assert [row["Id"] for row in csv.DictReader(io.StringIO(written("csv")))] == [text for text, _, _ in ROWS]
