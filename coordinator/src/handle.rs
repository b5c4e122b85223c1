//! What can be asked of a coordinator, by its gRPC service and its web page alike.

use std::{
    ops::ControlFlow,
    sync::{Arc, mpsc},
    time::Duration,
};

use deepmate_model::{Answer, Problem};
use deepmate_proto::{MOST_POSITIONS, convert, pb};
use deepmate_scheduler::{JobId, MoveView, PositionView, Progress, Settings, Submission};
use prost::Message;
use tokio::sync::{oneshot, watch};

use crate::{
    connections::Connections,
    engine::{Command, Engine},
    metrics::Metrics,
    store::OpenJob,
};

/// The most jobs that may be unfinished at once.
pub const MOST_OPEN_JOBS: usize = 256;

const RESULT_BYTES_PER_UPDATE: usize = 1 << 20;
const RUNNING_PER_UPDATE: usize = 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct JobOptions {
    /// For each position.
    pub time: Option<Duration>,
    /// Whether to keep the proofs, which are checked either way.
    pub want_proof: bool,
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

/// One position of a job, as it stands.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub job: pb::Job,
    pub problem: Problem,
    /// The best so far, with its interval. `None` while the position waits for its turn or for
    /// the checker, and if it failed.
    pub answer: Option<Answer>,
    /// Whether the answer, or the error, is final.
    pub is_finished: bool,
    pub check: pb::Check,
    pub error: Option<String>,
    pub elapsed: Duration,
    /// Empty until the root is split, and again once the position is finished.
    pub first_moves: Vec<MoveView>,
    pub workers: Vec<pb::Worker>,
    /// Why the store cannot be written just now.
    pub trouble: Option<String>,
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
        self.submit_once(None, problems, options).await
    }

    pub(crate) async fn submit_once(
        &self,
        request: Option<Vec<u8>>,
        problems: Vec<Problem>,
        options: JobOptions,
    ) -> Result<pb::Job, JobError> {
        check_count(problems.len())?;
        if problems.iter().any(|problem| !problem.first_moves.is_empty()) {
            return Err(JobError::BadRequest("a cluster searches all first moves".into()));
        }
        let messages: Vec<_> = problems.iter().map(convert::problem_to).collect();
        self.ask(move |engine| {
            let known = request.as_deref().map(|request| engine.store.job_of_request(request));
            if let Some(id) = known.transpose().map_err(store_error)?.flatten() {
                return engine.job(id);
            }
            if engine.running.len() >= MOST_OPEN_JOBS {
                return Err(JobError::TooManyJobs);
            }
            let fen = problems[0].game.fen();
            let id = engine
                .store
                .add_job(request.as_deref(), &fen, options, &messages)
                .map_err(store_error)?;
            tracing::info!(job = id, positions = problems.len(), "submitted");
            let submission =
                |(index, problem)| Submission { index, problem, progress: Progress::default() };
            let positions = (0..).zip(problems).map(submission).collect();
            engine.start(OpenJob { id, options, is_cancelled: false, positions });
            engine.job(id)
        })
        .await
    }

    /// Stops a job. Each position that is left gets its best answer so far.
    pub async fn cancel(&self, job: JobId) -> Result<pb::Job, JobError> {
        self.ask(move |engine| {
            engine.job(job)?;
            engine.store.cancel(job).map_err(store_error)?;
            engine.scheduler.stop(job);
            engine.job(job)
        })
        .await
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

    /// The unfinished jobs and the latest finished ones, oldest first, and the workers.
    pub async fn list(&self) -> Result<pb::ListReply, JobError> {
        self.ask(|engine| {
            let jobs = engine.store.jobs().map_err(store_error)?;
            let jobs = jobs.into_iter().map(|job| engine.with_running_nodes(job)).collect();
            Ok(pb::ListReply { jobs, workers: engine.workers() })
        })
        .await
    }

    pub async fn snapshot(&self, job: JobId, index: u32) -> Result<Snapshot, JobError> {
        self.ask(move |engine| {
            let live = engine.stored_views(job).find(|view| view.index == index);
            let summary = engine.job(job)?;
            let (result, is_finished) = engine.position(job, index)?;
            let problem = convert::problem_from(&result.problem.clone().unwrap_or_default())
                .map_err(store_error)?;
            let last = result.answer.as_ref().map(|answer| convert::answer_from(&problem, answer));
            Ok(Snapshot {
                job: summary,
                is_finished,
                check: result.check(),
                elapsed: live
                    .as_ref()
                    .map_or(Duration::from_micros(result.elapsed_us), |view| view.elapsed),
                first_moves: live
                    .iter()
                    .flat_map(|_| engine.scheduler.first_moves(job, index))
                    .collect(),
                answer: last.transpose().map_err(store_error)?.or(live.map(|view| view.answer)),
                error: Some(result.error).filter(|error| !error.is_empty()),
                problem,
                workers: engine.workers(),
                trouble: engine.trouble.clone(),
            })
        })
        .await
    }

    /// The proof file of a checked mate, if the job asked for proofs.
    pub async fn proof(&self, job: JobId, index: u32) -> Result<Vec<u8>, JobError> {
        let missing =
            move || JobError::NotFound(format!("stored proof of that position of job {job}"));
        self.ask(move |engine| {
            engine.store.proof(job, index).map_err(store_error)?.ok_or_else(missing)
        })
        .await
    }

    /// Results from `from` on: up to the first that is missing, unless `skips_gaps`.
    pub(crate) async fn update(
        &self,
        job: JobId,
        from: u32,
        skips_gaps: bool,
    ) -> Result<pb::Update, JobError> {
        self.ask(move |engine| {
            let views: Vec<_> = engine.stored_views(job).take(RUNNING_PER_UPDATE).collect();
            let mut update = pb::Update {
                job: Some(engine.job(job)?),
                workers: engine.scheduler.workers().count() as u32,
                trouble: engine.trouble.clone().unwrap_or_default(),
                ..Default::default()
            };
            let mut bytes = 0;
            let take = |result: pb::PositionResult, is_finished| {
                if is_finished {
                    bytes += result.encoded_len();
                    update.results.push(result);
                }
                (is_finished || skips_gaps) && bytes < RESULT_BYTES_PER_UPDATE
            };
            engine.store.read_positions(job, from, take).map_err(store_error)?;
            for PositionView { index, problem, answer, elapsed, .. } in views {
                update.running.push(pb::PositionResult {
                    index,
                    problem: Some(convert::problem_to(&problem)),
                    answer: Some(convert::answer_to(&problem, &answer)),
                    elapsed_us: elapsed.as_micros() as u64,
                    ..Default::default()
                });
            }
            Ok(update)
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

impl Engine {
    fn job(&self, id: JobId) -> Result<pb::Job, JobError> {
        let job = self.store.job(id).map_err(store_error)?;
        job.map(|job| self.with_running_nodes(job))
            .ok_or_else(|| JobError::NotFound(format!("job {id}")))
    }

    fn with_running_nodes(&self, job: pb::Job) -> pb::Job {
        pb::Job { nodes: job.nodes.saturating_add(self.scheduler.running_nodes(job.id)), ..job }
    }

    fn position(&self, job: JobId, index: u32) -> Result<(pb::PositionResult, bool), JobError> {
        let mut found = None;
        let take = |result, is_finished| found.replace((result, is_finished)).is_some();
        self.store.read_positions(job, index, take).map_err(store_error)?;
        found.ok_or_else(|| JobError::NotFound(format!("position {index} in job {job}")))
    }

    /// The running positions, once what they show is in the store.
    fn stored_views(&mut self, job: JobId) -> impl Iterator<Item = PositionView> {
        self.save();
        self.scheduler.positions(job).take_while(|_| self.trouble.is_none())
    }

    fn workers(&self) -> Vec<pb::Worker> {
        let connections = &self.handle.shared.connections;
        let describe = |worker: deepmate_scheduler::WorkerView| pb::Worker {
            name: connections.get(worker.id).map(|c| c.name.clone()).unwrap_or_default(),
            threads: worker.threads as u32,
            tasks: worker.tasks as u32,
            nodes: worker.nodes,
            draining: worker.is_draining,
        };
        self.scheduler.workers().map(describe).collect()
    }
}
