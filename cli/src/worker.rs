//! `deepmate worker`.

use std::{
    env, fs,
    process::{self, ExitCode},
};

use deepmate_api::{MAX_THREADS, SolverBuilder, Tables};
use deepmate_worker::Config;

use crate::{
    access::{Access, DEFAULT_URL, Logs},
    flags::{Folder, hash_size, up_to},
    signals,
};

const EXAMPLES: &str = "\
Examples:
  deepmate worker
  DEEPMATE_TOKEN=secret deepmate worker --coordinator http://10.0.0.1:7878 --hash 4096

SIGTERM or Ctrl-C lets the worker report what it has and leave; a second one ends it at once.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The coordinator to work for
    #[arg(long, value_name = "URL", env = "DEEPMATE_COORDINATOR", default_value = DEFAULT_URL)]
    coordinator: String,
    /// Search threads [default: all cores]
    #[arg(long, value_name = "N", env = "DEEPMATE_THREADS", value_parser = up_to::<usize>(MAX_THREADS))]
    threads: Option<usize>,
    /// The size of the table that the threads share
    #[arg(long, value_name = "MB", env = "DEEPMATE_HASH", default_value_t = SolverBuilder::default_hash_mb(), value_parser = hash_size())]
    hash: usize,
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

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = Config {
        link: args.access.link(&args.coordinator)?,
        name: args.name.unwrap_or_else(default_name),
        threads: args.threads.unwrap_or_else(|| {
            std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
        }),
        hash_mb: args.hash,
        tables: args.tables.or(Tables::Default).open(),
    };
    args.logs.start();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(deepmate_worker::run(config, signals::catch()?))?;
    Ok(ExitCode::SUCCESS)
}

fn default_name() -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").or_else(|_| env::var("HOSTNAME"));
    format!("{}:{}", host.as_deref().map_or("worker", str::trim), process::id())
}
