//! Passing the examples that each worker finds on a root to the others, so that all learn together.

use std::collections::{BTreeMap, VecDeque};

use crate::message::WorkerId;

/// A turn begins with the latest of so many batches: fitting more would keep it from searching.
const BATCHES_PER_TURN: usize = 4;
/// Several times what a worker sends.
const MOST_BATCH_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct ExamplePool {
    /// The latest last.
    batches: VecDeque<(WorkerId, Vec<u8>)>,
    /// The batches so far, and those that there were at each worker's last turn.
    count: usize,
    seen: BTreeMap<WorkerId, usize>,
}

impl ExamplePool {
    pub fn add(&mut self, worker: WorkerId, batch: &[u8]) {
        if (1..=MOST_BATCH_BYTES).contains(&batch.len()) {
            self.batches.push_back((worker, batch.to_vec()));
            self.batches.drain(..self.batches.len().saturating_sub(2 * BATCHES_PER_TURN));
            self.count += 1;
        }
    }

    /// The latest of the others' examples that the worker has not had.
    pub fn take_for(&mut self, worker: WorkerId) -> Vec<u8> {
        if self.count == 0 {
            return Vec::new();
        }
        let new = self.count - self.seen.insert(worker, self.count).unwrap_or(0);
        let others = self.batches.iter().rev().take(new).filter(|batch| batch.0 != worker);
        others.take(BATCHES_PER_TURN).map(|batch| &batch.1[..]).collect::<Vec<_>>().concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_gets_the_latest_examples_of_the_others_once() {
        let mut pool = ExamplePool::default();
        (1..=6).for_each(|worker| pool.add(worker, &[worker as u8]));
        assert_eq!(pool.take_for(5), [6, 4, 3, 2]);
        assert_eq!(pool.take_for(5), []);
        pool.add(1, &[7]);
        assert_eq!(pool.take_for(5), [7]);
        assert_eq!(pool.take_for(9), [7, 6, 5, 4]);
    }
}
