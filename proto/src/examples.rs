//! Examples for the guide, as bytes that the coordinator passes on unread. Two such runs of bytes
//! may be joined.

use std::sync::Arc;

use deepmate_board::{Board, Move, Position};
use deepmate_model::example::{Example, Label};
use prost::Message;

use crate::pb;

const NO_MATE: i32 = -1;
const SUSPECT: i32 = -2;
/// With the work taken off it.
const REFUTES: i32 = -3;

pub fn examples_to(examples: &[Arc<Example>]) -> Vec<u8> {
    let label = |&(_, label): &(Move, Label)| match label {
        Label::Mate(size) => size.max(0).into(),
        Label::Suspect => SUSPECT,
        Label::NoMate => NO_MATE,
        Label::Refutes(work) => REFUTES - i32::from(work.max(0)),
    };
    let example = |example: &Arc<Example>| pb::Example {
        fen: example.position.epd(),
        attacks: example.attacks,
        depth: example.depth.into(),
        moves: example.moves.iter().map(|(m, _)| m.to_bits().into()).collect(),
        labels: example.moves.iter().map(label).collect(),
    };
    pb::Examples { examples: examples.iter().map(example).collect() }.encode_to_vec()
}

/// Examples only steer, so those that cannot be read are left out.
pub fn examples_from(bytes: &[u8], board: Board) -> Vec<Example> {
    let example = |message: &pb::Example| {
        let position = Position::from_fen(&message.fen, board).ok()?;
        let legal = position.legal_moves();
        let labelled = |(&bits, &label): (&u32, &i32)| {
            let m = Move::from_bits(bits.try_into().ok()?).filter(|m| legal.contains(m))?;
            Some(match label {
                NO_MATE => (m, Label::NoMate),
                SUSPECT => (m, Label::Suspect),
                ..=REFUTES => (m, Label::Refutes((REFUTES - label).try_into().ok()?)),
                size => (m, Label::Mate(size.try_into().ok()?)),
            })
        };
        let pairs = message.moves.iter().zip(&message.labels).take(legal.len());
        let (moves, depth) =
            (pairs.map(labelled).collect::<Option<_>>()?, message.depth.try_into().ok()?);
        Some(Example { position, attacks: message.attacks, depth, moves })
    };
    pb::Examples::decode(bytes).unwrap_or_default().examples.iter().filter_map(example).collect()
}

#[cfg(test)]
mod tests {
    use deepmate_board::Square;

    use super::*;

    #[test]
    fn joined_examples_are_read_but_for_those_with_an_illegal_move() {
        let position = Position::initial();
        let labels = [Label::Mate(700), Label::NoMate, Label::Suspect, Label::Refutes(900)];
        let moves = position.legal_moves().into_iter().zip(labels).collect();
        let good = Example { position, attacks: true, depth: 9, moves };
        let moves = vec![(Move::normal(Square::E4, Square::E5), Label::NoMate)];
        let bad = Example { moves, ..good.clone() };
        let bytes = [&good, &bad, &good].map(|it| examples_to(&[it.clone().into()])).concat();
        assert_eq!(examples_from(&bytes, Board::Standard), [good.clone(), good]);
        assert_eq!(examples_from(b"\xff", Board::Standard), []);
    }
}
