//! The gRPC service for first moves, hints, pauses and progress.

use std::time::Duration;

use deepmate_proto::pb::{self, resume_request::Time};
use tonic::{Request, Response, Status};

use crate::handle::{Handle, NewTime};

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl pb::searches_server::Searches for Handle {
    async fn start(&self, request: Request<pb::StartRequest>) -> Reply<pb::Job> {
        let pb::StartRequest { job, description } = request.into_inner();
        let (job, description) = (job.unwrap_or_default(), description.unwrap_or_default());
        Ok(Response::new(crate::jobs::start(self, job, description).await?))
    }

    async fn pause(&self, request: Request<pb::JobRequest>) -> Reply<pb::JobState> {
        Ok(Response::new(Handle::pause(self, request.get_ref().job).await?))
    }

    async fn resume(&self, request: Request<pb::ResumeRequest>) -> Reply<pb::JobState> {
        let pb::ResumeRequest { job, time } = request.into_inner();
        let time = match time {
            Some(Time::TimeMs(time)) => NewTime::Set(Some(Duration::from_millis(time))),
            Some(Time::NoLimit(true)) => NewTime::Set(None),
            Some(Time::NoLimit(false)) | None => NewTime::AsBefore,
        };
        Ok(Response::new(Handle::resume(self, job, time).await?))
    }

    async fn overview(&self, _: Request<pb::ListRequest>) -> Reply<pb::OverviewReply> {
        Ok(Response::new(Handle::overview(self).await?))
    }

    async fn describe(&self, request: Request<pb::JobRequest>) -> Reply<pb::Description> {
        Ok(Response::new(Handle::describe(self, request.get_ref().job).await?))
    }
}
