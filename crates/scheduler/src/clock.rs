//! The time that a position has.

use std::time::Duration;

#[derive(Clone, Copy, Debug, Default)]
pub struct JobRules {
    /// For each position. Its clock slows down while there is not a thread for every position.
    pub time: Option<Duration>,
    /// How long a stopped position waits for the line and the proof of its mate.
    pub grace: Duration,
}

/// What a job, or one of its positions, is to do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Searching,
    /// The mate in hand still gets its line and its proof.
    Paused,
    /// The same, and then it concludes.
    Stopped,
}

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    pub elapsed: Duration,
    /// The elapsed time from which the limit counts.
    pub start: Duration,
    /// The time since the position was stopped.
    pub overtime: Duration,
}

impl Clock {
    pub fn new(elapsed: Duration, start: Duration) -> Clock {
        Clock { elapsed, start, overtime: Duration::ZERO }
    }

    /// Counts this part of the time, and returns what the position is to do in a job of this mode.
    pub fn pass(&mut self, time: Duration, part: f64, mode: Mode, rules: JobRules) -> Mode {
        if mode != Mode::Paused {
            self.elapsed += time.mul_f64(part);
        }
        let used = self.elapsed.saturating_sub(self.start);
        let mode = if rules.time.is_some_and(|limit| used >= limit) { Mode::Stopped } else { mode };
        if mode == Mode::Stopped {
            self.overtime += time;
        }
        mode
    }

    pub fn restart(&mut self) {
        *self = Clock::new(self.elapsed, self.elapsed);
    }
}
