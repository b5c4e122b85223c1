//! Counting results, for the summary and the exit status.

use std::{array, fmt, process::ExitCode};

use deepmate_api::Problem;

const VERDICTS: [&str; 9] = [
    "mate",
    "mated",
    "no-mate",
    "solved",
    "no-solution",
    "unknown",
    "not searched",
    "game-over",
    "error",
];
/// The lines of a summary, each with its title and its words.
const ROWS: [(&str, &[&str]); 4] = [
    ("", &VERDICTS),
    ("\nStated mates: ", &["right", "wrong", "open"]),
    ("\nSolutions: ", &["sound", "cooked", "wrong", "open", "not audited"]),
    ("\nProblems: ", &["sound", "cooked", "short", "unsolved", "open"]),
];

/// What one result counts as. It is made from words, so that a stored result counts like a new one.
#[derive(Clone, Copy, Default)]
pub struct Marks([Option<usize>; 4]);

impl Marks {
    /// The words are those of JSON.
    pub fn new(
        verdict: &str,
        stated: Option<&str>,
        audit: Option<&str>,
        soundness: Option<&str>,
        problem: Option<&Problem>,
    ) -> Marks {
        let is_skipped = verdict == "unknown" && problem.is_some_and(Problem::is_skipped);
        let audit = audit.or(problem.is_some_and(Problem::has_solution).then_some("not audited"));
        let soundness = match soundness {
            Some("no-solution") => Some("unsolved"),
            Some("unknown") => Some("open"),
            word => word,
        };
        let words =
            [Some(if is_skipped { "not searched" } else { verdict }), stated, audit, soundness];
        Marks(array::from_fn(|row| {
            words[row].and_then(|word| ROWS[row].1.iter().position(|&it| it == word))
        }))
    }
}

#[derive(Clone, Default)]
pub struct Tally {
    pub positions: u64,
    /// Something could not be written beside the results.
    pub has_failure: bool,
    counts: [[u64; VERDICTS.len()]; 4],
}

impl Tally {
    pub fn add(&mut self, Marks(marks): Marks) {
        self.positions += 1;
        for (counts, mark) in self.counts.iter_mut().zip(marks) {
            mark.inspect(|&mark| counts[mark] += 1);
        }
    }

    pub fn has_bad_input(&self) -> bool {
        let [[.., errors], ..] = self.counts;
        errors > 0
    }

    /// The exit status, if there was no bad input.
    pub fn status(&self, is_strict: bool) -> ExitCode {
        let [_, [_, misstated, ..], [_, cooked, wrong, ..], problems] = self.counts;
        let faults = misstated + cooked + wrong + problems[1..4].iter().sum::<u64>();
        match is_strict && faults > 0 {
            _ if self.has_failure => ExitCode::FAILURE,
            true => ExitCode::from(3),
            false => ExitCode::SUCCESS,
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for ((title, names), counts) in ROWS.into_iter().zip(self.counts) {
            let found = counts.iter().zip(names).filter(|(count, _)| **count > 0);
            let found: Vec<_> = found.map(|(count, name)| format!("{count} {name}")).collect();
            if !found.is_empty() {
                write!(f, "{title}{}", found.join(", "))?;
            }
        }
        Ok(())
    }
}
