//! The requests of `deepmate jobs`.

use std::time::Duration;

use deepmate_proto::{
    JobsClient, SearchesClient,
    pb::{self, resume_request::Time},
};
use tonic::Code;

use super::client::{Client, Reply};
use crate::api::Result;

impl Client {
    pub fn delete(&self, job: u64) -> Result<pb::Job> {
        self.call(async |client: &mut JobsClient| client.delete(pb::JobRequest { job }).await)
    }

    pub fn pause(&self, job: u64) -> Result<pb::JobState> {
        self.call(async |client: &mut SearchesClient| client.pause(pb::JobRequest { job }).await)
    }

    /// No limit is `Duration::MAX`.
    pub fn resume(&self, job: u64, time: Option<Duration>) -> Result<pb::JobState> {
        let time =
            time.map(|time| time.as_millis().try_into().map_or(Time::NoLimit(true), Time::TimeMs));
        let request = pb::ResumeRequest { job, time };
        self.call(async |client: &mut SearchesClient| client.resume(request).await)
    }

    pub fn describe(&self, job: u64) -> Result<pb::Description> {
        let describe =
            async |client: &mut SearchesClient| client.describe(pb::JobRequest { job }).await;
        Ok(self.unless_too_old(describe)?.unwrap_or_default())
    }

    pub fn overview(&self) -> Result<pb::OverviewReply> {
        let overview =
            async |client: &mut SearchesClient| client.overview(pb::ListRequest {}).await;
        self.unless_too_old(overview)?.map(Ok).unwrap_or_else(|| {
            let pb::ListReply { jobs, workers } =
                self.call(async |client: &mut JobsClient| client.list(pb::ListRequest {}).await)?;
            let jobs =
                jobs.into_iter().map(|job| pb::JobState { job: Some(job), ..Default::default() });
            Ok(pb::OverviewReply { jobs: jobs.collect(), workers, faults: Vec::new() })
        })
    }

    /// `None` from a coordinator of a release without this service.
    fn unless_too_old<T>(
        &self,
        request: impl AsyncFn(&mut SearchesClient) -> Reply<T>,
    ) -> Result<Option<T>> {
        match self.attempt(&request) {
            Err(status) if status.code() == Code::Unimplemented => Ok(None),
            reply => reply.map(Some).map_err(|status| self.error(&status)),
        }
    }
}
