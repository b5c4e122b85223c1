//! Solving parts of problems under another stipulation than direct mate, one at a time.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use deepmate_proto::{
    Link, StipulationsClient, pb,
    stipulations::{part_from, solutions_to},
};
use deepmate_stipulations::{MOST_SOLUTIONS, Request, solve};
use tokio::{sync::mpsc, task::spawn_blocking, time::sleep};
use tokio_stream::wrappers::ReceiverStream;

const PAUSE: Duration = Duration::from_secs(1);
/// The table comes on top of the worker's own, so it gets only a part of `--hash`.
const HASH_SHARE: usize = 4;

/// Stops the search when it is dropped.
struct Stop(Arc<AtomicBool>);

impl Drop for Stop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// The worker's main stream tells of a lost connection, and an older coordinator has no parts.
pub async fn work(link: Link, threads: usize, hash_mb: usize) -> Infallible {
    loop {
        if let Ok(mut client) = link.stipulations().await {
            while take_one(&mut client, threads, hash_mb / HASH_SHARE).await.is_ok() {}
        }
        sleep(PAUSE).await;
    }
}

async fn take_one(client: &mut StipulationsClient, threads: usize, hash_mb: usize) -> Result<()> {
    let (up, outbox) = mpsc::channel(1);
    let mut down = client.work(ReceiverStream::new(outbox)).await?.into_inner();
    let part = down.message().await?.ok_or_else(|| anyhow::anyhow!("the coordinator hung up"))?;
    let stop = Stop(Arc::default());
    let is_stopped = Arc::clone(&stop.0);
    let search = spawn_blocking(move || solutions(&part, threads, hash_mb, &is_stopped));
    tokio::select! {
        found = search => {
            up.send(found??).await?;
            // The coordinator hangs up once it has read them.
            down.message().await?;
        }
        unwanted = down.message() => drop(unwanted?),
    }
    Ok(())
}

fn solutions(
    part: &pb::Part,
    threads: usize,
    hash_mb: usize,
    is_stopped: &AtomicBool,
) -> Result<pb::Solutions> {
    let (position, stipulation, first_moves) = part_from(part)?;
    let mut request = Request::new(position, stipulation);
    (request.first_moves, request.threads, request.hash_mb) = (first_moves, threads, hash_mb);
    request.most_solutions = MOST_SOLUTIONS.min(part.most_solutions as usize);
    let (start, time) = (Instant::now(), part.time_ms.map_or(Duration::MAX, Duration::from_millis));
    let report = solve(&request, &|_| is_stopped.load(Relaxed) || start.elapsed() >= time)?;
    Ok(solutions_to(&report.analysis, report.nodes))
}
