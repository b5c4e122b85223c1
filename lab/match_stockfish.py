#!/usr/bin/env python3
"""Play deepmate against Stockfish at a limited strength, one game at a time.

    lab/match_stockfish.py --engine target/release/deepmate --stockfish /usr/games/stockfish

Each opening is played with both colours. The exit status is 1 if deepmate scores 50% or less,
makes an illegal move or loses on time. Needs python-chess.
"""

import argparse
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path

import chess
import chess.engine
import chess.pgn

# Each first move with each reply: fifty sound and different openings.
WHITE_STARTS = ["e4", "d4", "c4", "Nf3", "g3"]
BLACK_STARTS = ["e6", "d6", "c6", "c5", "g6", "Nf6", "Nc6", "d5", "b6", "a6"]
FAULTS = ("illegal move", "time")

Engines = dict[chess.Color, chess.engine.SimpleEngine]


def play(
    board: chess.Board, engines: Engines, ours: chess.Color, base: float, increment: float
) -> tuple[chess.Color | None, str]:
    """Play the game out on the board; return the winner and how it ended."""
    clocks = dict.fromkeys(chess.COLORS, base)
    game = object()
    for engine in engines.values():
        # The first search of a game clears the tables, which is not the clock's business.
        engine.play(chess.Board(), chess.engine.Limit(depth=1), game=game)
    while (outcome := board.outcome()) is None:
        if board.is_repetition() or board.is_fifty_moves():
            return None, "claim"
        limit = chess.engine.Limit(
            white_clock=clocks[chess.WHITE],
            black_clock=clocks[chess.BLACK],
            white_inc=increment,
            black_inc=increment,
        )
        started = time.monotonic()
        try:
            move = engines[board.turn].play(board, limit, game=game).move
        except chess.engine.EngineError:
            move = None
        clocks[board.turn] -= time.monotonic() - started
        if move is None or not board.is_legal(move):
            return not board.turn, "illegal move"
        if clocks[board.turn] < 0 and board.turn == ours:
            return not ours, "time"
        # Stockfish plays on when its flag falls: such a win would measure the machine's load.
        clocks[board.turn] = max(clocks[board.turn], 0) + increment
        board.push(move)
    return outcome.winner, outcome.termination.name.lower()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--engine", default="target/release/deepmate")
    parser.add_argument("--stockfish", default="/usr/games/stockfish")
    parser.add_argument("--elo", type=int, default=2200)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--base", type=float, default=1.0, help="seconds for a game")
    parser.add_argument("--increment", type=float, default=0.02, help="seconds for a move")
    parser.add_argument("--pgn", type=Path, help="add the games to this file")
    args = parser.parse_args()

    openings = list(product(WHITE_STARTS, BLACK_STARTS))
    results: Counter[tuple[str, str]] = Counter()
    with (
        chess.engine.SimpleEngine.popen_uci([args.engine, "uci"]) as ours,
        chess.engine.SimpleEngine.popen_uci(args.stockfish) as theirs,
    ):
        theirs.configure({"UCI_LimitStrength": True, "UCI_Elo": args.elo})
        for number in range(args.games):
            board = chess.Board()
            for san in openings[number // 2 % len(openings)]:
                board.push_san(san)
            side = number % 2 == 0
            engines = {side: ours, not side: theirs}
            winner, how = play(board, engines, side, args.base, args.increment)
            result = "draw" if winner is None else "win" if winner == side else "loss"
            results[result, how] += 1
            print(f"game {number + 1}: {result} by {how} at move {board.fullmove_number}", flush=True)
            if args.pgn:
                record = chess.pgn.Game.from_board(board)
                record.headers["White"] = engines[chess.WHITE].id["name"]
                record.headers["Black"] = engines[chess.BLACK].id["name"]
                record.headers["Result"] = {None: "1/2-1/2", True: "1-0", False: "0-1"}[winner]
                with args.pgn.open("a") as out:
                    print(record, end="\n\n", file=out)

    wins, draws, losses = (
        sum(count for (result, _), count in results.items() if result == wanted)
        for wanted in ("win", "draw", "loss")
    )
    share = (wins + draws / 2) / args.games
    print(f"deepmate: +{wins} ={draws} -{losses}, {share:.1%}")
    for fault in FAULTS:
        print(f"losses by {fault}: {results['loss', fault]}")
    return int(share <= 0.5 or any(results["loss", fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
