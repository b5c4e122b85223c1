//! A search's speed, the times of its depths and its forecast, in words and in JSON.

use std::time::Duration;

use deepmate_model::{
    Distance, Interval, MAX_MATE, NEVER,
    forecast::{Branching, Estimate, Forecast, History, Load, Sample},
};
use serde_json::{Value, json};

/// The times of so many of the latest depths are named.
const DEPTHS_NAMED: usize = 4;

/// How a search is coming on: its speed, its bounds over time, and when it may end.
#[derive(Clone, Debug, Default)]
pub struct Pace {
    limit: Option<Distance>,
    history: History,
    /// The time of earlier runs, whose nodes are not counted.
    earlier: Duration,
    nodes: u64,
    elapsed: Duration,
    /// The prover's core time in earlier runs.
    earlier_proving: Duration,
    load: Load,
    /// With the depth that it was sampled for.
    branching: Option<(Distance, Branching)>,
}

impl Pace {
    /// For a search that has had this history, in runs that took `earlier`.
    pub fn new(limit: Option<Distance>, history: History, earlier: Duration) -> Pace {
        Pace { limit, history, earlier, elapsed: earlier, ..Pace::default() }
    }

    /// With this load so far, to which the present run adds.
    pub fn after(self, load: Load) -> Pace {
        Pace { earlier_proving: load.proving, load, ..self }
    }

    /// Notes what has worked on the present run. It comes before [`Pace::update`].
    pub fn set_load(&mut self, load: Load) {
        self.load = Load { proving: self.earlier_proving + load.proving, ..load };
    }

    /// What works on the search, with the prover's time in all runs.
    pub fn load(&self) -> Load {
        self.load
    }

    /// Has the prover's tree sampled to some depth, if a forecast now needs that.
    pub fn sample_tree(&mut self, sample: impl FnOnce(Distance) -> Branching) {
        let sampled = self.branching.as_ref().map(|(depth, _)| *depth);
        let wanted = self.history.depth_to_sample(self.limit);
        if let Some(depth) = wanted.filter(|_| wanted != sampled) {
            self.branching = Some((depth, sample(depth)));
        }
    }

    /// Notes how the present run stands, and its bounds if it has any.
    pub fn update(&mut self, nodes: u64, elapsed: Duration, interval: Option<Interval>) {
        (self.nodes, self.elapsed) = (nodes, self.earlier + elapsed);
        // A resumed search begins below the bounds that it is about to find in the table.
        let last = self.history.samples().last().map(|last| last.interval);
        let is_news = |&new: &Interval| last.is_none_or(|it| it.merge(new) != Ok(it));
        if let Some(interval) = interval.filter(is_news) {
            let (elapsed, proving) = (self.elapsed, self.load.proving);
            self.history.record(Sample { elapsed, nodes, interval, proving });
        }
    }

    /// Each change of the bounds.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The same as the time since the start, the shortest mate that was still possible, and the
    /// shortest that was found.
    pub fn bounds(&self) -> Vec<(Duration, Option<Distance>, Option<Distance>)> {
        let least = |interval: Interval| Some(interval.at_least).filter(|&least| least != NEVER);
        let bounds = |it: &Sample| (it.elapsed, least(it.interval), it.interval.mate());
        self.history.samples().iter().map(bounds).collect()
    }

    /// What it took to rule out the last length.
    pub fn last_depth(&self) -> Option<Duration> {
        Some(self.history.depths().pop()?.1)
    }

    /// Nodes a second.
    pub fn speed(&self) -> Option<f64> {
        let seconds = (self.elapsed - self.earlier).as_secs_f64();
        (self.nodes > 0 && seconds > 0.0).then(|| self.nodes as f64 / seconds)
    }

    /// `ruling out a mate in 7 took 1.2 s, in 8 9.0 s`.
    pub fn depth_times(&self) -> Option<String> {
        let depths = self.history.depths();
        let mut latest = depths[depths.len().saturating_sub(DEPTHS_NAMED)..].iter();
        let (depth, time) = latest.next()?;
        let rest: String = latest
            .map(|(depth, time)| format!(", in {depth} another {}", roughly(time.as_secs_f64())))
            .collect();
        Some(format!("ruling out a mate in {depth} took {}{rest}", roughly(time.as_secs_f64())))
    }

