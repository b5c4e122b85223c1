//! The table of intervals, as the draw rules let it be used.

use deepmate_board::{Color, Draws, FIFTY_MOVES, Key, Position, Role, Rules};
use deepmate_model::{Bound, Distance, Interval, NEVER, Node};

use super::{
    endgames::{Endgames, MOST_MEN},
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
    endgames: Option<&'a Endgames>,
    pub attacker: Color,
    draws: &'a Draws,
    game_rules: bool,
    salt: Key,
}

impl<'a> TableView<'a> {
    pub fn new(
        tables: &'a Tables,
        exports: &'a ExportQueue,
        endgames: Option<&'a Endgames>,
        node: &'a Node,
    ) -> TableView<'a> {
        TableView {
            tables,
            exports,
            endgames,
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

    #[inline(always)]
    pub fn prefetch(&self, position: &Position) {
        self.tables.intervals.prefetch(self.key(position));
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
                entry.interval.at_most = NEVER;
            }
            if self.counter_matters(position, depth) {
                let own = self.tables.intervals.probe(key.with(position.counter().into()));
                if own.interval.at_most < entry.interval.at_most || entry.best.is_none() {
                    entry.best = own.best;
                }
                entry.interval = narrowed(entry.interval, own.interval);
            }
        }
        if position.occupied().count() <= MOST_MEN {
            entry = self.probe_ending(position, key, depth, entry);
        }
        entry
    }

    #[inline(never)]
    fn probe_ending(
        &self,
        position: &Position,
        key: Key,
        depth: Distance,
        mut entry: Entry,
    ) -> Entry {
        if let Some(distance) = self.endgame_distance(position, key) {
            // Draws only help the defender, so the table's distance is a lower bound in any game.
            let holds =
                !self.counter_matters(position, distance) && self.draws.seen_twice().is_empty();
            let interval =
                Interval { at_least: distance, at_most: if holds { distance } else { NEVER } };
            entry = entry.narrowed(Entry { interval, best: None });
        }
        // What rests on the counter may only reach searches that keep the counter in their keys.
        let at_least = entry.interval.at_least;
        if at_least >= 2
            && self.counter_matters(position, at_least.min(depth))
            && self.must_mate_unreset(position)
        {
            entry.interval = narrowed(entry.interval, Interval::NO_MATE);
        }
        entry
    }

    /// The distance under problem rules, if an endgame table has it.
    #[inline(always)]
    pub fn endgame_distance(&self, position: &Position, key: Key) -> Option<Distance> {
        self.endgames?.distance(position, key, self.attacker)
    }

    /// Whether the only way to reset the counter is to lose a man that the mate needs.
    fn must_mate_unreset(&self, position: &Position) -> bool {
        let men = position.men_of(self.attacker) & !position.by_role(Role::King);
        let most = if position.straight().any() { 1 } else { 2 };
        position.by_role(Role::Pawn).is_empty()
            && !position.men_of(!self.attacker).more_than_one()
            && men.count() <= most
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
        if self.exports.may_want(work) {
            let bound = Bound { key, interval, best: entry.best, work };
            self.exports.add(bound, position, self.attacker);
        }
    }
}
