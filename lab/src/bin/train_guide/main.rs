//! Trains the finder's network on the solver's own proofs and refutations.
//!
//! Each round solves the suite and variations of it with the network so far, draws lessons from
//! what the search learned, and fits a new network to the lessons of all rounds.

mod fit;
mod harvest;
mod lesson;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use deepmate_lab::{suite, weights};
use deepmate_search::lab::Settings;

#[derive(Parser)]
struct Args {
    /// Known mates to learn from.
    suite: PathBuf,
    /// Where the weights go.
    #[arg(long, default_value = "search/src/guide/weights.bin")]
    output: PathBuf,
    /// Lessons are added to this file, and those already there are used too.
    #[arg(long, default_value = "target/lessons.txt")]
    lessons: PathBuf,
    /// The weights that guide the first round; without them, mobility does.
    #[arg(long)]
    start: Option<PathBuf>,
    /// The node limit of each round; 0 only fits.
    #[arg(long, value_delimiter = ',', default_value = "300000,1000000,2000000")]
    nodes: Vec<u64>,
    /// Variations to try of each solved problem.
    #[arg(long, default_value_t = 2)]
    variations: usize,
    #[arg(long, default_value_t = 6)]
    epochs: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let suite = suite::read(&args.suite)?;
    let mut rng = fastrand::Rng::with_seed(args.seed);
    let mut settings = Settings::default();
    settings.network = args.start.as_deref().map(weights::read).transpose()?;
    for &nodes in &args.nodes {
        if nodes > 0 {
            harvest::harvest(&suite, &settings, nodes, args.variations, &mut rng, &args.lessons)?;
        }
        if args.epochs > 0 {
            let network = fit::fit(&lesson::read(&args.lessons)?, args.epochs, &mut rng);
            weights::write(&args.output, network)?;
            settings.network = Some(network);
        }
    }
    Ok(())
}
