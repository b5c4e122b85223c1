//! The variations of a problem with a defence. Each part says whether it is whole.

use deepmate_board::{Move, Position};

use crate::interval::{Distance, Interval};

/// A move of the attacker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attack {
    pub m: Move,
    /// The move itself is counted. For a try, it is the stipulation, which the refutations escape.
    /// After a defence, no other move is quicker than `at_least` either.
    pub distance: Interval,
    /// Whether a moremover's test has put it on the main line.
    pub is_main: bool,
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
    /// Whether a moremover's test has put it on the main line.
    pub is_main: bool,
    /// The quickest attacks that are known. There are none if the defence itself reaches the aim.
    pub continuations: Vec<Attack>,
    pub has_all_continuations: bool,
}

impl Attack {
    pub fn new(m: Move, length: Distance) -> Attack {
        Attack::within(m, Interval::exactly(length))
    }

    pub fn within(m: Move, distance: Interval) -> Attack {
        Attack { m, distance, is_main: false, play: None }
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
    /// A line of longest defences, with nothing beside it tested. `is_exact` if it is best play.
    pub fn of_line(line: &[Move], is_exact: bool) -> Option<Play> {
        let [m, next, rest @ ..] = line else { return None };
        let length = (line.len() / 2) as Distance;
        let distance = Interval { at_least: if is_exact { length } else { 1 }, at_most: length };
        let play = Play::of_line(rest, is_exact).map(Box::new);
        let continuations = vec![Attack { play, ..Attack::within(*next, distance) }];
        let defence = Defence { continuations, ..Defence::new(*m) };
        Some(Play { defences: vec![defence], ..Play::default() })
    }

    /// Whether no defence is missing, and none can be mated sooner than it is here.
    pub fn is_exact(&self) -> bool {
        self.has_all_defences && self.defences.iter().all(Defence::is_exact)
    }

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
            let has_no_dual = defence.continuations.len() <= 1;
            (defence.is_main, defence.length(), is_followed, defence.parries, has_no_dual)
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
}

impl Defence {
    /// With nothing known of it.
    pub fn new(m: Move) -> Defence {
        let continuations = Vec::new();
        Defence { m, parries: true, is_main: false, continuations, has_all_continuations: false }
    }

    /// Whether it is proven that no attack is quicker than its continuations.
    pub fn is_exact(&self) -> bool {
        self.continuations.iter().all(|attack| attack.distance.is_exact())
    }

    /// The attacker's moves from here to the end.
    pub fn length(&self) -> Distance {
        self.continuations.first().map_or(0, Attack::length)
    }

    /// That of the main line, or else the first of those that are followed furthest. There must be one.
    pub fn continuation(&self) -> &Attack {
        let depth = |attack: &&Attack| {
            let first = |play: &Play| play.defences.first().map(|it| it.continuations.len());
            let play = attack.play.as_deref();
            (attack.is_main, play.map(|play| (play.has_all_defences, first(play).is_some())))
        };
        self.continuations.iter().rev().max_by_key(depth).expect("the defence has a continuation")
    }
}
