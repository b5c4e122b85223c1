//! What the engine is asked, and how it is watched.

use std::time::Duration;

use deepmate_board::{Game, Move, Rules};
use deepmate_model::Distance;

use crate::{clock::Time, lines::Line};

/// How the limits are shared between the mate solver and the playing search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approach {
    /// The solver gets all; without a mate, the move comes from a glance.
    Solve,
    /// The solver gets nearly all.
    MateFirst,
    /// The solver gets a short look, and the rest only when there is a mate.
    Play,
}

/// A question to the engine. The first limit that is reached ends the search.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub game: &'a Game,
    pub rules: Rules,
    pub approach: Approach,
    /// Look for no longer mate, and be content with any within it.
    pub mate: Option<Distance>,
    /// In plies.
    pub depth: Option<u32>,
    pub nodes: Option<u64>,
    pub time: Time,
    /// For how many first moves a line is wanted.
    pub lines: usize,
    /// The legal first moves to choose from, or none for all.
    pub first_moves: Vec<Move>,
}

impl Request<'_> {
    /// Asks for the best move, with no limit.
    pub fn new(game: &Game, rules: Rules) -> Request<'_> {
        Request {
            game,
            rules,
            approach: Approach::Play,
            mate: None,
            depth: None,
            nodes: None,
            time: Time::UNLIMITED,
            lines: 1,
            first_moves: Vec::new(),
        }
    }
}

pub struct Info<'a> {
    /// In plies: of the playing search, or as far as the solver has ruled mates out.
    pub depth: u32,
    pub nodes: u64,
    /// The best first. Empty when only the depth and the nodes are news.
    pub lines: &'a [Line],
}

/// Polled by every search thread, about a thousand times a second or more.
pub trait Watcher: Sync {
    fn should_stop(&self) -> bool {
        false
    }

    /// The time that counts against the limits, `thinking` after the search began.
    fn time_used(&self, thinking: Duration) -> Duration {
        thinking
    }

    fn report(&self, _progress: &Info) {}
}

pub struct Unwatched;

impl Watcher for Unwatched {}
