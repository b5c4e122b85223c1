//! What one search is asked, and what it has to work with.

use deepmate_board::{Move, Position};
use deepmate_model::{Problem, stipulation::Stipulation};

use crate::{budget::Budget, table::BoundsTable};

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub problem: &'a Problem,
    pub stipulation: Stipulation,
    pub root: Position,
    /// The moves that every solution begins with.
    pub start: &'a [Move],
    /// The first moves to choose from, or none for all.
    pub first_moves: &'a [Move],
    pub table: &'a BoundsTable,
    /// At least one.
    pub threads: usize,
    pub budget: &'a Budget<'a>,
}

impl Question<'_> {
    /// Whether a move may be played at this half-move.
    pub fn allows(&self, ply: usize, m: Move) -> bool {
        self.start.get(ply).is_none_or(|&own| own == m)
            && (ply > 0 || self.first_moves.is_empty() || self.first_moves.contains(&m))
    }
}
