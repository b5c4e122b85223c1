//! How long each depth took, and how long the rest may take.

use std::time::Duration;

use crate::interval::{Distance, Interval, MAX_MATE};

/// The time grows from depth to depth by a factor in this range.
const GROWTH: (f64, f64) = (1.1, 20.0);
/// The next depth ends within this factor of the forecast, counted from the start of the search.
const SPREAD: f64 = 2.5;
/// The error of a forecast over several depths grows with their number to this power.
const SPREAD_GROWTH: f64 = 0.75;

/// The interval of a search at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub elapsed: Duration,
    pub nodes: u64,
    pub interval: Interval,
}

impl Sample {
    /// Earlier times say more of the machine than of the search.
    pub const EARLIEST: Duration = Duration::from_millis(20);
}

/// A sample for each change of the interval, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History(Vec<Sample>);

/// Seconds from now.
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
        let since_last = |(depth, time): (Distance, Duration)| {
            (depth, time.saturating_sub(std::mem::replace(&mut last, time)))
        };
        self.milestones().into_iter().map(since_last).collect()
    }

    /// The same, with the time since the start.
    fn milestones(&self) -> Vec<(Distance, Duration)> {
        let mut milestones: Vec<_> = (self.0.iter())
            .filter(|sample| (2..=MAX_MATE + 1).contains(&sample.interval.at_least))
            .map(|sample| (sample.interval.at_least - 1, sample.elapsed))
            .collect();
        milestones.dedup_by_key(|milestone| milestone.0);
        milestones
    }

    /// For a search that is still open and goes on at its pace so far. It takes two timed depths.
    pub fn forecast(&self, now: Duration, limit: Option<Distance>) -> Option<Forecast> {
        let known = self.0.last()?.interval;
        let last_depth = known.mate().map(|mate| mate.saturating_sub(1)).or(limit);
        if known.at_least > last_depth.unwrap_or(MAX_MATE) {
            return None;
        }
        let mut milestones = self.milestones();
        milestones.retain(|&(_, time)| time >= Sample::EARLIEST);
        let (&(depth, time), earlier) = milestones.split_last()?;
        // Odd and even depths differ, so the growth is taken over two.
        let &(first, start) = earlier.get(earlier.len().saturating_sub(2))?;
        let growth = time.div_duration_f64(start).powf(1.0 / f64::from(depth - first));
        let (growth, now) = (growth.clamp(GROWTH.0, GROWTH.1), now.max(time).as_secs_f64());
        // A depth that is overdue shows that the growth is greater.
        let next = (time.as_secs_f64() * growth).max(now * GROWTH.0);
        let estimate = |target: Distance| {
            let depths = f64::from(target - depth);
            let total = next * growth.powf(depths - 1.0);
            let spread = SPREAD.powf(depths.powf(SPREAD_GROWTH));
            let [least, likely, most] =
                [total / spread, total, total * spread].map(|end| (end - now).clamp(0.0, f64::MAX));
            Estimate { least, likely, most }
        };
        Some(Forecast {
            depth: depth + 1,
            next: estimate(depth + 1),
            end: last_depth.map(estimate),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::NEVER;

    fn history(samples: &[(u64, Distance, Distance)]) -> History {
        let sample = |&(seconds, at_least, at_most): &(u64, _, _)| Sample {
            elapsed: Duration::from_secs(seconds),
            nodes: 0,
            interval: Interval { at_least, at_most },
        };
        samples.iter().map(sample).collect()
    }

    #[test]
    fn steady_growth_is_carried_on_to_the_depth_below_the_mate() {
        let history = history(&[(1, 5, NEVER), (2, 5, 10), (4, 6, 10), (16, 7, 10)]);
        let seconds = Duration::from_secs;
        assert_eq!(history.depths(), [(4, seconds(1)), (5, seconds(3)), (6, seconds(12))]);
        let Forecast { depth, next, end } = history.forecast(seconds(20), None).unwrap();
        assert_eq!((depth, next.likely, end.unwrap().likely), (7, 44.0, 1004.0));
        assert!(next.least < next.likely && next.likely < next.most);
        assert!(history.forecast(seconds(1000), None).unwrap().next.likely > 0.0);
    }

    #[test]
    fn there_is_no_forecast_from_one_depth_or_after_the_end() {
        let now = Duration::from_secs(9);
        assert_eq!(history(&[(1, 5, NEVER)]).forecast(now, None), None);
        assert_eq!(history(&[(1, 5, 7), (2, 6, 7), (4, 7, 7)]).forecast(now, None), None);
        assert_eq!(history(&[(1, 5, NEVER), (2, 6, NEVER)]).forecast(now, Some(5)), None);
        assert_eq!(history(&[(1, 5, NEVER), (2, 6, NEVER)]).forecast(now, None).unwrap().end, None);
    }

    #[test]
    fn a_bound_that_falls_takes_its_samples_with_it() {
        let history = history(&[(1, 3, NEVER), (2, 9, NEVER), (3, 4, 12)]);
        assert_eq!(history.depths().iter().map(|depth| depth.0).collect::<Vec<_>>(), [2, 3]);
    }
}
