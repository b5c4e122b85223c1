//! The command line: flags and orchestration. The crates do the work.

mod bench;
mod coordinator;
mod jobs;
mod play;
mod remote;
mod solution;
mod solve;
mod uci;
mod verify;
mod worker;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::Args),
    Verify(verify::Args),
    Play(play::Args),
    Uci(uci::Args),
    Coordinator(coordinator::Args),
    Worker(worker::Args),
    Jobs(jobs::Args),
    Bench(bench::Args),
}

/// Marks an error, as its cause or its context, as the user's: the exit status is then 2.
#[derive(Debug)]
pub struct BadInput(pub String);

impl std::fmt::Display for BadInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadInput {}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Solve(args) => solve::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Play(args) => play::run(args),
        Command::Uci(args) => uci::run(args),
        Command::Coordinator(args) => coordinator::run(args),
        Command::Worker(args) => worker::run(args),
        Command::Jobs(args) => jobs::run(args),
        Command::Bench(args) => bench::run(args),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<BadInput>() { 2 } else { 1 })
    })
}
