//! What a user asks.

use deepmate_board::{Color, Game, Move, Rules};

use crate::{
    interval::{Distance, MAX_MATE},
    node::Node,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Goal {
    /// The shortest mate, with one key.
    #[default]
    Shortest,
    /// The first mate that is found.
    Any,
    /// The shortest mate, and every first move that mates within the limit, each with its own
    /// distance. With no limit: every first move that mates as quickly as the best.
    AllKeys,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The position to solve is the last of the game.
    pub game: Game,
    pub rules: Rules,
    /// Look no further than this many moves; at most [`MAX_MATE`].
    pub limit: Option<Distance>,
    pub goal: Goal,
    /// The legal first moves to choose from, or none for all.
    pub first_moves: Vec<Move>,
}

impl Problem {
    /// Asks for the shortest mate, however long.
    pub fn new(game: impl Into<Game>, rules: Rules) -> Problem {
        Problem {
            game: game.into(),
            rules,
            limit: None,
            goal: Goal::Shortest,
            first_moves: Vec::new(),
        }
    }

    /// The depth beyond which nothing is searched.
    pub fn horizon(&self) -> Distance {
        self.limit.unwrap_or(MAX_MATE).min(MAX_MATE)
    }

    pub fn mover(&self) -> Color {
        self.game.position().turn()
    }

    /// The root of the tree in which `attacker` mates: the mover for `mate`, the other for `mated`.
    pub fn root(&self, attacker: Color) -> Node {
        Node::root(&self.game, self.rules, attacker)
    }
}
