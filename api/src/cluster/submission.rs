//! Problems on their way into one job, and their answers on the way back.

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::Ordering::Relaxed,
};

use deepmate_formats::write::pace::Pace;
use deepmate_model as model;
use deepmate_proto::{
    MOST_REQUEST_BYTES, pb,
    problem::{problem_to, record_to},
};
use prost::Message;

use super::{
    Cluster,
    client::{failure, is_spent},
    views::{Job, answer_of, pace_of, unsearched},
};
use crate::{
    answer::Answer,
    error::{Error, Result},
    limits::Limits,
    problem::Problem,
};

/// A job takes no more records once they come to this much.
const MOST_BYTES: usize = 12 << 20;

#[derive(Clone)]
pub(super) struct Submission {
    cluster: Cluster,
    limits: Limits,
    pub request: pb::SubmitRequest,
    /// In order. Bad input and skipped problems are no positions of the job.
    records: Vec<Result<Problem>>,
    bytes: usize,
}

impl Submission {
    pub fn new(cluster: &Cluster, limits: &Limits) -> Result<Submission> {
        if limits.nodes.is_some() {
            return Err(Error::bad_input("a cluster takes no node limit"));
        }
        let time_ms = limits.time_for(None).map(|it| it.as_millis().try_into().unwrap_or(u64::MAX));
        let want_proof = cluster.wants_proofs;
        let request = pb::SubmitRequest { time_ms, want_proof, ..Default::default() };
        let (cluster, limits) = (cluster.clone(), limits.clone());
        Ok(Submission { cluster, limits, request, records: Vec::new(), bytes: 0 })
    }

    /// With as many of the records as fit, and no more than `most`.
    pub fn filled(
        mut self,
        records: &mut impl Iterator<Item = Result<Problem>>,
        most: usize,
    ) -> Submission {
        while self.records.len() < most
            && self.bytes < MOST_BYTES
            && let Some(record) = records.next()
        {
            self.add(record);
        }
        self
    }

    pub fn add(&mut self, record: Result<Problem>) {
        let before = self.request.problems.len() as u32;
        let other = match &record {
            Ok(problem) if !problem.is_skipped() => {
                let message = problem_to(problem.asked());
                self.bytes +=
                    message.encoded_len() + 2 * size_of_val(problem.asked().game.positions());
                self.request.want_proof |= problem.wants_proof();
                self.request.problems.push(message);
                return self.records.push(record);
            }
            Ok(problem) => {
                let unsearched =
                    Some(pb::Problem { record: None, ..problem_to(problem.asked()) }.into());
                pb::Record { unsearched, before, ..record_to(&problem.asked().source, None) }
            }
            Err(error) => {
                let record =
                    error.record().map(|source| record_to(source, None)).unwrap_or_default();
                pb::Record { error: Some(error.cause().into()), before, ..record }
            }
        };
        self.bytes += other.encoded_len();
        self.request.others.get_or_insert_default().records.push(other);
        self.records.push(record);
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// `None` if it has no position to search.
    pub fn submit(&mut self) -> Result<Option<pb::Job>> {
        if self.request.problems.is_empty() {
            return Ok(None);
        }
        let left = self.cluster.budget.map(|it| it.saturating_sub(self.cluster.used()));
        self.request.budget_us = left.and_then(|left| left.as_micros().try_into().ok());
        let random = RandomState::new();
        self.request.request_id = [0, 1].map(|half| random.hash_one(half).to_le_bytes()).concat();
        if self.request.encoded_len() > MOST_REQUEST_BYTES {
            let most = MOST_REQUEST_BYTES >> 20;
            let cause = format!("a job may take at most {most} MiB: send fewer games at once");
            return Err(Error::bad_input(cause));
        }
        self.cluster.client.insist(async |jobs| jobs.submit(self.request.clone()).await).map(Some)
    }

    /// Gives each record its answer, once and in order, and tells `progress` of a lone problem's
    /// better answers meanwhile. Once the limits or `stop` say so, the job is cancelled, and each problem that is
    /// left gets its best answer so far. If the job spends its budget instead, it is returned, and stays paused.
    pub fn solve(
        mut self,
        stop: &dyn Fn() -> bool,
        progress: &mut dyn FnMut(&model::Answer, Pace),
        give: &mut dyn FnMut(Result<Answer>),
    ) -> Result<Option<Job>> {
        let job = self.submit()?.map(|job| job.id);
        let Submission { cluster, limits, request, records, .. } = self;
        let mut records = records.into_iter();
        let mut next_position = |give: &mut dyn FnMut(_)| loop {
            match records.next()? {
                Ok(problem) if !problem.is_skipped() => return Some(problem),
                other => give(other.map(unsearched)),
            }
        };
        let (mut next, mut has_warned) = (next_position(give), false);
        let Some(job) = job else { return Ok(None) };
        let (mut used_us, mut paused) = (0, None);
        let watch = pb::WatchRequest { job, request_id: request.request_id, ..Default::default() };
        let mut take = |update: pb::Update| {
            let summary = update.job.unwrap_or_default();
            let before = std::mem::replace(&mut used_us, summary.used_us);
            cluster.used_us.fetch_add(used_us.saturating_sub(before), Relaxed);
            for result in &update.results {
                let surplus = || failure("the cluster gave more answers than it had positions");
                let answer = answer_of(&next.take().ok_or_else(surplus)?, job, result)?;
                let answer = answer.ok_or_else(|| failure("a result is empty"))?;
                give(Ok(cluster.with_proof(answer, &limits)));
                next = next_position(give);
            }
            if request.problems.len() == 1
                && let Some((problem, result)) = next.as_ref().zip(update.running.first())
                && let Some(best) = answer_of(problem, job, result)?
            {
                let pace = pace_of(problem, Some(&best.found), &update.history, update.load)?;
                progress(&best.found, pace);
            }
            let is_waiting = update.workers == 0 && !update.running.is_empty();
            if is_waiting && !std::mem::replace(&mut has_warned, true) {
                (cluster.client.notify)(&format!("job {job} is waiting for a worker"));
            }
            // An update has only so many results.
            if is_spent(&summary) && next.is_some() && update.results.is_empty() {
                paused = Some(Job::of(summary));
                return Err(None);
            }
            Ok(())
        };
        match cluster.client.follow(watch, &|| stop() || limits.is_cancelled(), &mut take) {
            Err(Some(error)) => Err(error).inspect_err(|_| drop(cluster.cancel(job))),
            _ => Ok(paused),
        }
    }
}
