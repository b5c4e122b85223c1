//! `deepmate bench`.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Instant,
};

/// Search fixed positions on one thread; print the nodes, which are the same on every run, and the speed
#[derive(clap::Args)]
pub struct Args {
    /// How many positions to search
    #[arg(long, default_value_t = 100)]
    positions: usize,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let start = Instant::now();
    let (mates, nodes) = deepmate_api::bench(args.positions)?;
    let seconds = start.elapsed().as_secs_f64();
    let speed = nodes as f64 / seconds;
    writeln!(
        io::stdout(),
        "mates: {mates}\nnodes: {nodes}\nseconds: {seconds:.3}\nnodes per second: {speed:.0}"
    )?;
    Ok(ExitCode::SUCCESS)
}
