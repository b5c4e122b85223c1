//! Requests to a coordinator, through lost connections and restarts.

use std::{fmt::Display, thread, time::Duration};

use deepmate_proto::{JobsClient, Link, describe, pb};
use scopeguard::ScopeGuard;
use tokio::{
    runtime::{Handle, Runtime},
    time::timeout,
};
use tonic::{Code, Response, Status, Streaming};

use crate::{
    error::{Error, ErrorKind, Result},
    threads::{TICK, no_thread},
};

const ANSWER_TIME: Duration = Duration::from_secs(30);
const RETRY_EVERY: Duration = Duration::from_millis(300);
const MOST_TRIES: usize = 30;

/// A call on a connection.
pub(super) trait Request<T>:
    AsyncFn(&mut JobsClient) -> Result<Response<T>, Status> + Sync
{
}

impl<T, F: AsyncFn(&mut JobsClient) -> Result<Response<T>, Status> + Sync> Request<T> for F {}

pub(super) struct Client {
    pub link: Link,
    /// A runtime that is simply dropped within another one panics.
    runtime: ScopeGuard<Runtime, fn(Runtime)>,
    /// Is told why a job waits.
    pub notify: Box<dyn Fn(&str) + Send + Sync>,
}

impl Client {
    pub fn new(link: Link, notify: Box<dyn Fn(&str) + Send + Sync>) -> Result<Client> {
        // A thread of its own answers the coordinator's pings while a caller is busy.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime =
            scopeguard::guard(runtime.map_err(no_thread)?, Runtime::shutdown_background as _);
        Ok(Client { link, runtime, notify })
    }

    /// Makes one request.
    pub fn call<T: Send>(&self, request: impl Request<T>) -> Result<T> {
        self.attempt(&request).map_err(|status| self.error(&status))
    }

    /// Makes a request that is safe to repeat, through a short loss of the connection.
    pub fn insist<T: Send>(&self, request: impl Request<T>) -> Result<T> {
        for _ in 1..MOST_TRIES {
            match self.attempt(&request) {
                Err(status) if is_passing(&status) => thread::sleep(RETRY_EVERY),
                outcome => return outcome.map_err(|status| self.error(&status)),
            }
        }
        self.call(request)
    }

    /// Hands over a job's updates, with each result once, until the coordinator ends them.
    /// Once `stop` says so, the job is cancelled.
    pub fn follow<E: From<Error>>(
        &self,
        mut request: pb::WatchRequest,
        stop: &dyn Fn() -> bool,
        take: &mut dyn FnMut(pb::Update) -> Result<(), E>,
    ) -> Result<(), E> {
        let (job, mut stream) = (request.job, None);
        let (mut has_cancelled, mut is_complete, mut trouble) = (false, false, None);
        while !is_complete {
            if stop() && !std::mem::replace(&mut has_cancelled, true) {
                self.call(async |jobs| jobs.cancel(pb::JobRequest { job }).await)
                    .map_err(|error| failure(format!("job {job} may still be running: {error}")))?;
            }
            let news = match self.next_update(&request, &mut stream) {
                None => continue,
                Some(Ok(None)) if request.no_wait => break,
                Some(Ok(Some(update))) => {
                    request.from = update.results.last().map_or(request.from, |it| it.index + 1);
                    let summary = update.job.as_ref();
                    is_complete = summary.is_some_and(|job| request.from >= job.positions);
                    let is_spent = !request.no_wait && summary.is_some_and(is_spent);
                    let news = match &*update.trouble {
                        "" => is_spent.then(|| "the budget is spent".into()),
                        cause => Some(format!("the coordinator cannot store results: {cause}")),
                    };
                    take(update)?;
                    news
                }
                Some(Err(status)) if !is_passing(&status) => {
                    return Err(self.error(&status).into());
                }
                Some(lost) => {
                    let is_first = stream.take().is_some();
                    thread::sleep(RETRY_EVERY);
                    if !is_first {
                        continue;
                    }
                    let cause = lost.err().map_or("it hung up".into(), |it| describe(&it));
                    Some(format!("lost the coordinator: {cause}"))
                }
            };
            if let Some(news) = news.as_ref().filter(|_| news != trouble) {
                (self.notify)(&format!("warning: {news}; waiting for job {job}"));
            }
            trouble = news;
        }
        Ok(())
    }

    /// `None` if nothing has come just yet.
    fn next_update(
        &self,
        request: &pb::WatchRequest,
        stream: &mut Option<Streaming<pb::Update>>,
    ) -> Option<Result<Option<pb::Update>, Status>> {
        let open = async |jobs: &mut JobsClient| jobs.watch(request.clone()).await;
        let stream = match stream {
            Some(stream) => stream,
            None => match self.attempt(&open) {
                Ok(opened) => stream.insert(opened),
                Err(status) => return Some(Err(status)),
            },
        };
        self.block_on(async || timeout(TICK, stream.message()).await.ok())
    }

    fn attempt<T: Send>(&self, request: &impl Request<T>) -> Result<T, Status> {
        self.block_on(async || {
            let connected = timeout(ANSWER_TIME, self.link.jobs()).await;
            let mut jobs = connected.unwrap_or_else(|_| Err(Status::unavailable("no answer")))?;
            request(&mut jobs).await.map(Response::into_inner)
        })
    }

    fn block_on<T: Send>(&self, work: impl AsyncFnOnce() -> T + Send) -> T {
        let run = || self.runtime.block_on(work());
        if Handle::try_current().is_err() {
            return run();
        }
        // A thread that belongs to a runtime cannot block on another.
        thread::scope(|scope| scope.spawn(run).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    fn error(&self, status: &Status) -> Error {
        let (url, cause) = (self.link.url(), describe(status));
        match status.code() {
            Code::InvalidArgument => Error::bad_input(cause),
            Code::NotFound => Error::new(ErrorKind::NotFound, cause),
            Code::Unimplemented => failure(format!("{url} is too old for that: upgrade it")),
            _ if is_passing(status) => {
                failure(format!("cannot reach a coordinator at {url}: {cause}"))
            }
            _ => failure(format!("{url} refused: {cause}")),
        }
    }
}

/// Whether a job is paused for its budget.
pub(super) fn is_spent(job: &pb::Job) -> bool {
    job.paused && job.finished < job.positions && job.budget_us.is_some_and(|it| it <= job.used_us)
}

pub(super) fn failure(cause: impl Display) -> Error {
    Error::new(ErrorKind::Cluster, cause)
}

/// Whether the connection failed, rather than the coordinator refusing.
fn is_passing(status: &Status) -> bool {
    matches!(status.code(), Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal)
}
