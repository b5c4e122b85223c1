//! The gRPC service for workers.

use std::{sync::Arc, time::Duration};

use deepmate_model::SOLVER_VERSION;
use deepmate_proto::{
    PROTOCOL_VERSION,
    basics::task_from,
    bounds::bounds_from,
    describe,
    pb::{self, from_worker::Message as Up, report::Result as Found},
    reports::{ReportReader, answered_from},
};
use deepmate_scheduler::{Report, Scheduler, TaskResult};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use crate::{connections::Connection, engine::Handle};

const MOST_THREADS: u32 = 1024;
const MOST_NAME_CHARS: usize = 64;
const HEARTBEATS_PER_LEASE: u32 = 5;

#[derive(Clone)]
pub(crate) struct WorkerService {
    pub handle: Handle,
    pub lease: Duration,
}

#[tonic::async_trait]
impl pb::tasks_server::Tasks for WorkerService {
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
        let heartbeat_ms = (self.lease / HEARTBEATS_PER_LEASE).as_millis() as u32;
        let connections = &self.handle.shared.connections;
        let (connection, down) = admit(&hello)
            .and_then(|()| connections.add(&hello, name.clone(), heartbeat_ms))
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

    fn take_report(&mut self, mut message: pb::Report) -> Result<(), Status> {
        // An answer can only be read beside its problem, which the scheduler has.
        let answer = message.result.take_if(|result| matches!(result, Found::Answered(_)));
        let Some(mut report) = self.reports.read(message)? else { return Ok(()) };
        let (worker, connection) = (self.hello.id, self.connection.clone());
        self.handle.shared.metrics.nodes_total.add(report.nodes);
        self.tell(move |scheduler| {
            if let Some(Found::Answered(answer)) = answer
                && let Some(problem) = scheduler.problem(report.id.position)
            {
                match answered_from(problem, answer) {
                    Ok(result) => report.result = result,
                    Err(cause) => {
                        let lie =
                            format!("worker {} sent a false result: {cause}", connection.name);
                        scheduler.fail(report.id.position, lie);
                    }
                }
            }
            log(worker, &report);
            scheduler.report(worker, report);
        });
        Ok(())
    }

    fn take(&mut self, message: pb::FromWorker) -> Result<(), Status> {
        let (id, handle) = (self.hello.id, &self.handle);
        match message.message {
            Some(Up::Heartbeat(pb::Heartbeat { held, round_trip_us })) => {
                let held = held.iter().map(task_from).collect::<Result<Vec<_>, _>>()?;
                if !std::mem::replace(&mut self.has_joined, true) {
                    let (threads, round_trip) =
                        (self.hello.threads as usize, Duration::from_micros(round_trip_us.into()));
                    self.tell(move |scheduler| scheduler.join(id, threads, round_trip));
                }
                self.tell(move |scheduler| scheduler.heartbeat(id, &held));
            }
            Some(Up::Report(report)) => self.take_report(report)?,
            Some(Up::Bounds(bounds)) => {
                handle.shared.connections.offer(&self.connection, bounds_from(&bounds)?)
            }
            Some(Up::Draining(_)) => self.tell(move |scheduler| scheduler.drain(id)),
            Some(Up::Hello(_)) | None => {}
        }
        Ok(())
    }
}

fn log(worker: u64, report: &Report) {
    let is_decided = match &report.result {
        TaskResult::Searched(searched) => searched.interval.decides(report.id.depth).is_some(),
        TaskResult::Answered(_, answer, _) => !answer.is_stopped,
        _ => false,
    };
    tracing::debug!(task = %report.id, worker, nodes = report.nodes, decided = is_decided, "reported");
}
