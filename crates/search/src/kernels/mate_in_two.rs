//! The last three plies, where nearly all of the prover's time goes. They use no table.

use deepmate_board::{Bitboard, Board, Geometry, Move, Position, attacks::king_attacks, hot};
use deepmate_model::Interval;

use super::{
    kernel::{Kernel, refuted_by, without_moves},
    mate_in_one::mate_in_one,
    move_sets::MoveSets,
    sieve::sift,
};
use crate::tables::intervals::Entry;

/// Fewer attacks than this are sooner tried than sifted.
const WORTH_SIFTING: usize = 6;

impl<G: Geometry> Kernel<'_, G> {
    #[inline(always)]
    pub(crate) fn attack_in_one(&mut self, position: &Position) -> Entry {
        let best = mate_in_one::<G>(position);
        let interval =
            if best.is_some() { Interval::exactly(1) } else { Interval::no_mate_within(1) };
        Entry { interval, best }
    }

    /// A mate in 1 is a mate within 2, so where no mate is likely it need not be sought first.
    #[inline(always)]
    pub(crate) fn attack_in_two(&mut self, position: &Position) -> Entry {
        let is_mate = |entry: &Entry| entry.best.is_some();
        if self.expects_mate
            && let Some(at_once) = Some(self.attack_in_one(position)).filter(is_mate)
        {
            return at_once;
        }
        let mut found = self.key_in_two(position, None);
        if is_mate(&found) && !self.expects_mate {
            found = Some(self.attack_in_one(position)).filter(is_mate).unwrap_or(found);
        }
        self.expects_mate = is_mate(&found);
        found
    }

    /// Seeks a move but `barred` after which every defence allows a mate in one.
    #[inline(always)]
    pub(crate) fn key_in_two(&mut self, position: &Position, barred: Option<Move>) -> Entry {
        hot!(G, {
            let mut moves = MoveSets::new();
            moves.generate::<G>(position, Bitboard::EMPTY);
            if moves.is_empty() {
                return Entry { interval: Interval::NO_MATE, best: None };
            }
            if let Some(m) = self.replies.attack(2) {
                moves.list(m);
            }
            self.replies.attack_first(2, &mut moves.listed);
            let sifts = G::BOARD == Board::Standard && !position.is_check();
            let mut sieves_left = if sifts { self.sieves } else { 0 };
            let (mut next, mut sifted, mut defence) = (0, [None; 2], self.replies.sieve);
            loop {
                let listed = moves.listed.get(next).copied();
                next += 1;
                if let (None, Some(m)) = (listed, defence)
                    && sieves_left > 0
                    && moves.unlisted >= WORTH_SIFTING
                    && !sifted.contains(&defence)
                {
                    (sieves_left, sifted) = (sieves_left - 1, [defence, sifted[0]]);
                    self.sift(position, m, &mut moves);
                }
                let Some(m) = listed.or_else(|| moves.pop(position.our_king())) else {
                    return Entry { interval: Interval::no_mate_within(2), best: None };
                };
                let child = self.searcher.play(position, m);
                self.replies.last_attack = m;
                if Some(m) == barred || self.searcher.known.is_drawn(&child) {
                    continue;
                }
                let Entry { interval, best } = self.defend_against_one(&child);
                if interval.at_most <= 1 {
                    self.replies.remember_attack(2, m);
                    return Entry { interval: Interval::exactly(2), best: Some(m) };
                }
                // The answer to a check seldom meets anything else.
                if listed.is_none() {
                    defence = best;
                }
            }
        })
    }

    /// Each move that is dropped counts as a node.
    #[inline(always)]
    fn sift(&mut self, position: &Position, defence: Move, moves: &mut MoveSets) {
        let before = moves.unlisted;
        sift::<G>(position, defence, moves);
        let dropped = before - moves.unlisted;
        self.searcher.nodes += dropped as u64;
        if dropped > moves.unlisted {
            self.replies.sieve = Some(defence);
        }
    }

    /// Tries the defences that worked before, and generates the others only if those fail.
    #[inline(always)]
    pub(crate) fn defend_against_one(&mut self, position: &Position) -> Entry {
        let [reply, last] = self.replies.defences(1, self.replies.last_attack);
        if let Some(m) = reply
            && self.escapes_again(position, m)
        {
            return refuted_by(m, 2);
        }
        if let Some(m) = last
            && last != reply
            && self.escapes_again(position, m)
        {
            return refuted_by(m, 2);
        }
        self.try_every_defence(position, [reply, last])
    }

    #[inline(always)]
    fn escapes_again(&mut self, position: &Position, m: Move) -> bool {
        position.is_legal_normal_on::<G>(m) && self.escapes(position, m)
    }

    /// The king's steps come first, since they need no generator. The `tried` ones have failed.
    #[inline(always)]
    fn try_every_defence(&mut self, position: &Position, tried: [Option<Move>; 2]) -> Entry {
        hot!(G, {
            let king = position.our_king();
            let steps = king_attacks(king)
                & G::BOARD.squares()
                & !(position.their_attacks() | position.us());
            for squares in [steps & position.them(), steps & !position.them()] {
                for to in squares {
                    if self.is_new_refutation(position, Move::normal(king, to), tried) {
                        return refuted_by(Move::normal(king, to), 2);
                    }
                }
            }
            let mut moves = MoveSets::new();
            moves.generate::<G>(position, position.them());
            let (mut next, mut best) = (0, None);
            while let Some(m) = moves.listed.get(next).copied().or_else(|| moves.pop(king)) {
                let is_step = m.from() == king && m.is_normal();
                if !is_step && self.is_new_refutation(position, m, tried) {
                    return refuted_by(m, 2);
                }
                (next, best) = (next + 1, best.or(Some(m)));
            }
            if best.is_some() {
                Entry { interval: Interval::exactly(1), best }
            } else {
                without_moves(position)
            }
        })
    }

    #[inline(always)]
    fn is_new_refutation(
        &mut self,
        position: &Position,
        m: Move,
        tried: [Option<Move>; 2],
    ) -> bool {
        // Remembered moves that are not normal were passed over.
        let refutes = !(m.is_normal() && tried.contains(&Some(m))) && self.escapes(position, m);
        if refutes {
            self.replies.remember_defence(1, self.replies.last_attack, m);
        }
        refutes
    }

    #[inline(always)]
    fn escapes(&mut self, position: &Position, m: Move) -> bool {
        let child = self.searcher.play(position, m);
        self.searcher.known.is_drawn(&child) || mate_in_one::<G>(&child).is_none()
    }
}
