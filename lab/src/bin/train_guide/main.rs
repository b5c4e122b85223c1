//! Trains the search's networks on the solver's own proofs and refutations.
//!
//! Each round searches with the best network so far, draws examples from what it learned, and fits
//! a new network to the examples of all rounds. That takes over if it does better on problems that
//! were held back. Examples and weights are written as they come, so a run can be stopped, and the
//! same command goes on.

mod attempt;
mod examples;
mod fit;
mod mates;
mod refutations;
mod trial;

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use deepmate_lab::{suite, weights};
use deepmate_search::lab::{Purpose, Settings};
use mates::Sources;

#[derive(Parser)]
struct Args {
    /// Known mates to learn from.
    suite: PathBuf,
    /// Other known mates, which choose among the networks.
    held_back: PathBuf,
    /// Train the prover's network, not that of the finder and the graph search.
    #[arg(long)]
    refutations: bool,
    /// For the examples, the latest variations, `latest.bin` and the best `weights.bin`. Without that, the built-in weights guide.
    #[arg(long, default_value = "target/training")]
    folder: PathBuf,
    #[arg(long, default_value_t = 100)]
    rounds: usize,
    /// The nodes for a problem of the suite; 0 only fits.
    #[arg(long, default_value_t = 1_000_000)]
    nodes: u64,
    /// For each problem and round: the variations, or for refutations the random lines.
    #[arg(long, default_value_t = 3)]
    samples: usize,
    #[arg(long, default_value_t = 6)]
    epochs: usize,
    /// Fit from random weights, not from the best so far.
    #[arg(long)]
    afresh: bool,
    /// The processor time for each held-back problem.
    #[arg(long, default_value_t = 0.1)]
    seconds: f64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let purpose = if args.refutations { Purpose::Refutations } else { Purpose::Mates };
    let (suite, held_back) = (suite::read(&args.suite)?, suite::read(&args.held_back)?);
    fs::create_dir_all(&args.folder)?;
    let mut examples = examples::Examples::open(&args.folder.join("examples.txt"))?;
    let output = args.folder.join("weights.bin");
    let mut settings = Settings::default();
    if output.exists() {
        *settings.weights(purpose) = Some(weights::read(purpose, &output)?);
    }
    // A run that goes on must not draw the same samples again.
    let mut rng = fastrand::Rng::with_seed(examples.all.len() as u64);
    let latest_file = args.folder.join("variations.epd");
    let latest = if latest_file.exists() { suite::read(&latest_file)? } else { suite.clone() };
    ensure!(latest.len() == suite.len(), "{} is of another suite", latest_file.display());
    let mut sources =
        Sources { suite: &suite, latest, nodes: args.nodes, variations: args.samples };
    for round in 1..=args.rounds {
        match purpose {
            _ if args.nodes == 0 => {}
            Purpose::Mates => {
                sources.round(&settings, &mut examples, &mut rng)?;
                suite::write(&latest_file, &sources.latest)?;
            }
            Purpose::Refutations => {
                let lines = args.samples * suite.len();
                refutations::collect(&suite, &settings, lines, &mut examples, &mut rng)?;
            }
        }
        let start = settings.weights(purpose).as_ref().filter(|_| !args.afresh);
        let Some(fitted) = fit::fit(purpose, start, &examples.all, args.epochs, &mut rng) else {
            continue;
        };
        weights::write(&args.folder.join("latest.bin"), &fitted)?;
        let mut rival = settings.clone();
        *rival.weights(purpose) = Some(fitted.clone());
        let rivals = [&settings, &rival];
        if trial::second_wins(purpose, rivals, &held_back, args.seconds)? {
            weights::write(&output, &fitted)?;
            settings = rival;
            eprintln!("round {round} gave the best network so far");
        }
    }
    Ok(())
}
