//! Passing costly table entries from each worker to all the others.

use std::{cmp::Reverse, collections::VecDeque, time::Duration};

use deepmate_model::Bound;

use crate::settings::Settings;

/// About what an entry takes on its way to a worker.
const ENTRY_BYTES: f64 = 16.5;
/// No worker should spend more than a few percent of a thread on storing them.
const MOST_PER_SECOND: f64 = 1.5e6;
const KEPT_PER_COST: usize = 1 << 14;
/// Enough for the entries that are on their way to the workers.
const RECENT: usize = 1 << 19;

pub struct Exchange {
    /// Every entry goes to every worker.
    deliveries_per_second: f64,
    offered: Vec<Bound>,
    /// The latest of each cost, so that the cheap cannot crowd out the costly.
    kept: Vec<VecDeque<Bound>>,
    last_batch: Duration,
    /// Marks of the entries sent lately, which other workers may have found too.
    recent: Vec<u32>,
}

impl Exchange {
    /// A worker sends its entries with each report, in answer to each batch, and this often besides.
    pub const OFFER_PERIOD: Duration = Duration::from_millis(40);
    /// The least time between batches.
    pub const PERIOD: Duration = Duration::from_millis(8);

    pub fn new(settings: &Settings) -> Exchange {
        let (offered, kept, last_batch) = Default::default();
        let deliveries_per_second = f64::from(settings.share_mb_per_second) * 1e6 / ENTRY_BYTES;
        Exchange { deliveries_per_second, offered, kept, last_batch, recent: vec![0; RECENT] }
    }

    /// The time between batches. A few workers seldom want each other's newest entries, and every
    /// message takes time from the search; very many would swamp the coordinator with messages.
    pub fn period(workers: usize) -> Duration {
        let workers = workers.clamp(2, 4096) as u32;
        Exchange::PERIOD.max(8 * Exchange::PERIOD / workers).max(Exchange::PERIOD * workers / 64)
    }

    pub fn offer(&mut self, bounds: impl IntoIterator<Item = Bound>) {
        self.offered.extend(bounds);
    }

    /// The costliest of the new entries, as many as this many workers can be sent. Like ones are together.
    pub fn batch(&mut self, now: Duration, workers: usize) -> Vec<Bound> {
        if self.offered.is_empty() || now < self.last_batch + Exchange::period(workers) {
            return Vec::new();
        }
        let passed = now - std::mem::replace(&mut self.last_batch, now);
        let seconds = passed.min(Exchange::period(workers) + Exchange::OFFER_PERIOD).as_secs_f64();
        let rate = (self.deliveries_per_second / workers.max(1) as f64).min(MOST_PER_SECOND);
        let mut offered = std::mem::take(&mut self.offered);
        offered.sort_by_key(|bound| (Reverse(bound.work), Reverse(bound.interval.at_least)));
        let news = offered.into_iter().filter(|bound| self.mark_if_new(bound));
        let batch: Vec<_> = news.take((rate * seconds) as usize).collect();
        self.keep(&batch);
        batch
    }

    /// Adds entries to the archive.
    pub fn keep(&mut self, bounds: &[Bound]) {
        for &bound in bounds {
            let cost = usize::from(bound.work.min(63));
            self.kept.resize_with(self.kept.len().max(cost + 1), VecDeque::new);
            if self.kept[cost].len() == KEPT_PER_COST {
                self.kept[cost].pop_front();
            }
            self.kept[cost].push_back(bound);
        }
    }

    /// A chance match only keeps an entry from being shared.
    fn mark_if_new(&mut self, &Bound { key, interval, .. }: &Bound) -> bool {
        let ends = u32::from(interval.at_least) << 16 | u32::from(interval.at_most);
        let mark = (key.0 >> 32) as u32 ^ ends;
        std::mem::replace(&mut self.recent[key.0 as usize % RECENT], mark) != mark
    }

    /// What a worker that joins late should know, the costliest first.
    pub fn archive(&self) -> impl Iterator<Item = Bound> {
        self.kept.iter().rev().flatten().copied()
    }

    /// Drops every entry.
    pub fn forget(&mut self) {
        (self.offered, self.kept) = Default::default();
        self.recent.fill(0);
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::Key;
    use deepmate_model::Interval;

    use super::*;

    #[test]
    fn an_entry_is_sent_once_unless_it_says_more() {
        let mut exchange = Exchange::new(&Settings::default());
        let bound = |depth| Bound {
            key: Key(77),
            interval: Interval::no_mate_within(depth),
            best: None,
            work: 9,
        };
        exchange.offer([bound(3), bound(3)]);
        assert_eq!(exchange.batch(Duration::from_secs(1), 64), [bound(3)]);
        exchange.offer([bound(3)]);
        assert_eq!(exchange.batch(Duration::from_secs(2), 64), []);
        exchange.offer([bound(4)]);
        assert_eq!(exchange.batch(Duration::from_secs(3), 64), [bound(4)]);
    }

    #[test]
    fn a_batch_holds_the_costliest_entries_that_the_bandwidth_allows() {
        for (share_mb_per_second, wanted) in [(0, 0), (33, 1000), (800, 3000)] {
            let mut exchange =
                Exchange::new(&Settings { share_mb_per_second, ..Settings::default() });
            let bound = |n: u32| Bound {
                key: Key(n.into()),
                interval: Interval::UNKNOWN,
                best: None,
                work: 7 + (n % 3) as u8,
            };
            exchange.offer((0..3000).map(bound));
            assert_eq!(exchange.batch(Duration::from_millis(1), 64), []);
            let batch = exchange.batch(Duration::from_millis(32), 64);
            assert_eq!(batch.len(), wanted);
            assert!(batch.iter().take(1000).all(|bound| bound.work == 9));
        }
    }
}
