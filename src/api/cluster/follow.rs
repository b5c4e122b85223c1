//! Following a job through lost connections and restarts of the coordinator.

use std::{thread, time::Duration};

use deepmate_proto::{JobsClient, describe, pb};
use tokio::time::timeout;
use tonic::{Status, Streaming};

use super::client::{Client, RETRY_EVERY, failure, is_passing};
use crate::api::Error;

const STOP_POLL: Duration = Duration::from_millis(50);

impl Client {
    /// Hands over a job's updates, with each result once, until the coordinator ends them.
    /// Once `stop` says so, the job is cancelled.
    pub fn follow<E: From<Error>>(
        &self,
        mut request: pb::WatchRequest,
        stop: &dyn Fn() -> bool,
        take: &mut dyn FnMut(&pb::Update) -> Result<(), E>,
    ) -> Result<(), E> {
        let job = request.job;
        let mut stream = None;
        let (mut has_cancelled, mut is_complete, mut trouble) = (false, false, String::new());
        while !is_complete {
            if stop() && !std::mem::replace(&mut has_cancelled, true) {
                self.cancel(job)
                    .map_err(|error| failure(format!("job {job} may still be running: {error}")))?;
            }
            let news = match self.next_update(request, &mut stream) {
                None => continue,
                Some(Ok(None)) if request.no_wait => break,
                Some(Ok(Some(update))) => {
                    request.from =
                        update.results.last().map_or(request.from, |last| last.index + 1);
                    is_complete =
                        update.job.as_ref().is_some_and(|job| request.from >= job.positions);
                    take(&update)?;
                    let cause = Some(update.trouble).filter(|cause| !cause.is_empty());
                    cause.map(|cause| format!("the coordinator cannot store results: {cause}"))
                }
                Some(Err(status)) if !is_passing(&status) => {
                    return Err(self.error(&status).into());
                }
                Some(lost) => {
                    let is_first = stream.take().is_some();
                    thread::sleep(RETRY_EVERY);
                    if !is_first {
                        continue;
                    }
                    let cause = lost.err().map_or("it hung up".into(), |status| describe(&status));
                    Some(format!("lost the coordinator: {cause}"))
                }
            };
            let news = news.unwrap_or_default();
            if !news.is_empty() && news != trouble {
                (self.notify)(&format!("warning: {news}; waiting for job {job}"));
            }
            trouble = news;
        }
        Ok(())
    }

    /// `None` if nothing has come just yet.
    fn next_update(
        &self,
        request: pb::WatchRequest,
        stream: &mut Option<Streaming<pb::Update>>,
    ) -> Option<Result<Option<pb::Update>, Status>> {
        let stream = match stream {
            Some(stream) => stream,
            None => {
                match self.attempt(&async |client: &mut JobsClient| client.watch(request).await) {
                    Ok(opened) => stream.insert(opened),
                    Err(status) => return Some(Err(status)),
                }
            }
        };
        self.block_on(async { timeout(STOP_POLL, stream.message()).await.ok() })
    }
}
