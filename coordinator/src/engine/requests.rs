//! What clients can have done to a job. Each change is stored before the scheduler hears of it.

use std::time::Duration;

use anyhow::{Result, ensure};
use deepmate_model::Problem;
use deepmate_proto::pb::{
    self,
    resume_request::{Budget, Time},
};
use deepmate_scheduler::{JobId, Submission};
use tonic::Status;

use super::{Checkpoint, Engine};

/// The most jobs that may be unfinished at once.
const MOST_OPEN_JOBS: usize = 256;

impl Engine {
    /// `problems` are those of the request, which have been read.
    pub fn submit(
        &mut self,
        request: &pb::SubmitRequest,
        problems: Vec<Problem>,
        checkpoint: Option<Checkpoint>,
    ) -> Result<pb::Job> {
        if let Some(known) = self.store.job_of_request(&request.request_id)? {
            return self.job(known);
        }
        self.check_room()?;
        let job = self.store.add_job(request, &problems[0].game.fen())?;
        tracing::info!(job, positions = problems.len(), "submitted");
        if self.earlier.is_none() && checkpoint.is_none() {
            let new = (0..).zip(problems).map(|(index, it)| Submission::new(index, it));
            self.start(job, new.collect())?;
            return self.job(job);
        }
        if let Some(earlier) = &self.earlier {
            self.store.hand_over(earlier, job, &request.problems)?;
        }
        let unfinished = self.store.unfinished(Some(job))?;
        if let Some((&id, checkpoint)) = unfinished.first().zip(checkpoint) {
            self.restore(id, checkpoint)?;
        }
        self.restart(&unfinished)?;
        self.job(job)
    }

    fn check_room(&self) -> Result<()> {
        let refusal = format!("{MOST_OPEN_JOBS} jobs are unfinished, which is the limit");
        ensure!(self.store.backlog()?.0 < MOST_OPEN_JOBS, Status::resource_exhausted(refusal));
        Ok(())
    }

    pub fn cancel(&mut self, job: JobId) -> Result<pb::Job> {
        self.job(job)?;
        self.store.mark(job, "cancelled = 1, paused = 0")?;
        self.scheduler.stop(job);
        self.job(job)
    }

    pub fn pause(&mut self, job: JobId) -> Result<pb::Job> {
        let pb::Job { cancelled, finished, positions, .. } = self.job(job)?;
        let refusal = format!("job {job} is not running");
        ensure!(!cancelled && finished < positions, Status::invalid_argument(refusal));
        self.store.mark(job, "paused = 1")?;
        self.scheduler.pause(job);
        self.job(job)
    }

    /// `None` for a job that is stopping, and must be waited for.
    pub fn resume(&mut self, request: pb::ResumeRequest) -> Result<Option<pb::Job>> {
        let pb::ResumeRequest { job, time, budget } = request;
        self.save();
        let pb::Job { cancelled, finished, positions, used_us, budget_us, .. } = self.job(job)?;
        if finished == positions {
            self.check_room()?;
        } else if cancelled {
            return self.trouble.clone().map_or(Ok(None), |cause| Err(anyhow::anyhow!(cause)));
        }
        let time = match time {
            Some(Time::TimeMs(time)) => Some(Duration::from_millis(time)),
            Some(Time::NoLimit(true)) => Some(Duration::MAX),
            Some(Time::NoLimit(false)) | None => None,
        };
        let budget_us = match budget {
            Some(Budget::BudgetUs(budget_us)) => Some(budget_us),
            Some(Budget::NoBudget(true)) => None,
            Some(Budget::NoBudget(false)) | None => budget_us,
        };
        let spent = format!("job {job} has spent its budget: resume it with a larger --budget");
        ensure!(budget_us.is_none_or(|it| it > used_us), Status::invalid_argument(spent));
        self.store.set_budget(job, budget_us)?;
        let reopened = self.store.resume(job, time)?;
        let nothing = Status::invalid_argument(format!("job {job} has nothing left to search"));
        ensure!(finished < positions || !reopened.is_empty(), nothing);
        self.scheduler.resume(job, time.and(Some(self.store.rules(job)?)));
        self.restart(&reopened)?;
        let summary = self.job(job)?;
        self.open_budget(&summary);
        Ok(Some(summary))
    }

    pub fn delete(&mut self, job: JobId) -> Result<pb::Job> {
        let summary = self.job(job)?;
        let refusal = format!("job {job} is not finished: cancel it first");
        ensure!(summary.finished == summary.positions, Status::failed_precondition(refusal));
        self.store.delete(job)?;
        self.budgets_left.remove(&job);
        Ok(summary)
    }
}
