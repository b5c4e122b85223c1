//! Measures the search on a suite, with settings changed or techniques switched off.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use anyhow::{Context, Result};
use clap::Parser;
use deepmate_lab::{
    measure::{Attempt, Clock, Job, Score, attempt},
    suite, weights,
};
use deepmate_search::{
    Solver,
    lab::{self, Purpose, Settings},
};

#[derive(Parser)]
struct Args {
    job: Job,
    suite: PathBuf,
    /// One run each: `name=value,name=value`; `network` and `refutations` take `none` or a file;
    /// `threads` overrides `--threads`; `-` for the defaults.
    #[arg(default_value = "-")]
    variants: Vec<String>,
    /// The time for each position: the processor's, or the wall's if any run has several threads.
    #[arg(long, default_value_t = 0.1)]
    seconds: f64,
    #[arg(long, default_value_t = 256)]
    hash: usize,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// Time several threads as if each had a core. The process must be kept on one, with short turns.
    #[arg(long)]
    simulate: bool,
    /// Print a line for each position.
    #[arg(long)]
    verbose: bool,
}

/// The settings and the threads.
fn variant(variant: &str, mut threads: usize) -> Result<(Settings, usize)> {
    let mut settings = Settings::default();
    for (name, value) in variant.split(',').filter_map(|change| change.split_once('=')) {
        let network =
            |purpose| (value != "none").then(|| weights::read(purpose, value.as_ref())).transpose();
        match name {
            "threads" => threads = value.parse()?,
            "network" => *settings.weights(Purpose::Mates) = network(Purpose::Mates)?,
            "refutations" => {
                *settings.weights(Purpose::Refutations) = network(Purpose::Refutations)?
            }
            _ => {
                *settings.by_name(name).with_context(|| format!("no setting is called {name}"))? =
                    value.parse()?
            }
        }
    }
    Ok((settings, threads))
}

fn main() -> Result<()> {
    let args = Args::parse();
    let suite = suite::read(&args.suite)?;
    let variants: Vec<_> =
        args.variants.iter().map(|text| variant(text, args.threads)).collect::<Result<_>>()?;
    let is_parallel = variants.iter().any(|&(_, threads)| threads > 1);
    let clock = if is_parallel { Clock::Wall } else { Clock::Processor };
    let mut solvers = BTreeMap::new();
    for threads in variants.iter().map(|&(_, threads)| threads).collect::<BTreeSet<_>>() {
        let mut solver = Solver::new(args.hash, threads)?;
        solver.warm_up();
        solvers.insert(threads, solver);
    }
    let mut scores = vec![Score::default(); variants.len()];
    // The variants take turns on each problem, since the machine's speed drifts.
    for known in &suite {
        for ((name, (settings, threads)), score) in
            args.variants.iter().zip(&variants).zip(&mut scores)
        {
            let solver = solvers.get_mut(threads).expect("each count of threads has a solver");
            lab::tune(solver, settings.clone());
            let clock = if args.simulate && *threads > 1 { Clock::Simulated } else { clock };
            let tried = attempt(solver, args.job, known, args.seconds, clock);
            score.add(&tried, args.seconds);
            if args.verbose {
                let Attempt { is_done, interval, nodes, seconds } = tried;
                let (epd, mate) = (known.position.epd(), known.mate);
                println!("{epd} bm #{mate}; {name} {is_done} {nodes} {seconds:.3} {interval}");
            }
        }
    }
    args.variants.iter().zip(scores).for_each(|(name, score)| println!("{name}: {score}"));
    Ok(())
}
