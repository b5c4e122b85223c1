//! What is known of a composed problem, under any stipulation: its solutions and, as far as they
//! were asked for and tested, its variations, tries and set play.

mod authors_line;
mod duals;
mod main_line;
mod tree;

use std::time::Duration;

pub use authors_line::{Departure, LineFault};
use deepmate_board::{Game, Move, Position};
pub use duals::Duals;
pub use main_line::{MainMove, MoveStatus};
pub use tree::{Attack, Defence, Play};

use crate::{interval::Distance, problem::Problem, stipulation::Stipulation};

/// The parts of a composer's test, in the order in which they are worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Solutions,
    MainLine,
    /// The threats, and the variations of full length.
    Variations,
    Duals,
    ShortVariations,
    Tries,
    SetPlay,
    Done,
}

impl Stage {
    pub const ALL: [Stage; 8] = {
        use Stage::*;
        [Solutions, MainLine, Variations, Duals, ShortVariations, Tries, SetPlay, Done]
    };
}

words!(Stage: Solutions "solutions", MainLine "main line", Variations "variations", Duals "duals",
    ShortVariations "short variations", Tries "tries", SetPlay "set play", Done "done");

/// Why less is known than was asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    Stopped,
    /// The tree has reached this limit on its moves.
    TooLarge(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Soundness {
    /// As many solutions as intended, each as long as stipulated. There may be duals.
    Sound,
    /// More solutions than intended.
    Cooked,
    /// A solution is quicker than stipulated.
    Short,
    /// Fewer solutions than intended.
    NoSolution,
    /// The search was stopped before it could tell.
    Unknown,
}

words!(Soundness: Sound "sound", Cooked "cooked", Short "short", NoSolution "no-solution",
    Unknown "unknown");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    pub game: Game,
    pub stipulation: Stipulation,
    /// How many solutions the author means the problem to have.
    pub intended: usize,
    /// The solution or the hint that came with the problem.
    pub authors_line: Vec<Move>,
    /// The solutions against a defence, the quickest first.
    pub keys: Vec<Attack>,
    /// The solutions of help and series play, the shortest first.
    pub lines: Vec<Vec<Move>>,
    /// Whether no solution is missing.
    pub complete: bool,
    pub tries: Vec<Attack>,
    pub set_play: Vec<Defence>,
    pub set_lines: Vec<Vec<Move>>,
    /// The defences, where the defender is to move. The key is counted in the stipulation.
    pub post_key: Option<Play>,
    /// Whether the problem says that its key has been played.
    pub is_key_played: bool,
    /// The first part that is not worked out.
    pub stage: Stage,
    /// All that is here is true, even so.
    pub cut: Option<Cut>,
    /// The time that the test has had, if one that reads a clock has said so.
    pub elapsed: Duration,
}

impl Analysis {
    /// With nothing known.
    pub fn new(problem: &Problem, stipulation: Stipulation) -> Analysis {
        Analysis {
            game: problem.game.clone(),
            stipulation,
            intended: problem.test.intended,
            authors_line: problem.authors_line().to_vec(),
            keys: Vec::new(),
            lines: Vec::new(),
            complete: false,
            tries: Vec::new(),
            set_play: Vec::new(),
            set_lines: Vec::new(),
            post_key: None,
            is_key_played: false,
            stage: Stage::Solutions,
            cut: None,
            elapsed: Duration::ZERO,
        }
    }

    pub fn root(&self) -> &Position {
        self.game.position()
    }

    /// Whole lines in help and series play, and otherwise a key each.
    pub fn solutions(&self) -> Vec<Vec<Move>> {
        self.keys.iter().map(|key| vec![key.m]).chain(self.lines.iter().cloned()).collect()
    }

    pub fn count(&self) -> usize {
        self.keys.len() + self.lines.len()
    }

    /// How many solutions are shorter than stipulated.
    pub fn short(&self) -> usize {
        self.keys.iter().filter(|key| key.length() < self.stipulation.moves()).count()
            + self.lines.iter().filter(|line| line.len() < self.stipulation.plies()).count()
    }

    pub fn soundness(&self) -> Soundness {
        if let Some(play) = self.post_key.as_ref().filter(|_| self.is_key_played) {
            let is_stuck = !self.root().has_legal_move() && !self.stipulation.is_over(self.root());
            let is_proven = |length| move |it: &Defence| it.length() == length && it.is_exact();
            return match play.length() {
                _ if !play.refutations.is_empty() || is_stuck => Soundness::NoSolution,
                _ if !play.has_all_defences => Soundness::Unknown,
                length if length < self.stipulation.moves() => Soundness::Short,
                length if play.defences.iter().any(is_proven(length - 1)) => Soundness::Sound,
                _ if play.defences.is_empty() => Soundness::Sound,
                _ => Soundness::Unknown,
            };
        }
        match self.count() {
            count if count > self.intended => Soundness::Cooked,
            _ if self.short() > 0 => Soundness::Short,
            _ if !self.complete => Soundness::Unknown,
            count if count == self.intended => Soundness::Sound,
            _ => Soundness::NoSolution,
        }
    }

    /// How many variations of the keys have more than one quickest continuation.
    pub fn duals(&self) -> usize {
        self.duals_apart().all()
    }

    /// The length of the quickest solution against a defence. A key that has been played is not counted.
    pub fn mate(&self) -> Option<Distance> {
        self.keys.first().map(Attack::length).or(self.post_key.as_ref().map(|it| it.length() - 1))
    }

    /// The author's, if a moremover's test has followed it, and else the quickest.
    pub fn main_key(&self) -> Option<&Attack> {
        self.keys.iter().find(|key| key.is_main).or(self.keys.first())
    }

    /// The line to print: the first solution, as far as it is known.
    pub fn main_line(&self) -> Vec<Move> {
        let mut line = self.lines.first().cloned().unwrap_or_default();
        self.main_key().inspect(|key| key.main_line(&mut line));
        self.post_key.as_ref().inspect(|play| play.main_line(&mut line));
        line
    }

    /// Puts the line of a mate into the tree, with nothing beside it tested.
    pub(crate) fn plant(&mut self, line: &[Move], is_exact: bool) {
        if let Some(post_key) = &mut self.post_key {
            let fits = line.len() / 2 < usize::from(self.stipulation.moves());
            *post_key = Play::of_line(line, is_exact).filter(|_| fits).unwrap_or_default();
        } else if let Some(key) = self.keys.iter_mut().find(|key| Some(&key.m) == line.first()) {
            key.play = Play::of_line(&line[1..], is_exact).map(Box::new);
        }
    }

    /// How many moves it holds after the first ones.
    pub fn size(&self) -> usize {
        let plays = self.keys.iter().chain(&self.tries).filter_map(|first| first.play.as_deref());
        let lines = self.lines.iter().chain(&self.set_lines).map(Vec::len);
        plays.chain(&self.post_key).map(Play::size).chain(lines).sum()
    }
}
