//! The attacks of the main line, and how far each is tested.

use deepmate_board::{Move, Position};

use super::{Analysis, Attack, Defence, Play};
use crate::audit::Judgement;

/// Whether another move does as well as one of the main line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MoveStatus {
    /// An exhaustive search has shown that none does.
    Unique,
    /// Another is proven to. At the first move, that is a cook.
    Dual,
    /// None is found, and not all are ruled out.
    Open,
}

words!(MoveStatus: Unique "unique", Dual "dual", Open "open");

/// The attacks that are known to succeed in one position, the quickest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice<'a> {
    pub attacks: &'a [Attack],
    /// Whether all other moves are ruled out.
    pub is_whole: bool,
}

impl<'a> Choice<'a> {
    pub fn after(defence: &'a Defence) -> Choice<'a> {
        Choice { attacks: &defence.continuations, is_whole: defence.has_all_continuations }
    }

    /// Whether the length of each attack is proven.
    pub fn is_exact(self) -> bool {
        self.attacks.iter().all(|attack| attack.distance.is_exact())
    }

    fn is_tested(self) -> bool {
        self.is_whole && self.is_exact()
    }

    /// What an audit says of a move here, if the test has got far enough.
    pub fn judgement(self, played: Move) -> Option<Judgement> {
        let mate = self.attacks.first().filter(|_| self.is_tested())?.length();
        let quickest = || self.attacks.iter().filter(|it| it.length() == mate).map(|it| it.m);
        let other = quickest().find(|&m| m != played);
        Some(match quickest().any(|m| m == played) {
            true => Judgement::Quickest { mate, rival: other },
            false => Judgement::NotQuickest { mate, better: other? },
        })
    }
}

/// An attack of the main line.
#[derive(Clone, Debug)]
pub struct MainMove<'a> {
    /// The key has the number 1, even if it has been played.
    pub number: usize,
    pub before: Position,
    pub attack: &'a Attack,
    /// The moves that do as well.
    pub others: Vec<&'a Attack>,
    /// Whether an exhaustive search has left no other to be found, and no quicker mate.
    pub is_tested: bool,
    pub status: MoveStatus,
    /// The one that the line goes on with.
    pub defence: Option<Move>,
}

impl Analysis {
    pub(super) fn first_choice(&self) -> Choice<'_> {
        Choice { attacks: &self.keys, is_whole: self.complete }
    }

    /// Each attack of the main line, with the moves that do as well.
    pub fn main_moves<'a>(&'a self) -> Vec<MainMove<'a>> {
        let (root, key, keys) = (*self.root(), self.main_key(), self.first_choice());
        let reply = |position: Position, play: &'a Play| {
            let defence = play.main_defence().filter(|defence| defence.length() > 0)?;
            Some((position.play(defence.m), defence.continuation(), Choice::after(defence)))
        };
        let mut next =
            key.map(|key| (root, key, keys)).or_else(|| reply(root, self.post_key.as_ref()?));
        let mut moves = Vec::new();
        while let Some((before, attack, choice)) = next {
            let others: Vec<_> =
                choice.attacks.iter().filter(|other| other.m != attack.m).collect();
            let status = match choice.is_whole {
                _ if !others.is_empty() => MoveStatus::Dual,
                true => MoveStatus::Unique,
                false => MoveStatus::Open,
            };
            let (play, is_tested) = (attack.play.as_deref(), choice.is_tested());
            let defence = play.and_then(Play::main_defence).map(|defence| defence.m);
            let number = moves.len() + 1 + usize::from(key.is_none());
            moves.push(MainMove { number, before, attack, others, is_tested, status, defence });
            next = play.and_then(|play| reply(before.play(attack.m), play));
        }
        moves
    }
}
