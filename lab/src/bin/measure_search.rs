//! Measures the search on a suite, in processor time, with settings changed or techniques switched off.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use cpu_time::ProcessTime;
use deepmate_board::Rules;
use deepmate_lab::suite::{self, KnownMate};
use deepmate_model::{Goal, Method, Problem, Task};
use deepmate_search::{
    Control, Solver,
    lab::{self, Settings},
};

#[derive(Clone, Copy, ValueEnum)]
enum Job {
    /// Find the known mate with the finder alone.
    Finder,
    /// Find the known mate, told its length.
    Find,
    /// Find the known mate, not told its length.
    Blind,
    /// Rule out a mate one move shorter, with the prover alone.
    Refute,
    /// Find the mate and prove it shortest.
    Shortest,
}

#[derive(Parser)]
struct Args {
    job: Job,
    suite: PathBuf,
    /// One run each: `name=value,name=value`; `network=none` or `network=FILE`; `-` for the defaults.
    #[arg(default_value = "-")]
    variants: Vec<String>,
    /// The processor time for each position.
    #[arg(long, default_value_t = 0.1)]
    seconds: f64,
    #[arg(long, default_value_t = 256)]
    hash: usize,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Print a line for each position.
    #[arg(long)]
    verbose: bool,
}

/// Stops at the time limit, or when the mate is as short as wanted.
struct Limit {
    start: ProcessTime,
    seconds: f64,
    wanted: u16,
    is_met: std::sync::atomic::AtomicBool,
}

impl Control for Limit {
    fn should_stop(&self, _: u64) -> bool {
        self.start.elapsed().as_secs_f64() > self.seconds
            || self.is_met.load(std::sync::atomic::Ordering::Relaxed)
    }

    fn report(&self, answer: &deepmate_model::Answer) {
        self.is_met
            .store(answer.interval.at_most <= self.wanted, std::sync::atomic::Ordering::Relaxed);
    }
}

fn settings(variant: &str) -> Result<Settings> {
    let mut settings = Settings::default();
    for (name, value) in variant.split(',').filter_map(|change| change.split_once('=')) {
        match (name, value) {
            ("network", "none") => settings.network = None,
            ("network", path) => {
                settings.network = Some(deepmate_lab::weights::read(path.as_ref())?)
            }
            _ => {
                *settings.by_name(name).with_context(|| format!("no setting is called {name}"))? =
                    value.parse()?
            }
        }
    }
    Ok(settings)
}

/// Whether the job was done, the interval reached, and the nodes.
fn attempt(
    solver: &Solver,
    args: &Args,
    known: &KnownMate,
) -> (bool, deepmate_model::Interval, u64) {
    let wanted = if let Job::Blind = args.job { known.mate } else { 0 };
    let limit =
        Limit { start: ProcessTime::now(), seconds: args.seconds, wanted, is_met: false.into() };
    let run = |depth, method| {
        let outcome = solver.run(&Task { node: known.root(), depth, method }, &limit);
        (outcome.interval, outcome.nodes)
    };
    let solve = |goal, within| {
        let answer = solver.solve(
            &Problem { goal, limit: within, ..Problem::new(known.position, Rules::Problem) },
            &limit,
        );
        (answer.interval, answer.nodes)
    };
    let (interval, nodes) = match args.job {
        Job::Finder => run(known.mate, Method::Find),
        Job::Refute => run(known.mate - 1, Method::Prove),
        Job::Find => solve(Goal::Any, Some(known.mate)),
        Job::Blind | Job::Shortest => solve(Goal::Shortest, None),
    };
    let is_done = match args.job {
        Job::Refute => interval.decides(known.mate - 1).is_some(),
        Job::Shortest => interval.is_exact(),
        _ => interval.at_most <= known.mate,
    };
    (is_done, interval, nodes)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let suite = suite::read(&args.suite)?;
    let mut solver = Solver::new(args.hash, args.threads)?;
    for variant in &args.variants {
        lab::tune(&mut solver, settings(variant)?);
        let (mut done, mut all_nodes, mut seconds, mut log_seconds) = (0, 0, 0.0, 0.0);
        for known in &suite {
            solver.clear();
            let start = ProcessTime::now();
            let (is_done, interval, nodes) = attempt(&solver, &args, known);
            let elapsed = start.elapsed().as_secs_f64();
            if args.verbose {
                println!(
                    "{} bm #{}; {is_done} {nodes} {elapsed:.3} {interval}",
                    known.position.epd(),
                    known.mate
                );
            }
            done += usize::from(is_done);
            all_nodes += nodes;
            seconds += elapsed;
            // A failure counts as four times the limit, and trivial problems all count alike.
            log_seconds +=
                (if is_done { elapsed + args.seconds / 200.0 } else { 4.0 * args.seconds }).ln();
        }
        let typical_ms = 1e3 * (log_seconds / suite.len() as f64).exp();
        let speed = all_nodes as f64 / seconds / 1e6;
        println!(
            "{variant}: {done} of {}, typically  {typical_ms:.1} ms, {seconds:.1} s of processor time, {speed:.1} million nodes a second",
            suite.len()
        );
    }
    Ok(())
}
