//! The defence with two attacker's moves left. What follows is so cheap that careful ordering
//! would cost more than it saves.

use arrayvec::ArrayVec;
use deepmate_board::{Checks, Geometry, MOST_MOVES, MoveList, Position, hot};
use deepmate_model::{Interval, NEVER};

use super::{Prover, refuted_by, without_moves};
use crate::{control::Stopped, searcher::generate, table::Entry};

impl<G: Geometry> Prover<'_, G> {
    #[inline(always)]
    pub(super) fn defend_against_two(&mut self, position: &Position) -> Result<Entry, Stopped> {
        hot!(G, {
            let attack = self.memory.last_attack;
            let [reply, last] = self.memory.defences(2, attack);
            let checks = Checks::of(position);

            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            if moves.is_empty() {
                return Ok(without_moves(position));
            }
            let mut promises = ArrayVec::<u32, MOST_MOVES>::new();
            for &m in &moves {
                let is_one = |other| u32::from(other == Some(m));
                // A check leaves the attacker few moves to try.
                let promise = 8 * u32::from(checks.given_by(position, m))
                    + 3 * is_one(reply)
                    + 2 * is_one(last)
                    + 4 * u32::from(position.them().contains(m.to()))
                    + u32::from(m.from() == position.our_king());
                promises.push(promise << 16 | promises.len() as u32 | 1 << 31);
            }
            let mut longest = Entry { interval: Interval::mate_within(0), best: None };
            for _ in 0..moves.len() {
                let index =
                    usize::from(promises.iter().fold(0, |most, &promise| most.max(promise)) as u16);
                promises[index] = 0;
                let m = moves[index];
                let child = self.searcher.play(position, m);
                if self.searcher.known.is_drawn(&child) {
                    return Ok(refuted_by(m, NEVER));
                }
                let Interval { at_least, at_most } =
                    self.attack(&child, self.searcher.known.key(&child), 2)?.interval;
                if at_least > 2 {
                    self.memory.remember_defence(2, attack, m);
                    return Ok(refuted_by(m, at_least));
                }
                if at_most > longest.interval.at_most {
                    longest = Entry { interval: Interval::mate_within(at_most), best: Some(m) };
                }
            }
            Ok(longest)
        })
    }
}
