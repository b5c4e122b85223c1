//! The table of intervals, as the draw rules let it be used.

use deepmate_board::{Color, Draws, FIFTY_MOVES, Key, Position, Rules};
use deepmate_model::{Bound, Distance, Interval, Node};

use super::{
    export_queue::ExportQueue,
    intervals::{Entry, narrowed},
    set::Tables,
};

/// The table as one tree sees it.
///
/// While the fifty-move counter cannot reach 100 within a bound, the bound is the same for every
/// counter and is kept under the position's key. Other bounds are kept under a key of their counter.
#[derive(Clone, Copy)]
pub(crate) struct TableView<'a> {
    pub tables: &'a Tables,
    exports: &'a ExportQueue,
    pub attacker: Color,
    draws: &'a Draws,
    game_rules: bool,
    salt: Key,
}

impl<'a> TableView<'a> {
    pub fn new(tables: &'a Tables, exports: &'a ExportQueue, node: &'a Node) -> TableView<'a> {
        TableView {
            tables,
            exports,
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
        if self.exports.wants(work) && position.turn() == self.attacker {
            let bound = Bound { key, interval, best: entry.best, work };
            self.exports.add(bound, position.is_check());
        }
    }
}
