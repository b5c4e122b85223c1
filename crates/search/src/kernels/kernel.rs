//! What the exhaustive kernels share.

use deepmate_board::{Geometry, Move, Position};
use deepmate_model::{Distance, Interval, NEVER};

use super::replies::Replies;
use crate::{searcher::Searcher, tables::intervals::Entry};

pub(crate) struct Kernel<'a, G> {
    pub searcher: Searcher<'a, G>,
    pub replies: Replies,
    /// How many defences may sift the attacks of a mate in 2.
    pub sieves: i32,
    /// Whether the next search for a mate in 2 is likely to find one. Mates come in runs.
    pub expects_mate: bool,
}

impl<'a, G: Geometry> Kernel<'a, G> {
    #[inline(always)]
    pub fn new(searcher: Searcher<'a, G>, keeps_replies: bool, sieves: i32) -> Self {
        Kernel { searcher, replies: Replies::new(keeps_replies), sieves, expects_mate: true }
    }
}

#[inline(always)]
pub(crate) fn refuted_by(m: Move, at_least: Distance) -> Entry {
    Entry { interval: Interval { at_least, at_most: NEVER }, best: Some(m) }
}

/// The defender is checkmated or stalemated.
#[inline(always)]
pub(crate) fn without_moves(position: &Position) -> Entry {
    Entry {
        interval: if position.is_check() { Interval::exactly(0) } else { Interval::NO_MATE },
        best: None,
    }
}
