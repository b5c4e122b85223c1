//! What is asked of the solver, and what it answers.

use deepmate_board::{Move, Position};
use deepmate_model::solution::{Solution, Soundness};

use crate::stipulation::Stipulation;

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
    /// Also solve with the other side to move, and half a move less.
    pub set_play: bool,
    /// Against a defence: list the first moves that fail to this many defences at most.
    pub refutations: usize,
    /// Against a defence: grow the tree of variations to about this many moves.
    pub tree_limit: usize,
    /// Follow a defence that parries no threat to the end.
    pub all_defences: bool,
    /// Against a defence: the key has been played, and the defender is to move. The defences are
    /// given as the tree's set play, and there are no keys.
    pub is_after_key: bool,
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
            set_play: false,
            refutations: 0,
            tree_limit: 0,
            all_defences: false,
            is_after_key: false,
        }
    }

    pub(crate) fn allows(&self, first: Move) -> bool {
        self.first_moves.is_empty() || self.first_moves.contains(&first)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Whole lines in help and series play, and otherwise a key each. The shortest come first.
    /// A line that ends by force has the first of the moves that are left to the other side.
    pub solutions: Vec<Vec<Move>>,
    /// Whether no solution is missing.
    pub complete: bool,
    /// How many of the solutions are shorter than stipulated.
    pub short: usize,
    /// The lines of the set play in help and series play, and whether none is missing.
    pub set_play: Vec<Vec<Move>>,
    pub set_play_complete: bool,
    /// Against a defence: the keys with their lengths and, if asked for, the variations, tries and
    /// set play. A defence with no continuation reaches the aim itself, or else refutes.
    pub tree: Option<Solution>,
    pub nodes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Solved,
    NoSolution,
    Unknown,
}

impl Verdict {
    /// The word in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Solved => "solved",
            Verdict::NoSolution => "no-solution",
            Verdict::Unknown => "unknown",
        }
    }
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        match (self.solutions.is_empty(), self.complete) {
            (false, _) => Verdict::Solved,
            (true, true) => Verdict::NoSolution,
            (true, false) => Verdict::Unknown,
        }
    }

    /// For a problem that is meant to have `intended` solutions.
    pub fn soundness(&self, intended: usize) -> Soundness {
        match self.solutions.len() {
            count if count > intended => Soundness::Cooked,
            _ if self.short > 0 => Soundness::Short,
            _ if !self.complete => Soundness::Unknown,
            count if count == intended => Soundness::Sound,
            _ => Soundness::NoSolution,
        }
    }
}
