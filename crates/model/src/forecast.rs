//! How long each depth took, and how long the rest may take.

use std::time::Duration;

use crate::interval::{Distance, Interval, MAX_MATE};

// The prover's work grows from depth to depth by less than its tree does, since ever more lines
// transpose. These three powers were fitted on problems of matetrack that are in no test suite.
/// Of the tree's branching at the new level,
const BRANCHING_POWER: f64 = 0.37;
/// of the ratio of the two depths,
const DEPTH_POWER: f64 = 6.8;
/// and of the ratio of the work's growth to the tree's at the last depths.
const TRANSPOSING_POWER: f64 = 0.4;
/// That ratio, until two depths have been timed.
const USUAL_TRANSPOSING: f64 = 0.6;
/// Each depth takes this much longer still, as the search outgrows the caches and the table.
const SLOWING: f64 = 1.2;
/// The prover's tree ends this many moves above its depth, where the kernels take over.
const KERNEL_DEPTH: Distance = 2;
/// The work grows from depth to depth by a factor in this range.
const GROWTH: (f64, f64) = (1.1, 30.0);
/// The core time of all searches, for each second of a prover that is to reach its end.
const OVERHEAD: f64 = 1.2;
/// The prover never has less of the work.
const LEAST_SHARE: f64 = 0.03;
/// The work up to the next depth is within this factor of the forecast.
const SPREAD: f64 = 1.8;
/// The error of a forecast over several depths grows with their number to this power.
const SPREAD_GROWTH: f64 = 0.75;

/// The interval of a search at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub elapsed: Duration,
    pub nodes: u64,
    pub interval: Interval,
    /// The core time that the prover has had.
    pub proving: Duration,
}

impl Sample {
    /// Earlier times say more of the machine than of the search.
    pub const EARLIEST: Duration = Duration::from_millis(20);
}

/// A sample for each change of the interval, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(Vec<Sample>);

/// What works on a search.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Load {
    pub threads: usize,
    /// The core time that the prover has had, and the part of all the work that this is.
    pub proving: Duration,
    pub provers_share: f64,
}

/// For each level of the prover's tree, how many positions the next has for each of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Branching(pub Vec<f64>);

impl Branching {
    /// At the level that a search to this depth adds to the tree.
    fn at(&self, depth: Distance) -> f64 {
        let level = usize::from(depth.saturating_sub(KERNEL_DEPTH + 1));
        self.0.get(level).or(self.0.last()).map_or(1.0, |branching| branching.max(1.0))
    }
}

/// Core-seconds from now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub least: f64,
    pub likely: f64,
    pub most: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Forecast {
    /// The length that is to be decided next.
    pub depth: Distance,
    pub next: Estimate,
    /// Until the known mate is proven shortest if it is, or else until the limit is ruled out.
    pub end: Option<Estimate>,
}

impl FromIterator<Sample> for History {
    fn from_iter<I: IntoIterator<Item = Sample>>(samples: I) -> History {
        let mut history = History::default();
        samples.into_iter().for_each(|sample| history.record(sample));
        history
    }
}

impl History {
    pub fn samples(&self) -> &[Sample] {
        &self.0
    }

    /// A lower bound falls when the other side turns out to mate, or when it is withdrawn. The
    /// samples above it then go.
    pub fn record(&mut self, sample: Sample) {
        self.0.retain(|old| old.interval.at_least <= sample.interval.at_least);
        if self.0.last().is_none_or(|last| last.interval != sample.interval) {
            self.0.push(sample);
        }
    }

    /// The lengths that were ruled out, each with the time since the one before.
    pub fn depths(&self) -> Vec<(Distance, Duration)> {
        let mut last = Duration::ZERO;
        let since_last = |(depth, sample): (Distance, &Sample)| {
            (depth, sample.elapsed.saturating_sub(std::mem::replace(&mut last, sample.elapsed)))
        };
        self.milestones().into_iter().map(since_last).collect()
    }

    /// The same, each with the sample that first showed it.
    fn milestones(&self) -> Vec<(Distance, &Sample)> {
        let mut milestones: Vec<_> = (self.0.iter())
            .filter(|sample| (2..=MAX_MATE + 1).contains(&sample.interval.at_least))
            .map(|sample| (sample.interval.at_least - 1, sample))
            .collect();
        milestones.dedup_by_key(|milestone| milestone.0);
        milestones
    }

    /// Those that the prover was timed on, with its seconds.
    fn timed(&self) -> Vec<(Distance, f64)> {
        let is_timed =
            |(_, it): &(_, &Sample)| it.elapsed >= Sample::EARLIEST && !it.proving.is_zero();
        let timed = self.milestones().into_iter().filter(is_timed);
        timed.map(|(depth, sample)| (depth, sample.proving.as_secs_f64())).collect()
    }

    /// The growth of the work over the last depths, as a part of the tree's.
    fn transposing(&self, branching: &Branching) -> Option<f64> {
        let timed = self.timed();
        let (&(depth, work), earlier) = timed.split_last()?;
        // Odd and even depths differ, so the growth is taken over two.
        let &(first, start) = earlier.get(earlier.len().saturating_sub(2))?;
        let tree: f64 = (first + 1..=depth).map(|depth| branching.at(depth)).product();
        let [growth, tree] = [work / start, tree].map(|it| it.powf(1.0 / f64::from(depth - first)));
        Some(growth.clamp(GROWTH.0, GROWTH.1) / tree)
    }

