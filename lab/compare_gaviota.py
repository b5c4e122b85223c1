#!/usr/bin/env python3
"""Compares deepmate's endgame tables with Gaviota's on random positions.

    cargo build --release -p deepmate-endgames --example measure_tables
    lab/compare_gaviota.py GAVIOTA_FOLDER DEEPMATE_FOLDER

Every table in the Gaviota folder gets the same share of the positions, with either side as White.
A table with a pawn on each side gets a second share, in which en passant is legal.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path

import chess
import chess.gaviota


def random_position(name: str, en_passant: bool, rng: random.Random) -> chess.Board:
    """A position of a material named as Gaviota does, such as kqkr."""
    split = name.rindex("k")
    letters = name[:split].upper() + name[split:]
    while True:
        squares = rng.sample(chess.SQUARES, len(letters))
        board = chess.Board(None)
        board.turn = rng.random() < 0.5
        if en_passant:
            pawn = rng.choice(list(chess.SquareSet(chess.BB_RANK_4)))
            squares[letters.index("P")] = pawn
            squares[letters.index("p")] = pawn + rng.choice([-1, 1])
            board.turn, board.ep_square = chess.BLACK, pawn - 8
        for square, letter in zip(squares, letters, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        is_whole = chess.popcount(board.occupied) == len(letters)
        if is_whole and board.is_valid() and board.has_legal_en_passant() == en_passant:
            return board


def gaviota_value(tables: chess.gaviota.PythonTablebase, board: chess.Board) -> str:
    plies = tables.probe_dtm(board)
    if plies == 0:
        return "#-0" if board.is_checkmate() else "draw"
    return f"#{(plies + 1) // 2}" if plies > 0 else f"#-{-plies // 2}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("gaviota", type=Path)
    parser.add_argument("deepmate", type=Path)
    parser.add_argument("--positions", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", default="target/release/examples/measure_tables")
    args = parser.parse_args()

    names = sorted(path.name.split(".")[0] for path in args.gaviota.glob("*.gtb.cp4"))
    if not names:
        parser.error(f"{args.gaviota} holds no Gaviota table")
    subprocess.run([args.program, args.deepmate, "build", *names], check=True)
    groups = [(name, False) for name in names]
    groups += [(name, True) for name in names if all("p" in side for side in name.split("k")[1:])]
    each = -(-args.positions // len(groups))

    rng = random.Random(args.seed)
    fens: list[str] = []
    expected: list[str] = []
    for name, en_passant in groups:
        with chess.gaviota.PythonTablebase() as tables:
            tables.add_directory(str(args.gaviota))
            boards = [random_position(name, en_passant, rng) for _ in range(each)]
            # In any other order, python-chess unpacks the same blocks again and again.
            boards.sort(key=lambda board: (board.turn, board.pawns, board.kings))
            for board in boards:
                if rng.random() < 0.5:
                    board.apply_mirror()
                fens.append(board.fen())
                expected.append(gaviota_value(tables, board))

    probe = [args.program, args.deepmate, "probe"]
    found = subprocess.check_output(probe, input="\n".join(fens), text=True).split()
    wrong = [row for row in zip(fens, expected, found, strict=True) if row[1] != row[2]]
    for fen, theirs, ours in wrong[:20]:
        print(f"{fen}: Gaviota {theirs}, deepmate {ours}")
    with_capture = each * (len(groups) - len(names))
    print(f"{len(fens)} positions of {len(names)} tables, {with_capture} with en passant,", end=" ")
    print(f"{expected.count('draw')} drawn: {len(wrong)} differ")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
