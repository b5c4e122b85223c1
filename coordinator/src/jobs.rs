//! The gRPC service for clients.

use std::time::Duration;

use deepmate_proto::{BadMessage, convert, pb, searches};
use tokio::{sync::mpsc, time::timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Code, Request, Response, Status};

use crate::handle::{Handle, JobError, JobOptions, check_count};

const PROGRESS_EVERY: Duration = Duration::from_millis(200);
const PROOF_PIECE_BYTES: usize = 1 << 20;
const MOST_REQUEST_ID_BYTES: usize = 64;

type Reply<T> = Result<Response<T>, Status>;

impl From<JobError> for Status {
    fn from(error: JobError) -> Status {
        let code = match error {
            JobError::BadRequest(_) => Code::InvalidArgument,
            JobError::NotFound(_) => Code::NotFound,
            JobError::Unfinished(_) => Code::FailedPrecondition,
            JobError::TooManyJobs | JobError::Store(_) => Code::ResourceExhausted,
            JobError::Closed => Code::Unavailable,
        };
        Status::new(code, error.to_string())
    }
}

#[tonic::async_trait]
impl pb::jobs_server::Jobs for Handle {
    type WatchStream = ReceiverStream<Result<pb::Update, Status>>;
    type ProofStream = tokio_stream::Iter<std::vec::IntoIter<Result<pb::ProofPiece, Status>>>;

    async fn submit(&self, request: Request<pb::SubmitRequest>) -> Reply<pb::Job> {
        Ok(Response::new(start(self, request.into_inner(), Default::default()).await?))
    }

    async fn watch(&self, request: Request<pb::WatchRequest>) -> Reply<Self::WatchStream> {
        let (sender, receiver) = mpsc::channel(1);
        let (handle, request) = (self.clone(), request.into_inner());
        tokio::spawn(async move {
            if let Err(error) = stream_updates(&handle, request, &sender).await {
                let _ = sender.send(Err(error.into())).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }

    async fn cancel(&self, request: Request<pb::JobRequest>) -> Reply<pb::Job> {
        Ok(Response::new(Handle::cancel(self, request.get_ref().job).await?))
    }

    async fn delete(&self, request: Request<pb::JobRequest>) -> Reply<pb::Job> {
        Ok(Response::new(Handle::delete(self, request.get_ref().job).await?))
    }

    async fn list(&self, _: Request<pb::ListRequest>) -> Reply<pb::ListReply> {
        Ok(Response::new(Handle::list(self).await?))
    }

    async fn proof(&self, request: Request<pb::ProofRequest>) -> Reply<Self::ProofStream> {
        let pb::ProofRequest { job, index } = request.into_inner();
        let proof = Handle::proof(self, job, index).await?;
        let pieces =
            proof.chunks(PROOF_PIECE_BYTES).map(|data| Ok(pb::ProofPiece { data: data.into() }));
        Ok(Response::new(tokio_stream::iter(pieces.collect::<Vec<_>>())))
    }
}

pub(crate) async fn start(
    handle: &Handle,
    pb::SubmitRequest { problems, time_ms, want_proof, request_id }: pb::SubmitRequest,
    pb::Description { guidance, listing }: pb::Description,
) -> Result<pb::Job, JobError> {
    check_count(problems.len())?;
    let refuse = |cause: String| Err(JobError::BadRequest(cause));
    if request_id.len() > MOST_REQUEST_ID_BYTES {
        return refuse(format!("a request id has at most {MOST_REQUEST_ID_BYTES} bytes"));
    }
    if let Some(index) = guidance.keys().find(|&&index| index as usize >= problems.len()) {
        return refuse(format!("there is guidance for position {index}, but no such position"));
    }
    let is_position = |it: &&pb::Record| it.error.is_none() && it.unsearched.is_none();
    let listed = |it: &pb::Listing| it.records.iter().filter(is_position).count();
    if listing.as_ref().is_some_and(|listing| listed(listing) != problems.len()) {
        return refuse("a listing needs one record without an error for each position".into());
    }
    let read = |(index, problem)| {
        let read = || {
            let mut problem = convert::problem_from(problem)?;
            let hint = guidance.get(&index).map(|it| searches::guidance_from(&mut problem, it));
            Ok((problem, hint.transpose()?.unwrap_or_default()))
        };
        read().map_err(|e: BadMessage| JobError::BadRequest(format!("position {index}: {e}")))
    };
    let problems =
        tokio::task::block_in_place(|| (0..).zip(&problems).map(read).collect::<Result<_, _>>())?;
    let options = JobOptions { time: time_ms.map(Duration::from_millis), want_proof };
    let request = Some(request_id).filter(|id| !id.is_empty());
    handle.submit_once(request, problems, options, listing).await
}

async fn stream_updates(
    handle: &Handle,
    pb::WatchRequest { job, mut from, no_wait }: pb::WatchRequest,
    sender: &mpsc::Sender<Result<pb::Update, Status>>,
) -> Result<(), JobError> {
    let mut results = handle.shared.results.subscribe();
    loop {
        results.mark_unchanged();
        let update = handle.update(job, from, no_wait).await?;
        let last = update.results.last().map(|result| result.index);
        from = last.map_or(from, |last| last + 1);
        let is_complete = update.job.as_ref().is_some_and(|job| from >= job.positions);
        if sender.send(Ok(update)).await.is_err() || is_complete || no_wait && last.is_none() {
            return Ok(());
        }
        if !no_wait {
            let wait = if last.is_some() { PROGRESS_EVERY / 20 } else { PROGRESS_EVERY };
            let _ = timeout(wait, results.changed()).await;
        }
    }
}
