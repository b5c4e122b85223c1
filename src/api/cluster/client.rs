//! The requests that a coordinator takes.

use std::{
    hash::{BuildHasher, RandomState},
    time::Duration,
};

use deepmate_model::{Answer, Problem};
pub(crate) use deepmate_proto::MOST_POSITIONS;
use deepmate_proto::{
    JobsClient, Link, MOST_MESSAGE_BYTES, SearchesClient, convert, describe, pb, searches,
};
use prost::Message;
use tokio::{runtime::Runtime, time::timeout};
use tonic::{Code, Response, Status};

use crate::api::{
    Error, ErrorKind, Result,
    case::{Case, Solved},
    threads::no_thread,
};

const ANSWER_TIME: Duration = Duration::from_secs(30);
pub(super) const RETRY_EVERY: Duration = Duration::from_millis(300);
const MOST_TRIES: usize = 30;

pub(super) type Reply<T> = Result<Response<T>, Status>;

/// What holds for every position of a job.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct JobOptions {
    /// For each position.
    pub time: Option<Duration>,
    pub want_proof: bool,
}

impl Solved {
    /// A position's problem and its answer, without the proof.
    pub fn read(result: &pb::PositionResult) -> Result<(Problem, Solved)> {
        let problem =
            convert::problem_from(&result.problem.clone().unwrap_or_default()).map_err(failure)?;
        let Some(answer) = &result.answer else {
            let fen = problem.game.fen();
            return Err(failure(format!("the cluster failed on {fen}: {}", result.error)));
        };
        let answer = convert::answer_from(&problem, answer).map_err(failure)?;
        let cause = match result.check() {
            pb::Check::None | pb::Check::Passed => None,
            pb::Check::ProofTooLarge => Some("its proof is too large to gather"),
            pb::Check::ProofTooLate => Some("no worker sent its proof in time"),
        };
        let warning =
            cause.map(|cause| format!("the coordinator could not check this mate: {cause}"));
        let elapsed = Duration::from_micros(result.elapsed_us);
        Ok((problem, Solved { answer, elapsed, proof: None, warning, found: None }))
    }
}

/// The client of one of the coordinator's services.
pub(crate) trait Service: Sized {
    async fn connect(link: &Link) -> Result<Self, Status>;
}

impl Service for JobsClient {
    async fn connect(link: &Link) -> Result<Self, Status> {
        link.jobs().await
    }
}

impl Service for SearchesClient {
    async fn connect(link: &Link) -> Result<Self, Status> {
        link.searches().await
    }
}

/// A connection to a coordinator. It reconnects by itself, and its calls block.
pub(crate) struct Client {
    pub(super) link: Link,
    /// Taken only to be dropped.
    runtime: Option<Runtime>,
    /// Is told why a job waits.
    pub(super) notify: Box<dyn Fn(&str) + Send + Sync>,
}

