//! The `deepmate` command: flags, files and the terminal. All chess is the library's.

mod access;
mod bench;
mod coordinator;
mod disk;
mod exports;
mod flags;
mod hosts;
mod jobs;
mod pipe;
mod play;
mod popeye;
mod render;
mod repair;
mod report;
mod scan;
mod serve;
mod signals;
mod solve;
mod status;
mod tables;
mod tally;
mod verify;
mod worker;

use std::{
    ffi::OsString,
    io::{self, IsTerminal, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser, Subcommand};
use deepmate_api::{Error, ErrorKind};

use crate::report::BadInput;

const EXAMPLES: &str = "\
Examples:
  deepmate solve \"kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1\"
  deepmate solve problems.epd --time 30s --output solved.epd
  deepmate solve --help

With no command, deepmate speaks UCI when its input is not a terminal.";

#[derive(Parser)]
#[command(name = "deepmate", version, after_help = EXAMPLES)]
#[command(about = "Finds and proves forced mates in chess, on one machine or a cluster")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Find the shortest mate of a position, or of each position in a file
    Solve(Box<solve::Args>),
    /// Find the forced mates that the players of PGN games had, missed or allowed
    Scan(scan::Args),
    /// Find small changes that mend a cooked or dualled direct mate
    Repair(repair::Args),
    /// Open the web page, with a coordinator and a worker behind it
    Serve(serve::Args),
    /// Check a proof file
    Verify(verify::Args),
    /// Read Popeye's input and print its output, for programs that drive it
    Popeye(popeye::Args),
    /// Play a game in the terminal
    Play(play::Args),
    /// Run as a UCI engine
    #[command(after_help = play::UCI_EXAMPLE)]
    Uci,
    /// Run the coordinator of a cluster
    Coordinator(coordinator::Args),
    /// Search for a coordinator
    Worker(worker::Args),
    /// List, watch, cancel and fetch the jobs of a cluster
    Jobs(jobs::Args),
    /// Build, list and remove endgame tables
    Tables(tables::Args),
    /// Solve a fixed set of problems, and print the nodes and the speed
    Bench(bench::Args),
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(deepmate completions bash)")]
    Completions { shell: clap_complete::Shell },
}

/// glibc would else keep up to 64 MB of freed graphs for each thread, on top of `--hash`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn return_freed_memory() {
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 2 << 20), (libc::M_TRIM_THRESHOLD, 1 << 20)] {
        // SAFETY: it takes no pointer, and only sets a number under the allocator's lock.
        unsafe { libc::mallopt(setting, bytes) };
    }
}

/// The whole `deepmate` command. The first argument is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_freed_memory();
    let mut arguments: Vec<_> = arguments.into_iter().collect();
    if popeye::is_meant(&arguments) {
        arguments.insert(1, "popeye".into());
    }
    run(Cli::parse_from(arguments).command).unwrap_or_else(|error| {
        // Not the whole chain of causes: a broken connection to a cluster is a failure.
        if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        report::tell(format_args!("error: {error:#}"));
        let kind = error.downcast_ref().map(Error::kind);
        let is_bad_input = error.is::<BadInput>()
            || matches!(kind, Some(ErrorKind::BadInput | ErrorKind::NotFound));
        ExitCode::from(if is_bad_input { 2 } else { 1 })
    })
}

fn run(command: Option<Command>) -> anyhow::Result<ExitCode> {
    match command {
        Some(Command::Solve(args)) => solve::run(*args),
        Some(Command::Scan(args)) => scan::run(args),
        Some(Command::Repair(args)) => repair::run(args),
        Some(Command::Serve(args)) => serve::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Popeye(args)) => popeye::run(args),
        Some(Command::Play(args)) => play::run(args),
        Some(Command::Uci) => play::uci(),
        Some(Command::Coordinator(args)) => coordinator::run(args),
        Some(Command::Worker(args)) => worker::run(args),
        Some(Command::Jobs(args)) => jobs::run(args),
        Some(Command::Tables(args)) => tables::run(args),
        Some(Command::Bench(args)) => bench::run(args),
        Some(Command::Completions { shell }) => {
            // The generator panics on a closed pipe, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "deepmate", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
        None if io::stdin().is_terminal() => {
            Cli::command().print_help()?;
            Ok(ExitCode::SUCCESS)
        }
        None => play::uci(),
    }
}
