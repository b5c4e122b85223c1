//! `deepmate serve`: the web page, with a coordinator and a worker in this process.

mod local;

use std::{
    io::{self, Write},
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use deepmate_proto::Link;
use deepmate_search::{MAX_THREADS, STACK_BYTES};
use tokio::{runtime::Runtime, sync::watch, task::JoinHandle};

use crate::{
    Solver, SolverBuilder, Tables,
    api::memory::default_hash_mb,
    remote::access::first_signal,
    report::tell,
    solve::args::{hash_size, up_to},
    tables,
};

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
    /// Threads to search with [default: all cores]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(MAX_THREADS))]
    threads: Option<usize>,
    /// Memory for the tables, which all threads share
    #[arg(long, value_name = "MB", default_value_t = default_hash_mb(), value_parser = hash_size())]
    hash: usize,
    #[command(flatten)]
    tables: tables::Folder,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let is_free = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let port = args.port.unwrap_or_else(|| if is_free(USUAL_PORT) { USUAL_PORT } else { 0 });
    let worker = SolverBuilder::default().threads(args.threads).hash_mb(args.hash);
    let worker = worker.tables(args.tables.choice().unwrap_or_default());
    let mut server = Server::start(port, args.state, worker)?;
    let Server { url, stop, runtime, task } = &mut server;
    runtime.as_ref().expect("it lives as long as the server").block_on(async {
        let signal = first_signal()?;
        writeln!(io::stdout(), "deepmate is at {url}")?;
        if !args.no_open && open::that_detached(&url).is_err() {
            tell("No browser could be started: open that address in one.");
        }
        tell("Ctrl-C ends it.");
        tokio::select! {
            ended = &mut *task => return ended?,
            () = signal => stop.send_replace(true),
        };
        task.await?
    })?;
    Ok(ExitCode::SUCCESS)
}

/// A coordinator and its worker, on the loopback. The worker's threads last as long as the process.
pub struct Server {
    url: String,
    stop: watch::Sender<bool>,
    task: JoinHandle<Result<()>>,
    /// Taken only to be dropped.
    runtime: Option<Runtime>,
}

impl Server {
    fn start(port: u16, state: Option<PathBuf>, worker: SolverBuilder) -> Result<Server> {
        let capacity = worker.capacity();
        let (threads, hash_mb) = (capacity.threads, capacity.hash_mb);
        // The scheduler takes one of the blocking threads, and the proof checks share the others.
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.worker_threads(2).max_blocking_threads(threads + 2);
        let runtime = builder.thread_stack_size(STACK_BYTES).enable_all().build()?;
        let coordinator =
            runtime.block_on(deepmate_coordinator::Server::bind(deepmate_coordinator::Config {
                listen: SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
                state,
                state_bytes: None,
                token: None,
                tls: None,
                settings: Default::default(),
            }))?;
        coordinator.loss().inspect(|loss| tell(format_args!("warning: {loss}")));
        let tables = capacity.tables.clone();
        let coordinator = coordinator
            .with_local_solver(local::Library(Solver { search: capacity.search(1)?, capacity }));
        let url = format!("http://{}", coordinator.address()?);
        let worker = deepmate_worker::Config {
            link: Link::new(&url, None, None)?,
            name: "this computer".into(),
            threads,
            hash_mb,
        };
        let (stop, is_stopped) = watch::channel(false);
        let work = runtime.spawn(deepmate_worker::run_with_tables(worker, tables, is_stopped));
        // The coordinator outlasts the worker, so that it stores the worker's last results.
        let task = runtime.spawn(async move {
            let mut worked = Ok(Ok(()));
            coordinator.run(async { worked = work.await }).await.and(worked?)
        });
        Ok(Server { url, stop, task, runtime: Some(runtime) })
    }

    /// A small cluster on a free port, for the examples of [`Cluster`](crate::Cluster).
    pub fn for_examples() -> crate::Result<Server> {
        let worker = SolverBuilder::default().threads(1).hash_mb(16).tables(Tables::None);
        Server::start(0, None, worker)
            .map_err(|error| crate::Error::new(crate::ErrorKind::Cluster, error))
    }

    /// Of the page and the coordinator.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Server {
    /// Waits for the store to be written, and not for what a request has left running.
    fn drop(&mut self) {
        self.stop.send_replace(true);
        let Some(runtime) = self.runtime.take() else { return };
        if !self.task.is_finished() {
            let _ = runtime.block_on(&mut self.task);
        }
        runtime.shutdown_background();
    }
}
