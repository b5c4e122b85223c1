//! The gRPC service for workers.

use std::{sync::Arc, time::Duration};

use deepmate_model::SOLVER_VERSION;
use deepmate_proto::{
    PROTOCOL_VERSION, describe,
    pb::{self, from_worker::Message as Up, to_worker::Message as Down},
    wire::{self, ReportReader},
};
use deepmate_scheduler::{Finding, Report};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::{connections::Connection, handle::Handle};

const MOST_THREADS: u32 = 1024;
const MOST_NAME_CHARS: usize = 64;
const HEARTBEATS_PER_LEASE: u32 = 5;

pub(crate) struct WorkerService {
    pub handle: Handle,
    pub lease: Duration,
}

#[tonic::async_trait]
impl pb::workers_server::Workers for WorkerService {
    type WorkStream = ReceiverStream<Result<pb::ToWorker, Status>>;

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
        admit(&hello)
            .inspect_err(|status| tracing::warn!(worker = name, "refused: {}", status.message()))?;
        let (connection, down) = Connection::new(name, hello.reads_runs);
        let heartbeat_ms = (self.lease / HEARTBEATS_PER_LEASE).as_millis() as u32;
        connection.send(Down::Welcome(pb::Welcome { heartbeat_ms }));
        self.handle.shared.connections.add(hello.id, connection.clone());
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

    fn take(&mut self, message: pb::FromWorker) -> Result<(), Status> {
        let (id, handle) = (self.hello.id, &self.handle);
        match message.message {
            Some(Up::Heartbeat(pb::Heartbeat { held, round_trip_us })) => {
                let held = held.iter().map(wire::task_from).collect::<Result<Vec<_>, _>>()?;
                if !std::mem::replace(&mut self.has_joined, true) {
                    let (threads, round_trip) =
                        (self.hello.threads as usize, Duration::from_micros(round_trip_us.into()));
                    handle.tell(move |engine| engine.scheduler.join(id, threads, round_trip));
                }
                handle.tell(move |engine| engine.scheduler.heartbeat(id, &held));
            }
            Some(Up::Report(report)) => {
                if let Some(report) = self.reports.read(report)? {
                    handle.shared.metrics.nodes_total.add(report.nodes);
                    handle.tell(move |engine| {
                        log(id, &report);
                        engine.scheduler.report(id, report);
                    });
                }
            }
            Some(Up::Bounds(bounds)) => {
                handle.shared.connections.offer(wire::bounds_from(&bounds)?)
            }
            Some(Up::Draining(_)) => handle.tell(move |engine| engine.scheduler.drain(id)),
            Some(Up::Hello(_)) | None => {}
        }
        Ok(())
    }
}

fn log(worker: u64, report: &Report) {
    let is_decided = match &report.finding {
        Finding::Searched(searched) => searched.interval.decides(report.id.depth).is_some(),
        _ => false,
    };
    tracing::debug!(task = %report.id, worker, nodes = report.nodes, decided = is_decided, "reported");
}
