//! The streams to the workers, and the table entries that pass between them without the engine.

use std::{
    cell::LazyCell,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use dashmap::DashMap;
use deepmate_model::Bound;
use deepmate_proto::{
    pb::{self, to_worker::Message as Down},
    wire,
};
use deepmate_scheduler::{Exchange, Settings, WorkerId};
use tokio::sync::{Notify, mpsc};
use tonic::Status;

use crate::metrics::Metrics;

/// A worker that falls this many messages behind is cut off, and must connect again.
const MOST_UNSENT: usize = 4096;
/// Table entries are only a help, so a slow worker goes without long before that.
const MOST_UNSENT_FOR_BOUNDS: usize = 6;
const BOUNDS_PER_MESSAGE: usize = 40_000;

type Outgoing = Result<pb::ToWorker, Status>;

pub(crate) struct Connection {
    pub name: String,
    reads_runs: bool,
    sender: mpsc::Sender<Outgoing>,
    /// Tells the stream's reader to stop.
    pub closed: Notify,
}

impl Connection {
    pub fn new(name: String, reads_runs: bool) -> (Arc<Connection>, mpsc::Receiver<Outgoing>) {
        let (sender, receiver) = mpsc::channel(MOST_UNSENT);
        (Arc::new(Connection { name, reads_runs, sender, closed: Notify::new() }), receiver)
    }

    pub fn send(&self, message: Down) {
        if self.sender.try_send(Ok(pb::ToWorker { message: Some(message) })).is_err() {
            self.closed.notify_one();
        }
    }

    pub fn refuse(&self, status: Status) {
        let _ = self.sender.try_send(Err(status));
    }
}

pub(crate) struct Connections {
    by_worker: DashMap<WorkerId, Arc<Connection>>,
    exchange: Mutex<Exchange>,
    has_offers: Notify,
}

impl Connections {
    pub fn new(settings: &Settings) -> Connections {
        let (by_worker, has_offers) = Default::default();
        Connections { by_worker, exchange: Mutex::new(Exchange::new(settings)), has_offers }
    }

    /// Takes the place of the worker's old connection, if there is one.
    pub fn add(&self, id: WorkerId, connection: Arc<Connection>) {
        if let Some(old) = self.by_worker.insert(id, connection.clone()) {
            old.closed.notify_one();
        }
        let archive: Vec<_> = self.exchange().archive().collect();
        for bounds in archive.chunks(BOUNDS_PER_MESSAGE) {
            connection.send(Down::Bounds(wire::bounds_to(bounds)));
        }
    }

    /// Returns false if the worker has a newer connection.
    pub fn remove(&self, id: WorkerId, connection: &Arc<Connection>) -> bool {
        self.by_worker.remove_if(&id, |_, current| Arc::ptr_eq(current, connection)).is_some()
    }

    pub fn get(&self, id: WorkerId) -> Option<Arc<Connection>> {
        self.by_worker.get(&id).map(|entry| entry.clone())
    }

    pub fn offer(&self, bounds: Vec<Bound>) {
        self.exchange().offer(bounds);
        self.has_offers.notify_one();
    }

    /// Forgets the entries that are kept for late workers, since one of them may be false.
    pub fn distrust(&self) {
        self.exchange().forget();
    }

    /// Passes the offers on, for ever.
    pub async fn relay(&self, metrics: &Metrics) {
        let start = Instant::now();
        loop {
            self.has_offers.notified().await;
            tokio::time::sleep(Exchange::period(self.by_worker.len())).await;
            let batch = self.exchange().batch(start.elapsed(), self.by_worker.len());
            if batch.is_empty() || self.by_worker.len() < 2 {
                continue;
            }
            metrics.bounds_shared_total.add(batch.len() as u64);
            let (runs, plain) =
                (wire::bounds_to_runs(&batch), LazyCell::new(|| wire::bounds_to(&batch)));
            for connection in self.by_worker.iter() {
                if MOST_UNSENT - connection.sender.capacity() < MOST_UNSENT_FOR_BOUNDS {
                    let bounds = if connection.reads_runs { &runs } else { &*plain };
                    connection.send(Down::Bounds(bounds.clone()));
                }
            }
        }
    }

    fn exchange(&self) -> MutexGuard<'_, Exchange> {
        self.exchange.lock().expect("no holder of this lock panics")
    }
}
