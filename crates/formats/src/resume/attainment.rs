//! How far the search for a stored result got, and what it took.

use std::time::Duration;

use deepmate_model::{Distance, Goal};

use super::stored::Stored;
use crate::write::notes::{MORE_SOLUTIONS, STOPPED};

/// How far the search for a stored result got, and what it took.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attainment {
    /// Of the search.
    pub time: Duration,
    /// Of the search.
    pub nodes: u64,
    is_unknown: bool,
    mate: Option<Distance>,
    at_least: Option<Distance>,
    has_open_check: bool,
}

impl Attainment {
    /// Reads it off the result.
    pub fn of(stored: &Stored) -> Attainment {
        let is = |name, word| stored.get(name) == Some(word);
        let seconds = stored.get("seconds").and_then(|text| text.parse().ok()).unwrap_or(0.0);
        let notes = stored.get("notes").unwrap_or_default();
        Attainment {
            time: Duration::try_from_secs_f64(seconds).unwrap_or_default(),
            nodes: stored.get("nodes").and_then(|text| text.parse().ok()).unwrap_or(0),
            is_unknown: is("verdict", "unknown"),
            mate: stored.distance("mate"),
            at_least: stored.distance("at_least"),
            has_open_check: is("audit", "open")
                || is("complete", "false")
                || notes.contains(STOPPED)
                || notes.contains(MORE_SOLUTIONS),
        }
    }

    /// Whether a longer search with this goal could say more.
    pub fn is_open(&self, goal: Goal) -> bool {
        let may_shorten = goal != Goal::Any && self.mate.is_some() && self.at_least < self.mate;
        self.is_unknown || may_shorten || self.has_open_check
    }

    /// Whether `other`, for the same position, says less.
    pub fn is_ahead_of(&self, other: &Attainment) -> bool {
        let merit = |progress: &Attainment| {
            let mate = std::cmp::Reverse(progress.mate.unwrap_or(Distance::MAX));
            (mate, !progress.is_unknown, progress.at_least.unwrap_or(Distance::MAX))
        };
        merit(self) > merit(other)
    }
}
