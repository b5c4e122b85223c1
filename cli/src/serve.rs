//! `deepmate serve`: the web page, with a coordinator and a worker in this process.

use std::{
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use deepmate_api::Tables;

use crate::{coordinator, flags::Machine, report::tell, signals};

const USUAL_PORT: u16 = 7878;

const EXAMPLES: &str = "\
Examples:
  deepmate serve
  deepmate serve --state my-problems --hash 2048

Only this computer can reach the page. For others, use `deepmate coordinator`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The port of the page [default: 7878, or another if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// Print the page's address, but open no browser
    #[arg(long)]
    no_open: bool,
    /// Keep the problems and their answers in this directory [default: only until the end]
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let port = args.port.unwrap_or_else(|| if is_free(USUAL_PORT) { USUAL_PORT } else { 0 });
    let listen = Some(SocketAddr::from((Ipv4Addr::LOCALHOST, port)));
    let config = deepmate_coordinator::Config { listen, state: args.state, ..Default::default() };
    let (signal, mut worked) = (signals::catch()?, Ok(()));
    let outcome = &mut worked;
    let status = coordinator::host(config, async move |server| {
        let worker = deepmate_worker::Config {
            link: server.link(),
            name: "this computer".into(),
            threads: args.machine.solver().thread_count(),
            hash_mb: args.machine.hash_mb(),
            tables: args.machine.tables.or(Tables::Default).open(),
            idle_exit: None,
        };
        let url = format!("http://{}", server.address()?);
        writeln!(io::stdout(), "deepmate is at {url}")?;
        if !args.no_open && open::that_detached(&url).is_err() {
            tell("No browser could be started: open that address in one.");
        }
        tell("Ctrl-C ends it.");
        // The coordinator outlasts the worker, so that it stores the worker's last results.
        Ok(async move { *outcome = deepmate_worker::run(worker, signal).await })
    });
    worked.and(status)
}
