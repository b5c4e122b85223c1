//! The gRPC services for workers.

use std::{pin::Pin, sync::Arc, time::Duration};

use deepmate_model::SOLVER_VERSION;
use deepmate_proto::{
    PROTOCOL_VERSION, describe,
    pb::{self, from_worker::Message as Up},
    wire::{self, ReportReader},
};
use deepmate_scheduler::{Report, Scheduler, TaskResult};
use tokio_stream::{Stream, StreamExt, wrappers::ReceiverStream};
use tonic::{Request, Response, Status, Streaming};

use crate::{connections::Connection, handle::Handle};

const MOST_THREADS: u32 = 1024;
const MOST_NAME_CHARS: usize = 64;
const HEARTBEATS_PER_LEASE: u32 = 5;

#[derive(Clone)]
pub(crate) struct WorkerService {
    pub handle: Handle,
    pub lease: Duration,
}

#[tonic::async_trait]
impl pb::workers_server::Workers for WorkerService {
    type WorkStream = Pin<Box<dyn Stream<Item = Result<pb::ToWorker, Status>> + Send>>;

    async fn work(
        &self,
        request: Request<Streaming<pb::FromWorker>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let directives = pb::tasks_server::Tasks::work(self, request).await?.into_inner();
        let messages =
            directives.filter_map(|it| it.map(|directive| directive.message).transpose());
        Ok(Response::new(Box::pin(messages)))
    }
}

#[tonic::async_trait]
impl pb::tasks_server::Tasks for WorkerService {
    type WorkStream = ReceiverStream<Result<pb::Directive, Status>>;

    async fn work(
        &self,
        request: Request<Streaming<pb::FromWorker>>,
    ) -> Result<Response<Self::WorkStream>, Status> {
        let mut up = request.into_inner();
        let Some(Up::Hello(hello)) = up.message().await?.and_then(|first| first.message) else {
            return Err(Status::invalid_argument("a worker must start with a hello"));
        };
        let name: String =
            hello.name.chars().filter(|c| !c.is_control()).take(MOST_NAME_CHARS).collect();
        let heartbeat_ms = (self.lease / HEARTBEATS_PER_LEASE).as_millis() as u32;
        let connections = &self.handle.shared.connections;
        let (connection, down) = admit(&hello)
            .and_then(|()| connections.add(&hello, name.clone(), pb::Welcome { heartbeat_ms }))
            .inspect_err(|status| tracing::warn!(worker = name, "refused: {}", status.message()))?;
        let reader = Reader {
            handle: self.handle.clone(),
            hello,
            connection,
            reports: Default::default(),
            has_joined: false,
        };
        tokio::spawn(reader.read(up));
        Ok(Response::new(ReceiverStream::new(down)))
    }
}

fn admit(hello: &pb::Hello) -> Result<(), Status> {
    let pb::Hello { protocol_version, solver_version, threads, .. } = *hello;
    if (protocol_version, solver_version) != (PROTOCOL_VERSION, SOLVER_VERSION) {
        return Err(Status::failed_precondition(format!(
            "the worker has protocol {protocol_version} and solver {solver_version}, but the \
             coordinator has protocol {PROTOCOL_VERSION} and solver {SOLVER_VERSION}: run deepmate {} on both",
            env!("CARGO_PKG_VERSION")
        )));
    }
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(Status::invalid_argument(format!("a worker has 1 to {MOST_THREADS} threads")));
    }
    Ok(())
}

struct Reader {
    handle: Handle,
    hello: pb::Hello,
    connection: Arc<Connection>,
    reports: ReportReader,
    has_joined: bool,
}

impl Reader {
    async fn read(mut self, mut up: Streaming<pb::FromWorker>) {
        let (id, connection) = (self.hello.id, self.connection.clone());
        tracing::info!(worker = connection.name, id, threads = self.hello.threads, release = ?self.hello.release, "connected");
        let ending = loop {
            let message = tokio::select! {
                message = up.message() => message,
                () = connection.closed.notified() => Err(Status::unavailable("cut off by the coordinator")),
            };
            match message.and_then(|message| message.map(|message| self.take(message)).transpose())
            {
                Ok(Some(())) => {}
                Ok(None) => break "it hung up".to_owned(),
                Err(status) => {
                    connection.refuse(status.clone());
                    break describe(&status);
                }
            }
        };
        tracing::info!(worker = connection.name, id, "left: {ending}");
        // In the engine, so that it cannot come after the worker's next joining.
        self.handle.tell(move |engine| {
            if engine.handle.shared.connections.remove(id, &connection) {
                engine.scheduler.leave(id);
            }
        });
    }

    /// Passes the worker's word on, unless a fault has been found in the meantime.
    fn tell(&self, news: impl FnOnce(&mut Scheduler) + Send + 'static) {
        let connection = self.connection.clone();
        self.handle.tell(move |engine| {
            if engine.handle.shared.connections.is_believed(&connection) {
                news(&mut engine.scheduler);
            }
        });
    }

    fn take(&mut self, message: pb::FromWorker) -> Result<(), Status> {
        let (id, handle) = (self.hello.id, &self.handle);
        match message.message {
            Some(Up::Heartbeat(pb::Heartbeat { held, round_trip_us })) => {
                let held = held.iter().map(wire::task_from).collect::<Result<Vec<_>, _>>()?;
                if !std::mem::replace(&mut self.has_joined, true) {
                    let (threads, round_trip) =
                        (self.hello.threads as usize, Duration::from_micros(round_trip_us.into()));
                    self.tell(move |scheduler| scheduler.join(id, threads, round_trip));
                }
                self.tell(move |scheduler| scheduler.heartbeat(id, &held));
            }
            Some(Up::Report(report)) => {
                if let Some(report) = self.reports.read(report)? {
                    handle.shared.metrics.nodes_total.add(report.nodes);
                    self.tell(move |scheduler| {
                        log(id, &report);
                        scheduler.report(id, report);
                    });
                }
            }
            Some(Up::Bounds(bounds)) => {
                handle.shared.connections.offer(&self.connection, wire::bounds_from(&bounds)?)
            }
            Some(Up::Draining(_)) => self.tell(move |scheduler| scheduler.drain(id)),
            Some(Up::Hello(_)) | None => {}
        }
        Ok(())
    }
}

fn log(worker: u64, report: &Report) {
    let is_decided = match &report.finding {
        TaskResult::Searched(searched) => searched.interval.decides(report.id.depth).is_some(),
        _ => false,
    };
    tracing::debug!(task = %report.id, worker, nodes = report.nodes, decided = is_decided, "reported");
}
