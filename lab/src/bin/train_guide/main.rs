//! Trains the search's networks on the solver's own proofs and refutations.
//!
//! Each round searches with the best network so far, draws lessons from what it learned, and fits
//! a new network to the lessons of all rounds. That takes over if it does better on problems that
//! were held back. Lessons and weights are written as they come, so a run can be stopped, and the
//! same command goes on.

mod failures;
mod fit;
mod harvest;
mod lesson;
mod loss;
mod refutations;
mod sampling;
mod study;
mod trial;
mod variations;
mod walk;

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use deepmate_lab::{
    suite,
    weights::{self, Kind},
};
use deepmate_search::lab::Settings;
use harvest::Harvest;

#[derive(Parser)]
struct Args {
    /// Known mates to learn from.
    suite: PathBuf,
    /// Other known mates, which choose among the networks.
    held_back: PathBuf,
    #[arg(long, value_enum, default_value = "mates")]
    kind: Kind,
    /// For the lessons, the latest variations, `latest.bin` and the best `weights.bin`. Without that, the built-in weights guide.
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
    let (suite, held_back) = (suite::read(&args.suite)?, suite::read(&args.held_back)?);
    fs::create_dir_all(&args.folder)?;
    let (mut lessons, output) =
        (lesson::Lessons::open(&args.folder.join("lessons.txt"))?, args.folder.join("weights.bin"));
    let mut settings = Settings::default();
    if output.exists() {
        *args.kind.place(&mut settings) = Some(args.kind.read(&output)?);
    }
    // A run that goes on must not draw the same samples again.
    let mut rng = fastrand::Rng::with_seed(lessons.all.len() as u64);
    let latest_file = args.folder.join("variations.epd");
    let latest = if latest_file.exists() { suite::read(&latest_file)? } else { suite.clone() };
    ensure!(latest.len() == suite.len(), "{} is of another suite", latest_file.display());
    let mut harvest =
        Harvest { suite: &suite, latest, nodes: args.nodes, variations: args.samples };
    for round in 1..=args.rounds {
        match args.kind {
            _ if args.nodes == 0 => {}
            Kind::Mates => {
                harvest.round(&settings, &mut lessons, &mut rng)?;
                suite::write(&latest_file, &harvest.latest)?;
            }
            Kind::Refutations => {
                refutations::harvest(
                    &suite,
                    &settings,
                    args.samples * suite.len(),
                    &mut lessons,
                    &mut rng,
                )?;
            }
        }
        if args.epochs == 0 {
            continue;
        }
        let start = args.kind.place(&mut settings).filter(|_| !args.afresh);
        let numbers = fit::fit(args.kind, start, &lessons.all, args.epochs, &mut rng);
        weights::write(&args.folder.join("latest.bin"), &numbers)?;
        let mut rival = settings.clone();
        *args.kind.place(&mut rival) = Some(args.kind.network(&numbers)?);
        let rivals = [&settings, &rival];
        if trial::second_wins(args.kind, rivals, &held_back, args.seconds)? {
            weights::write(&output, &numbers)?;
            settings = rival;
            eprintln!("round {round} gave the best network so far");
        }
    }
    Ok(())
}
