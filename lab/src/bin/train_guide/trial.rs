//! Choosing between two networks by what they solve in equal time.

use anyhow::Result;
use deepmate_lab::{
    measure::{Clock, Job, Score, attempt},
    suite::KnownMate,
};
use deepmate_search::{
    Solver,
    lab::{self, Purpose, Settings},
};

/// They take turns on each problem, since the machine's speed drifts.
pub fn second_wins(
    purpose: Purpose,
    rivals: [&Settings; 2],
    suite: &[KnownMate],
    seconds: f64,
) -> Result<bool> {
    let job = match purpose {
        Purpose::Mates => Job::Find,
        Purpose::Refutations => Job::Refute,
    };
    let (mut solver, mut scores) = (Solver::new(32, 1)?, [Score::default(); 2]);
    for known in suite {
        for (settings, score) in rivals.into_iter().zip(&mut scores) {
            lab::tune(&mut solver, settings.clone());
            score.add(&attempt(&mut solver, job, known, seconds, Clock::Processor), seconds);
        }
    }
    let [old, new] = scores;
    eprintln!("old: {old}\nnew: {new}");
    Ok((new.done, old.typical_ms()) > (old.done, new.typical_ms()))
}
