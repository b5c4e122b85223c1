//! Live progress on stderr: one line that is redrawn on a terminal, and a few lines in a log.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    time::{Duration, Instant},
};

use crate::report::tell;

/// How often a command that waits looks up.
pub const TICK: Duration = Duration::from_millis(50);
/// Quick runs show no progress at all.
pub const QUIET_START: Duration = Duration::from_millis(300);
const REDRAW: Duration = Duration::from_millis(100);
const WIDTH: usize = 79;
const BAR_WIDTH: usize = 24;

pub struct StatusLine {
    is_terminal: bool,
    is_shown: bool,
    start: Instant,
    last: Instant,
}

impl StatusLine {
    pub fn new() -> StatusLine {
        let (is_terminal, start) = (io::stderr().is_terminal(), Instant::now());
        StatusLine { is_terminal, is_shown: false, start, last: start }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Shows a status if it is time to. A log gets at most one in each `log_pause`.
    pub fn show(&mut self, log_pause: Duration, status: impl FnOnce() -> String) {
        let pause = if self.is_terminal { REDRAW } else { log_pause };
        if self.elapsed() < QUIET_START || self.last.elapsed() < pause {
            return;
        }
        self.last = Instant::now();
        if self.is_terminal {
            let _ = io::stderr().write_all(format!("\r{:.WIDTH$}\x1b[K", status()).as_bytes());
            self.is_shown = true;
        } else {
            tell(status());
        }
    }

    /// Makes way for other output.
    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.clear();
    }
}

/// A line from another thread than the one that shows the status, which is drawn again below it.
pub fn interject(line: impl Display) {
    let clear = if io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
    tell(format_args!("{clear}{line}"));
}

/// `[######      ] 50%  1200 positions, 400/s, 3s left`. Of `done`, `new` were solved in `elapsed`.
pub fn bar(share: Option<f64>, done: u64, new: u64, elapsed: Duration) -> String {
    let rate = new as f64 / elapsed.as_secs_f64();
    let counts = format!("{done} positions, {rate:.0$}/s", usize::from(rate < 10.0));
    let Some(share) = share.map(|share| share.min(1.0)) else { return counts };
    let filled = "#".repeat((share * BAR_WIDTH as f64) as usize);
    let seconds_left = done as f64 * (1.0 - share) / share / rate;
    let left = Duration::try_from_secs_f64(seconds_left.ceil())
        .map(|left| format!(", {} left", humantime::format_duration(left)));
    format!("[{filled:BAR_WIDTH$}] {:3.0}%  {counts}{}", share * 100.0, left.unwrap_or_default())
}
