//! What a coordinator shows of its jobs. All of it is in the store first.

use std::{collections::BTreeMap, time::Duration};

use deepmate_model::{Answer, Problem, forecast::History};
use deepmate_proto::{convert, pb, searches};
use deepmate_scheduler::{JobId, MoveView, PositionId, PositionView};
use prost::Message;

use super::{Handle, JobError, store_error};
use crate::{engine::Engine, store::StoredPosition};

const RESULT_BYTES_PER_UPDATE: usize = 1 << 20;
const MATE_BYTES_PER_UPDATE: usize = 8 << 20;
const RUNNING_PER_UPDATE: usize = 16;

/// One position of a job, as it stands.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub job: pb::Job,
    pub problem: Problem,
    /// The best so far, with its interval. `None` if it failed, and while it has no mate and waits
    /// for its turn or for the checker.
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

/// What the page shows beside a [`Snapshot`].
pub(crate) struct Details {
    pub is_paused: bool,
    pub has_proof: bool,
    pub history: History,
}

impl Handle {
    /// The unfinished jobs and the latest finished ones, oldest first, and the workers.
    pub async fn list(&self) -> Result<pb::ListReply, JobError> {
        let pb::OverviewReply { jobs, workers, .. } = self.overview().await?;
        Ok(pb::ListReply {
            jobs: jobs.into_iter().filter_map(|state| state.job).collect(),
            workers,
        })
    }

    pub(crate) async fn overview(&self) -> Result<pb::OverviewReply, JobError> {
        self.ask(|engine| {
            engine.save();
            let jobs = engine.store.jobs().map_err(store_error)?;
            let jobs = jobs.into_iter().map(|job| engine.state(job)).collect::<Result<_, _>>()?;
            let faults = engine.store.latest_faults().map_err(store_error)?;
            Ok(pb::OverviewReply { jobs, workers: engine.workers(), faults })
        })
        .await
    }

    pub(crate) async fn describe(&self, job: JobId) -> Result<pb::Description, JobError> {
        self.ask(move |engine| {
            engine.job(job)?;
            engine.store.description(job).map_err(store_error)
        })
        .await
    }

    pub async fn snapshot(&self, job: JobId, index: u32) -> Result<Snapshot, JobError> {
        Ok(self.inspect(job, index).await?.0)
    }

    pub(crate) async fn inspect(
        &self,
        job: JobId,
        index: u32,
    ) -> Result<(Snapshot, Details), JobError> {
        self.ask(move |engine| {
            engine.save();
            let (id, summary) = (PositionId { job, index }, engine.job(job)?);
            let position = engine.store.position(id).map_err(store_error)?;
            let position = position
                .ok_or_else(|| JobError::NotFound(format!("position {index} in job {job}")))?;
            let live = engine.views(job).find(|view| view.index == index);
            let first_moves = live.iter().flat_map(|_| engine.scheduler.first_moves(job, index));
            let first_moves = first_moves.collect();
            let (problem, _) = position.read_problem().map_err(store_error)?;
            let is_finished = position.result.is_some();
            let result = engine.so_far(position, live.as_ref()).map_err(store_error)?;
            let answer =
                result.answer.as_ref().map(|answer| convert::answer_from(&problem, answer));
            let snapshot = Snapshot {
                job: summary,
                is_finished,
                check: result.check(),
                elapsed: Duration::from_micros(result.elapsed_us),
                first_moves,
                answer: answer.transpose().map_err(store_error)?,
                error: Some(result.error).filter(|error| !error.is_empty()),
                problem,
                workers: engine.workers(),
                trouble: engine.trouble.clone(),
            };
            let details = Details {
                is_paused: engine.is_paused(job),
                has_proof: engine.store.has_proof(id).map_err(store_error)?,
                history: engine.store.history(id).map_err(store_error)?,
            };
            Ok((snapshot, details))
        })
        .await
    }

    /// The proof file of the best checked mate so far.
    pub async fn proof(&self, job: JobId, index: u32) -> Result<Vec<u8>, JobError> {
        let missing =
            move || JobError::NotFound(format!("stored proof of that position of job {job}"));
        self.ask(move |engine| {
            engine.store.proof(PositionId { job, index }).map_err(store_error)?.ok_or_else(missing)
        })
        .await
    }

