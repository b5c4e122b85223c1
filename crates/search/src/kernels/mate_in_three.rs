//! The defence with two attacker's moves left. What follows is so cheap that careful ordering
//! would cost more than it saves.

use arrayvec::ArrayVec;
use deepmate_board::{Checks, Geometry, Key, MOST_MOVES, Move, MoveList, Position, hot};
use deepmate_model::Interval;

use super::{
    kernel::{Kernel, refuted_by, without_moves},
    move_sets::MoveSets,
};
use crate::{control::Stopped, tables::intervals::Entry};

/// What the capture of each role promises.
const PREY: [u32; 7] = [0, 3, 8, 8, 9, 16, 0];

impl<G: Geometry> Kernel<'_, G> {
    /// Drops the attacks that are known to leave no mate in 2, and returns whether there were any.
    #[inline(always)]
    pub fn drop_refuted(&mut self, position: &Position, attacks: &mut MoveList) -> bool {
        hot!(G, {
            let known = self.searcher.known;
            let mut keys = ArrayVec::<Key, MOST_MOVES>::new();
            for &m in attacks.iter() {
                let key = known.key(&position.play_on::<G>(m));
                known.tables.no_mates.prefetch(key);
                keys.push(key);
            }
            let mut kept = 0;
            for (index, &key) in keys.iter().enumerate() {
                attacks[kept] = attacks[index];
                kept += usize::from(!known.tables.no_mates.contains(key));
            }
            attacks.truncate(kept);
            self.searcher.nodes += (keys.len() - kept) as u64;
            kept < keys.len()
        })
    }

    #[inline(always)]
    pub fn attack_with_two(&mut self, position: &Position) -> Result<Entry, Stopped> {
        hot!(G, {
            self.searcher.poll()?;
            if position.cannot_mate(position.turn()) {
                return Ok(Entry { interval: Interval::NO_MATE, best: None });
            }
            let (known, start) = (self.searcher.known, self.searcher.nodes);
            // Only mates are stored.
            if self.expects_mate {
                known.prefetch(position);
            }
            let found = self.attack_in_two(position);
            if found.best.is_some() {
                // The finder, lines and proofs look for mates in the table of intervals.
                known.store(position, known.key(position), 2, found, self.searcher.nodes - start);
            }
            Ok(found)
        })
    }

    #[inline(always)]
    pub fn defend_against_two(&mut self, position: &Position, key: Key) -> Result<Entry, Stopped> {
        let (found, known) = (self.try_defences(position)?, self.searcher.known);
        if found.interval.at_least == 3 && !known.counter_matters(position, 2) {
            known.tables.no_mates.insert(key);
        }
        Ok(found)
    }

    #[inline(always)]
    fn try_defence(
        &mut self,
        position: &Position,
        attack: Move,
        m: Move,
    ) -> Result<Interval, Stopped> {
        let child = self.searcher.play(position, m);
        if self.searcher.known.is_drawn(&child) {
            return Ok(Interval::NO_MATE);
        }
        let interval = self.attack_with_two(&child)?.interval;
        if interval.at_least > 2 {
            self.replies.remember_defence(2, attack, m);
        }
        Ok(interval)
    }

    #[inline(always)]
    fn try_defences(&mut self, position: &Position) -> Result<Entry, Stopped> {
        hot!(G, {
            let attack = self.replies.last_attack;
            let [reply, last] = self.replies.defences(2, attack);
            let checks = Checks::of(position);
            let mut longest = Entry { interval: Interval::mate_within(0), best: None };
            // A check that met the last attack is seldom worth generating the others for.
            let first = last
                .filter(|&m| checks.given_by(position, m) && position.is_legal_normal_on::<G>(m));
            if let Some(m) = first {
                let Interval { at_least, at_most } = self.try_defence(position, attack, m)?;
                if at_least > 2 {
                    return Ok(refuted_by(m, at_least));
                }
                longest = Entry { interval: Interval::mate_within(at_most), best: first };
            }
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
            loop {
                let most = promises.iter().fold(0, |most, &promise| most.max(promise));
                let next = if most == 0 {
                    moves.pop(position.our_king())
                } else {
                    promises[usize::from(most as u16)] = 0;
                    Some(moves.listed[usize::from(most as u16)])
                };
                let Some(m) = next else { return Ok(longest) };
                if next == first {
                    continue;
                }
                let Interval { at_least, at_most } = self.try_defence(position, attack, m)?;
                if at_least > 2 {
                    return Ok(refuted_by(m, at_least));
                }
                if at_most > longest.interval.at_most {
                    longest = Entry { interval: Interval::mate_within(at_most), best: Some(m) };
                }
            }
        })
    }
}
