//! `deepmate solve`.

use std::{
    process::ExitCode,
    thread,
    time::{Duration, Instant},
};

use deepmate_board::{Board, Fen, Rules};
use deepmate_model::{Distance, Goal, MAX_MATE, Problem};
use deepmate_search::{Control, Solver};

use crate::{BadInput, report};

#[derive(clap::Args)]
pub struct Args {
    /// A quoted FEN
    input: String,
    /// Look no further than N moves
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(Distance).range(1..=i64::from(MAX_MATE)))]
    mate: Option<Distance>,
    /// Time for each position, such as 10s
    #[arg(long, value_parser = humantime::parse_duration)]
    time: Option<Duration>,
    /// Stop at the first mate found
    #[arg(long)]
    any: bool,
    /// Find every first move that mates within N
    #[arg(long, conflicts_with = "any")]
    all_keys: bool,
    /// `problem` or `game`
    #[arg(long)]
    rules: Option<Rules>,
    /// Moves to play first
    #[arg(long)]
    moves: Option<String>,
    /// `8x8` or `3x3`
    #[arg(long, default_value_t)]
    board: Board,
    /// Search threads [default: all cores]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Memory for the tables
    #[arg(long, value_name = "MB", default_value_t = 256)]
    hash: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

struct Deadline(Option<Instant>);

impl Control for Deadline {
    fn should_stop(&self, _: u64) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let fen = Fen::parse(&args.input, args.board).map_err(|error| BadInput(error.to_string()))?;
    for warning in &fen.warnings {
        report::tell(format_args!("warning: {warning}"));
    }
    let mut game = fen.game();
    for text in args.moves.iter().flat_map(|moves| moves.split_whitespace()) {
        game.push_text(text).map_err(|error| BadInput(format!("--moves: {error}")))?;
    }
    let rules =
        args.rules.unwrap_or(if game.moves().is_empty() { Rules::Problem } else { Rules::Game });
    let goal = match (args.any, args.all_keys) {
        (true, _) => Goal::Any,
        (_, true) => Goal::AllKeys,
        _ => Goal::Shortest,
    };
    let problem = Problem { limit: args.mate, goal, ..Problem::new(game, rules) };
    let threads = args.threads.unwrap_or(thread::available_parallelism().map_or(1, usize::from));
    let solver = Solver::new(args.hash, threads)?;
    let start = Instant::now();
    let answer = solver.solve(&problem, &Deadline(args.time.map(|time| start + time)));
    report::print_answer(&problem, &answer, start.elapsed(), args.json)?;
    Ok(ExitCode::SUCCESS)
}
