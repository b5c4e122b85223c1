//! The variations of a problem with a defence. Each part says whether it is whole.

use deepmate_board::{Move, Position};

use crate::interval::{Distance, Interval};

/// A move of the attacker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attack {
    pub m: Move,
    /// The move itself is counted. For a try, it is the stipulation, which the refutations escape.
    pub distance: Interval,
    /// `None` if the defender has no move, and where the tree goes no further.
    pub play: Option<Box<Play>>,
}

/// What follows a move of the attacker.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Play {
    /// The quickest attacks if the defender passed: none after a check or in zugzwang. `None` until
    /// they are tested.
    pub threats: Option<Vec<Attack>>,
    /// Those that parry first, and of them the longest.
    pub defences: Vec<Defence>,
    pub refutations: Vec<Move>,
    pub has_all_defences: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Defence {
    pub m: Move,
    /// False if every threat still works, or the end comes sooner than was threatened.
    pub parries: bool,
    /// The quickest attacks. There are none if the defence itself reaches the aim.
    pub continuations: Vec<Attack>,
    pub has_all_continuations: bool,
}

impl Attack {
    pub fn new(m: Move, length: Distance) -> Attack {
        Attack { m, distance: Interval::exactly(length), play: None }
    }

    pub fn length(&self) -> Distance {
        self.distance.at_most
    }

    pub fn refutations(&self) -> &[Move] {
        self.play.as_ref().map_or(&[], |play| &play.refutations)
    }

    /// Adds this move and the best variation after it.
    pub fn main_line(&self, line: &mut Vec<Move>) {
        line.push(self.m);
        self.play.as_ref().inspect(|play| play.main_line(line));
    }
}

impl Play {
    pub fn threats(&self) -> &[Attack] {
        self.threats.as_deref().unwrap_or_default()
    }

    /// `position` is the one that this play starts from.
    pub fn is_zugzwang(&self, position: &Position) -> bool {
        self.threats.as_ref().is_some_and(Vec::is_empty) && !position.is_check()
    }

    /// Against the longest defence that is known, with the move before it counted.
    pub fn length(&self) -> Distance {
        1 + self.defences.iter().map(Defence::length).max().unwrap_or(0)
    }

    /// The longest defence that is followed to the end. Of several, one that parries and has no dual.
    pub fn main_defence(&self) -> Option<&Defence> {
        self.defences.iter().rev().max_by_key(|defence| {
            let is_followed = defence.length() <= 1 || defence.continuation().play.is_some();
            (defence.length(), is_followed, defence.parries, defence.continuations.len() <= 1)
        })
    }

    pub fn main_line(&self, line: &mut Vec<Move>) {
        let Some(defence) = self.main_defence() else { return };
        line.push(defence.m);
        if defence.length() > 0 {
            defence.continuation().main_line(line);
        }
    }

    pub fn size(&self) -> usize {
        let attacks = self.defences.iter().flat_map(|it| &it.continuations).chain(self.threats());
        let with_play = |attack: &Attack| 1 + attack.play.as_deref().map_or(0, Play::size);
        self.defences.len() + attacks.map(with_play).sum::<usize>()
    }

    pub fn duals(&self) -> usize {
        let with_those_below = |defence: &Defence| {
            let below = defence.continuations.iter().filter_map(|next| next.play.as_deref());
            usize::from(defence.continuations.len() > 1) + below.map(Play::duals).sum::<usize>()
        };
        self.defences.iter().filter(|defence| defence.parries).map(with_those_below).sum()
    }
}

impl Defence {
    /// The attacker's moves from here to the end.
    pub fn length(&self) -> Distance {
        self.continuations.first().map_or(0, Attack::length)
    }

    /// The first continuation of those that are followed furthest. There must be one.
    pub fn continuation(&self) -> &Attack {
        let depth = |attack: &&Attack| {
            let first = |play: &Play| play.defences.first().map(|it| it.continuations.len());
            attack.play.as_deref().map(|play| (play.has_all_defences, first(play).is_some()))
        };
        self.continuations.iter().rev().max_by_key(depth).expect("the defence has a continuation")
    }
}
