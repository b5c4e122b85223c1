//! What a coordinator shows of its jobs. All of it is in the store first.

use std::collections::BTreeMap;

use anyhow::Result;
use deepmate_model::forecast::Load;
use deepmate_proto::{
    answer::{answer_to, history_to, key_to, load_to},
    pb,
    reports::graph_to,
};
use deepmate_scheduler::{Activity, JobId, PositionId, PositionView, WorkerView};
use prost::Message;
use tonic::Status;

use super::Engine;
use crate::store::StoredPosition;

const RESULT_BYTES_PER_UPDATE: usize = 1 << 20;
const RUNNING_BYTES_PER_UPDATE: usize = 8 << 20;
const RUNNING_PER_UPDATE: usize = 16;

impl Engine {
    pub fn job(&self, id: JobId) -> Result<pb::Job> {
        let missing = || Status::not_found(format!("there is no job {id}"));
        Ok(self.with_running_nodes(self.store.job(id)?.ok_or_else(missing)?))
    }

    fn with_running_nodes(&self, job: pb::Job) -> pb::Job {
        pb::Job { nodes: job.nodes.saturating_add(self.scheduler.running_nodes(job.id)), ..job }
    }

    pub fn list(&mut self) -> Result<pb::ListReply> {
        self.save();
        let jobs: Vec<_> =
            self.store.jobs()?.into_iter().map(|job| self.with_running_nodes(job)).collect();
        let first = |job: &pb::Job| Some(self.position(job.id, self.views(job.id).next()?.index));
        let worker = |worker: WorkerView| pb::Worker {
            name: self.handle.shared.connections.name(worker.id),
            threads: worker.threads as u32,
            tasks: worker.tasks as u32,
            nodes: worker.nodes,
            draining: worker.is_draining,
        };
        let running = jobs.iter().filter_map(first).collect::<Result<_>>()?;
        let workers = self.scheduler.workers().map(worker).collect();
        Ok(pb::ListReply { jobs, workers, running, faults: self.store.latest_faults()? })
    }

    pub fn inspect(&mut self, request: pb::PositionRequest) -> Result<pb::Position> {
        self.save();
        self.position(request.job, request.index)
    }

    fn position(&self, job: JobId, index: u32) -> Result<pb::Position> {
        let (id, summary) = (PositionId { job, index }, self.job(job)?);
        let missing = || {
            Status::not_found(format!("there is no position {} in job {job}", u64::from(index) + 1))
        };
        let stored = self.store.position(id)?.ok_or_else(missing)?;
        let view = self.views(job).find(|view| view.index == index);
        let mut first_moves = Vec::new();
        if let Some(view) = &view {
            for (first, tasks) in self.scheduler.first_moves(job, index) {
                let bounds = key_to(view.problem.game.position(), &first);
                first_moves.push(pb::FirstMove { bounds: Some(bounds), tasks: tasks as u32 });
            }
        }
        // A position that is not being searched would have the threads of one that is.
        let threads = self.scheduler.threads_per_position();
        let idle = Load { threads, proving: stored.proving, provers_share: 1.0 };
        let activity = view.as_ref().filter(|_| !summary.paused).map(|_| {
            let Activity { threads, busy_threads, graph } = self.scheduler.activity(id);
            let (threads, busy_threads) = (threads as u32, busy_threads as u32);
            pb::Activity { threads, busy_threads, graph: graph_to(graph) }
        });
        Ok(pb::Position {
            activity,
            load: load_to(self.scheduler.load(job, index).unwrap_or(idle)),
            job: Some(summary),
            finished: stored.result.is_some(),
            first_moves,
            result: Some(self.so_far(stored, view.as_ref())?),
            has_proof: self.store.has_proof(id)?,
            history: history_to(&self.store.history(id)?),
            trouble: self.trouble.clone().unwrap_or_default(),
        })
    }

    /// The proof file of the best checked mate so far.
    pub fn proof(&self, request: pb::PositionRequest) -> Result<Vec<u8>> {
        let pb::PositionRequest { job, index } = request;
        let missing =
            || Status::not_found(format!("there is no stored proof of that position of job {job}"));
        Ok(self.store.proof(PositionId { job, index })?.ok_or_else(missing)?)
    }

