//! The draws that a defender can reach inside a search.

use std::sync::Arc;

use shakmaty::{Bitboard, Color};
use strum::{Display, EnumString, VariantNames};

use crate::{key::Key, position::Position};

/// The counter at which a draw can be claimed.
pub const FIFTY_MOVES: u8 = 100;

#[derive(Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = unknown_rules)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rules {
    /// The fifty-move counter and the history are ignored, as composers do.
    #[default]
    Problem,
    /// The defender may claim a draw.
    Game,
}

fn unknown_rules(text: &str) -> String {
    format!("unknown rules {text:?}: use problem or game")
}

/// The rules, and the positions that the game has seen twice. A shortest mate never repeats a
/// position, so this is fixed for a job and results do not depend on the path to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Draws {
    rules: Rules,
    /// `None` if there are none, which spares most nodes a shared count.
    seen_twice: Option<Arc<[Key]>>,
}

impl Draws {
    pub fn new(rules: Rules, seen_twice: impl IntoIterator<Item = Key>) -> Draws {
        let mut keys: Vec<Key> = seen_twice.into_iter().filter(|_| rules == Rules::Game).collect();
        keys.sort_unstable();
        keys.dedup();
        Draws { rules, seen_twice: (!keys.is_empty()).then(|| keys.into()) }
    }

    #[inline(always)]
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// In ascending order; empty under problem rules.
    #[inline(always)]
    pub fn seen_twice(&self) -> &[Key] {
        self.seen_twice.as_deref().unwrap_or_default()
    }

    /// Whether the defender can claim a draw when this position arises. Checkmate comes first.
    #[inline]
    pub fn can_claim(&self, position: &Position) -> bool {
        self.rules == Rules::Game
            && (position.counter >= FIFTY_MOVES && !position.is_checkmate()
                || self.seen_twice.as_ref().is_some_and(|seen| seen.contains(&position.key())))
    }
}

impl Position {
    /// Whether `color` lacks the men to mate, even with the opponent's help.
    #[inline(always)]
    pub fn cannot_mate(&self, color: Color) -> bool {
        if !self.men_of(color).more_than_one() {
            return true;
        }
        if (self.pawns | self.straight).any() {
            return false;
        }
        if self.diagonal.is_empty() {
            return !self.knights.more_than_one();
        }
        self.knights.is_empty()
            && (self.diagonal.is_subset(Bitboard::DARK_SQUARES)
                || self.diagonal.is_subset(Bitboard::LIGHT_SQUARES))
    }

    pub fn is_insufficient_material(&self) -> bool {
        self.cannot_mate(Color::White) && self.cannot_mate(Color::Black)
    }
}
