//! Judging the solution that comes with a puzzle.

use deepmate_board::{Color, Move, Position};

use crate::interval::Distance;

/// How a given solution compares with the answer. The variants go from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Audit {
    /// Each attacking move is the quickest and, but for the last, the only one.
    Sound,
    /// The search was stopped before every move was judged.
    Open,
    /// Another move mates as soon.
    Cooked,
    /// A move is illegal or not the quickest, or the line does not mate.
    Wrong,
}

words!(Audit: Sound "sound", Open "open", Cooked "cooked", Wrong "wrong");

/// A solution, with each move judged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Audited {
    /// The moves of the solution, as far as they are legal.
    pub plies: Vec<Ply>,
    /// What was written after them, and cannot be played.
    pub illegal: Option<String>,
    /// The solution is more than a key, yet does not end in mate.
    pub ends_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ply {
    pub played: Move,
    pub judgement: Judgement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// A move of the defender, which only has to be legal.
    Defence,
    /// No move mates sooner. `rival` is one that mates as soon, if there is any.
    Quickest { mate: Distance, rival: Option<Move> },
    /// The `better` move mates in `mate`, and this one does not.
    NotQuickest { mate: Distance, better: Move },
    /// No move forces mate in as many moves as the puzzle has left.
    NoMate { within: Distance },
    /// It is not judged yet.
    Open,
}

impl Judgement {
    pub fn verdict(self) -> Audit {
        match self {
            // Any mating last move is right.
            Judgement::Quickest { mate: 2.., rival: Some(_) } => Audit::Cooked,
            Judgement::Quickest { .. } | Judgement::Defence => Audit::Sound,
            Judgement::NotQuickest { .. } | Judgement::NoMate { .. } => Audit::Wrong,
            Judgement::Open => Audit::Open,
        }
    }
}

impl Audited {
    /// A legal line, with none of the attacker's moves judged.
    pub fn open(start: &Position, attacker: Color, line: &[Move]) -> Audited {
        let mut position = *start;
        let ply = |&played: &Move| {
            let attacks = position.turn() == attacker;
            position = position.play(played);
            Ply { played, judgement: if attacks { Judgement::Open } else { Judgement::Defence } }
        };
        let plies = line.iter().map(ply).collect();
        let is_mate = position.turn() != attacker && position.is_checkmate();
        Audited { plies, illegal: None, ends_early: line.len() > 1 && !is_mate }
    }

    pub fn is_defence_first(&self) -> bool {
        self.plies.first().is_some_and(|ply| ply.judgement == Judgement::Defence)
    }

    pub fn verdict(&self) -> Audit {
        let worst = self.plies.iter().map(|ply| ply.judgement.verdict()).max();
        if self.illegal.is_some() || self.ends_early {
            Audit::Wrong
        } else {
            worst.unwrap_or(Audit::Sound)
        }
    }
}
