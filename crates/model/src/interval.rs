//! All that is known about a mate distance.

use std::fmt;

/// A number of attacker's moves.
pub type Distance = u16;

/// The longest mate that is looked for.
pub const MAX_MATE: Distance = 250;

/// The distance of a position with no mate at all.
pub const NEVER: Distance = Distance::MAX;

/// Bounds on a mate distance. They only narrow, so they may be merged late, twice and in any order.
///
/// ```
/// use deepmate_model::Interval;
///
/// let known = Interval::no_mate_within(4).merge(Interval::mate_within(5))?;
/// assert_eq!(known, Interval::exactly(5));
/// assert!(known.merge(Interval::mate_within(4)).is_err());
/// # Ok::<(), deepmate_model::Contradiction>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    /// No shorter mate exists; [`NEVER`] if there is none at all.
    pub at_least: Distance,
    /// A mate this short is proven; [`NEVER`] if none is.
    pub at_most: Distance,
}

/// Two intervals that cannot both be true: a bug or a faulty worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("contradictory results for one position: {0}, but also {1}")]
pub struct Contradiction(pub Interval, pub Interval);

impl Interval {
    pub const UNKNOWN: Interval = Interval { at_least: 0, at_most: NEVER };
    pub const NO_MATE: Interval = Interval::exactly(NEVER);

    pub const fn exactly(distance: Distance) -> Interval {
        Interval { at_least: distance, at_most: distance }
    }

    pub const fn mate_within(distance: Distance) -> Interval {
        Interval { at_least: 0, at_most: distance }
    }

    pub const fn no_mate_within(distance: Distance) -> Interval {
        Interval { at_least: distance.saturating_add(1), at_most: NEVER }
    }

    /// The intersection.
    #[inline]
    pub fn merge(self, other: Interval) -> Result<Interval, Contradiction> {
        let at_least = self.at_least.max(other.at_least);
        let at_most = self.at_most.min(other.at_most);
        if at_least <= at_most {
            Ok(Interval { at_least, at_most })
        } else {
            Err(Contradiction(self, other))
        }
    }

    /// The length of the proven mate, if there is one.
    pub fn mate(self) -> Option<Distance> {
        (self.at_most != NEVER).then_some(self.at_most)
    }

    pub fn is_exact(self) -> bool {
        self.at_least == self.at_most
    }

    /// Whether there is a mate within `depth`, if that is known.
    #[inline]
    pub fn decides(self, depth: Distance) -> Option<bool> {
        (self.at_most <= depth || self.at_least > depth).then_some(self.at_most <= depth)
    }

    /// The interval of an attacker's move that leads to a position with this one.
    #[must_use]
    pub fn plus_one(self) -> Interval {
        Interval {
            at_least: self.at_least.saturating_add(1),
            at_most: self.at_most.saturating_add(1),
        }
    }
}

impl Default for Interval {
    fn default() -> Interval {
        Interval::UNKNOWN
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.at_least, self.at_most) {
            (NEVER, _) => write!(f, "no mate"),
            (0 | 1, NEVER) => write!(f, "unknown"),
            (least, NEVER) => write!(f, "no mate in {}", least - 1),
            (least, most) if least == most => write!(f, "mate in {most}"),
            (0 | 1, most) => write!(f, "mate in at most {most}"),
            (least, most) => write!(f, "mate in {least} to {most}"),
        }
    }
}
