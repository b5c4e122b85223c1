//! The hot path's moves, checks, mates and notation against shakmaty's, on seeded positions.

use std::collections::{BTreeSet, HashMap, HashSet};

use deepmate_board::{Board, Geometry, Move, Position, Square, WithGeometry};
use shakmaty::{
    CastlingMode, Chess, EnPassantMode, Position as _, PositionError, fen::Fen, san::SanPlus,
};

fn walks(seed: u64, board: Board, count: usize) -> Vec<Position> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut positions = Vec::new();
    while positions.len() < count {
        let others = rng.usize(1..if board == Board::Mini { 6 } else { 26 });
        let mut position = Position::random(board, others, &mut |n| rng.usize(..n));
        for _ in 0..12 {
            positions.push(position);
            let Some(m) = rng.choice(position.legal_moves()) else { break };
            position = position.play(m);
        }
    }
    positions
}

#[test]
fn moves_and_their_results_agree() {
    let mut kinds = HashSet::new();
    for position in walks(1, Board::Standard, 12_000) {
        let fen: Fen = position.fen().parse().unwrap();
        let theirs = fen.into_position::<Chess>(CastlingMode::Standard);
        let Ok(theirs) = theirs.or_else(PositionError::ignore_too_much_material) else { continue };
        assert_eq!(position.is_check(), theirs.is_check(), "{position:?}");
        assert_eq!(position.is_checkmate(), theirs.is_checkmate(), "{position:?}");
        assert_eq!(position.legal_moves().len(), theirs.legal_moves().len(), "{position:?}");
        for their_move in theirs.legal_moves() {
            let m = position
                .parse_move(&their_move.to_uci(CastlingMode::Standard).to_string())
                .unwrap();
            kinds.insert(m.kind() as u16);
            let mut next = theirs.clone();
            let san = SanPlus::from_move_and_play_unchecked(&mut next, their_move).to_string();
            assert_eq!(position.san(m), san, "{position:?}");
            assert_eq!(position.parse_move(&san), Ok(m), "{position:?}");
            let expected = Fen::from_position(&next, EnPassantMode::Legal).to_string();
            assert_eq!(
                position.play(m).fen().rsplit_once(' ').unwrap().0,
                expected.rsplit_once(' ').unwrap().0
            );
        }
    }
    assert_eq!(kinds.len(), 7, "every kind of move was seen");
}

struct RememberedMoves(Position);

impl WithGeometry for RememberedMoves {
    type Output = BTreeSet<Move>;

    fn run<G: Geometry>(self) -> BTreeSet<Move> {
        let all =
            Square::ALL.into_iter().flat_map(|from| Square::ALL.map(|to| Move::normal(from, to)));
        all.filter(|&m| self.0.is_legal_normal_on::<G>(m)).collect()
    }
}

#[test]
fn a_remembered_move_is_legal_exactly_when_it_is_generated() {
    for board in [Board::Standard, Board::Mini] {
        for position in walks(2, board, 1500) {
            let generated = position.legal_moves().into_iter().filter(|m| m.is_normal()).collect();
            assert_eq!(board.dispatch(RememberedMoves(position)), generated, "{position:?}");
        }
    }
}

#[test]
fn each_half_of_a_key_tells_positions_apart() {
    let mut seen: [HashMap<u64, Position>; 2] = Default::default();
    for position in walks(3, Board::Standard, 10_000) {
        for next in position.legal_moves().iter().map(|&m| position.play(m).with_counter(0)) {
            for (half, seen) in seen.iter_mut().enumerate() {
                let earlier = seen.insert((next.key().0 >> (64 * half)) as u64, next);
                assert_eq!(earlier.unwrap_or(next), next);
            }
        }
    }
}
