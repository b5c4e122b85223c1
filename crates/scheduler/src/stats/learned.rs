//! Learning together. On a root, all workers' examples go to the trainer, and its weights to all. The
//! prover has so few examples that every worker is a trainer.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::message::{Learned, WorkerId};

/// Of all batches together, and of the weights. That is about as many examples as a guide keeps.
const MOST_BYTES: usize = 640 << 10;

#[derive(Clone, Debug, Default)]
pub(crate) struct LearnedPool {
    /// The latest last, each with its worker unless it is from the store.
    batches: VecDeque<(Option<WorkerId>, Vec<u8>)>,
    /// Of all those. A proof keeps thousands, too many to add up for each report.
    bytes: usize,
    /// The batches so far, and those that there were at each trainer's last turn.
    count: usize,
    seen: BTreeMap<WorkerId, usize>,
    /// The latest, and the workers that have them.
    weights: Vec<u8>,
    holders: BTreeSet<WorkerId>,
}

impl LearnedPool {
    /// Returns whether the batch is kept.
    pub fn add_examples(&mut self, worker: Option<WorkerId>, batch: &[u8]) -> bool {
        if !(1..=MOST_BYTES).contains(&batch.len()) {
            return false;
        }
        self.batches.push_back((worker, batch.to_vec()));
        self.count += 1;
        self.bytes += batch.len();
        while let Some((_, oldest)) = self.batches.pop_front_if(|_| self.bytes > MOST_BYTES) {
            self.bytes -= oldest.len();
        }
        true
    }

    pub fn set_weights(&mut self, trainer: WorkerId, weights: &[u8]) {
        if (1..=MOST_BYTES).contains(&weights.len()) {
            (self.weights, self.holders) = (weights.to_vec(), BTreeSet::from([trainer]));
        }
    }

    /// The oldest first.
    pub fn batches(&self) -> impl Iterator<Item = &[u8]> {
        self.batches.iter().map(|batch| &batch.1[..])
    }

    /// What the worker has not had. A new trainer gets all examples, and goes on from the last one's weights.
    pub fn take_for(&mut self, worker: WorkerId, is_trainer: bool) -> Learned {
        let weights = if self.holders.insert(worker) { self.weights.clone() } else { Vec::new() };
        let examples = match is_trainer.then(|| self.seen.insert(worker, self.count)) {
            None => Vec::new(),
            Some(None) => self.batches().collect(),
            Some(Some(seen)) => {
                let new = self.batches.iter().rev().take(self.count - seen).rev();
                new.filter(|batch| batch.0 != Some(worker)).map(|batch| &batch.1[..]).collect()
            }
        };
        Learned { examples: examples.concat(), weights }
    }

    /// Each worker's next turn counts as its first.
    pub fn offer_again(&mut self) {
        self.seen.clear();
        self.holders.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_trainer_gets_the_others_examples_and_a_new_one_gets_all() {
        let mut pool = LearnedPool::default();
        assert_eq!(pool.take_for(2, true).examples, []);
        (1..=4).for_each(|worker| assert!(pool.add_examples(Some(worker), &[worker as u8])));
        assert_eq!(pool.take_for(3, false).examples, []);
        assert_eq!(pool.take_for(2, true).examples, [1, 3, 4]);
        assert_eq!(pool.take_for(2, true).examples, []);
        assert_eq!(pool.take_for(3, true).examples, [1, 2, 3, 4]);
    }

    #[test]
    fn each_other_worker_gets_the_latest_weights_once() {
        let mut pool = LearnedPool::default();
        [&[7][..], &[8], &[]].into_iter().for_each(|weights| pool.set_weights(1, weights));
        let given = [1, 2, 2, 3].map(|worker| pool.take_for(worker, worker == 3).weights);
        assert_eq!(given, [&[][..], &[8], &[], &[8]]);
        pool.offer_again();
        assert_eq!(pool.take_for(1, true).weights, [8]);
    }

    #[test]
    fn the_oldest_batches_make_way_but_not_for_one_that_is_too_large() {
        let mut pool = LearnedPool::default();
        (1..=3).for_each(|byte| assert!(pool.add_examples(None, &vec![byte; MOST_BYTES / 2])));
        assert!(!pool.add_examples(None, &vec![4; MOST_BYTES + 1]));
        assert_eq!(Vec::from_iter(pool.batches().map(|batch| batch[0])), [2, 3]);
    }
}
