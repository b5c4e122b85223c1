//! The exhaustive search: depth-bounded AND/OR, deepened at the root.
//!
//! Each function returns an interval that decides whether there is a mate within its depth.

mod busy;
mod mate_in_three;
mod mate_in_two;
mod memory;
mod move_sets;
mod ordering;
mod sieve;

use deepmate_board::{Geometry, Key, Move, MoveList, Position, hot};
use deepmate_model::{Distance, Interval, NEVER};

use self::memory::Memory;
pub(crate) use self::{busy::Busy, ordering::FirstOrder};
use crate::{
    control::Stopped,
    mate_in_one::other_mate,
    searcher::{Searcher, generate, narrowed},
    table::Entry,
};

/// Below this depth, threads do not bother to keep out of each other's way.
const SHARED_DEPTH: Distance = 4;

pub(crate) struct Prover<'a, G> {
    pub searcher: Searcher<'a, G>,
    memory: Memory,
}

impl<'a, G: Geometry> Prover<'a, G> {
    pub fn new(searcher: Searcher<'a, G>) -> Self {
        Prover { memory: Memory::new(searcher.known.settings.killers != 0), searcher }
    }

    /// Decides a position by one depth after another, so that a short mate ends the search and a
    /// stopped one has a depth to show. Deepening at inner nodes too costs more than it saves.
    #[inline(always)]
    pub fn deepen(
        &mut self,
        position: &Position,
        key: Key,
        depth: Distance,
    ) -> Result<Entry, Stopped> {
        let mut next = depth.min(2);
        loop {
            let entry = self.decide(position, key, next)?;
            if entry.interval.decides(depth).is_some() {
                return Ok(entry);
            }
            next = entry.interval.at_least;
        }
    }

    /// Decides a position that is not drawn, with either side on move.
    #[inline(always)]
    pub fn decide(
        &mut self,
        position: &Position,
        key: Key,
        depth: Distance,
    ) -> Result<Entry, Stopped> {
        let attacks = position.turn() == self.searcher.known.attacker;
        match depth {
            0 if !attacks && position.is_checkmate() => {
                Ok(Entry { interval: Interval::exactly(0), best: None })
            }
            0 => Ok(Entry { interval: Interval::no_mate_within(0), best: None }),
            1 if attacks => Ok(self.attack_in_one(position)),
            1 => Ok(self.defend_against_one(position)),
            _ if attacks => self.attack(position, key, depth),
            _ => self.defend(position, key, depth),
        }
    }

    /// The attacker is on move, with at least two moves left.
    #[inline(always)]
    fn attack(&mut self, position: &Position, key: Key, depth: Distance) -> Result<Entry, Stopped> {
        hot!(G, {
            let known = self.searcher.known.probe(position, key, depth);
            if known.interval.decides(depth).is_some() {
                return Ok(known);
            }
            self.searcher.poll()?;
            let start = self.searcher.nodes;
            let found = match depth {
                _ if position.cannot_mate(position.turn()) => {
                    Entry { interval: Interval::NO_MATE, best: None }
                }
                2 => self.attack_in_two(position),
                _ => self.try_attacks(position, depth, None)?,
            };
            self.searcher.known.store(position, key, depth, found, self.searcher.nodes - start);
            Ok(Entry { interval: narrowed(known.interval, found.interval), ..found })
        })
    }

    /// A move but `barred` that mates within `depth`.
    #[inline(always)]
    pub fn other_key(
        &mut self,
        position: &Position,
        depth: Distance,
        barred: Move,
    ) -> Result<Option<Move>, Stopped> {
        hot!(G, {
            Ok(match depth {
                1 => other_mate::<G>(position, barred),
                2 => self.key_in_two(position, Some(barred)).best,
                _ => self.try_attacks(position, depth, Some(barred))?.best,
            })
        })
    }

    #[inline(always)]
    fn try_attacks(
        &mut self,
        position: &Position,
        depth: Distance,
        barred: Option<Move>,
    ) -> Result<Entry, Stopped> {
        let mut moves = MoveList::new();
        generate::<G>(position, &mut moves);
        self.order_attacks(position, &mut moves, depth);
        let shares = self.searcher.slice.is_parallel && depth >= SHARED_DEPTH;
        let first_pass = moves.len();
        let mut at_least = NEVER;
        let mut index = 0;
        // Moves that another thread is searching wait until the others are done.
        let mut waiting = 0;
        while index < first_pass + waiting {
            let m = moves[index % first_pass];
            index += 1;
            let child = self.searcher.play(position, m);
            if Some(m) == barred || self.searcher.known.is_drawn(&child) {
                continue;
            }
            let key = self.searcher.known.key(&child);
            let claim = shares.then(|| self.searcher.known.tables.busy.claim(key, depth));
            if matches!(claim, Some(None)) && index <= first_pass {
                moves[waiting] = m;
                waiting += 1;
                continue;
            }
            self.memory.last_attack = m;
            let interval = self.defend(&child, key, depth - 1)?.interval.plus_one();
            if interval.at_most <= depth {
                self.memory.remember_attack(depth, m);
                return Ok(Entry {
                    interval: Interval::mate_within(interval.at_most),
                    best: Some(m),
                });
            }
            at_least = at_least.min(interval.at_least);
        }
        Ok(Entry { interval: Interval { at_least, at_most: NEVER }, best: None })
    }

    /// The defender is on move, and the attacker has at least two moves left.
    #[inline(always)]
    fn defend(&mut self, position: &Position, key: Key, depth: Distance) -> Result<Entry, Stopped> {
        hot!(G, {
            if depth == 2 {
                return self.defend_against_two(position);
            }
            let known = self.searcher.known.probe(position, key, depth);
            if known.interval.decides(depth).is_some() {
                return Ok(known);
            }
            let start = self.searcher.nodes;
            let found = self.try_defences(position, depth, known.best)?;
            self.searcher.known.store(position, key, depth, found, self.searcher.nodes - start);
            Ok(found)
        })
    }

    #[inline(always)]
    fn try_defences(
        &mut self,
        position: &Position,
        depth: Distance,
        hint: Option<Move>,
    ) -> Result<Entry, Stopped> {
        let mut moves = MoveList::new();
        generate::<G>(position, &mut moves);
        if moves.is_empty() {
            return Ok(without_moves(position));
        }
        let attack = self.memory.last_attack;
        if let Some(refutation) = self.order_defences(position, &mut moves, depth, hint) {
            return Ok(refutation);
        }
        let mut longest = Entry { interval: Interval::mate_within(0), best: None };
        for &m in &moves {
            let child = self.searcher.play(position, m);
            let key = self.searcher.known.key(&child);
            let Interval { at_least, at_most } = self.attack(&child, key, depth)?.interval;
            if at_least > depth {
                self.memory.remember_defence(depth, attack, m);
                return Ok(refuted_by(m, at_least));
            }
            if at_most > longest.interval.at_most {
                longest = Entry { interval: Interval::mate_within(at_most), best: Some(m) };
            }
        }
        Ok(longest)
    }
}

#[inline(always)]
fn refuted_by(m: Move, at_least: Distance) -> Entry {
    Entry { interval: Interval { at_least, at_most: NEVER }, best: Some(m) }
}

/// The defender is checkmated or stalemated.
#[inline(always)]
fn without_moves(position: &Position) -> Entry {
    Entry {
        interval: if position.is_check() { Interval::exactly(0) } else { Interval::NO_MATE },
        best: None,
    }
}
