//! Judging the solution that comes with a puzzle.

use deepmate_board::Move;

use crate::interval::Distance;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audit {
    /// The moves of the solution, as far as they are legal.
    pub plies: Vec<Ply>,
    /// What was written after them, and cannot be played.
    pub illegal: Option<String>,
    /// The solution is more than a key, yet does not end in mate.
    pub ends_early: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ply {
    pub played: Move,
    pub finding: Finding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// A move of the defender, which only has to be legal.
    Defence,
    /// No move mates sooner. `rival` is one that mates as soon, if there is any.
    Quickest { mate: Distance, rival: Option<Move> },
    /// The `better` move mates in `mate`, and this one does not.
    NotQuickest { mate: Distance, better: Move },
    /// No move forces mate in as many moves as the puzzle has left.
    NoMate { within: Distance },
    /// The search was stopped first.
    Open,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Soundness {
    Sound,
    Open,
    Cooked,
    Wrong,
}

impl Soundness {
    pub fn name(self) -> &'static str {
        match self {
            Soundness::Sound => "sound",
            Soundness::Open => "open",
            Soundness::Cooked => "cooked",
            Soundness::Wrong => "wrong",
        }
    }
}

impl Finding {
    pub fn soundness(&self) -> Soundness {
        match self {
            // Any mating last move is right.
            Finding::Quickest { mate: 2.., rival: Some(_) } => Soundness::Cooked,
            Finding::Quickest { .. } | Finding::Defence => Soundness::Sound,
            Finding::NotQuickest { .. } | Finding::NoMate { .. } => Soundness::Wrong,
            Finding::Open => Soundness::Open,
        }
    }
}

impl Audit {
    pub fn soundness(&self) -> Soundness {
        if self.illegal.is_some() || self.ends_early {
            return Soundness::Wrong;
        }
        self.plies.iter().map(|ply| ply.finding.soundness()).max().unwrap_or(Soundness::Sound)
    }
}
