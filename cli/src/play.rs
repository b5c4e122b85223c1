//! `deepmate play` and `deepmate uci`.

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use deepmate_api::{Board, MAX_THREADS, SolverBuilder, Tables};
use deepmate_play::{
    Engine,
    terminal::{Config, Terminal},
    uci::Memory,
};

use crate::{
    flags::{Folder, hash_size, up_to},
    report::{BadInput, tell},
};

pub const UCI_EXAMPLE: &str = "\
Example:
  printf 'position fen kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1\\ngo mate 2\\n' | deepmate uci";

const EXAMPLES: &str = "\
Examples:
  deepmate play --side black --pgn games.pgn
  deepmate play --self --time 100ms
  deepmate play --board 3x3";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The position to start from [default: the initial one]
    fen: Option<String>,
    /// 8x8 or 3x3
    #[arg(long, default_value_t)]
    board: Board,
    /// Moves that are played already, in SAN or UCI notation
    #[arg(long, default_value = "", hide_default_value = true)]
    moves: String,
    /// Your side, white or black [default: the side to move]
    #[arg(long, value_parser = ["white", "black"], hide_possible_values = true)]
    side: Option<String>,
    /// Let deepmate play both sides
    #[arg(long = "self", conflicts_with = "side")]
    itself: bool,
    /// For each of deepmate's moves
    #[arg(long, default_value = "1s", value_parser = humantime::parse_duration)]
    time: Duration,
    /// Search no more plies than this, for a weaker opponent
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// Add the game to this file, and keep it saved after every move [default: print it at the end]
    #[arg(long, value_name = "FILE")]
    pgn: Option<PathBuf>,
    /// Threads to search with
    #[arg(long, default_value_t = 1, value_parser = up_to::<usize>(MAX_THREADS))]
    threads: usize,
    /// The size of the table
    #[arg(long, value_name = "MB", default_value_t = SolverBuilder::default_hash_mb().min(64), value_parser = hash_size())]
    hash: usize,
    #[command(flatten)]
    tables: Folder,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = Config {
        fen: args.fen.as_deref(),
        board: args.board,
        moves: &args.moves,
        is_white: args.side.map(|side| side == "white"),
        is_self_play: args.itself,
        time: args.time,
        depth: args.depth,
        pgn: args.pgn.as_deref(),
    };
    // A game never touches the large solver.
    let engine = Engine::new(1, args.hash, args.threads, args.tables.or(Tables::Default).open())?;
    let game = Terminal::new(&config, engine, |warning| tell(format_args!("warning: {warning}")));
    game.map_err(|error| BadInput(format!("{error:#}")))?.run()?.into_iter().for_each(tell);
    Ok(ExitCode::SUCCESS)
}

pub fn uci() -> Result<ExitCode> {
    let check_mb =
        |hash_mb| SolverBuilder::check_hash_mb(hash_mb).map_err(|error| error.to_string());
    deepmate_play::uci::run(Memory { default_mb: SolverBuilder::default_hash_mb(), check_mb })?;
    Ok(ExitCode::SUCCESS)
}
