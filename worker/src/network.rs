//! The stream to the coordinator: dialling, heartbeats, reconnection and draining.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use deepmate_endgames::Tables;
use deepmate_proto::{
    Link, PROTOCOL_VERSION,
    basics::task_to,
    bounds::bounds_from,
    describe,
    orders::order_from,
    pb::{self, from_worker::Message as Up, to_worker::Message as Down},
    reports::report_to,
};
use deepmate_scheduler::{Exchange, Report};
use tokio::{
    sync::{mpsc, watch},
    time::{MissedTickBehavior, interval, sleep, timeout},
};
use tonic::{Code, Status, Streaming};

use crate::{executor::Executor, pool::Pool, uplink::Uplink};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
/// Short enough to be back before a restarted coordinator hands out work.
const LONGEST_BACKOFF: Duration = Duration::from_millis(800);
const PATIENCE: Duration = Duration::from_secs(10);
/// How long running tasks may go on after the worker was asked to leave.
const DRAIN_TIME: Duration = Duration::from_secs(3);

pub struct Config {
    pub link: Link,
    /// Shown by the coordinator.
    pub name: String,
    pub threads: usize,
    pub hash_mb: usize,
    pub tables: Option<Arc<Tables>>,
    /// It leaves once it has had no task for this long.
    pub idle_exit: Option<Duration>,
}

/// A refusal for a wrong token or a false result. Starting the worker again does not mend it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct TurnedAway(String);

struct Worker {
    config: Config,
    id: u64,
    pool: Arc<Pool>,
    reports: mpsc::UnboundedReceiver<Report>,
    drain: watch::Receiver<bool>,
    /// How many faults the coordinator had found when the tables were begun.
    epoch: Option<u64>,
}

/// A stream to a coordinator that has welcomed the worker.
pub struct Session {
    pub up: Uplink,
    pub down: Streaming<pb::ToWorker>,
    welcome: pb::Welcome,
    round_trip: Duration,
}

/// Works for the coordinator, through any number of lost connections, until it is idle for too
/// long, or `signal` turns true and the tasks in hand are reported. Fails if the coordinator refuses it.
pub async fn run(config: Config, mut signal: watch::Receiver<bool>) -> Result<()> {
    let executor = Executor::new(config.hash_mb, config.tables.clone())?;
    let (pool, reports) =
        Pool::start(executor, config.threads).context("cannot start the search threads")?;
    let ((leave, drain), idle_exit) = (watch::channel(false), config.idle_exit);
    let id = fastrand::u64(..);
    let worker = Worker { config, id, pool: pool.clone(), reports, drain, epoch: None };
    let watch = async {
        tokio::select! {
            _ = signal.wait_for(|&has_come| has_come) => {}
            () = idle_for(&pool, idle_exit.unwrap_or(Duration::MAX)) => tracing::info!("has had no work, and leaves"),
        }
        leave.send_replace(true);
        std::future::pending().await
    };
    let outcome = tokio::select! { outcome = work(worker) => outcome, never = watch => never };
    pool.tasks().abandon();
    outcome
}

async fn idle_for(pool: &Pool, limit: Duration) {
    while let Some(rest) = limit.checked_sub(pool.idle_time()) {
        sleep(rest).await;
    }
}

async fn work(mut worker: Worker) -> Result<()> {
    let mut backoff = FIRST_BACKOFF;
    while !*worker.drain.borrow() {
        let Config { link, name, threads, .. } = &worker.config;
        let dialled = tokio::select! {
            dialled = timeout(PATIENCE, Session::dial(link, worker.id, name, *threads)) => dialled,
            _ = worker.drain.changed() => break,
        };
        let trouble = match dialled.unwrap_or_else(|_| Err(Status::unavailable("no answer"))) {
            Ok(session) => {
                tracing::info!("working for {}", worker.config.link.url());
                backoff = FIRST_BACKOFF;
                match worker.serve(session).await? {
                    Some(trouble) => trouble,
                    None => break,
                }
            }
            Err(status) if is_refusal(&status) => {
                let url = worker.config.link.url();
                let refusal = format!("{url} turned this worker away: {}", describe(&status));
                return Err(match status.code() {
                    Code::Unauthenticated | Code::PermissionDenied => TurnedAway(refusal).into(),
                    // Another version may be let in once the coordinator is upgraded too.
                    _ => anyhow!(refusal),
                });
            }
            Err(status) => status,
        };
        if backoff == FIRST_BACKOFF {
            let url = worker.config.link.url();
            tracing::warn!(
                "no connection to {url}, and trying until there is: {}",
                describe(&trouble)
            );
        }
        sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        backoff = LONGEST_BACKOFF.min(2 * backoff);
    }
    tracing::info!("drained");
    Ok(())
}

