//! Solving on a cluster.

pub mod access;
mod follow;

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::AtomicBool,
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use deepmate_model::{Answer, Problem};
pub use deepmate_proto::MOST_POSITIONS;
use deepmate_proto::{JobsClient, Link, MOST_MESSAGE_BYTES, convert, describe, pb};
use prost::Message;
use tokio::{runtime::Runtime, time::timeout};
use tonic::{Code, Response, Status};

use self::access::Access;
use crate::BadInput;

const ANSWER_TIME: Duration = Duration::from_secs(30);
const RETRY_EVERY: Duration = Duration::from_millis(300);
const MOST_TRIES: usize = 30;

type Reply<T> = Result<Response<T>, Status>;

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
    #[command(flatten)]
    access: Access,
}

impl Args {
    /// The cluster that `--cluster` names, if it was given. Fails if it cannot be reached.
    pub fn connect(&self) -> Result<Option<Cluster>> {
        self.cluster.as_deref().map(|url| Cluster::connect(url, &self.access)).transpose()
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

impl Solved {
    /// A position's problem and its answer, without the proof.
    pub fn read(result: &pb::PositionResult) -> Result<(Problem, Solved)> {
        let problem = convert::problem_from(&result.problem.clone().unwrap_or_default())?;
        let failure = || format!("the cluster failed on {}: {}", problem.game.fen(), result.error);
        let answer = convert::answer_from(&problem, result.answer.as_ref().with_context(failure)?)?;
        let cause = match result.check() {
            pb::Check::None | pb::Check::Passed => None,
            pb::Check::ProofTooLarge => Some("its proof is too large to gather"),
            pb::Check::ProofTooLate => Some("no worker sent its proof in time"),
        };
        let warning =
            cause.map(|cause| format!("the coordinator could not check this mate: {cause}"));
        let elapsed = Duration::from_micros(result.elapsed_us);
        Ok((problem, Solved { answer, elapsed, proof: None, warning }))
    }
}

/// A connection to a coordinator. It reconnects by itself, and its calls block.
pub struct Cluster {
    link: Link,
    runtime: Runtime,
}

impl Cluster {
    pub fn connect(url: &str, access: &Access) -> Result<Cluster> {
        let link = access.link(url)?;
        // A thread of its own answers the coordinator's pings while a caller is busy.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let cluster = Cluster { link, runtime };
        cluster.call(async |client| client.list(pb::ListRequest {}).await)?;
        Ok(cluster)
    }

    /// Solves up to [`MOST_POSITIONS`] problems as one job.
    ///
    /// `progress` gets each better answer of a problem that is being searched, with its index.
    /// `solved` gets every problem's last answer, once and in input order; an error from it
    /// cancels the job and is passed on. Setting `stop` cancels the job too, and every problem
    /// that is left then gets its best answer so far.
    pub fn solve(
        &self,
        problems: &[Problem],
        options: Options,
        stop: &AtomicBool,
        progress: &mut dyn FnMut(usize, &Answer),
        solved: &mut dyn FnMut(usize, Solved) -> Result<()>,
    ) -> Result<()> {
        if problems.is_empty() {
            return Ok(());
        }
        let job = self.submit(problems, options)?;
        let read = |result: &pb::PositionResult| {
            let index = result.index as usize;
            let is_ours = problems.get(index).map(convert::problem_to) == result.problem;
            ensure!(is_ours, "the coordinator has lost its store: its job {job} is another one");
            Solved::read(result).map(|(_, done)| (index, done))
        };
        let mut has_warned = false;
        let request = pb::WatchRequest { job, from: 0, no_wait: false };
        let followed = self.follow(request, stop, &mut |update| {
            for result in &update.results {
                let (index, mut done) = read(result)?;
                if options.want_proof && result.check() == pb::Check::Passed {
                    done.proof = Some(self.proof(job, result.index)?);
                }
                solved(index, done)?;
            }
            for running in &update.running {
                read(running).map(|(index, so_far)| progress(index, &so_far.answer))?;
            }
            if update.workers == 0
                && !update.running.is_empty()
                && !std::mem::replace(&mut has_warned, true)
            {
                crate::report::tell(format_args!("job {job} is waiting for a worker"));
            }
            Ok(())
        });
        followed.inspect_err(|_| drop(self.cancel(job)))
    }

    /// For `--detach`: submits the job and returns its number, which `deepmate jobs` takes.
    pub fn submit(&self, problems: &[Problem], options: Options) -> Result<u64> {
        let is_whole = problems.iter().all(|problem| problem.first_moves.is_empty());
        ensure!(is_whole, BadInput("a cluster searches all first moves".into()));
        let random = RandomState::new();
        let request = pb::SubmitRequest {
            problems: problems.iter().map(convert::problem_to).collect(),
            time_ms: options.time.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX)),
            want_proof: options.want_proof,
            request_id: [0, 1].map(|half| random.hash_one(half).to_le_bytes()).concat(),
        };
        let megabytes = MOST_MESSAGE_BYTES >> 20;
        let too_large = format!("a job may take at most {megabytes} MiB: send fewer games at once");
        ensure!(request.encoded_len() <= MOST_MESSAGE_BYTES, BadInput(too_large));
        Ok(self.insist(async |client| client.submit(request.clone()).await)?.id)
    }

    pub fn cancel(&self, job: u64) -> Result<pb::Job> {
        self.call(async |client| client.cancel(pb::JobRequest { job }).await)
    }

    pub fn proof(&self, job: u64, index: u32) -> Result<Vec<u8>> {
        self.insist(async |client| {
            let mut pieces = client.proof(pb::ProofRequest { job, index }).await?.into_inner();
            let mut proof = Vec::new();
            while let Some(piece) = pieces.message().await? {
                proof.extend(piece.data);
            }
            Ok(Response::new(proof))
        })
    }

    /// Makes one request.
    pub fn call<T>(&self, request: impl AsyncFn(&mut JobsClient) -> Reply<T>) -> Result<T> {
        self.attempt(&request).map_err(|status| self.error(&status))
    }

    /// Makes a request that is safe to repeat, through a short loss of the connection.
    fn insist<T>(&self, request: impl AsyncFn(&mut JobsClient) -> Reply<T>) -> Result<T> {
        for _ in 1..MOST_TRIES {
            match self.attempt(&request) {
                Err(status) if is_passing(&status) => std::thread::sleep(RETRY_EVERY),
                outcome => return outcome.map_err(|status| self.error(&status)),
            }
        }
        self.call(request)
    }

    fn attempt<T>(&self, request: &impl AsyncFn(&mut JobsClient) -> Reply<T>) -> Result<T, Status> {
        self.runtime.block_on(async {
            let connected = timeout(ANSWER_TIME, self.link.jobs()).await;
            let mut client = connected.unwrap_or_else(|_| Err(Status::unavailable("no answer")))?;
            request(&mut client).await.map(Response::into_inner)
        })
    }

    fn error(&self, status: &Status) -> anyhow::Error {
        let (url, cause) = (self.link.url(), describe(status));
        match status.code() {
            Code::InvalidArgument | Code::NotFound => BadInput(cause).into(),
            _ if is_passing(status) => anyhow!("cannot reach a coordinator at {url}: {cause}"),
            _ => anyhow!("{url} refused: {cause}"),
        }
    }
}

/// Whether the connection failed, rather than the coordinator refusing.
fn is_passing(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal)
}
