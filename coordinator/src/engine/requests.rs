//! What clients can have done to a job. Each change is stored before the scheduler hears of it.

use std::time::Duration;

use anyhow::{Result, ensure};
use deepmate_model::Problem;
use deepmate_proto::pb::{self, resume_request::Time};
use deepmate_scheduler::{JobId, Submission};
use tonic::Status;

use super::Engine;

/// The most jobs that may be unfinished at once.
const MOST_OPEN_JOBS: usize = 256;

impl Engine {
    /// `problems` are those of the request, which have been read.
    pub fn submit(
        &mut self,
        request: &pb::SubmitRequest,
        problems: Vec<Problem>,
    ) -> Result<pb::Job> {
        if let Some(known) = self.store.job_of_request(&request.request_id)? {
            return self.job(known);
        }
        self.check_room()?;
        let job = self.store.add_job(request, &problems[0].game.fen())?;
        tracing::info!(job, positions = problems.len(), "submitted");
        self.start(
            job,
            (0..).zip(problems).map(|(index, it)| Submission::new(index, it)).collect(),
        )?;
        self.job(job)
    }

    fn check_room(&self) -> Result<()> {
        let refusal = Status::resource_exhausted(format!(
            "{MOST_OPEN_JOBS} jobs are unfinished, which is the limit"
        ));
        ensure!(self.store.backlog()?.0 < MOST_OPEN_JOBS, refusal);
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
        ensure!(
            !cancelled && finished < positions,
            Status::invalid_argument(format!("job {job} is not running"))
        );
        self.store.mark(job, "paused = 1")?;
        self.scheduler.pause(job);
        self.job(job)
    }

    /// `None` for a job that is stopping, and must be waited for.
    pub fn resume(
        &mut self,
        pb::ResumeRequest { job, time }: pb::ResumeRequest,
    ) -> Result<Option<pb::Job>> {
        self.save();
        let pb::Job { cancelled, finished, positions, .. } = self.job(job)?;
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
        let reopened = self.store.resume(job, time)?;
        let nothing = Status::invalid_argument(format!("job {job} has nothing left to search"));
        ensure!(finished < positions || !reopened.is_empty(), nothing);
        self.scheduler.resume(job, time.and(Some(self.store.rules(job)?)));
        self.restart(&reopened)?;
        self.job(job).map(Some)
    }

    pub fn delete(&mut self, job: JobId) -> Result<pb::Job> {
        let summary = self.job(job)?;
        let refusal =
            Status::failed_precondition(format!("job {job} is not finished: cancel it first"));
        ensure!(summary.finished == summary.positions, refusal);
        self.store.delete(job)?;
        Ok(summary)
    }
}
