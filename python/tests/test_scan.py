"""`scan` against a brute force in python-chess, on seeded random games."""

import csv
import io
import json
import os
import random
import subprocess
import sys

import chess
import chess.pgn
import deepmate
import pytest

GAMES = int(os.environ.get("SCAN_GAMES", "12"))
OPEN_POSITIONS = [
    chess.STARTING_FEN,
    "6k1/5ppp/8/8/8/8/5PPP/R2Q2K1 b - - 0 30",
    "r3k2r/8/8/3pP3/8/8/1q4Q1/R3K2R w KQkq d6 0 20",
    "7k/8/8/8/8/8/1R6/R3K3 w - - 90 70",
]


def random_game(number):
    generator = random.Random(number)
    board = chess.Board(OPEN_POSITIONS[number % len(OPEN_POSITIONS)])
    while not board.is_game_over() and len(board.move_stack) < 40:
        board.push(generator.choice(sorted(board.legal_moves, key=chess.Move.uci)))
    return board


def after(board, move, question, *arguments):
    board.push(move)
    answer = question(board, *arguments)
    board.pop()
    return answer


def is_drawn(board):
    return board.halfmove_clock >= 100 or board.is_repetition(3)


def is_lost(board, moves):
    """Whether the side to move is mated within so many moves, and can claim no draw first."""
    if moves == 0 or not any(board.legal_moves):
        return board.is_checkmate()
    return not is_drawn(board) and all(
        after(board, move, lambda board: not is_drawn(board) and mates(board, moves))
        for move in board.legal_moves
    )


def mates(board, moves):
    return any(after(board, move, is_lost, moves - 1) for move in board.legal_moves)


def shortest(board):
    return next((moves for moves in (1, 2) if not board.is_game_over() and mates(board, moves)), None)


def brute_force(game):
    board, moves = game.root(), game.move_stack
    for ply in range(len(moves) + 1):
        if mate := shortest(board):
            if ply:
                board.pop()
                if any(after(board, move, shortest) is None for move in board.legal_moves):
                    yield "allowed", ply - 1, mate
                board.push(moves[ply - 1])
            is_missed = ply < len(moves) and not after(board, moves[ply], is_lost, 1)
            yield "missed" if is_missed else "had", ply, mate
        if ply < len(moves):
            board.push(moves[ply])


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    boards = [random_game(number) for number in range(GAMES)]
    path = tmp_path_factory.mktemp("scan") / "games.pgn"
    path.write_text("\n\n".join(str(chess.pgn.Game.from_board(board)) for board in boards))
    return boards, path


def test_findings_agree_with_a_brute_force(games):
    boards, path = games
    seen = set()
    for board, game in zip(boards, deepmate.scan(path, mate=2, time=None), strict=True):
        found = [(finding["kind"], finding["ply"], finding["mate"]) for finding in game.findings]
        assert found == list(brute_force(board)), game.pgn
        seen |= {(kind, mate) for kind, _, mate in found}
    assert seen >= {(kind, mate) for kind in ["missed", "allowed"] for mate in [1, 2]}


def test_python_chess_reads_the_annotated_games(games):
    boards, path = games
    for board, game in zip(boards, deepmate.scan(path, time=None), strict=True):
        read = chess.pgn.read_game(io.StringIO(game.pgn))
        assert not read.errors and list(read.mainline_moves()) == board.move_stack
        nodes = list(read.mainline())
        for missed in (finding for finding in game.findings if finding["kind"] == "missed"):
            node = nodes[missed["ply"]]
            assert f"Misses mate in {missed['mate']}." in " ".join(str(node).split())
            assert node.parent.variations[1].end().board().is_checkmate()


def test_puzzles_have_one_key_and_pass_the_audit(games, tmp_path):
    path = tmp_path / "puzzles.csv"
    command = [sys.executable, "-m", "deepmate"]
    subprocess.run([*command, "scan", games[1], "--time=none", "-o", path], check=True)
    results = subprocess.check_output([*command, "solve", path, "--strict", "--json"], text=True)
    verdicts = {(row["audit"], row["stated"]) for row in map(json.loads, results.splitlines())}
    assert verdicts == {("sound", "right")}
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert rows == [row for game in deepmate.scan(games[1], time=None, puzzles=True) for row in game.puzzles]
    for row in rows:
        board, (blunder, *solution) = chess.Board(row["FEN"]), row["Moves"].split()
        board.push_uci(blunder)
        if len(solution) <= 3:
            keys = [m.uci() for m in board.legal_moves if after(board, m, is_lost, len(solution) // 2)]
            assert keys == solution[:1]


def test_a_bad_game_raises_or_is_kept(tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text("1. e4 e4 *\n\n1. f3 e5 2. g4 Qh4# 0-1\n")
    with pytest.raises(deepmate.BadInputError, match="line 1: Black's move 1"):
        list(deepmate.scan(path))
    bad, good = deepmate.scan(path, errors="keep")
    assert bad.error and len(good.findings) == 2


def test_a_game_is_scanned_as_far_as_it_can_be_played(tmp_path):
    path = tmp_path / "games.pgn"
    path.write_text('[White "Иванов"]\n\n1. f3 e5 2. g4 Фh4# 3. Крe4 0-1\n', encoding="cp1251")
    with pytest.warns(UserWarning, match="line 1: White's move 3: Ke4 is not a legal move"):
        (game,) = deepmate.scan(path, encoding="cp1251", language="ru")
    assert (game.tags["White"], len(game.findings), "Ke4" in game.error) == ("Иванов", 2, True)