    /// `mate in 9 is decided in about 50 s (12 s to 2 min), and "shortest" in about ..., or 3.5 core-hours`.
    pub fn forecast(&self) -> Option<String> {
        let Forecast { depth, next, end } = self.estimates()?;
        let has_mate = self.history.samples().last()?.interval.mate().is_some();
        let goal = match has_mate {
            true => "\"shortest\"".into(),
            false => format!("mate in {}", self.limit.unwrap_or(MAX_MATE)),
        };
        let range = |estimate| range(self.on_threads(estimate));
        let last = end.unwrap_or(next);
        let cost = (self.on_threads(last).likely < LONGEST)
            .then(|| format!(", or {}", core_time(last.likely)));
        let first = format!("mate in {depth} is decided in {}", range(next));
        let times = match end {
            Some(end) if end == next => format!("{goal} is decided in {}", range(end)),
            Some(end) => format!("{first}, and {goal} in {}", range(end)),
            None => first,
        };
        Some(times + &cost.unwrap_or_default())
    }

    /// The `progress` of `deepmate jobs list --json`.
    pub fn json(&self) -> Value {
        let in_units = |Estimate { least, likely, most }, unit: f64| json!({"least": least / unit, "likely": likely / unit, "most": most / unit});
        let seconds = |estimate| in_units(self.on_threads(estimate), 1.0);
        let depth = |&(depth, time): &(Distance, Duration)| json!({"depth": depth, "seconds": time.as_secs_f64()});
        let forecast = |Forecast { depth, next, end }| {
            let core_hours = end.map(|end| in_units(end, 3600.0));
            json!({"depth": depth, "next": seconds(next), "end": end.map(seconds), "core_hours": core_hours})
        };
        json!({
            "seconds": self.elapsed.as_secs_f64(),
            "nodes_per_second": self.speed().map(f64::round),
            "depths": self.history.depths().iter().map(depth).collect::<Value>(),
            "forecast": self.estimates().map(forecast),
        })
    }

    fn estimates(&self) -> Option<Forecast> {
        self.history.forecast(self.limit, self.load, &self.branching.as_ref()?.1)
    }

    /// Core-seconds as seconds on the present threads.
    fn on_threads(&self, Estimate { least, likely, most }: Estimate) -> Estimate {
        let [least, likely, most] =
            [least, likely, most].map(|it| it / self.load.threads.max(1) as f64);
        Estimate { least, likely, most }
    }
}

const YEAR: f64 = 365.25 * 86_400.0;
const LONGEST: f64 = 1000.0 * YEAR;

fn range(Estimate { least, likely, most }: Estimate) -> String {
    match likely < LONGEST {
        true => format!("about {} ({} to {})", roughly(likely), roughly(least), roughly(most)),
        false => roughly(likely),
    }
}

/// `12 core-seconds`, `4.5 core-minutes` or `300 core-hours`.
pub fn core_time(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..100.0 => (1.0, "seconds"),
        ..1800.0 => (60.0, "minutes"),
        ..1e11 => (3600.0, "hours"),
        _ => return format!("{:.0e} core-hours", seconds / 3600.0),
    };
    format!("{:.*} core-{name}", usize::from(seconds < 9.95 * unit), seconds / unit)
}

fn roughly(seconds: f64) -> String {
    let (unit, name) = match seconds {
        ..100.0 => (1.0, "s"),
        ..6000.0 => (60.0, "min"),
        ..172_800.0 => (3600.0, "h"),
        ..YEAR => (86_400.0, "days"),
        ..LONGEST => (YEAR, "years"),
        _ => return "over 1000 years".into(),
    };
    format!("{:.*} {name}", usize::from(seconds < 9.95 * unit), seconds / unit)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn the_sentences_name_the_next_depth_and_the_end() {
        let sample = |(seconds, at_least)| Sample {
            elapsed: Duration::from_secs(seconds),
            nodes: 0,
            interval: Interval { at_least, at_most: 10 },
            proving: Duration::from_secs(seconds) * 2,
        };
        let history = [(1, 5), (4, 6), (16, 7)].into_iter().map(sample).collect();
        let mut pace = Pace::new(None, history, Duration::ZERO);
        pace.set_load(Load { threads: 4, proving: Duration::from_secs(40), provers_share: 0.5 });
        pace.update(100, Duration::from_secs(20), None);
        pace.sample_tree(|_| Branching(vec![16.0]));
        assert_eq!(
            pace.depth_times().unwrap(),
            "ruling out a mate in 4 took 1.0 s, in 5 another 3.0 s, in 6 another 12 s"
        );
        let forecast = pace.forecast().unwrap();
        assert!(forecast.starts_with("mate in 7 is decided in about 68 s ("), "{forecast}");
        assert!(forecast.contains("\"shortest\" in about 18 min ("), "{forecast}");
        assert!(forecast.ends_with("), or 1.2 core-hours"), "{forecast}");
        assert_eq!(pace.json()["nodes_per_second"], 5.0);
    }
}
