//! `deepmate worker`.

use std::{
    env, fs,
    io::{self, Write},
    process::{self, ExitCode},
    time::Duration,
};

use anyhow::Result;
use clap::builder::BoolishValueParser;
use deepmate_api::{Link, MAX_THREADS, SolverBuilder, Tables};
use deepmate_worker::{Config, TurnedAway};
use tokio::sync::watch;

use crate::{
    access::{Access, DEFAULT_URL, Logs},
    flags::{Folder, cores, hash_size, parse_time, up_to},
    pipe,
    report::tell,
    signals,
};

/// The exit status of a worker that must not be started again.
const TURNED_AWAY: u8 = 4;
/// The line after which a worker's standard output is its connection.
pub const GREETING: &str = "deepmate: working";

const EXAMPLES: &str = "\
Examples:
  deepmate worker
  DEEPMATE_TOKEN=secret deepmate worker --coordinator http://10.0.0.1:7878 --idle-exit 10m

SIGTERM or Ctrl-C lets the worker report what it has and leave; a second one ends it at once.
The exit status is 4 if it is turned away for a wrong token or a false result.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The coordinator to work for
    #[arg(long, value_name = "URL", env = "DEEPMATE_COORDINATOR", default_value = DEFAULT_URL)]
    coordinator: String,
    /// Search threads [default: all cores]
    #[arg(long, value_name = "N", env = "DEEPMATE_THREADS", value_parser = up_to::<usize>(MAX_THREADS))]
    threads: Option<usize>,
    /// The size of the table that the threads share [default: 512 for each thread, up to half of the
    /// free memory]
    #[arg(long, value_name = "MB", env = "DEEPMATE_HASH", value_parser = hash_size())]
    hash: Option<usize>,
    /// Leave after this long without a task, such as 10m
    #[arg(long, value_name = "TIME", env = "DEEPMATE_IDLE_EXIT", value_parser = parse_time)]
    idle_exit: Option<Duration>,
    /// If turned away, wait for a signal rather than exit; for containers that are always restarted
    #[arg(long, env = "DEEPMATE_STAY_AWAY", value_parser = BoolishValueParser::new())]
    stay_away: bool,
    /// For `solve --hosts`: the standard input and output lead to the coordinator
    #[arg(long, hide = true)]
    stdio: bool,
    /// What the coordinator calls this worker [default: the host's name and the process number]
    #[arg(long, env = "DEEPMATE_NAME")]
    name: Option<String>,
    #[command(flatten)]
    tables: Folder,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    logs: Logs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    args.logs.start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let mut signal = signals::catch()?;
    let outcome = runtime.block_on(work(&args, signal.clone()));
    let status = match outcome {
        Err(error) if error.is::<TurnedAway>() => {
            tell(format_args!("error: {error}"));
            if args.stay_away {
                tell("This worker stays away, and waits until it is stopped.");
                _ = runtime.block_on(signal.wait_for(|&has_come| has_come));
            }
            Ok(TURNED_AWAY.into())
        }
        outcome => outcome.map(|()| ExitCode::SUCCESS),
    };
    // A read of the standard input cannot be cancelled.
    runtime.shutdown_background();
    status
}

async fn work(args: &Args, signal: watch::Receiver<bool>) -> Result<()> {
    if !args.stdio {
        let link = args.access.link(&args.coordinator)?;
        return deepmate_worker::run(args.config(link), signal).await;
    }
    let (link, far_end) = Link::over_one_pipe()?;
    writeln!(io::stdout(), "{GREETING}")?;
    tokio::select! {
        outcome = deepmate_worker::run(args.config(link), signal) => outcome,
        _ = pipe::join(far_end, tokio::io::stdin(), tokio::io::stdout()) => Ok(()),
    }
}

impl Args {
    fn config(&self, link: Link) -> Config {
        let threads = self.threads.unwrap_or_else(cores);
        Config {
            link,
            name: self.name.clone().unwrap_or_else(default_name),
            threads,
            hash_mb: self.hash.unwrap_or_else(|| SolverBuilder::worker_hash_mb(threads)),
            tables: self.tables.or(Tables::Default).open(),
            idle_exit: self.idle_exit,
        }
    }
}

fn default_name() -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").or_else(|_| env::var("HOSTNAME"));
    format!("{}:{}", host.as_deref().map_or("worker", str::trim), process::id())
}
