//! The page's jobs, whether the cluster runs them or this process.

use std::{convert::Infallible, fmt, str::FromStr, sync::Arc};

use axum::{extract::FromRequestParts, http::request::Parts};
use deepmate_board::Game;
use deepmate_proto::pb;
use serde_json::{Value, json};

use super::{form::Form, local::LocalJobs, view};
use crate::handle::{Details, Handle, JobError, JobOptions, NewTime, Snapshot, check_count};

/// `3` or `L3`.
#[derive(Clone, Copy)]
pub(super) enum JobName {
    Cluster(u64),
    Local(u64),
}

impl JobName {
    fn stored(self) -> Result<u64, JobError> {
        match self {
            JobName::Cluster(id) => Ok(id),
            JobName::Local(_) => Err(JobError::BadRequest(format!("job {self} keeps no bounds"))),
        }
    }
}

impl FromStr for JobName {
    type Err = JobError;

    fn from_str(text: &str) -> Result<JobName, JobError> {
        let name = match text.strip_prefix('L') {
            Some(number) => number.parse().map(JobName::Local),
            None => text.parse().map(JobName::Cluster),
        };
        name.map_err(|_| JobError::NotFound(format!("job {text}")))
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            JobName::Cluster(id) => write!(f, "{id}"),
            JobName::Local(id) => write!(f, "L{id}"),
        }
    }
}

pub(super) struct Jobs {
    handle: Handle,
    local: Option<Arc<LocalJobs>>,
}

impl FromRequestParts<Handle> for Jobs {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, handle: &Handle) -> Result<Jobs, Infallible> {
        Ok(Jobs { handle: handle.clone(), local: parts.extensions.get().cloned() })
    }
}

impl Jobs {
    fn local(&self) -> Result<&Arc<LocalJobs>, JobError> {
        let cause =
            "only the page of `deepmate serve` has other stipulations and the composer's test";
        self.local.as_ref().ok_or_else(|| JobError::BadRequest(cause.into()))
    }

    pub fn preview(&self, form: &Form) -> Result<Value, JobError> {
        let mut diagram = view::diagram(&form.problem);
        diagram["warnings"] = form.warnings.clone().into();
        if form.is_local()
            && let Some(words) = self.local()?.describe(&form.task())?
        {
            diagram["task"] = words.into();
        }
        Ok(diagram)
    }

    pub async fn submit(&self, forms: Vec<Form>) -> Result<Value, JobError> {
        check_count(forms.len())?;
        if forms.iter().any(Form::is_local) {
            let latest = self.handle.list().await?.jobs.last().map_or(0, |job| job.id);
            return self.local()?.submit(forms.iter().map(Form::task).collect(), latest);
        }
        let options = JobOptions { time: forms[0].time, want_proof: true };
        let problems = forms.into_iter().map(|form| (form.problem, form.hint)).collect();
        Ok(view::job(&self.handle.submit_once(None, problems, options, None).await?))
    }

    pub async fn overview(&self) -> Result<Value, JobError> {
        let list = self.handle.overview().await?;
        let id = |state: &pb::JobState| state.job.as_ref().map_or(0, |job| job.id);
        let mut jobs: Vec<_> =
            list.jobs.iter().map(|job| (id(job), view::job_state(job))).collect();
        jobs.extend(self.local.iter().flat_map(|local| local.list()));
        jobs.sort_by_key(|&(latest, _)| latest);
        Ok(json!({
            "jobs": jobs.into_iter().rev().map(|(_, job)| job).collect::<Value>(),
            "workers": view::workers(&list),
            "faults": list.faults.iter().map(view::fault).collect::<Value>(),
        "has_local_solver": self.local.is_some(),
        }))
    }

    /// A line for each of the first positions that are finished.
    pub async fn results(&self, job: JobName) -> Result<Value, JobError> {
        match job {
            JobName::Cluster(id) => Ok(view::results(&self.handle.update(id, 0, true).await?)),
            JobName::Local(id) => self.local()?.results(id),
        }
    }

    pub async fn position(&self, job: JobName, number: u32) -> Result<Value, JobError> {
        match job {
            JobName::Cluster(id) => {
                let (snapshot, details) = self.snapshot(id, number).await?;
                Ok(view::position(&snapshot, &details))
            }
            JobName::Local(id) => self.local()?.position(id, number),
        }
    }

    /// The position, and its file with this extension.
    pub async fn file(
        &self,
        job: JobName,
        number: u32,
        kind: &str,
    ) -> Result<(Game, Vec<u8>), JobError> {
        let (game, bytes) = match job {
            JobName::Local(id) => self.local()?.file(id, number, kind)?,
            JobName::Cluster(id) => {
                let (snapshot, _) = self.snapshot(id, number).await?;
                let bytes = match kind {
                    "pgn" => view::pgn(&snapshot),
                    "proof" => Some(self.handle.proof(id, number - 1).await?),
                    _ => None,
                };
                (snapshot.problem.game, bytes)
            }
        };
        let missing = || JobError::NotFound(format!("{kind} file of that position of job {job}"));
        Ok((game, bytes.ok_or_else(missing)?))
    }

    pub async fn cancel(&self, job: JobName) -> Result<Value, JobError> {
        match job {
            JobName::Cluster(id) => Ok(view::job(&self.handle.cancel(id).await?)),
            JobName::Local(id) => self.local()?.cancel(id),
        }
    }

    pub async fn pause(&self, job: JobName) -> Result<Value, JobError> {
        Ok(view::job_state(&self.handle.pause(job.stored()?).await?))
    }

    pub async fn resume(&self, job: JobName) -> Result<Value, JobError> {
        Ok(view::job_state(&self.handle.resume(job.stored()?, NewTime::AsBefore).await?))
    }

    async fn snapshot(&self, job: u64, number: u32) -> Result<(Snapshot, Details), JobError> {
        // The store's own words for a missing position would count from 0.
        let first = self.handle.inspect(job, 0).await?;
        match number {
            1 => Ok(first),
            2.. if number <= first.0.job.positions => self.handle.inspect(job, number - 1).await,
            _ => Err(JobError::NotFound(format!("position {number} in job {job}"))),
        }
    }
}
