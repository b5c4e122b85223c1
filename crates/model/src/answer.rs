//! What a user is told.

use deepmate_board::{Ending, Move};

use crate::{
    interval::{Distance, Interval},
    problem::Problem,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The side to move mates.
    Mate,
    /// The side to move is mated, whatever it does.
    Mated,
    /// Proven: the side to move has no mate within the limit, or none at all.
    NoMate,
    /// The search was stopped first.
    Unknown,
    GameOver(Ending),
}

impl Verdict {
    /// The verdict's word in JSON and in result files.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Mate => "mate",
            Verdict::Mated => "mated",
            Verdict::NoMate => "no-mate",
            Verdict::Unknown => "unknown",
            Verdict::GameOver(_) => "game-over",
        }
    }
}

/// A first move that mates, and how quickly; the move itself is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyMove {
    pub first: Move,
    pub interval: Interval,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub verdict: Verdict,
    /// Of the opponent's mate when the verdict is `Mated`, else of the mover's.
    pub interval: Interval,
    /// The quickest first; empty unless the verdict is `Mate`.
    pub keys: Vec<KeyMove>,
    /// Whether [`Goal::AllKeys`](crate::Goal::AllKeys) was carried through, so that no key is missing.
    pub all_keys: bool,
    /// Legal, exactly as long as `interval.at_most` says, and ends in mate. Empty with no mate.
    pub pv: Vec<Move>,
    pub nodes: u64,
}

impl Answer {
    /// The answer that two intervals give, one for each side as the attacker. `pv` is the line of
    /// the mate that one of them holds, if one does.
    pub fn new(problem: &Problem, mover: Interval, opponent: Interval, pv: Vec<Move>) -> Answer {
        let (verdict, interval) = if let Some(ending) = problem.game.ending(problem.rules) {
            (Verdict::GameOver(ending), Interval::NO_MATE)
        } else if mover.mate().is_some() {
            (Verdict::Mate, mover)
        } else if opponent.mate().is_some() {
            (Verdict::Mated, opponent)
        } else if mover.at_least > problem.limit.unwrap_or(crate::NEVER - 1) {
            (Verdict::NoMate, mover)
        } else {
            (Verdict::Unknown, mover)
        };
        let key = pv.first().filter(|_| verdict == Verdict::Mate);
        let keys = key.map(|&first| KeyMove { first, interval }).into_iter().collect();
        Answer { verdict, interval, keys, all_keys: false, pv, nodes: 0 }
    }

    /// The length of the mate, whoever gives it.
    pub fn mate(&self) -> Option<Distance> {
        self.interval.mate()
    }

    pub fn is_shortest(&self) -> bool {
        self.mate().is_some() && self.interval.is_exact()
    }
}
