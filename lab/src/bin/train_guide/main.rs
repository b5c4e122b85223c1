//! Trains the finder's network, or the graph search's, on the solver's own proofs and refutations.
//!
//! Each round solves the suite and variations of it with the network so far, draws lessons from
//! what the search learned, and fits a new network to the lessons of all rounds.

mod fit;
mod graph_harvest;
mod harvest;
mod lesson;
mod variation;

use std::{
    fs::OpenOptions,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Parser;
use deepmate_lab::{suite, weights};
use deepmate_search::lab::{Network, Settings};

#[derive(Parser)]
struct Args {
    /// Known mates to learn from.
    suite: PathBuf,
    /// Train the graph search's network.
    #[arg(long)]
    graph: bool,
    /// Where the weights go.
    #[arg(long, default_value = "search/src/guide/weights.bin")]
    #[arg(default_value_if("graph", "true", "search/src/guide/graph_weights.bin"))]
    output: PathBuf,
    /// Lessons are added to this file, and those already there are used too.
    #[arg(long, default_value = "target/lessons.txt")]
    #[arg(default_value_if("graph", "true", "target/graph_lessons.txt"))]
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
    match (args.start.as_deref(), args.graph) {
        (start, true) => settings.graph_network = start.map(weights::read).transpose()?,
        (start, false) => settings.network = start.map(weights::read).transpose()?,
    }
    for &nodes in &args.nodes {
        if nodes > 0 {
            let mut out =
                BufWriter::new(OpenOptions::new().create(true).append(true).open(&args.lessons)?);
            let harvest = if args.graph { graph_harvest::harvest } else { harvest::harvest };
            harvest(&suite, &settings, nodes, args.variations, &mut rng, &mut out)?;
            out.flush()?;
        }
        if args.epochs > 0 && args.graph {
            settings.graph_network =
                Some(train(&args.lessons, &args.output, args.epochs, &mut rng)?);
        } else if args.epochs > 0 {
            settings.network = Some(train(&args.lessons, &args.output, args.epochs, &mut rng)?);
        }
    }
    Ok(())
}

fn train<const INPUTS: usize>(
    lessons: &Path,
    output: &Path,
    epochs: usize,
    rng: &mut fastrand::Rng,
) -> Result<&'static Network<INPUTS>> {
    let network = fit::fit(&lesson::read(lessons)?, epochs, rng);
    weights::write(output, network)?;
    Ok(network)
}
