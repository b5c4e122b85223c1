//! Lines that a user believes to be the solution. They steer the search and never change a verdict.

use deepmate_board::{Color, Move, Position};

use crate::interval::Distance;

/// Legal lines from the position to solve; the main line first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hint {
    pub lines: Vec<Vec<Move>>,
}

impl Hint {
    pub fn main_line(&self) -> &[Move] {
        self.lines.first().map_or(&[], Vec::as_slice)
    }

    /// The side that gives mate at the end of the main line, if one does.
    pub fn winner(&self, start: &Position) -> Option<Color> {
        let end = self.main_line().iter().fold(*start, |position, &m| position.play(m));
        end.is_checkmate().then_some(!end.turn())
    }
}

/// How far back from its end the main line of a hint is proven.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HintProgress {
    /// The fewest half-moves of the line after which there is a mate, and a bound on its length.
    pub proven: Option<(usize, Distance)>,
    /// Before that, the latest first: the half-moves played, and the other defences that have no
    /// mate yet.
    pub open: Vec<(usize, Vec<Move>)>,
}
