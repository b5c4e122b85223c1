//! Measures the search on a suite, in processor time, with settings changed or techniques switched off.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use deepmate_lab::{
    measure::{Attempt, Job, Score, attempt},
    suite,
    weights::Kind,
};
use deepmate_search::{
    Solver,
    lab::{self, Settings},
};

#[derive(Parser)]
struct Args {
    job: Job,
    suite: PathBuf,
    /// One run each: `name=value,name=value`; `network` and `refutations` take `none` or a file;
    /// `-` for the defaults.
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

fn settings(variant: &str) -> Result<Settings> {
    let mut settings = Settings::default();
    for (name, value) in variant.split(',').filter_map(|change| change.split_once('=')) {
        let network = |kind: Kind| (value != "none").then(|| kind.read(value.as_ref())).transpose();
        match name {
            "network" => settings.network = network(Kind::Mates)?,
            "refutations" => settings.refutations = network(Kind::Refutations)?,
            _ => {
                *settings.by_name(name).with_context(|| format!("no setting is called {name}"))? =
                    value.parse()?
            }
        }
    }
    Ok(settings)
}

fn main() -> Result<()> {
    let args = Args::parse();
    let suite = suite::read(&args.suite)?;
    let variants: Vec<Settings> =
        args.variants.iter().map(|variant| settings(variant)).collect::<Result<_>>()?;
    let mut solver = Solver::new(args.hash, args.threads)?;
    solver.warm_up();
    let mut scores = vec![Score::default(); variants.len()];
    // The variants take turns on each problem, since the machine's speed drifts.
    for known in &suite {
        for ((name, settings), score) in args.variants.iter().zip(&variants).zip(&mut scores) {
            lab::tune(&mut solver, settings.clone());
            let tried = attempt(&mut solver, args.job, known, args.seconds);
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
