//! No line that ends in stalemate may lose its last picture on the way.

use deepmate_board::{Board, Move, MoveKind, Position};
use deepmate_model::NodeLimit;
use fastrand::Rng;

use super::{Pictures, Prospects};
use crate::budget::Budget;

/// `line` has every position, up to the stalemate. Returns whether its pictures were few enough to list.
fn check_prospects(line: &[Position]) -> bool {
    let (loser, last) = (line[line.len() - 1].turn(), line.len() - 1);
    let moves = |from: usize| {
        [loser, !loser]
            .map(|side| line[from..last].iter().filter(|it| it.turn() == side).count() as u8)
    };
    let budget = Budget::new(&NodeLimit(200_000));
    let Some(pictures) = Pictures::list(&line[0], loser, moves(0), &budget) else { return false };
    let mut prospects = Prospects::new(pictures.into());
    for ply in 1..last {
        assert!(prospects.allow(&line[ply - 1], &line[ply], moves(ply)), "ply {ply} of {line:?}");
        prospects.push(&line[ply - 1], &line[ply], moves(ply));
        assert!(prospects.count() > 0);
    }
    true
}

/// Both sides mostly play what leaves the loser the fewest moves. The side to move is the loser.
fn helpful_line(mut position: Position, is_series: bool, rng: &mut Rng) -> Option<Vec<Position>> {
    let (loser, mut line) = (position.turn(), vec![position]);
    let is_stalemate = |it: &Position| it.turn() == loser && !it.has_legal_move() && !it.is_check();
    while line.len() < 24 {
        let mut freedom = |m: &Move| {
            let next = position.play(*m);
            let waiting = if next.turn() == loser { next } else { next.pass() };
            let is_special = matches!(m.kind(), MoveKind::Castle | MoveKind::EnPassant);
            match next.is_check() {
                true => 12 + rng.usize(..30),
                false if is_special => 0,
                false => 2 * waiting.legal_moves().len() + rng.usize(..5),
            }
        };
        let moves = position.legal_moves().into_iter().map(|m| (freedom(&m), m));
        position = position.play(moves.min_by_key(|it| it.0)?.1);
        if is_stalemate(&position) {
            line.push(position);
            return Some(line);
        } else if is_series && position.turn() != loser && !position.is_check() && rng.u8(..4) > 0 {
            position = position.pass();
        }
        line.push(position);
    }
    None
}

#[test]
fn random_lines_stay_in_prospect() {
    let scale = std::env::var("PROPERTY_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut rng, mut checked, mut pinned, mut blocked) = (Rng::with_seed(1), 0, 0, 0);
    while checked < 600 * scale {
        let start = Position::random(Board::Standard, rng.usize(2..11), &mut |n| rng.usize(..n));
        let is_series = rng.u8(..4) == 0;
        let Some(line) = helpful_line(start, is_series, &mut rng) else { continue };
        let end = line[line.len() - 1];
        let has_pin = end.shields(end.our_king(), end.them()).intersects(end.us());
        if end.us().count() == 1 && rng.u8(..8) > 0 {
            continue;
        }
        let mut rest = &line[line.len().saturating_sub(rng.usize(3..10))..];
        // A series has no move of the winner's but the last.
        if let Some(ply) =
            rest[..rest.len() - 2].iter().rposition(|it| is_series && it.turn() != end.turn())
        {
            rest = &rest[ply + 1..];
        }
        if !check_prospects(rest) {
            continue;
        }
        checked += 1;
        pinned += usize::from(has_pin);
        blocked += usize::from(!has_pin && end.us().more_than_one());
    }
    assert!(pinned > 50 && blocked > 50, "{pinned} {blocked}");
}

#[test]
fn special_moves_and_men_that_stop_each_other() {
    for (fen, moves) in [
        ("7r/3Q4/7b/8/8/7p/7Q/k3K2R b K -", "h8h7 d7h7 h6c1 e1g1"),
        ("4k3/3p4/7B/8/8/8/P7/R3K3 b Q -", "e8f7 e1c1 f7g8 d1d7 g8h8 d7g7"),
        ("4k2r/8/3K2P1/8/8/8/8/8 b k -", "e8g8 d6e7 g8h8 e7f8"),
        ("k7/2K3p1/8/1P5P/8/8/8/8 w - -", "b5b6 g7g5 h5g6"),
        ("r2k4/1Q6/8/8/pPp2B2/8/5B2/4K3 b - b3", "a4b3 b7b3 a8a6 b3c4 a6e6 c4e6"),
        ("8/8/8/4N3/4b3/6p1/8/3K2k1 b - -", "e4h1 d1e2 g3g2 e5g4"),
    ] {
        let mut line = vec![Position::from_fen(fen, Board::Standard).unwrap()];
        for text in moves.split(' ') {
            let last = line[line.len() - 1];
            line.push(last.play(last.parse_move(text).unwrap()));
        }
        let end = line[line.len() - 1];
        assert!(!end.has_legal_move() && !end.is_check(), "{fen}");
        assert!((0..line.len() - 2).all(|first| check_prospects(&line[first..])), "{fen}");
    }
}
