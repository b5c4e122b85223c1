//! Passing the examples that each worker finds on a root to the others, so that all learn together.

use std::collections::{BTreeMap, VecDeque};

use crate::message::WorkerId;

/// A turn begins with the latest of so many batches: fitting more would keep it from searching.
const BATCHES_PER_TURN: usize = 4;
/// Of all batches together. That is room for about ten.
const MOST_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct ExamplePool {
    /// The latest last, each with its worker unless it is from the store.
    batches: VecDeque<(Option<WorkerId>, Vec<u8>)>,
    /// The batches so far, and those that there were at each worker's last turn.
    count: usize,
    seen: BTreeMap<WorkerId, usize>,
}

impl ExamplePool {
    /// Returns whether the batch is kept.
    pub fn add(&mut self, worker: Option<WorkerId>, batch: &[u8]) -> bool {
        if !(1..=MOST_BYTES).contains(&batch.len()) {
            return false;
        }
        self.batches.push_back((worker, batch.to_vec()));
        self.count += 1;
        while self.batches().map(<[u8]>::len).sum::<usize>() > MOST_BYTES {
            self.batches.pop_front();
        }
        true
    }

    /// The oldest first.
    pub fn batches(&self) -> impl Iterator<Item = &[u8]> {
        self.batches.iter().map(|batch| &batch.1[..])
    }

    /// The latest of the others' examples that the worker has not had. Its first turn has all.
    pub fn take_for(&mut self, worker: WorkerId) -> Vec<u8> {
        let Some(seen) = self.seen.insert(worker, self.count) else {
            return self.batches().collect::<Vec<_>>().concat();
        };
        let new = self.batches.iter().rev().take(self.count - seen);
        let others = new.filter(|batch| batch.0 != Some(worker));
        others.take(BATCHES_PER_TURN).map(|batch| &batch.1[..]).collect::<Vec<_>>().concat()
    }

    /// Each worker's next turn counts as its first.
    pub fn offer_again(&mut self) {
        self.seen.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_gets_the_latest_examples_of_the_others_once_and_a_new_one_gets_all() {
        let mut pool = ExamplePool::default();
        assert_eq!(pool.take_for(5), []);
        (1..=6).for_each(|worker| assert!(pool.add(Some(worker), &[worker as u8])));
        assert_eq!(pool.take_for(5), [6, 4, 3, 2]);
        assert_eq!(pool.take_for(5), []);
        pool.add(Some(1), &[7]);
        assert_eq!(pool.take_for(5), [7]);
        assert_eq!(pool.take_for(9), [1, 2, 3, 4, 5, 6, 7]);
    }

    #[test]
    fn the_oldest_batches_make_way_but_not_for_one_that_is_too_large() {
        let mut pool = ExamplePool::default();
        (1..=3).for_each(|byte| assert!(pool.add(None, &vec![byte; MOST_BYTES / 2])));
        assert!(!pool.add(None, &vec![4; MOST_BYTES + 1]));
        assert_eq!(Vec::from_iter(pool.batches().map(|batch| batch[0])), [2, 3]);
    }
}
