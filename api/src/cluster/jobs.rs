//! Jobs that outlive their client.

use std::{collections::BTreeMap, iter::Peekable, time::Duration, vec};

use deepmate_model as model;
use deepmate_proto::{MOST_POSITIONS, pb, problem::source_from};
use tonic::Response;

use super::{
    Cluster,
    submission::Submission,
    views::{Job, JobPosition, Overview, answer_of, problem_of, unsearched},
};
use crate::{
    answer::Answer,
    error::{Error, Result},
    limits::Limits,
    problem::Problem,
};

/// What [`Cluster::watch`] tells of a job. Positions are counted from 0.
#[derive(Debug)]
pub enum Event {
    /// The best answer so far of a position that is being searched.
    Running(u32, Answer),
    /// The next record of the job, in input order.
    Record {
        /// `None` for bad input and for a skipped problem, which are no positions of the job.
        index: Option<u32>,
        /// Or why the record is bad input, or the cluster has failed on it.
        answer: Result<Answer>,
        /// False for the best answer so far of a job that is not waited for.
        is_finished: bool,
    },
}

impl Cluster {
    /// Starts a job with as many of the problems as fit into one, and leaves it running. Errors among
    /// them keep their places. `None` once no problem is left to search.
    pub fn submit(
        &self,
        problems: &mut impl Iterator<Item = Result<Problem>>,
        limits: &Limits,
    ) -> Result<Option<Job>> {
        loop {
            let mut submission = Submission::new(self, limits)?.filled(problems, MOST_POSITIONS);
            match submission.submit()? {
                None if !submission.is_empty() => {}
                job => return Ok(job.map(Job::of)),
            }
        }
    }

    /// Follows a job to its end. If it does not `wait`, it gives the answers that there are, and what
    /// is found so far of the other positions. An error from `take` ends it and is passed on.
    pub fn watch<E: From<Error>>(
        &self,
        job: u64,
        wait: bool,
        mut take: impl FnMut(Event) -> Result<(), E>,
    ) -> Result<Job, E> {
        let (mut summary, mut others, mut held) = (None, None, BTreeMap::new());
        let read = |result: &pb::PositionResult| {
            answer_of(&problem_of(result.problem.as_ref())?, job, result)
        };
        let request = pb::WatchRequest { job, no_wait: !wait, ..Default::default() };
        self.client.follow::<E>(request, &|| false, &mut |update| {
            summary = update.job;
            let others = others.get_or_insert_with(|| {
                update.others.unwrap_or_default().records.into_iter().peekable()
            });
            for result in &update.running {
                let Some(best) = read(result)? else { continue };
                let has_line = !best.pv.is_empty() || best.longer_mate.is_some();
                if !wait && (has_line || best.found.analysis.is_some()) {
                    held.entry(result.index).or_insert((Ok(best.clone()), false));
                }
                take(Event::Running(result.index, best))?;
            }
            for result in &update.results {
                held.extend(read(result).transpose().map(|answer| (result.index, (answer, true))));
            }
            if wait { flush(&mut held, others, &mut take) } else { Ok(()) }
        })?;
        let others = &mut others.unwrap_or_else(|| Vec::new().into_iter().peekable());
        flush(&mut held, others, &mut take)?;
        others.try_for_each(|record| take(other(&record)))?;
        Ok(Job::of(summary.unwrap_or_default()))
    }

    /// Stops a job. Each position that is left gets its best answer so far.
    pub fn cancel(&self, job: u64) -> Result<Job> {
        self.client.call(async |jobs| jobs.cancel(pb::JobRequest { job }).await).map(Job::of)
    }

    /// Frees a job's workers and stops its clock.
    pub fn pause(&self, job: u64) -> Result<Job> {
        self.client.call(async |jobs| jobs.pause(pb::JobRequest { job }).await).map(Job::of)
    }

    /// Goes on with each position that was paused, cancelled, out of time or failed. It gets `time`
    /// from now, where `Duration::MAX` is no limit. Without that, a paused position has the rest of
    /// its time, and a stopped one all of it again.
    ///
    /// The job gets the cluster's [budget](crate::ClusterBuilder::budget), if that has one.
    pub fn resume(&self, job: u64, time: Option<Duration>) -> Result<Job> {
        use pb::resume_request::{Budget, Time};
        let budget_us = self.budget.map(|budget| budget.as_micros().try_into());
        let budget = budget_us.map(|it| it.map_or(Budget::NoBudget(true), Budget::BudgetUs));
        let time =
            time.map(|it| it.as_millis().try_into().map_or(Time::NoLimit(true), Time::TimeMs));
        let request = pb::ResumeRequest { job, time, budget };
        self.client.call(async |jobs| jobs.resume(request).await).map(Job::of)
    }

    /// Removes a finished job with its answers.
    pub fn delete(&self, job: u64) -> Result<Job> {
        self.client.call(async |jobs| jobs.delete(pb::JobRequest { job }).await).map(Job::of)
    }

    /// The jobs, the workers, and any false results.
    pub fn overview(&self) -> Result<Overview> {
        Overview::of(self.client.call(async |jobs| jobs.list(pb::ListRequest {}).await)?)
    }

    /// One position of a job, counted from 0, as it stands.
    pub fn position(&self, job: u64, index: u32) -> Result<JobPosition> {
        let request = pb::PositionRequest { job, index };
        JobPosition::of(self.client.call(async |jobs| jobs.inspect(request).await)?)
    }

    /// The proof file of that position's best checked mate so far, or its certificate once that is made.
    pub fn proof(&self, job: u64, index: u32) -> Result<String> {
        self.client.insist(async |jobs| {
            let (mut pieces, mut proof) =
                (jobs.proof(pb::PositionRequest { job, index }).await?.into_inner(), Vec::new());
            while let Some(piece) = pieces.message().await? {
                proof.extend(piece.data);
            }
            Ok(Response::new(String::from_utf8_lossy(&proof).into_owned()))
        })
    }
}

/// Hands over the answers that are held, each after the other records that come before it.
fn flush<E>(
    held: &mut BTreeMap<u32, (Result<Answer>, bool)>,
    others: &mut Peekable<vec::IntoIter<pb::Record>>,
    take: &mut impl FnMut(Event) -> Result<(), E>,
) -> Result<(), E> {
    while let Some((index, (answer, is_finished))) = held.pop_first() {
        while let Some(record) = others.next_if(|record| record.before <= index) {
            take(other(&record))?;
        }
        take(Event::Record { index: Some(index), answer, is_finished })?;
    }
    Ok(())
}

/// Bad input, or a skipped problem.
fn other(record: &pb::Record) -> Event {
    let source = source_from(record);
    let answer = match &record.error {
        Some(cause) => Err(Error::bad_input(cause).of(source)),
        None => problem_of(record.unsearched.as_deref()).map(|problem| {
            let asked = model::Problem { is_skipped: true, source, ..problem.asked().clone() };
            unsearched(Problem::of(asked))
        }),
    };
    Event::Record { index: None, answer, is_finished: true }
}
