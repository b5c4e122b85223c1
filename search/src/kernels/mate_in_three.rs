//! The defence with two attacker's moves left. What follows is so cheap that careful ordering
//! would cost more than it saves.

use arrayvec::ArrayVec;
use deepmate_board::{Checks, Geometry, Key, MOST_MOVES, Position, hot};
use deepmate_model::{Interval, NEVER};

use super::{
    kernel::{Kernel, refuted_by, without_moves},
    move_sets::MoveSets,
};
use crate::{control::Stopped, tables::intervals::Entry};

/// What the capture of each role promises.
const PREY: [u32; 7] = [0, 3, 8, 8, 9, 16, 0];

impl<G: Geometry> Kernel<'_, G> {
    #[inline(always)]
    pub fn attack_with_two(&mut self, position: &Position, key: Key) -> Result<Entry, Stopped> {
        hot!(G, {
            let known = self.searcher.known;
            if known.tables.no_mates.contains(key) {
                return Ok(Entry { interval: Interval::no_mate_within(2), best: None });
            }
            self.searcher.poll()?;
            if position.cannot_mate(position.turn()) {
                return Ok(Entry { interval: Interval::NO_MATE, best: None });
            }
            let start = self.searcher.nodes;
            let found = self.attack_in_two(position);
            if found.best.is_some() {
                // The finder, lines and proofs look for mates in the table of intervals.
                known.store(position, key, 2, found, self.searcher.nodes - start);
            } else if !known.counter_matters(position, 2) && found.interval.at_least != NEVER {
                known.tables.no_mates.insert(key);
            }
            Ok(found)
        })
    }

    #[inline(always)]
    pub(crate) fn defend_against_two(&mut self, position: &Position) -> Result<Entry, Stopped> {
        hot!(G, {
            let attack = self.replies.last_attack;
            let [reply, last] = self.replies.defences(2, attack);
            let mut moves = MoveSets::new();
            moves.generate::<G>(position, position.them());
            if moves.is_empty() {
                return Ok(without_moves(position));
            }
            if let Some(m) = reply {
                moves.list(m);
            }
            if let Some(m) = last {
                moves.list(m);
            }
            let checks = Checks::of(position);
            let mut promises = ArrayVec::<u32, MOST_MOVES>::new();
            for &m in &moves.listed {
                let is_one = |other| u32::from(other == Some(m));
                let prey = if position.them().contains(m.to()) {
                    PREY[position.role_of(m.to()) as usize]
                } else {
                    0
                };
                // A check leaves the attacker few moves to try.
                let promise = 32 * u32::from(checks.given_by(position, m))
                    + prey
                    + 6 * is_one(reply)
                    + 4 * is_one(last)
                    + 2 * u32::from(m.from() == position.our_king());
                promises.push(promise << 16 | promises.len() as u32 | 1 << 31);
            }
            let mut longest = Entry { interval: Interval::mate_within(0), best: None };
            loop {
                let most = promises.iter().fold(0, |most, &promise| most.max(promise));
                let next = if most == 0 {
                    moves.pop(position.our_king())
                } else {
                    promises[usize::from(most as u16)] = 0;
                    Some(moves.listed[usize::from(most as u16)])
                };
                let Some(m) = next else { return Ok(longest) };
                let child = self.searcher.play(position, m);
                if self.searcher.known.is_drawn(&child) {
                    return Ok(refuted_by(m, NEVER));
                }
                let Interval { at_least, at_most } =
                    self.attack_with_two(&child, self.searcher.known.key(&child))?.interval;
                if at_least > 2 {
                    self.replies.remember_defence(2, attack, m);
                    return Ok(refuted_by(m, at_least));
                }
                if at_most > longest.interval.at_most {
                    longest = Entry { interval: Interval::mate_within(at_most), best: Some(m) };
                }
            }
        })
    }
}
