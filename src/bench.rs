//! `deepmate bench`: a fixed amount of search, whose node count is the solver's fingerprint.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Instant,
};

use deepmate_board::{Board, Position, Rules};
use deepmate_model::Problem;
use deepmate_search::{NodeLimit, Solver};

const HASH_MB: usize = 32;
const NODES_EACH: u64 = 500_000;

/// Search fixed positions on one thread; print the nodes, which are the same on every run, and the speed
#[derive(clap::Args)]
pub struct Args {
    /// How many positions to search
    #[arg(long, default_value_t = 100)]
    positions: usize,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let solver = Solver::new(HASH_MB, 1)?;
    // Knuth's generator, spelled out so that no library's update changes the positions.
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    let start = Instant::now();
    let (mut nodes, mut mates) = (0, 0);
    for index in 0..args.positions {
        let position = Position::random(Board::Standard, 3 + index % 14, &mut below);
        let answer = solver.solve(&Problem::new(position, Rules::Problem), &NodeLimit(NODES_EACH));
        nodes += answer.nodes;
        mates += usize::from(answer.mate().is_some());
    }
    let seconds = start.elapsed().as_secs_f64();
    let speed = nodes as f64 / seconds;
    writeln!(
        io::stdout(),
        "mates: {mates}\nnodes: {nodes}\nseconds: {seconds:.3}\nnodes per second: {speed:.0}"
    )?;
    Ok(ExitCode::SUCCESS)
}