    /// Results from `from` on: up to the first that is missing, unless `skips_gaps`. Then every
    /// mate of an unfinished position among them is shown too.
    pub(crate) async fn update(
        &self,
        job: JobId,
        from: u32,
        skips_gaps: bool,
    ) -> Result<pb::Update, JobError> {
        self.ask(move |engine| {
            engine.save();
            let mut update = pb::Update {
                job: Some(engine.job(job)?),
                workers: engine.scheduler.workers().count() as u32,
                trouble: engine.trouble.clone().unwrap_or_default(),
                ..Default::default()
            };
            let mut running = BTreeMap::new();
            for view in engine.views(job).take(RUNNING_PER_UPDATE) {
                running.insert(view.index, engine.live(job, &view).map_err(store_error)?);
            }
            let (mut result_bytes, mut mate_bytes) = (0, 0);
            let take = |position: StoredPosition| {
                let (index, is_finished) = (position.id.index, position.result.is_some());
                let has_mate = position.best.is_some() && !running.contains_key(&index);
                if is_finished {
                    let result = engine.so_far(position, None)?;
                    result_bytes += result.encoded_len();
                    update.results.push(result);
                } else if skips_gaps && has_mate && mate_bytes < MATE_BYTES_PER_UPDATE {
                    mate_bytes += running
                        .entry(index)
                        .or_insert(engine.so_far(position, None)?)
                        .encoded_len();
                }
                Ok((is_finished || skips_gaps) && result_bytes < RESULT_BYTES_PER_UPDATE)
            };
            engine.store.read_positions(job, from, take).map_err(store_error)?;
            Ok(pb::Update { running: running.into_values().collect(), ..update })
        })
        .await
    }
}

impl Engine {
    pub(super) fn job(&self, id: JobId) -> Result<pb::Job, JobError> {
        let job = self.store.job(id).map_err(store_error)?;
        job.map(|job| self.with_running_nodes(job))
            .ok_or_else(|| JobError::NotFound(format!("job {id}")))
    }

    pub(super) fn job_state(&mut self, id: JobId) -> Result<pb::JobState, JobError> {
        self.save();
        let job = self.store.job(id).map_err(store_error)?;
        self.state(job.ok_or_else(|| JobError::NotFound(format!("job {id}")))?)
    }

    fn state(&self, job: pb::Job) -> Result<pb::JobState, JobError> {
        let (id, mut state) = (job.id, pb::JobState::default());
        if let Some(view) = self.views(id).next() {
            let history = self.store.history(PositionId { job: id, index: view.index });
            state.history = searches::history_to(&history.map_err(store_error)?);
            state.position = Some(pb::RunningPosition {
                result: Some(self.live(id, &view).map_err(store_error)?),
                guidance: searches::guidance_to(&view.problem, &Default::default()),
            });
        }
        let (job, paused) = (Some(self.with_running_nodes(job)), self.is_paused(id));
        Ok(pb::JobState { job, paused, ..state })
    }

    fn with_running_nodes(&self, job: pb::Job) -> pb::Job {
        pb::Job { nodes: job.nodes.saturating_add(self.scheduler.running_nodes(job.id)), ..job }
    }

    /// The running positions, to be shown right after a save.
    fn views(&self, job: JobId) -> impl Iterator<Item = PositionView> {
        self.scheduler.positions(job).take_while(|_| self.trouble.is_none())
    }

    fn live(&self, job: JobId, view: &PositionView) -> anyhow::Result<pb::PositionResult> {
        let position = self.store.position(PositionId { job, index: view.index })?;
        position.map_or(Ok(Default::default()), |position| self.so_far(position, Some(view)))
    }

    /// The result, or else the best answer so far.
    fn so_far(
        &self,
        position: StoredPosition,
        view: Option<&PositionView>,
    ) -> anyhow::Result<pb::PositionResult> {
        let StoredPosition { id, problem, best, result, nodes, elapsed, .. } = position;
        let (index, problem) = (id.index, Some(problem));
        if let Some(result) = result {
            return Ok(pb::PositionResult { index, problem, ..result });
        }
        let mut best = best.unwrap_or_default();
        if let Some(view) = view {
            best.answer = Some(convert::answer_to(&view.problem, &view.answer));
        } else if let Some(answer) = &mut best.answer {
            let last =
                searches::history_to(&self.store.history(id)?).pop().and_then(|it| it.interval);
            let is_its =
                |last: &pb::Interval| Some(last.at_most) == answer.interval.map(|it| it.at_most);
            (answer.interval, answer.nodes) = (last.filter(is_its).or(answer.interval), nodes);
        }
        let elapsed_us = view.map_or(elapsed, |view| view.elapsed).as_micros() as u64;
        Ok(pb::PositionResult { index, problem, elapsed_us, ..best })
    }

    fn workers(&self) -> Vec<pb::Worker> {
        let connections = &self.handle.shared.connections;
        let describe = |worker: deepmate_scheduler::WorkerView| pb::Worker {
            name: connections.name(worker.id),
            threads: worker.threads as u32,
            tasks: worker.tasks as u32,
            nodes: worker.nodes,
            draining: worker.is_draining,
        };
        self.scheduler.workers().map(describe).collect()
    }
}
