//! Passing costly table entries from each worker to all the others.

use std::{cmp::Reverse, collections::VecDeque, time::Duration};

use deepmate_model::Bound;

/// Every entry goes to every worker, so this caps the coordinator's traffic: about 370 MB/s.
const DELIVERIES_PER_SECOND: f64 = 16e6;
/// No worker should spend more than a few percent of a thread on storing them.
const MOST_PER_SECOND: f64 = 600e3;
const KEPT_PER_COST: usize = 1 << 14;

#[derive(Default)]
pub struct Exchange {
    offered: Vec<Bound>,
    /// The latest of each cost, so that the cheap cannot crowd out the costly.
    kept: Vec<VecDeque<Bound>>,
    last_batch: Duration,
}

impl Exchange {
    /// A worker sends its entries with each report, and this often besides. Every message wakes
    /// several threads, and those take their time from the search.
    pub const OFFER_PERIOD: Duration = Duration::from_millis(40);
    /// The least time between batches.
    pub const PERIOD: Duration = Duration::from_millis(4);

    pub fn offer(&mut self, bounds: impl IntoIterator<Item = Bound>) {
        self.offered.extend(bounds);
    }

    /// The costliest of the new entries, as many as this many workers can be sent.
    pub fn batch(&mut self, now: Duration, workers: usize) -> Vec<Bound> {
        if self.offered.is_empty() || now < self.last_batch + Exchange::PERIOD {
            return Vec::new();
        }
        let seconds = (now - std::mem::replace(&mut self.last_batch, now)).as_secs_f64().min(0.1);
        let rate = (DELIVERIES_PER_SECOND / workers.max(1) as f64).min(MOST_PER_SECOND);
        let mut batch = std::mem::take(&mut self.offered);
        batch.sort_by_key(|bound| Reverse(bound.work));
        batch.truncate((rate * seconds) as usize);
        for &bound in &batch {
            let cost = usize::from(bound.work.min(63));
            self.kept.resize_with(self.kept.len().max(cost + 1), VecDeque::new);
            if self.kept[cost].len() == KEPT_PER_COST {
                self.kept[cost].pop_front();
            }
            self.kept[cost].push_back(bound);
        }
        batch
    }

    /// What a worker that joins late should know, the costliest first.
    pub fn archive(&self) -> impl Iterator<Item = Bound> {
        self.kept.iter().rev().flatten().copied()
    }
}