fn is_refusal(status: &Status) -> bool {
    use Code::*;
    matches!(
        status.code(),
        Unauthenticated | PermissionDenied | FailedPrecondition | Unimplemented | InvalidArgument
    )
}

impl Session {
    pub async fn dial(link: &Link, id: u64, name: &str, threads: usize) -> Result<Session, Status> {
        let mut client = link.tasks().await?;
        let (up, outbox) = Uplink::new();
        up.send(Up::Hello(pb::Hello {
            protocol_version: PROTOCOL_VERSION,
            solver_version: deepmate_model::SOLVER_VERSION,
            release: env!("CARGO_PKG_VERSION").into(),
            id,
            name: name.into(),
            threads: threads as u32,
        }));
        let start = Instant::now();
        let mut down = client.work(outbox).await?.into_inner();
        let first = down.message().await?.unwrap_or_default();
        match first.message {
            Some(Down::Welcome(welcome)) => {
                Ok(Session { up, down, welcome, round_trip: start.elapsed() })
            }
            _ => Err(Status::unavailable("the coordinator sent no welcome")),
        }
    }
}

impl Worker {
    /// Returns why the connection ended, or `None` once the worker has drained.
    async fn serve(&mut self, session: Session) -> Result<Option<Status>> {
        let Session { up, mut down, welcome, round_trip } = session;
        if self.epoch.replace(welcome.epoch).is_some_and(|old| old != welcome.epoch) {
            tracing::warn!("a worker has sent a false result, so the shared table is cleared");
            self.pool.replace(Executor::new(self.config.hash_mb, self.config.tables.clone())?);
            while self.reports.try_recv().is_ok() {}
        }
        let send = |message| up.send(message);
        let executor = self.pool.executor();
        let share = || up.share(|| executor.solver.take_costly_bounds());
        let report = |report| report_to(report).into_iter().for_each(|r| send(Up::Report(r)));
        // What was finished without a connection comes before the first heartbeat, which asks for work.
        std::iter::from_fn(|| self.reports.try_recv().ok()).for_each(report);
        self.pool.tasks().replay().for_each(report);
        let mut heartbeats = interval(Duration::from_millis(welcome.heartbeat_ms.max(10).into()));
        let mut exchanges = interval(Exchange::OFFER_PERIOD);
        heartbeats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        exchanges.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut drain_start = None;
        loop {
            let is_busy = !self.pool.tasks().is_empty();
            tokio::select! {
                message = down.message() => match message {
                    Ok(Some(message)) => {
                        if matches!(message.message, Some(Down::Bounds(_))) {
                            share();
                            exchanges.reset();
                        }
                        self.obey(message)?;
                    }
                    Ok(None) => return Ok(Some(Status::unavailable("the coordinator hung up"))),
                    Err(status) => return Ok(Some(status)),
                },
                Some(done) = self.reports.recv() => {
                    share();
                    report(done);
                }
                _ = exchanges.tick(), if is_busy => share(),
                _ = heartbeats.tick() => {
                    for note in self.config.tables.iter().flat_map(|tables| tables.take_notes()) {
                        tracing::warn!("{note}");
                    }
                    let held = self.pool.tasks().held().into_iter().map(task_to).collect();
                    let round_trip_us = round_trip.as_micros() as u32;
                    send(Up::Heartbeat(pb::Heartbeat { held, round_trip_us }));
                }
                _ = self.drain.changed(), if drain_start.is_none() => {
                    tracing::info!("draining");
                    drain_start = Some(Instant::now());
                    send(Up::Draining(pb::Draining {}));
                }
            }
            if let Some(start) = drain_start {
                let mut tasks = self.pool.tasks();
                tasks.give_back().into_iter().for_each(report);
                if start.elapsed() > DRAIN_TIME {
                    tasks.stop_all();
                }
                if tasks.is_empty() && self.reports.is_empty() {
                    break;
                }
            }
        }
        // The coordinator hangs up once it has read everything.
        drop(up);
        let hang_up = async { while let Ok(Some(_)) = down.message().await {} };
        let _ = timeout(PATIENCE, hang_up).await;
        Ok(None)
    }

    fn obey(&self, message: pb::ToWorker) -> Result<()> {
        match message.message {
            Some(Down::Orders(orders)) => {
                let orders: Result<Vec<_>, _> = orders.orders.into_iter().map(order_from).collect();
                let orders = orders.context("the coordinator sent a bad order")?;
                self.pool.obey(orders);
            }
            Some(Down::Bounds(bounds)) => {
                let learned = self.pool.executor().solver.learn(&bounds_from(&bounds)?);
                learned.context("this worker's table and the cluster's disagree")?;
            }
            Some(Down::Welcome(_)) | None => {}
        }
        Ok(())
    }
}
