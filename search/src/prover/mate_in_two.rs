//! The last three plies, where nearly all of the prover's time goes. They use no table.

use deepmate_board::{Board, Checks, Geometry, Move, MoveList, Position, hot};
use deepmate_model::Interval;

use super::{Prover, refuted_by, sieve::Refuted, without_moves};
use crate::{mate_in_one::mate_in_one, searcher::generate, table::Entry};

/// Fewer attacks than this are sooner tried than sifted.
const WORTH_SIFTING: usize = 6;

impl<G: Geometry> Prover<'_, G> {
    #[inline(always)]
    pub(super) fn attack_in_one(&mut self, position: &Position) -> Entry {
        let best = mate_in_one::<G>(position);
        let interval =
            if best.is_some() { Interval::exactly(1) } else { Interval::no_mate_within(1) };
        Entry { interval, best }
    }

    #[inline(always)]
    pub(super) fn attack_in_two(&mut self, position: &Position) -> Entry {
        hot!(G, {
            let at_once = self.attack_in_one(position);
            if at_once.best.is_some() {
                return at_once;
            }
            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            self.memory.attack_first(2, &mut moves);
            if moves.is_empty() {
                return Entry { interval: Interval::NO_MATE, best: None };
            }
            let sifts = G::BOARD == Board::Standard && !position.is_check();
            let mut sieves_left = if sifts { self.searcher.known.settings.sieves } else { 0 };
            let (mut next, mut sifted) = (0, [None; 2]);
            while let Some(&m) = moves.get(next) {
                next += 1;
                let child = self.searcher.play(position, m);
                self.memory.last_attack = m;
                if self.searcher.known.is_drawn(&child) {
                    continue;
                }
                let Entry { interval, best } = self.defend_against_one(&child);
                if interval.at_most <= 1 {
                    self.memory.remember_attack(2, m);
                    return Entry { interval: Interval::exactly(2), best: Some(m) };
                }
                if let Some(defence) = best
                    && sieves_left > 0
                    && moves.len() - next >= WORTH_SIFTING
                    && !sifted.contains(&best)
                {
                    (sieves_left, sifted) = (sieves_left - 1, [best, sifted[0]]);
                    self.sift(position, defence, &mut moves, next);
                }
            }
            Entry { interval: Interval::no_mate_within(2), best: None }
        })
    }

    /// Drops the moves from `next` on that the defence surely refutes. Each counts as a node.
    #[inline(always)]
    fn sift(&mut self, position: &Position, defence: Move, moves: &mut MoveList, next: usize) {
        let Some(refuted) = &Refuted::by::<G>(position, defence) else { return };
        let mut kept = next;
        for index in next..moves.len() {
            let m = moves[index];
            moves[kept] = m;
            kept += usize::from(!refuted.contains(m));
        }
        self.searcher.nodes += (moves.len() - kept) as u64;
        moves.truncate(kept);
    }

    /// Tries the defences that worked before, and generates the others only if those fail.
    #[inline(always)]
    pub(super) fn defend_against_one(&mut self, position: &Position) -> Entry {
        let remembered = self.memory.defences(1, self.memory.last_attack);
        let mut tried = None;
        for m in remembered.into_iter().flatten() {
            if tried != Some(m) && position.is_legal_normal_on::<G>(m) {
                if self.escapes(position, m) {
                    return refuted_by(m, 2);
                }
                tried = Some(m);
            }
        }
        self.try_every_defence(position, tried)
    }

    #[inline(always)]
    fn try_every_defence(&mut self, position: &Position, tried: Option<Move>) -> Entry {
        hot!(G, {
            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            let checks = Checks::of(position);
            let is_forceful =
                |m: Move| position.them().contains(m.to()) || checks.given_by(position, m);
            for forceful in [true, false] {
                for &m in &moves {
                    if is_forceful(m) == forceful && tried != Some(m) && self.escapes(position, m) {
                        self.memory.remember_defence(1, self.memory.last_attack, m);
                        return refuted_by(m, 2);
                    }
                }
            }
            match moves.first() {
                Some(&m) => Entry { interval: Interval::exactly(1), best: Some(m) },
                None => without_moves(position),
            }
        })
    }

    #[inline(always)]
    fn escapes(&mut self, position: &Position, m: Move) -> bool {
        let child = self.searcher.play(position, m);
        self.searcher.known.is_drawn(&child) || mate_in_one::<G>(&child).is_none()
    }
}
