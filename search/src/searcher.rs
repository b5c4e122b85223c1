//! One thread's view of a search: its node count, and the table as the draw rules let it be used.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use deepmate_board::{
    Color, Draws, FIFTY_MOVES, Geometry, Key, Move, MoveList, Position, Rules, hot,
};
use deepmate_model::{Bound, Distance, Interval, Node};

use crate::{
    control::{Control, Stopped},
    settings::Settings,
    solver::{Solver, Tables},
    table::Entry,
};

const POLL_NODES: u64 = 1024;

/// The table as one tree sees it.
///
/// While the fifty-move counter cannot reach 100 within a bound, the bound is the same for every
/// counter and is kept under the position's key. Other bounds are kept under a key of their counter.
#[derive(Clone, Copy)]
pub(crate) struct Knowledge<'a> {
    pub tables: &'a Tables,
    solver: &'a Solver,
    pub settings: &'a Settings,
    pub attacker: Color,
    draws: &'a Draws,
    game_rules: bool,
    salt: Key,
}

impl<'a> Knowledge<'a> {
    pub fn new(solver: &'a Solver, node: &'a Node) -> Knowledge<'a> {
        Knowledge {
            tables: solver.tables(),
            solver,
            settings: &solver.settings,
            attacker: node.attacker,
            draws: &node.draws,
            game_rules: node.draws.rules() == Rules::Game,
            salt: node.salt(),
        }
    }

    #[inline(always)]
    pub fn key(&self, position: &Position) -> Key {
        Key(position.key().0 ^ self.salt.0)
    }

    /// To be asked of a position before the table is.
    #[inline(always)]
    pub fn is_drawn(&self, position: &Position) -> bool {
        self.game_rules
            && (position.counter() >= FIFTY_MOVES || !self.draws.seen_twice().is_empty())
            && self.draws.can_claim(position)
    }

    #[inline(always)]
    pub fn counter_matters(&self, position: &Position, depth: Distance) -> bool {
        let plies = 2 * u32::from(depth) + u32::from(position.turn() != self.attacker);
        self.game_rules && u32::from(position.counter()) + plies > u32::from(FIFTY_MOVES) + 1
    }

    /// What is known, as far as it bears on a mate within `depth`.
    #[inline(always)]
    pub fn probe(&self, position: &Position, key: Key, depth: Distance) -> Entry {
        let mut entry = self.tables.intervals.probe(key);
        if self.game_rules {
            if self.counter_matters(position, entry.interval.at_most) {
                entry.interval.at_most = deepmate_model::NEVER;
            }
            if self.counter_matters(position, depth) {
                let own = self.tables.intervals.probe(key.with(position.counter().into()));
                if own.interval.at_most < entry.interval.at_most || entry.best.is_none() {
                    entry.best = own.best;
                }
                entry.interval = narrowed(entry.interval, own.interval);
            }
        }
        entry
    }

    /// Stores the result of a search to `depth`: a mate, or else that there is none.
    #[inline(always)]
    pub fn store(&self, position: &Position, key: Key, depth: Distance, entry: Entry, nodes: u64) {
        let Interval { at_least, at_most } = entry.interval;
        let (reach, interval) = match entry.interval.mate() {
            Some(mate) => (mate, Interval::mate_within(at_most)),
            None => (depth, Interval { at_least, at_most }),
        };
        let key = if self.counter_matters(position, reach) {
            key.with(position.counter().into())
        } else {
            key
        };
        let work = (nodes | 1).ilog2() as u8;
        if let Err(contradiction) =
            self.tables.intervals.store(key, Entry { interval, ..entry }, work)
        {
            panic!("{contradiction}, in {position:?}");
        }
        // A defender's position is soon decided again from the attacker's below it.
        if self.solver.offers.wants(work) && position.turn() == self.attacker {
            let bound = Bound { key, interval, best: entry.best, work };
            self.solver.offers.add(bound, position.is_check());
        }
    }
}

/// Merges two results for one position. They can only contradict through a bug: stop loudly.
#[inline(always)]
pub(crate) fn narrowed(a: Interval, b: Interval) -> Interval {
    a.merge(b).unwrap_or_else(|contradiction| panic!("{contradiction}"))
}

/// What the threads of one stretch of search share.
pub(crate) struct Slice<'a> {
    pub control: &'a dyn Control,
    /// The nodes of the whole call, those of earlier slices included.
    pub nodes: AtomicU64,
    pub ends_at: u64,
    /// The slice ends when the control's depth cap falls below this.
    pub depth_cap: Distance,
    pub is_over: AtomicBool,
    pub is_parallel: bool,
}

pub(crate) struct Searcher<'a, G> {
    pub known: Knowledge<'a>,
    pub slice: &'a Slice<'a>,
    pub nodes: u64,
    nodes_reported: u64,
    geometry: PhantomData<G>,
}

impl<'a, G: Geometry> Searcher<'a, G> {
    pub fn new(known: Knowledge<'a>, slice: &'a Slice<'a>) -> Self {
        Searcher { known, slice, nodes: 0, nodes_reported: 0, geometry: PhantomData }
    }

    #[inline(always)]
    pub fn play(&mut self, position: &Position, m: Move) -> Position {
        self.nodes += 1;
        position.play_on::<G>(m)
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<(), Stopped> {
        if self.nodes - self.nodes_reported < POLL_NODES { Ok(()) } else { self.report_and_poll() }
    }

    #[cold]
    fn report_and_poll(&mut self) -> Result<(), Stopped> {
        let (nodes, slice) = (self.report(), self.slice);
        let is_over = nodes >= slice.ends_at
            || slice.is_over.load(Relaxed)
            || slice.control.should_stop(nodes)
            || slice.control.depth_cap() < slice.depth_cap;
        if is_over { Err(Stopped) } else { Ok(()) }
    }

    /// Adds this thread's new nodes to the call's, and returns those.
    pub fn report(&mut self) -> u64 {
        let new = self.nodes - self.nodes_reported;
        self.nodes_reported = self.nodes;
        self.slice.nodes.fetch_add(new, Relaxed) + new
    }
}

#[inline(always)]
pub(crate) fn generate<G: Geometry>(position: &Position, moves: &mut MoveList) {
    hot!(G, { position.generate_on::<G>(moves) })
}
