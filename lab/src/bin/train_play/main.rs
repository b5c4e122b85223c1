//! Learns the playing engine's tables from self-play, or matches them against the starting ones.

mod fit;
mod games;

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::Parser;
use deepmate_play::training::{Searcher, Weights};

use crate::{fit::Example, games::Record};

const TABLE_MB: usize = 1;

#[derive(Parser)]
enum Command {
    /// Play against itself, fit the tables to the games, and repeat with the new tables
    Learn {
        #[arg(long, default_value_t = 5)]
        rounds: u32,
        /// Of the first round; each further round has this many more
        #[arg(long, default_value_t = 1200)]
        games: u32,
        /// For a move
        #[arg(long, default_value_t = 800)]
        nodes: u64,
        #[arg(long, default_value = "crates/play/src/eval/learned.txt")]
        output: PathBuf,
    },
    /// Play the learned tables against the starting ones, each opening with both colours
    Match {
        #[arg(long, default_value_t = 100)]
        openings: u32,
        /// For a move
        #[arg(long, default_value_t = 2000)]
        nodes: u64,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Learn { rounds, games, nodes, output } => {
            let weights = learn(rounds, games, nodes);
            fs::write(&output, weights.to_string())
                .with_context(|| format!("cannot write {}", output.display()))
        }
        Command::Match { openings, nodes } => {
            play_match(openings, nodes);
            Ok(())
        }
    }
}

fn learn(rounds: u32, games: u32, nodes: u64) -> Weights {
    let mut random = fastrand::Rng::with_seed(1);
    let mut weights = Weights::starting();
    let mut examples = Vec::new();
    for round in 1..=rounds {
        // The oldest games were judged by the worst tables.
        examples.drain(..examples.len() / 2);
        let mut player = [Searcher::new(weights.clone(), TABLE_MB, 1)];
        for _ in 0..games * round {
            let record = Record::play(games::opening(&mut random), &mut player, nodes);
            examples.extend(Example::all_of(&record));
        }
        let error;
        (weights, error) = fit::fit(&weights, &examples, &mut random);
        println!("round {round}: {} positions, mean squared error {error:.5}", examples.len());
    }
    weights
}

fn play_match(openings: u32, nodes: u64) {
    let mut random = fastrand::Rng::with_seed(2);
    let mut players =
        [Weights::learned(), Weights::starting()].map(|tables| Searcher::new(tables, TABLE_MB, 1));
    let mut by_half_points = [0; 3];
    for _ in 0..openings {
        let opening = games::opening(&mut random);
        for learned_is_first in [true, false] {
            let first = Record::play(opening.clone(), &mut players, nodes).result;
            let learned = if learned_is_first { first } else { 1.0 - first };
            by_half_points[(2.0 * learned) as usize] += 1;
            players.reverse();
        }
    }
    let [losses, draws, wins] = by_half_points;
    let share = f64::from(2 * wins + draws) / f64::from(4 * openings.max(1));
    println!("learned against starting: +{wins} ={draws} -{losses}, {:.1}%", 100.0 * share);
}
