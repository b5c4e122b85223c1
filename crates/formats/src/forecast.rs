//! A search's speed, the times of its depths and its forecast, in words and in JSON.

use std::time::Duration;

use deepmate_model::{
    Distance, Problem,
    forecast::{Estimate, Forecast, History},
};
use serde_json::{Value, json};

/// The times of so many of the latest depths are named.
const DEPTHS_NAMED: usize = 4;

/// How a search is coming on.
pub struct Pace<'a> {
    pub problem: &'a Problem,
    pub history: &'a History,
    pub nodes: u64,
    pub elapsed: Duration,
}

impl Pace<'_> {
    /// Nodes a second.
    pub fn speed(&self) -> Option<f64> {
        (self.nodes > 0 && !self.elapsed.is_zero())
            .then(|| self.nodes as f64 / self.elapsed.as_secs_f64())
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

    /// `mate in 9 is decided in about 50 s (12 s to 2 min), and "shortest" in about ...`.
    pub fn forecast(&self) -> Option<String> {
        let Forecast { depth, next, end } = self.estimates()?;
        let has_mate = self.history.samples().last()?.interval.mate().is_some();
        let goal = match has_mate {
            true => "\"shortest\"".into(),
            false => format!("mate in {}", self.problem.horizon()),
        };
        Some(match end {
            Some(end) if end == next => format!("{goal} is decided in {}", range(end)),
            Some(end) => {
                format!(
                    "mate in {depth} is decided in {}, and {goal} in {}",
                    range(next),
                    range(end)
                )
            }
            None => format!("mate in {depth} is decided in {}", range(next)),
        })
    }

    pub fn json(&self) -> Value {
        let seconds = |Estimate { least, likely, most }| json!({"least": least, "likely": likely, "most": most});
        let depth = |&(depth, time): &(Distance, Duration)| json!({"depth": depth, "seconds": time.as_secs_f64()});
        let forecast = |Forecast { depth, next, end }| json!({"depth": depth, "next": seconds(next), "end": end.map(seconds)});
        json!({
            "seconds": self.elapsed.as_secs_f64(),
            "nodes_per_second": self.speed().map(f64::round),
            "depths": self.history.depths().iter().map(depth).collect::<Value>(),
            "forecast": self.estimates().map(forecast),
        })
    }

    fn estimates(&self) -> Option<Forecast> {
        self.history.forecast(self.elapsed, self.problem.limit)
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
    use deepmate_board::{Position, Rules};
    use deepmate_model::{Interval, forecast::Sample};

    use super::*;

    #[test]
    fn the_sentences_name_the_next_depth_and_the_end() {
        let problem = &Problem::new(Position::initial(), Rules::Problem);
        let sample = |(seconds, at_least)| Sample {
            elapsed: Duration::from_secs(seconds),
            nodes: 0,
            interval: Interval { at_least, at_most: 10 },
        };
        let history = &[(1, 5), (4, 6), (16, 7)].into_iter().map(sample).collect();
        let pace = Pace { problem, history, nodes: 100, elapsed: Duration::from_secs(20) };
        assert_eq!(
            pace.depth_times().unwrap(),
            "ruling out a mate in 4 took 1.0 s, in 5 another 3.0 s, in 6 another 12 s"
        );
        let forecast = pace.forecast().unwrap();
        assert!(forecast.starts_with("mate in 7 is decided in about 44 s ("), "{forecast}");
        assert!(forecast.contains("\"shortest\" in about 17 min ("), "{forecast}");
        assert_eq!(pace.json()["nodes_per_second"], 5.0);
    }
}