    /// The results from the request's place on, up to the first that is missing. If the client does
    /// not wait, it gets those behind the gaps too, and all that is found of the positions in them.
    pub fn update(&mut self, request: &pb::WatchRequest, is_first: bool) -> Result<pb::Update> {
        let pb::WatchRequest { job, from, no_wait, ref request_id } = *request;
        let is_owner = !request_id.is_empty();
        if is_owner && is_first && self.store.job_of_request(request_id)? != Some(job) {
            let cause = format!("job {job} was deleted, or the coordinator has lost its store");
            return Err(Status::failed_precondition(cause).into());
        }
        let first = self.store.position(PositionId { job, index: from })?;
        let mut running = BTreeMap::new();
        // A stream of results is progress enough, and needs no write of its own.
        if no_wait || first.is_none_or(|first| first.result.is_none()) {
            self.save();
            for view in self.views(job).take(RUNNING_PER_UPDATE) {
                if let Some(stored) = self.store.position(PositionId { job, index: view.index })? {
                    running.insert(view.index, self.so_far(stored, Some(&view))?);
                }
            }
        }
        let (mut results, mut result_bytes, mut running_bytes) = (Vec::new(), 0, 0);
        self.store.read_positions(job, from, |position| {
            let (index, is_finished) = (position.id.index, position.result.is_some());
            let has_news = position.best.is_some() || position.draft.is_some();
            if is_finished {
                results.push(self.so_far(position, None)?);
                result_bytes += results[results.len() - 1].encoded_len();
            } else if no_wait && has_news && running_bytes < RUNNING_BYTES_PER_UPDATE {
                running_bytes +=
                    running.entry(index).or_insert(self.so_far(position, None)?).encoded_len();
            }
            Ok((is_finished || no_wait) && result_bytes < RESULT_BYTES_PER_UPDATE)
        })?;
        if is_owner {
            results.iter_mut().chain(running.values_mut()).for_each(|it| it.problem = None);
        }
        let (summary, mut history) = (self.job(job)?, Vec::new());
        let load = self.scheduler.load(job, 0).filter(|_| summary.positions == 1);
        if load.is_some() {
            history = history_to(&self.store.history(PositionId { job, index: 0 })?);
        }
        Ok(pb::Update {
            job: Some(summary),
            history,
            load: load.and_then(load_to),
            results,
            running: running.into_values().collect(),
            workers: self.scheduler.workers().count() as u32,
            trouble: self.trouble.clone().unwrap_or_default(),
            others: if is_first && !is_owner { self.store.others(job)? } else { None },
        })
    }

    /// The running positions, to be shown right after a save.
    fn views(&self, job: JobId) -> impl Iterator<Item = PositionView> {
        self.scheduler.positions(job).take_while(|_| self.trouble.is_none())
    }

    /// The result, or else the best answer so far.
    fn so_far(
        &self,
        position: StoredPosition,
        view: Option<&PositionView>,
    ) -> Result<pb::PositionResult> {
        let StoredPosition { id, problem, best, draft, result, nodes, elapsed, .. } = position;
        let (index, problem) = (id.index, Some(problem));
        if let Some(result) = result {
            return Ok(pb::PositionResult { index, problem, ..result });
        }
        let mut best = draft.and_then(|draft| draft.result).or(best).unwrap_or_default();
        if let Some(view) = view {
            best.answer = Some(answer_to(&view.problem, &view.answer));
        } else if let Some(answer) = best.answer.as_mut().filter(|answer| answer.unfinished == 0) {
            // A mate is stored without its lower bound.
            let last = history_to(&self.store.history(id)?).pop().and_then(|it| it.interval);
            let is_its =
                |last: &pb::Interval| Some(last.at_most) == answer.interval.map(|it| it.at_most);
            (answer.interval, answer.nodes) = (last.filter(is_its).or(answer.interval), nodes);
        }
        let elapsed_us = view.map_or(elapsed, |view| view.answer.elapsed).as_micros() as u64;
        Ok(pb::PositionResult { index, problem, elapsed_us, ..best })
    }

    pub fn update_gauges(&self) -> Result<()> {
        let (metrics, (jobs, positions)) = (&self.handle.shared.metrics, self.store.backlog()?);
        metrics.workers.set(self.scheduler.workers().count());
        metrics.worker_threads.set(self.scheduler.workers().map(|worker| worker.threads).sum());
        metrics.tasks.set(self.scheduler.workers().map(|worker| worker.tasks).sum());
        metrics.jobs.set(jobs);
        metrics.positions.set(positions);
        metrics.store_failing.set(self.trouble.is_some().into());
        Ok(())
    }
}
