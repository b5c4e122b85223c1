//! `deepmate play`: a game in the terminal.

mod pgn;
mod table;

use std::{io, path::PathBuf, process::ExitCode, thread, time::Duration};

use anyhow::Context;
use deepmate_board::{Board, Color, Fen, Game, Position};
use deepmate_play::{Engine, Time};
use deepmate_search::{MAX_THREADS, STACK_BYTES};

use self::{
    pgn::Scoresheet,
    table::{Pace, Table},
};
use crate::{BadInput, api::memory::default_hash_mb, report::tell, solve::args::hash_size};

/// The 3x3 board has no start of its own. This one is a draw with best play.
const MINI_START: &str = "krp/3/PRK w - - 0 1";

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
    #[arg(long, value_parser = |text: &str| text.parse::<Color>().or(Err("use white or black")))]
    side: Option<Color>,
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
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=MAX_THREADS as i64))]
    threads: u32,
    /// The size of the table
    #[arg(long, value_name = "MB", default_value_t = default_hash_mb().min(64), value_parser = hash_size())]
    hash: usize,
    #[command(flatten)]
    tables: crate::tables::Folder,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let game = set_up(&args).map_err(BadInput)?;
    let person = (!args.itself).then(|| args.side.unwrap_or(game.position().turn()));
    let sheet = Scoresheet::new(args.pgn.as_deref(), person)?;
    // A game never touches the large solver.
    let mut engine = Engine::new(1, args.hash, args.threads as usize)?;
    let tables = args.tables.open();
    engine.use_endgames(tables.clone());
    let pace = Pace { time: Time::fixed(args.time), depth: args.depth };
    let table = Table::new(game, person, engine, pace, sheet);
    let play = move || table.play(&mut io::stdin().lock(), &mut io::stdout().lock());
    let playing = thread::Builder::new().stack_size(STACK_BYTES).spawn(play)?;
    playing.join().ok().context("the search failed")??;
    tables.iter().flat_map(|tables| tables.take_notes()).for_each(crate::report::tell);
    Ok(ExitCode::SUCCESS)
}

fn set_up(args: &Args) -> Result<Game, String> {
    let start = args.fen.as_deref().or((args.board == Board::Mini).then_some(MINI_START));
    let mut game = match start {
        None => Position::initial().into(),
        Some(text) => {
            let fen = Fen::parse(text, args.board).map_err(|error| error.to_string())?;
            fen.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
            fen.game()
        }
    };
    for (text, number) in args.moves.split_whitespace().zip(1..) {
        game.push_text(text).map_err(|error| format!("move {number} of --moves: {error}"))?;
    }
    Ok(game)
}
