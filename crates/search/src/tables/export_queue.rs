//! The costliest new table entries, kept for other machines.

use std::sync::{
    Mutex, MutexGuard,
    atomic::{AtomicU8, Ordering::Relaxed},
};

use deepmate_model::Bound;

use crate::lock::lock;

/// A cheaper entry is sooner searched again than sent.
const LEAST_WORK: u8 = 7;
/// Few lines transpose into a check, so such an entry saves others about an eighth as much.
const CHECK_DISCOUNT: u8 = 3;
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
    pub fn wants(&self, work: u8) -> bool {
        work >= self.least_work.load(Relaxed)
    }

    #[cold]
    pub fn add(&self, mut bound: Bound, is_check: bool) {
        bound.work = bound.work.saturating_sub(if is_check { CHECK_DISCOUNT } else { 0 });
        if !self.wants(bound.work) {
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
    use deepmate_board::Key;
    use deepmate_model::Interval;

    use super::*;

    #[test]
    fn cheap_entries_give_way_until_the_rest_are_taken() {
        let exports = ExportQueue::new();
        let bound = |work| Bound { key: Key(0), interval: Interval::UNKNOWN, best: None, work };
        (0..MOST_BOUNDS).for_each(|_| exports.add(bound(LEAST_WORK), false));
        exports.add(bound(20), false);
        assert!(!exports.wants(LEAST_WORK));
        assert_eq!(exports.take(), [bound(20)]);
        assert!(exports.wants(LEAST_WORK));
    }

    #[test]
    fn a_check_must_have_cost_more() {
        let exports = ExportQueue::new();
        let bound = |work| Bound { key: Key(0), interval: Interval::UNKNOWN, best: None, work };
        [9, 10].into_iter().for_each(|work| exports.add(bound(work), true));
        assert_eq!(exports.take(), [bound(7)]);
    }
}
