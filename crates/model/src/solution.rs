//! A composer's test: the keys of a problem with their variations, its tries and its set play.

use deepmate_board::Move;

use crate::interval::{Distance, Interval};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The stipulation; without one, the length of the quickest mate that was found.
    pub within: Distance,
    /// The quickest first.
    pub keys: Vec<Attack>,
    /// Whether no key is missing, and each one's distance is exact.
    pub all_keys: bool,
    /// First moves that exactly one defence refutes.
    pub tries: Vec<Attack>,
    /// What the defender could play if he were on move, and be mated a move sooner than stipulated.
    pub set_play: Vec<Defence>,
    /// Why the tree is not whole. All that it does hold is true.
    pub cut: Option<Cut>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Stopped,
    /// The tree has reached this limit on its moves.
    TooLarge(usize),
}

/// A move of the attacker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attack {
    pub m: Move,
    /// The move itself is counted. For a try, it is the stipulation, which the refutation escapes.
    pub distance: Interval,
    /// The only defence to a try.
    pub refutation: Option<Move>,
    /// `None` after a checkmate, and where the tree goes no further.
    pub play: Option<Play>,
}

/// What follows a move of the attacker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Play {
    /// The quickest ways to mate if the defender passed. None after a check, or in zugzwang.
    pub threats: Vec<Attack>,
    /// Every legal move but a refutation: those that parry first, and of them the longest.
    pub defences: Vec<Defence>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defence {
    pub m: Move,
    /// False if every threat still works, or the mate comes sooner than was threatened.
    pub parries: bool,
    /// Every quickest way to mate; never empty.
    pub continuations: Vec<Attack>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soundness {
    /// One key, which takes as long as stipulated. There may be duals.
    Sound,
    /// More than one key.
    Cooked,
    /// A key that is quicker than stipulated, and no other that is known.
    Short,
    NoSolution,
    /// The search was stopped before it could tell.
    Unknown,
}

impl Soundness {
    /// The word in JSON and PGN.
    pub fn name(self) -> &'static str {
        match self {
            Soundness::Sound => "sound",
            Soundness::Cooked => "cooked",
            Soundness::Short => "short",
            Soundness::NoSolution => "no-solution",
            Soundness::Unknown => "unknown",
        }
    }
}

impl Solution {
    pub fn soundness(&self) -> Soundness {
        match self.keys.as_slice() {
            [_, _, ..] => Soundness::Cooked,
            [key] if key.distance.at_most < self.within => Soundness::Short,
            _ if !self.all_keys => Soundness::Unknown,
            [_] => Soundness::Sound,
            [] => Soundness::NoSolution,
        }
    }

    /// How many variations of the keys have more than one quickest continuation. Threats, and
    /// defences that parry nothing, are no variations.
    pub fn duals(&self) -> usize {
        self.keys.iter().map(Attack::duals).sum()
    }
}

impl Attack {
    fn duals(&self) -> usize {
        let defences = self.play.iter().flat_map(|play| &play.defences);
        let with_those_below = |defence: &Defence| {
            usize::from(defence.continuations.len() > 1)
                + defence.continuations.iter().map(Attack::duals).sum::<usize>()
        };
        defences.filter(|defence| defence.parries).map(with_those_below).sum()
    }
}

impl Defence {
    /// The attacker's moves from here to the mate.
    pub fn distance(&self) -> Distance {
        self.continuations.first().map_or(0, |attack| attack.distance.at_most)
    }
}
