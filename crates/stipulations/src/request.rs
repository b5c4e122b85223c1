//! What is asked of the solver.

use deepmate_board::{Move, Position};
use deepmate_model::{analysis::Analysis, stipulation::Stipulation};

use crate::kernels::order;

/// Unless a request says otherwise, the search stops at this many solutions.
pub const MOST_SOLUTIONS: usize = 100_000;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The side to move begins, whatever its colour.
    pub position: Position,
    pub stipulation: Stipulation,
    /// The first moves to choose from, or none for all.
    pub first_moves: Vec<Move>,
    pub threads: usize,
    /// The table starts small, and may grow to this size.
    pub hash_mb: usize,
    pub most_solutions: usize,
    /// Do not look for longer solutions once there is one.
    pub stops_at_shortest: bool,
    /// In help play: also solve with the other side to move, and half a move less.
    pub set_play: bool,
    /// Against a defence: the defender is to move, so there is no key to look for.
    pub is_key_played: bool,
    /// Solutions that were found elsewhere, in any order. Only the rest of the test is then done.
    pub found: Option<Analysis>,
}

impl Request {
    /// Asks for the solutions alone, on one thread.
    pub fn new(position: Position, stipulation: Stipulation) -> Request {
        Request {
            position,
            stipulation,
            first_moves: Vec::new(),
            threads: 1,
            hash_mb: 256,
            most_solutions: MOST_SOLUTIONS,
            stops_at_shortest: false,
            set_play: false,
            is_key_played: false,
            found: None,
        }
    }

    /// The solutions that were found elsewhere, as a search here would give them.
    pub(crate) fn found_in_order(&self) -> Option<Analysis> {
        let mut found = self.found.clone()?;
        found.complete &= found.count() <= self.most_solutions;
        found.keys.sort_by_key(|key| (key.length(), order(key.m)));
        found.lines.sort_by_cached_key(|line| {
            (line.len(), line.iter().map(|&m| order(m)).collect::<Vec<_>>())
        });
        found.keys.truncate(self.most_solutions);
        found.lines.truncate(self.most_solutions);
        Some(found)
    }

    pub fn allows(&self, first: Move) -> bool {
        self.first_moves.is_empty() || self.first_moves.contains(&first)
    }
}
