//! The costliest new table entries, kept for other machines.

use std::sync::{
    Mutex, MutexGuard,
    atomic::{AtomicU8, Ordering::Relaxed},
};

use deepmate_board::{Color, Position};
use deepmate_model::Bound;

use crate::lock::lock;

/// A cheaper entry is sooner searched again than sent.
const LEAST_WORK: u8 = 7;
/// Few lines transpose into a check, so such an entry saves others about an eighth as much.
const CHECK_DISCOUNT: u8 = 3;
/// A mate is rare, and steers the other machines' finders and graphs at once.
const MATE_BONUS: u8 = 2;
const MOST_BOUNDS: usize = 1 << 12;

pub(crate) struct ExportQueue {
    bounds: Mutex<Vec<Bound>>,
    /// Rises while nobody takes the entries, so that the lock is seldom needed.
    least_work: AtomicU8,
}

impl ExportQueue {
    pub fn new() -> ExportQueue {
        ExportQueue { bounds: Mutex::default(), least_work: LEAST_WORK.into() }
    }

    #[inline(always)]
    pub fn may_want(&self, work: u8) -> bool {
        work + MATE_BONUS >= self.least_work.load(Relaxed)
    }

    #[cold]
    pub fn add(&self, mut bound: Bound, position: &Position, attacker: Color) {
        bound.work = match bound.interval.mate() {
            Some(_) => bound.work + MATE_BONUS,
            // A defender's position is soon refuted again from the attacker's below it.
            _ if position.turn() != attacker => return,
            _ if position.is_check() => bound.work.saturating_sub(CHECK_DISCOUNT),
            _ => bound.work,
        };
        if bound.work < self.least_work.load(Relaxed) {
            return;
        }
        let mut bounds = self.bounds();
        bounds.push(bound);
        while bounds.len() > MOST_BOUNDS {
            let too_cheap = self.least_work.fetch_add(1, Relaxed);
            bounds.retain(|bound| bound.work > too_cheap);
        }
    }

    pub fn take(&self) -> Vec<Bound> {
        let mut bounds = self.bounds();
        self.least_work.store(LEAST_WORK, Relaxed);
        std::mem::take(&mut bounds)
    }

    pub fn bounds(&self) -> MutexGuard<'_, Vec<Bound>> {
        lock(&self.bounds)
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Board, Key};
    use deepmate_model::Interval;

    use super::*;

    fn bound(interval: Interval, work: u8) -> Bound {
        Bound { key: Key(0), interval, best: None, work }
    }

    #[test]
    fn cheap_entries_give_way_until_the_rest_are_taken() {
        let exports = ExportQueue::new();
        let bound = |work| bound(Interval::no_mate_within(3), work);
        let add = |work| exports.add(bound(work), &Position::initial(), Color::White);
        (0..MOST_BOUNDS).for_each(|_| add(LEAST_WORK));
        [20, LEAST_WORK].into_iter().for_each(add);
        assert_eq!(exports.take(), [bound(20)]);
        add(LEAST_WORK);
        assert_eq!(exports.take(), [bound(LEAST_WORK)]);
    }

    #[test]
    fn a_mate_may_have_cost_less_than_a_refutation_and_a_check_must_have_cost_more() {
        let check = Position::from_fen("k7/8/8/8/8/8/r7/K7 w - - 0 1", Board::Standard).unwrap();
        let least_work = |interval, position: Position, attacker| {
            (0..20).find(|&work| {
                let exports = ExportQueue::new();
                if exports.may_want(work) {
                    exports.add(bound(interval, work), &position, attacker);
                }
                !exports.take().is_empty()
            })
        };
        let cases =
            [(Position::initial(), Color::White), (check, Color::White), (check, Color::Black)];
        let least = |interval| cases.map(|(at, attacker)| least_work(interval, at, attacker));
        assert_eq!(least(Interval::no_mate_within(3)), [Some(7), Some(10), None]);
        assert_eq!(least(Interval::mate_within(3)), [Some(5); 3]);
    }
}
