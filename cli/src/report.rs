//! Messages and numbers for a person.

use std::{
    fmt::Display,
    io::{self, Write},
    time::Duration,
};

use deepmate_api::{Pace, one_line};

/// Marks an error, as its cause or its context, as the user's: the exit status is then 2.
#[derive(Debug, derive_more::Display)]
pub struct BadInput(pub String);

impl std::error::Error for BadInput {}

/// Writes a line to stderr. A closed stderr is no reason to stop.
pub fn tell(line: impl Display) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// `error: problems.epd:7: Black has no king`.
pub fn tell_at(kind: &str, file: Option<&str>, line: Option<u64>, text: &str) {
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = file.map(|file| format!("{file}{line}: ")).unwrap_or_default();
    tell(format_args!("{kind}: {place}{}", one_line(text)));
}

/// `warning: --hash has no effect on a cluster`, for each of the flags that was given.
pub fn warn_of_unused(flags: &[(&str, bool)], circumstance: &str) {
    for (flag, _) in flags.iter().filter(|(_, is_given)| *is_given) {
        tell(format_args!("warning: {flag} has no effect {circumstance}"));
    }
}

/// `1.2M nodes in 0.310 s`.
pub fn effort(nodes: u64, elapsed: Duration) -> String {
    format!("{} nodes in {:.3} s", count(nodes), elapsed.as_secs_f64())
}

/// `, 12.3M/s`, or nothing before the first node.
pub fn speed(pace: &Pace) -> String {
    pace.speed().map(|speed| format!(", {}/s", count(speed as u64))).unwrap_or_default()
}

pub fn count(nodes: u64) -> String {
    match nodes {
        0..1_000_000 => nodes.to_string(),
        1_000_000..1_000_000_000 => format!("{:.1}M", nodes as f64 / 1e6),
        _ => format!("{:.2}G", nodes as f64 / 1e9),
    }
}
