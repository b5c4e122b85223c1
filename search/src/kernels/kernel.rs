//! What the exhaustive kernels share.

use deepmate_board::{Geometry, Key, Move, Position};
use deepmate_model::{Distance, Interval, NEVER};

use super::replies::Replies;
use crate::{
    control::Stopped,
    searcher::Searcher,
    tables::{intervals::Entry, intervals::narrowed},
};

pub(crate) struct Kernel<'a, G> {
    pub searcher: Searcher<'a, G>,
    pub replies: Replies,
    /// How many defences may sift the attacks of a mate in 2.
    pub sieves: i32,
}

impl<'a, G: Geometry> Kernel<'a, G> {
    pub fn new(searcher: Searcher<'a, G>, keeps_replies: bool, sieves: i32) -> Self {
        Kernel { searcher, replies: Replies::new(keeps_replies), sieves }
    }
}

impl<'a, G> AsMut<Kernel<'a, G>> for Kernel<'a, G> {
    #[inline(always)]
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

/// Decides a position with the attacker on move: by the table, or else by `search`.
#[inline(always)]
pub(crate) fn attack_by<'a, G: Geometry, S: AsMut<Kernel<'a, G>>>(
    state: &mut S,
    position: &Position,
    key: Key,
    depth: Distance,
    search: impl FnOnce(&mut S) -> Result<Entry, Stopped>,
) -> Result<Entry, Stopped> {
    let searcher = &mut state.as_mut().searcher;
    let known = searcher.known.probe(position, key, depth);
    if known.interval.decides(depth).is_some() {
        return Ok(known);
    }
    searcher.poll()?;
    let start = searcher.nodes;
    let found = if position.cannot_mate(position.turn()) {
        Entry { interval: Interval::NO_MATE, best: None }
    } else {
        search(state)?
    };
    let searcher = &state.as_mut().searcher;
    searcher.known.store(position, key, depth, found, searcher.nodes - start);
    Ok(Entry { interval: narrowed(known.interval, found.interval), ..found })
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
