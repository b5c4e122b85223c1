//! Parts of problems under another stipulation than direct mate, on their way from clients to
//! workers. Each is held only while its client waits.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use deepmate_proto::{
    pb::{self, stipulations_server::Stipulations},
    stipulations::part_from,
};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

const MOST_WAITING: usize = 4096;
/// A part that this many workers have left unanswered may be what ends them.
const MOST_TRIES: usize = 10;

struct Waiting {
    part: pb::Part,
    since: Instant,
    client: oneshot::Sender<pb::Solutions>,
}

#[derive(Clone, Default)]
pub(crate) struct Parts {
    waiting: Arc<Mutex<VecDeque<Waiting>>>,
    has_part: Arc<Notify>,
}

impl Parts {
    fn queue(&self) -> MutexGuard<'_, VecDeque<Waiting>> {
        let mut queue = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        queue.retain(|waiting| !waiting.client.is_closed());
        queue
    }

    async fn next(&self) -> Waiting {
        loop {
            let woken = self.has_part.notified();
            if let Some(waiting) = self.queue().pop_front() {
                return waiting;
            }
            woken.await;
        }
    }

    /// A part that is dropped unanswered is queued again by its client's call.
    async fn hand_out(
        self,
        mut up: Streaming<pb::Solutions>,
        down: mpsc::Sender<Result<pb::Part, Status>>,
    ) {
        let Waiting { mut part, since, mut client } = tokio::select! {
            waiting = self.next() => waiting,
            _ = up.message() => return,
        };
        part.time_ms = part.time_ms.map(|ms| ms.saturating_sub(since.elapsed().as_millis() as u64));
        let _ = down.send(Ok(part)).await;
        let answer = tokio::select! {
            answer = up.message() => answer,
            () = client.closed() => return,
        };
        if let Ok(Some(solutions)) = answer {
            let _ = client.send(solutions);
        }
    }
}

#[tonic::async_trait]
impl Stipulations for Parts {
    async fn solve(&self, request: Request<pb::Part>) -> Result<Response<pb::Solutions>, Status> {
        let (part, since) = (request.into_inner(), Instant::now());
        if part.first_moves.len() > deepmate_board::MOST_MOVES
            || part.fen.len() + part.stipulation.len() > 200
        {
            return Err(Status::invalid_argument("the part is too large"));
        }
        part_from(&part)?;
        for _ in 0..MOST_TRIES {
            let (client, answer) = oneshot::channel();
            match self.queue() {
                queue if queue.len() >= MOST_WAITING => {
                    return Err(Status::resource_exhausted("too many problems wait for a worker"));
                }
                mut queue => queue.push_back(Waiting { part: part.clone(), since, client }),
            }
            self.has_part.notify_waiters();
            if let Ok(solutions) = answer.await {
                return Ok(Response::new(solutions));
            }
        }
        Err(Status::aborted(format!("{MOST_TRIES} workers in a row left this problem unanswered")))
    }

    type WorkStream = ReceiverStream<Result<pb::Part, Status>>;

    async fn work(
        &self,
        request: Request<Streaming<pb::Solutions>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let (down, stream) = mpsc::channel(1);
        tokio::spawn(self.clone().hand_out(request.into_inner(), down));
        Ok(Response::new(stream.into()))
    }
}
