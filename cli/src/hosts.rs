//! `solve --hosts`: a cluster for one run, with its coordinator in this process and its workers
//! behind ssh.

mod ssh;
mod workers;

use std::{env, fs, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result, ensure};
use deepmate_api::{Cluster, Tables};
use deepmate_coordinator::{Config, Settings};
use tokio::sync::{oneshot, watch};

use self::ssh::Launch;
use crate::{
    access::{self, read_file},
    coordinator,
    flags::Machine,
    report::{BadInput, tell},
};

#[derive(clap::Args)]
#[group(id = "over_ssh")]
pub struct Args {
    /// Solve on these machines, such as a,me@b: ssh starts a worker on each, for this run
    #[arg(long, value_name = "HOSTS", group = "remote", conflicts_with_all = ["nodes", "detach"])]
    hosts: Vec<String>,
    /// The command that reaches a host, whose name is added to it
    #[arg(long, value_name = "COMMAND", requires = "hosts", default_value = "ssh -T")]
    ssh: String,
    /// The deepmate to copy to the hosts, if they cannot run this one
    #[arg(long, value_name = "FILE", requires = "hosts")]
    binary: Option<PathBuf>,
    /// Keep unfinished runs in this directory [default: in the user's cache folder]
    #[arg(long, value_name = "DIR", requires = "hosts")]
    state: Option<PathBuf>,
    /// Send at most this many MB a second of table entries to the hosts; keep it below the link's speed
    #[arg(long, value_name = "MB", requires = "hosts", default_value_t = 8)]
    share_rate: u32,
}

/// All that a run on hosts needs, checked.
pub struct Hosts {
    names: Vec<String>,
    launch: Launch,
    state: PathBuf,
    settings: Settings,
}

impl Args {
    pub fn are_given(&self) -> bool {
        !self.hosts.is_empty()
    }

    /// `None` without `--hosts`. The `input` tells this run from others.
    pub fn hosts(&self, input: &[PathBuf], machine: &Machine) -> Result<Option<Hosts>> {
        if !self.are_given() {
            return Ok(None);
        }
        let command = shlex::split(&self.ssh).filter(|words| !words.is_empty());
        let command =
            command.with_context(|| BadInput(format!("--ssh {:?} is not a command", self.ssh)))?;
        Ok(Some(Hosts {
            names: self.names()?,
            launch: Launch::new(command, self.program()?, &worker_flags(machine)),
            state: self.state(input)?,
            settings: Settings { share_mb_per_second: self.share_rate, ..Settings::default() },
        }))
    }

    /// They may be parted by lines too, as those of a file are.
    fn names(&self) -> Result<Vec<String>> {
        let parts = |it: char| it == ',' || it == '\u{feff}' || it.is_whitespace();
        let mut names = Vec::new();
        for name in self.hosts.iter().flat_map(|list| list.split(parts)).map(String::from) {
            // ssh would take it for an option.
            ensure!(!name.starts_with('-'), BadInput(format!("{name:?} is not a host's name")));
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        ensure!(!names.is_empty(), BadInput("--hosts names no host".into()));
        Ok(names)
    }

    /// A folder for each input, so that runs on others may go on beside it.
    fn state(&self, input: &[PathBuf]) -> Result<PathBuf> {
        let whole =
            |word: &PathBuf| fs::canonicalize(word).unwrap_or(word.clone()).display().to_string();
        let name = crc32fast::hash(Vec::from_iter(input.iter().map(whole)).join(" ").as_bytes());
        let runs =
            self.state.clone().or_else(|| Some(dirs::cache_dir()?.join("deepmate").join("runs")));
        let runs = runs.context(BadInput("there is no cache folder: give --state".into()))?;
        Ok(runs.join(format!("run-{name:08x}")))
    }

    fn program(&self) -> Result<Vec<u8>> {
        if let Some(path) = &self.binary {
            return read_file(path);
        }
        let own = env::current_exe().context("cannot find this program: give --binary")?;
        let name = own.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let advice = "the Python package has no program to copy to the hosts: give --binary";
        ensure!(!name.starts_with("python"), BadInput(advice.into()));
        read_file(&own)
    }
}

/// A folder of tables is one of this machine.
fn worker_flags(machine: &Machine) -> String {
    let threads = machine.threads.map(|threads| format!("--threads {threads}"));
    let hash = machine.hash.map(|hash| format!("--hash {hash}"));
    let tables =
        (machine.tables.or(Tables::Default) == Tables::None).then(|| "--tables none".into());
    [threads, hash, tables].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

impl Hosts {
    /// Calls `solve` once the first worker runs, and leaves nothing running.
    pub fn run(
        self,
        budget: Option<Duration>,
        mut signal: watch::Receiver<bool>,
        solve: impl FnOnce(&Cluster) -> Result<ExitCode>,
    ) -> Result<ExitCode> {
        let runtime = deepmate_coordinator::runtime()?;
        let (state, settings) = (Some(self.state.clone()), self.settings);
        let server =
            runtime.block_on(coordinator::bind(Config { state, settings, ..Config::default() }))?;
        let (link, (shut_down, shutdown)) = (server.link(), oneshot::channel::<()>());
        let server = runtime.spawn(server.run(Default::default(), async { _ = shutdown.await }));
        let cluster = access::connect(link.clone(), budget)?;

        let (end, ended) = watch::channel(false);
        let (workers, mut count) =
            runtime.block_on(async { workers::start(&self.names, self.launch, &link, &ended) });
        runtime.block_on(async {
            tokio::select! {
                _ = count.wait_for(|count| count.has_any_started || count.untried == 0) => {}
                _ = signal.wait_for(|&has_come| has_come) => {}
            }
        });
        let has_started = count.borrow().has_any_started;
        let status =
            has_started.then(|| solve(&cluster)).context("no host has started a worker").flatten();
        let has_hosts = count.borrow().left > 0;
        end.send_replace(true);
        runtime.block_on(workers.join_all());

        // A result that could not be written is kept for the next run.
        let is_delivered = status.as_ref().is_ok_and(|&status| status != ExitCode::FAILURE);
        let is_empty = tidy(&cluster, is_delivered);
        drop(shut_down);
        runtime.block_on(server)??;
        runtime.shutdown_background();
        if is_empty? {
            _ = fs::remove_dir_all(&self.state);
        } else if has_started {
            let is_spent = budget.is_some_and(|it| cluster.used() >= it);
            let change = if is_spent { ", with a larger --budget," } else { "" };
            let place = self.state.display();
            tell(format!(
                "An unfinished run is kept in {place}. Its command{change} goes on with it."
            ));
        }
        ensure!(has_hosts || !has_started, "no host is left");
        status
    }
}

/// Deletes the jobs that have run to their end, if they `are_delivered`. Returns whether none is left.
fn tidy(cluster: &Cluster, are_delivered: bool) -> Result<bool> {
    for job in cluster.overview()?.jobs.iter().filter(|job| are_delivered && job.state == "done") {
        cluster.delete(job.id)?;
    }
    Ok(cluster.overview()?.jobs.is_empty())
}
