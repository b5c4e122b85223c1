//! What is known of a composed problem, under any stipulation: its solutions and, as far as they
//! were asked for and tested, its variations, tries and set play.

mod released;
mod tree;

use deepmate_board::{Game, Move, Position};
pub use tree::{Attack, Defence, Play};

use crate::{
    interval::{Distance, Interval},
    node::Node,
    solution::{Cut, Soundness},
    stipulation::Stipulation,
};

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
    pub fn name(self) -> &'static str {
        match self {
            Stage::Solutions => "solutions",
            Stage::MainLine => "main line",
            Stage::Variations => "variations",
            Stage::Duals => "duals",
            Stage::ShortVariations => "short variations",
            Stage::Tries => "tries",
            Stage::SetPlay => "set play",
            Stage::Done => "done",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Analysis {
    pub game: Game,
    pub stipulation: Stipulation,
    /// How many solutions the author means the problem to have.
    pub intended: usize,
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
    /// Why less is known than was asked. All that is here is true.
    pub cut: Option<Cut>,
}

impl Analysis {
    /// With nothing known.
    pub fn new(game: Game, stipulation: Stipulation) -> Analysis {
        Analysis {
            game,
            stipulation,
            intended: 1,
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

    /// `solved`, `no-solution` or `unknown`.
    pub fn verdict(&self) -> &'static str {
        let soundness = self.soundness();
        match soundness {
            _ if self.count() > 0 => "solved",
            Soundness::NoSolution | Soundness::Unknown => soundness.name(),
            _ => "solved",
        }
    }

    pub fn soundness(&self) -> Soundness {
        if let Some(play) = self.post_key.as_ref().filter(|_| self.is_key_played) {
            let is_stuck = !self.root().has_legal_move() && !self.stipulation.is_over(self.root());
            return match play.length() {
                _ if !play.refutations.is_empty() || is_stuck => Soundness::NoSolution,
                _ if !play.has_all_defences => Soundness::Unknown,
                length if length < self.stipulation.moves() => Soundness::Short,
                _ => Soundness::Sound,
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

    /// How many variations of the keys have more than one quickest continuation. Threats, and
    /// defences that parry nothing, are no variations.
    pub fn duals(&self) -> usize {
        let plays = self.keys.iter().filter_map(|key| key.play.as_deref());
        plays.chain(&self.post_key).map(Play::duals).sum()
    }

    /// The line to print: the first solution, as far as it is known.
    pub fn main_line(&self) -> Vec<Move> {
        let mut line = self.lines.first().cloned().unwrap_or_default();
        self.keys.first().inspect(|key| key.main_line(&mut line));
        self.post_key.as_ref().inspect(|play| play.main_line(&mut line));
        line
    }
}

/// Why a question has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Stopped,
    /// It took more nodes than it was given, and may be asked again.
    OverBudget,
}

/// A search, as the composer's test asks it. Lengths count the attacker's moves.
pub trait Oracle {
    /// With the attacker to move: the length of the quickest solution, if that is within `within`.
    fn length(&mut self, node: &Node, within: Distance) -> Result<Option<Distance>, Halt>;

    /// With the defender to move: whether the attack succeeds within `length`, the move that led
    /// here counted.
    fn succeeds(&mut self, node: &Node, length: Distance) -> Result<bool, Halt>;

    /// What is known without a search, to order questions by.
    fn known(&self, _node: &Node, _within: Distance) -> Interval {
        Interval::UNKNOWN
    }

    /// The nodes that each question may take from now on. An oracle may take more.
    fn set_budget(&mut self, _nodes: u64) {}
}