impl Drop for Client {
    /// A runtime that is simply dropped within another one panics.
    fn drop(&mut self) {
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Client {
    pub fn connect(link: Link, notify: Box<dyn Fn(&str) + Send + Sync>) -> Result<Client> {
        // A thread of its own answers the coordinator's pings while a caller is busy.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let client = Client { link, runtime: Some(runtime.map_err(no_thread)?), notify };
        client.call(async |client: &mut JobsClient| client.list(pb::ListRequest {}).await)?;
        Ok(client)
    }

    pub fn url(&self) -> &str {
        self.link.url()
    }

    /// Solves up to [`MOST_POSITIONS`] problems. Direct mates in a row are one job.
    ///
    /// `progress` gets each better answer of a problem that is being searched, with its index.
    /// `solved` gets every problem's last answer, once and in input order; an error from it
    /// cancels the job and is passed on. Once `stop` says so the job is cancelled too, and every problem
    /// that is left then gets its best answer so far.
    pub fn solve<E: From<Error>>(
        &self,
        cases: &[&Case],
        options: JobOptions,
        stop: &dyn Fn() -> bool,
        progress: &mut dyn FnMut(usize, &Answer),
        solved: &mut dyn FnMut(usize, Solved) -> Result<(), E>,
    ) -> Result<(), E> {
        let places: Vec<_> = (0..cases.len()).filter(|&at| !cases[at].is_skipped).collect();
        let mut answered = 0;
        // The cases that are not searched get their answers in their turn.
        let mut hand_in = |place: usize, answer: Option<Solved>| {
            let mut skipped = std::mem::replace(&mut answered, place + 1)..place;
            skipped.try_for_each(|at| solved(at, Solved::unsearched(&cases[at].problem)))?;
            answer.map_or(Ok(()), |answer| solved(place, answer))
        };
        let stipulation = |at: usize| cases[at].record.stipulation();
        for run in places.chunk_by(|&a, &b| stipulation(a).or(stipulation(b)).is_none()) {
            let asked: Vec<_> = run.iter().map(|&at| cases[at]).collect();
            match stipulation(run[0]) {
                Some(other) => {
                    hand_in(run[0], Some(self.solve_parts(asked[0], other, options.time, stop)?))?
                }
                None => {
                    let progress =
                        &mut |index: usize, answer: &Answer| progress(run[index], answer);
                    let solved = &mut |index: usize, it| hand_in(run[index], Some(it));
                    self.solve_job(&asked, options, stop, progress, solved)?;
                }
            }
        }
        hand_in(cases.len(), None)
    }

    fn solve_job<E: From<Error>>(
        &self,
        cases: &[&Case],
        options: JobOptions,
        stop: &dyn Fn() -> bool,
        progress: &mut dyn FnMut(usize, &Answer),
        solved: &mut dyn FnMut(usize, Solved) -> Result<(), E>,
    ) -> Result<(), E> {
        let job = self.submit(cases, options, None)?;
        let read = |result: &pb::PositionResult| {
            let index = result.index as usize;
            let is_ours =
                cases.get(index).map(|case| convert::problem_to(&case.problem)) == result.problem;
            if !is_ours {
                let cause =
                    format!("the coordinator has lost its store: its job {job} is another one");
                return Err(failure(cause));
            }
            Solved::read(result).map(|(_, done)| (index, done))
        };
        let mut has_warned = false;
        let request = pb::WatchRequest { job, from: 0, no_wait: false };
        let followed = self.follow::<E>(request, stop, &mut |update| {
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
                (self.notify)(&format!("job {job} is waiting for a worker"));
            }
            Ok(())
        });
        followed.inspect_err(|_| drop(self.cancel(job)))
    }

    /// Submits the job and returns its number, which `deepmate jobs` takes.
    pub fn submit(
        &self,
        cases: &[&Case],
        options: JobOptions,
        listing: Option<pb::Listing>,
    ) -> Result<u64> {
        let random = RandomState::new();
        let request = pb::SubmitRequest {
            problems: cases.iter().map(|case| convert::problem_to(&case.problem)).collect(),
            time_ms: options.time.map(|time| time.as_millis().try_into().unwrap_or(u64::MAX)),
            want_proof: options.want_proof,
            request_id: [0, 1].map(|half| random.hash_one(half).to_le_bytes()).concat(),
        };
        let guide = |(index, case): (_, &&Case)| {
            Some((index, searches::guidance_to(&case.problem, &case.whole_hint())?))
        };
        let guidance = (0..).zip(cases).filter_map(guide).collect();
        let description = Some(pb::Description { guidance, listing });
        let is_plain = description == Some(pb::Description::default());
        let start = pb::StartRequest { job: Some(request.clone()), description };
        if start.encoded_len() > MOST_MESSAGE_BYTES {
            let megabytes = MOST_MESSAGE_BYTES >> 20;
            let cause = format!("a job may take at most {megabytes} MiB: send fewer games at once");
            return Err(Error::bad_input(cause));
        }
        let job =
            match is_plain {
                true => self
                    .insist(async |client: &mut JobsClient| client.submit(request.clone()).await),
                false => self
                    .insist(async |client: &mut SearchesClient| client.start(start.clone()).await),
            };
        Ok(job?.id)
    }

    pub fn cancel(&self, job: u64) -> Result<pb::Job> {
        self.call(async |client: &mut JobsClient| client.cancel(pb::JobRequest { job }).await)
    }

    pub fn proof(&self, job: u64, index: u32) -> Result<Vec<u8>> {
        self.insist(async |client: &mut JobsClient| {
            let mut pieces = client.proof(pb::ProofRequest { job, index }).await?.into_inner();
            let mut proof = Vec::new();
            while let Some(piece) = pieces.message().await? {
                proof.extend(piece.data);
            }
            Ok(Response::new(proof))
        })
    }

    /// Makes one request.
    pub fn call<S: Service, T>(&self, request: impl AsyncFn(&mut S) -> Reply<T>) -> Result<T> {
        self.attempt(&request).map_err(|status| self.error(&status))
    }

    /// Makes a request that is safe to repeat, through a short loss of the connection.
    fn insist<S: Service, T>(&self, request: impl AsyncFn(&mut S) -> Reply<T>) -> Result<T> {
        for _ in 1..MOST_TRIES {
            match self.attempt(&request) {
                Err(status) if is_passing(&status) => std::thread::sleep(RETRY_EVERY),
                outcome => return outcome.map_err(|status| self.error(&status)),
            }
        }
        self.call(request)
    }

    pub(super) fn attempt<S: Service, T>(
        &self,
        request: &impl AsyncFn(&mut S) -> Reply<T>,
    ) -> Result<T, Status> {
        self.block_on(async {
            let connected = timeout(ANSWER_TIME, S::connect(&self.link)).await;
            let mut client = connected.unwrap_or_else(|_| Err(Status::unavailable("no answer")))?;
            request(&mut client).await.map(Response::into_inner)
        })
    }

    pub(super) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.as_ref().expect("it lives as long as the client").block_on(work)
    }

    pub(super) fn error(&self, status: &Status) -> Error {
        let (url, cause) = (self.link.url(), describe(status));
        match status.code() {
            Code::InvalidArgument | Code::NotFound => Error::bad_input(cause),
            Code::Unimplemented => failure(format!("{url} is too old for that: upgrade it")),
            _ if is_passing(status) => {
                failure(format!("cannot reach a coordinator at {url}: {cause}"))
            }
            _ => failure(format!("{url} refused: {cause}")),
        }
    }
}

pub(super) fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Cluster, cause)
}

/// Whether the connection failed, rather than the coordinator refusing.
pub(super) fn is_passing(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal)
}