    /// The depth that ends the search: that below the known mate, or else the limit.
    fn last_depth(&self, limit: Option<Distance>) -> Option<Distance> {
        self.0.last()?.interval.mate().map(|mate| mate.saturating_sub(1)).or(limit)
    }

    /// How deep the tree must be sampled for a forecast. `None` if there can be none: the search is
    /// over, or no depth has been timed.
    pub fn depth_to_sample(&self, limit: Option<Distance>) -> Option<Distance> {
        let (depth, _) = self.timed().pop()?;
        let is_open =
            self.0.last()?.interval.at_least <= self.last_depth(limit).unwrap_or(MAX_MATE);
        is_open.then(|| self.last_depth(limit).unwrap_or(depth + 1))
    }

    pub fn forecast(
        &self,
        limit: Option<Distance>,
        load: Load,
        branching: &Branching,
    ) -> Option<Forecast> {
        self.depth_to_sample(limit)?;
        let (depth, work) = self.timed().pop()?;
        let transposing = self.transposing(branching).unwrap_or(USUAL_TRANSPOSING);
        let growth = |depth: Distance| {
            let growth = branching.at(depth).powf(BRANCHING_POWER)
                * (f64::from(depth) / f64::from(depth - 1)).powf(DEPTH_POWER)
                * transposing.powf(TRANSPOSING_POWER)
                * SLOWING;
            growth.clamp(GROWTH.0, GROWTH.1)
        };
        // A depth that is overdue shows that the growth is greater.
        let done = load.proving.as_secs_f64().max(work);
        let next = (work * growth(depth + 1)).max(done * OVERHEAD);
        let left = |target: Distance, overhead: f64| {
            let total = next * (depth + 2..=target).map(growth).product::<f64>();
            let spread = SPREAD.powf(f64::from(target - depth).powf(SPREAD_GROWTH));
            [total / spread, total, total * spread]
                .map(|end| ((end - done) * overhead).clamp(0.0, f64::MAX))
        };
        let end = self.last_depth(limit).map(|last| left(last, OVERHEAD));
        // Until the end is near, the prover keeps the share that it has had.
        let next = left(depth + 1, OVERHEAD.max(1.0 / load.provers_share.max(LEAST_SHARE)));
        let next = end.filter(|end| end[1] <= next[1]).unwrap_or(next);
        let estimate = |[least, likely, most]: [f64; 3]| Estimate { least, likely, most };
        Some(Forecast { depth: depth + 1, next: estimate(next), end: end.map(estimate) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NEVER;

    /// The prover has had half of the time.
    fn history(samples: &[(u64, Distance, Distance)]) -> History {
        let sample = |&(seconds, at_least, at_most): &(u64, _, _)| Sample {
            elapsed: Duration::from_secs(seconds),
            nodes: 0,
            interval: Interval { at_least, at_most },
            proving: Duration::from_secs(seconds) / 2,
        };
        samples.iter().map(sample).collect()
    }

    fn forecast(
        history: &History,
        limit: Option<Distance>,
        proving: u64,
        branching: &[f64],
    ) -> Option<Forecast> {
        let load = Load { threads: 1, proving: Duration::from_secs(proving), provers_share: 0.5 };
        history.forecast(limit, load, &Branching(branching.into()))
    }

    #[test]
    fn the_work_grows_with_the_tree_up_to_the_depth_below_the_mate() {
        let history = history(&[(1, 5, NEVER), (2, 5, 10), (4, 6, 10), (16, 7, 10)]);
        let seconds = Duration::from_secs;
        assert_eq!(history.depths(), [(4, seconds(1)), (5, seconds(3)), (6, seconds(12))]);
        assert_eq!(history.depth_to_sample(Some(20)), Some(9));
        let Forecast { depth, next, end } = forecast(&history, None, 10, &[16.0]).unwrap();
        // 8 s grow by 16^0.37 * (7/6)^6.8 * (4/16)^0.4 * 1.2 = 5.48, less the 10 s so far, at half speed.
        assert_eq!((depth, next.likely.round()), (7, 68.0));
        assert!(
            next.least < next.likely && next.likely < next.most && next.most < end.unwrap().likely
        );
        let widening = forecast(&history, None, 10, &[16.0, 16.0, 16.0, 16.0, 16.0, 40.0]).unwrap();
        assert!(widening.next == next && widening.end.unwrap().likely > 1.9 * end.unwrap().likely);
        assert!(forecast(&history, None, 1000, &[16.0]).unwrap().next.likely > 0.0);
    }

    #[test]
    fn there_is_no_forecast_before_a_timed_depth_or_after_the_end() {
        let of = |samples: &[_], limit| forecast(&history(samples), limit, 9, &[]);
        assert_eq!(of(&[(0, 5, NEVER)], None), None);
        assert_eq!(of(&[(1, 5, 7), (2, 6, 7), (4, 7, 7)], None), None);
        assert_eq!(of(&[(1, 5, NEVER), (2, 6, NEVER)], Some(5)), None);
        assert_eq!(of(&[(1, 5, NEVER), (2, 6, NEVER)], None).unwrap().end, None);
    }

    #[test]
    fn a_bound_that_falls_takes_its_samples_with_it() {
        let history = history(&[(1, 3, NEVER), (2, 9, NEVER), (3, 4, 12)]);
        assert_eq!(history.depths().iter().map(|depth| depth.0).collect::<Vec<_>>(), [2, 3]);
    }
}
