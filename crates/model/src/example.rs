//! What a search has seen of one position's moves, for a network to learn from.
//! Examples only steer, so a false one costs time and nothing else.

use deepmate_board::{Move, Position};

use crate::interval::Distance;

/// The numbers are binary logarithms, in 256ths.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    /// The attacker mates, by a proof of this size.
    Mate(i16),
    /// No mate was found.
    NoMate,
    /// At least one of the defences with this label refutes.
    Suspect,
    /// The defence refutes, with this much work. Beside it, a mate's number is work too.
    Refutes(i16),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub position: Position,
    /// Whether the attacker is on move.
    pub attacks: bool,
    /// The attacker's moves that are left after the move.
    pub depth: Distance,
    /// Legal moves.
    pub moves: Vec<(Move, Label)>,
}
