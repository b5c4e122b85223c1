//! What can be asked of a coordinator, by its gRPC service and its web page alike.

mod views;

use std::{
    ops::ControlFlow,
    sync::{Arc, mpsc},
    time::Duration,
};

use deepmate_model::{Problem, hint::Hint};
use deepmate_proto::{MOST_POSITIONS, convert, pb, searches};
use deepmate_scheduler::{Background, JobId, SearchState, Settings, Submission};
use tokio::sync::{oneshot, watch};

pub(crate) use self::views::Details;
pub use self::views::Snapshot;
use crate::{
    connections::Connections,
    engine::{Command, Engine},
    metrics::Metrics,
    store::OpenJob,
};

/// The most jobs that may be unfinished at once.
pub const MOST_OPEN_JOBS: usize = 256;

#[derive(Clone, Copy, Debug, Default)]
pub struct JobOptions {
    /// For each position.
    pub time: Option<Duration>,
    /// Whether to wait longer for a proof once the time is up. Every checked proof is kept.
    pub want_proof: bool,
}

/// The time that a resumed job gives each position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewTime {
    /// The rest of its time if it was paused, and all of it again if it was stopped.
    AsBefore,
    Set(Option<Duration>),
}

#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("{0}")]
    BadRequest(String),
    #[error("there is no {0}")]
    NotFound(String),
    #[error("job {0} is not finished: cancel it first")]
    Unfinished(JobId),
    #[error("{MOST_OPEN_JOBS} jobs are unfinished, which is the limit")]
    TooManyJobs,
    #[error("the coordinator's store failed: {0}")]
    Store(String),
    #[error("the coordinator is shutting down")]
    Closed,
}

fn store_error(error: impl ToString) -> JobError {
    JobError::Store(error.to_string())
}

pub(crate) struct Shared {
    pub connections: Connections,
    pub metrics: Metrics,
    /// Changes whenever results have been stored.
    pub results: watch::Sender<()>,
}

/// A way to a running coordinator from within its process. Cheap to clone.
#[derive(Clone)]
pub struct Handle {
    commands: mpsc::Sender<Command>,
    pub(crate) shared: Arc<Shared>,
}

impl Handle {
    pub(crate) fn new(settings: &Settings) -> (Handle, mpsc::Receiver<Command>) {
        let (commands, receiver) = mpsc::channel();
        let (connections, (metrics, results)) = (Connections::new(settings), Default::default());
        (Handle { commands, shared: Arc::new(Shared { connections, metrics, results }) }, receiver)
    }

    pub(crate) fn tell(&self, command: impl FnOnce(&mut Engine) + Send + 'static) {
        let _ = self.commands.send(Box::new(|engine| {
            command(engine);
            ControlFlow::Continue(())
        }));
    }

    pub(crate) fn shut_down(&self) {
        let _ = self.commands.send(Box::new(|_| ControlFlow::Break(())));
    }

    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Engine) -> Result<T, JobError> + Send + 'static,
    ) -> Result<T, JobError> {
        let (reply, answer) = oneshot::channel();
        self.tell(|engine| drop(reply.send(question(engine))));
        answer.await.map_err(|_| JobError::Closed)?
    }

    /// Stores a job and starts it.
    pub async fn submit(
        &self,
        problems: Vec<Problem>,
        options: JobOptions,
    ) -> Result<pb::Job, JobError> {
        let problems = problems.into_iter().map(|problem| (problem, Hint::default())).collect();
        self.submit_once(None, problems, options, None).await
    }

    pub(crate) async fn submit_once(
        &self,
        request: Option<Vec<u8>>,
        problems: Vec<(Problem, Hint)>,
        options: JobOptions,
        listing: Option<pb::Listing>,
    ) -> Result<pb::Job, JobError> {
        check_count(problems.len())?;
        let messages: Vec<_> = problems.iter().map(|(it, _)| convert::problem_to(it)).collect();
        let guide = |(index, (problem, hint)): (_, &(_, _))| {
            Some((index, searches::guidance_to(problem, hint)?))
        };
        let guidance = (0..).zip(&problems).filter_map(guide).collect();
        let description = pb::Description { guidance, listing };
        self.ask(move |engine| {
            let known = request.as_deref().map(|request| engine.store.job_of_request(request));
            if let Some(id) = known.transpose().map_err(store_error)?.flatten() {
                return engine.job(id);
            }
            if engine.running.len() >= MOST_OPEN_JOBS {
                return Err(JobError::TooManyJobs);
            }
            let fen = problems[0].0.game.fen();
            let id = engine
                .store
                .add_job(request.as_deref(), &fen, options, &messages, &description)
                .map_err(store_error)?;
            tracing::info!(job = id, positions = problems.len(), "submitted");
            let submission = |(index, (problem, hint))| {
                let submission = Submission { index, problem, progress: SearchState::default() };
                (submission, Background { hint, ..Background::default() })
            };
            let positions = (0..).zip(problems).map(submission).collect();
            engine.start(OpenJob { id, options, is_cancelled: false, is_paused: false, positions });
            engine.job(id)
        })
        .await
    }

    /// Stops a job. Each position that is left gets its best answer so far.
    pub async fn cancel(&self, job: JobId) -> Result<pb::Job, JobError> {
        self.ask(move |engine| {
            engine.job(job)?;
            engine.store.cancel(job).map_err(store_error)?;
            engine.stop(job);
            engine.job(job)
        })
        .await
    }

    pub(crate) async fn pause(&self, job: JobId) -> Result<pb::JobState, JobError> {
        self.ask(move |engine| {
            let summary = engine.job(job)?;
            if summary.cancelled || !engine.running.contains_key(&job) {
                return Err(JobError::BadRequest(format!("job {job} is not running")));
            }
            engine.store.pause(job).map_err(store_error)?;
            engine.pause(job);
            engine.job_state(job)
        })
        .await
    }

    /// A job that is stopping is waited for.
    pub(crate) async fn resume(&self, job: JobId, time: NewTime) -> Result<pb::JobState, JobError> {
        let attempt = move |engine: &mut Engine| {
            engine.save();
            let is_running = engine.running.contains_key(&job);
            if engine.job(job)?.cancelled && is_running {
                return engine.trouble.as_ref().map_or(Ok(None), |cause| Err(store_error(cause)));
            }
            if !is_running && engine.running.len() >= MOST_OPEN_JOBS {
                return Err(JobError::TooManyJobs);
            }
            engine.resume(job, time).map_err(store_error)?;
            if !engine.running.contains_key(&job) {
                return Err(JobError::BadRequest(format!("job {job} has nothing left to search")));
            }
            engine.job_state(job).map(Some)
        };
        let mut results = self.shared.results.subscribe();
        loop {
            if let Some(state) = self.ask(attempt).await? {
                return Ok(state);
            }
            results.changed().await.map_err(|_| JobError::Closed)?;
        }
    }

    /// Removes a finished job with its results.
    pub async fn delete(&self, job: JobId) -> Result<pb::Job, JobError> {
        self.ask(move |engine| {
            let summary = engine.job(job)?;
            if engine.running.contains_key(&job) {
                return Err(JobError::Unfinished(job));
            }
            engine.store.delete(job).map_err(store_error).map(|()| summary)
        })
        .await
    }
}

pub(crate) fn check_count(positions: usize) -> Result<(), JobError> {
    let cause =
        || format!("a job has 1 to {MOST_POSITIONS} positions, and this one has {positions}");
    (1..=MOST_POSITIONS)
        .contains(&positions)
        .then_some(())
        .ok_or_else(|| JobError::BadRequest(cause()))
}
