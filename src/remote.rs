//! Solving on a cluster.
// Until `solve` calls it.
#![allow(dead_code)]

use std::{path::PathBuf, sync::atomic::AtomicBool, time::Duration};

use anyhow::Result;
use deepmate_model::{Answer, Problem};

/// The most positions in one job. Send a longer file as several jobs, one after the other.
pub const MOST_POSITIONS: usize = 10_000;

/// The flags of `solve` that concern a cluster, to be flattened into its own.
#[derive(clap::Args)]
#[group(id = "remote")]
#[command(next_help_heading = "Cluster")]
pub struct Args {
    /// Solve on the cluster of this coordinator, such as http://127.0.0.1:7878
    #[arg(long, value_name = "URL")]
    pub cluster: Option<String>,
    /// Submit the job, print its number and leave it running
    #[arg(long, requires = "cluster")]
    pub detach: bool,
    /// Read the cluster's token from this file instead of DEEPMATE_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Trust this PEM certificate for an https:// coordinator
    #[arg(long, value_name = "FILE")]
    tls_ca: Option<PathBuf>,
}

impl Args {
    /// The cluster that `--cluster` names, if it was given. Fails if it cannot be reached.
    pub fn connect(&self) -> Result<Option<Cluster>> {
        self.cluster.as_ref().map(|_| anyhow::bail!("the cluster is not built yet")).transpose()
    }
}

/// What holds for every position of a job.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// For each position.
    pub time: Option<Duration>,
    pub want_proof: bool,
}

pub struct Solved {
    pub answer: Answer,
    pub elapsed: Duration,
    /// The bytes of a proof file, if one was wanted and the answer is a checked mate.
    pub proof: Option<Vec<u8>>,
    /// To be shown to the user: why the mate of this answer was not checked and has no proof.
    pub warning: Option<String>,
}

/// A connection to a coordinator. It reconnects by itself, and its calls block.
pub struct Cluster {}

impl Cluster {
    /// Solves up to [`MOST_POSITIONS`] problems as one job.
    ///
    /// `progress` gets each better answer of a problem that is being searched, with its index.
    /// `solved` gets every problem's last answer, once and in input order; an error from it
    /// cancels the job and is passed on. Setting `stop` cancels the job too, and every problem
    /// that is left then gets its best answer so far.
    pub fn solve(
        &self,
        _problems: &[Problem],
        _options: Options,
        _stop: &AtomicBool,
        _progress: &mut dyn FnMut(usize, &Answer),
        _solved: &mut dyn FnMut(usize, Solved) -> Result<()>,
    ) -> Result<()> {
        anyhow::bail!("the cluster is not built yet")
    }

    /// For `--detach`: submits the job and returns its number, which `deepmate jobs` takes.
    pub fn submit(&self, _problems: &[Problem], _options: Options) -> Result<u64> {
        anyhow::bail!("the cluster is not built yet")
    }
}
