//! The gRPC service for clients.

use std::time::Duration;

use deepmate_proto::{MOST_POSITIONS, bounds::bounds_to, pb, problem::problem_from};
use tokio::{sync::mpsc, task::block_in_place, time::timeout};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status};

use crate::engine::{Checkpoint, Handle};

const PROGRESS_EVERY: Duration = Duration::from_millis(200);
const PROOF_PIECE_BYTES: usize = 1 << 20;
const MOST_REQUEST_ID_BYTES: usize = 64;

type Reply<T> = Result<Response<T>, Status>;

#[tonic::async_trait]
impl pb::jobs_server::Jobs for Handle {
    type WatchStream = ReceiverStream<Result<pb::Update, Status>>;
    type ProofStream = tokio_stream::Iter<std::vec::IntoIter<Result<pb::ProofPiece, Status>>>;

    async fn submit(&self, request: Request<pb::SubmitRequest>) -> Reply<pb::Job> {
        let request = request.into_inner();
        let (count, refuse) = (request.problems.len(), Status::invalid_argument);
        if !(1..=MOST_POSITIONS).contains(&count) {
            let cause =
                format!("a job has 1 to {MOST_POSITIONS} positions, and this one has {count}");
            return Err(refuse(cause));
        } else if request.request_id.len() > MOST_REQUEST_ID_BYTES {
            return Err(refuse(format!("a request id has at most {MOST_REQUEST_ID_BYTES} bytes")));
        }
        let read = |(index, it)| {
            problem_from(it).map_err(|cause| refuse(format!("position {index}: {cause}")))
        };
        let read_all = || request.problems.iter().enumerate().map(read).collect::<Result<_, _>>();
        let problems: Vec<_> = block_in_place(read_all)?;
        let read = |message| block_in_place(|| Checkpoint::read(message, &problems));
        let checkpoint = request.checkpoint.as_ref().map(read).transpose()?;
        let job = self.ask(move |engine| engine.submit(&request, problems, checkpoint)).await?;
        Ok(Response::new(job))
    }

    async fn watch(&self, request: Request<pb::WatchRequest>) -> Reply<Self::WatchStream> {
        let ((sender, receiver), handle) = (mpsc::channel(1), self.clone());
        tokio::spawn(async move {
            if let Err(refusal) = stream_updates(&handle, request.into_inner(), &sender).await {
                let _ = sender.send(Err(refusal)).await;
            }
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }

    async fn cancel(&self, request: Request<pb::JobRequest>) -> Reply<pb::Job> {
        self.ask(move |engine| engine.cancel(request.get_ref().job)).await.map(Response::new)
    }

    async fn pause(&self, request: Request<pb::JobRequest>) -> Reply<pb::Job> {
        self.ask(move |engine| engine.pause(request.get_ref().job)).await.map(Response::new)
    }

    async fn resume(&self, request: Request<pb::ResumeRequest>) -> Reply<pb::Job> {
        let (request, mut results) = (request.into_inner(), self.shared.results.subscribe());
        loop {
            if let Some(job) = self.ask(move |engine| engine.resume(request)).await? {
                return Ok(Response::new(job));
            }
            let _ = timeout(PROGRESS_EVERY, results.changed()).await;
        }
    }

    async fn delete(&self, request: Request<pb::JobRequest>) -> Reply<pb::Job> {
        self.ask(move |engine| engine.delete(request.get_ref().job)).await.map(Response::new)
    }

    async fn list(&self, _: Request<pb::ListRequest>) -> Reply<pb::ListReply> {
        self.ask(|engine| engine.list()).await.map(Response::new)
    }

    async fn inspect(&self, request: Request<pb::PositionRequest>) -> Reply<pb::Position> {
        self.ask(|engine| engine.inspect(request.into_inner())).await.map(Response::new)
    }

    async fn shared_bounds(&self, _: Request<pb::ListRequest>) -> Reply<pb::Bounds> {
        Ok(Response::new(bounds_to(&self.shared.connections.archive())))
    }

    async fn proof(&self, request: Request<pb::PositionRequest>) -> Reply<Self::ProofStream> {
        let proof = self.ask(|engine| engine.proof(request.into_inner())).await?;
        let pieces =
            proof.chunks(PROOF_PIECE_BYTES).map(|data| Ok(pb::ProofPiece { data: data.into() }));
        Ok(Response::new(tokio_stream::iter(pieces.collect::<Vec<_>>())))
    }
}

async fn stream_updates(
    handle: &Handle,
    mut request: pb::WatchRequest,
    sender: &mpsc::Sender<Result<pb::Update, Status>>,
) -> Result<(), Status> {
    let (mut results, mut is_first) = (handle.shared.results.subscribe(), true);
    loop {
        results.mark_unchanged();
        let asked = request.clone();
        let update = handle.ask(move |engine| engine.update(&asked, is_first)).await?;
        let last = update.results.last().map(|result| result.index);
        (request.from, is_first) = (last.map_or(request.from, |last| last + 1), false);
        let is_complete = update.job.as_ref().is_some_and(|job| request.from >= job.positions);
        let is_last = is_complete || request.no_wait && last.is_none();
        if sender.send(Ok(update)).await.is_err() || is_last {
            return Ok(());
        }
        if !request.no_wait {
            let wait = if last.is_some() { PROGRESS_EVERY / 20 } else { PROGRESS_EVERY };
            let _ = timeout(wait, results.changed()).await;
        }
    }
}
