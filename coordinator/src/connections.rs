//! The streams to the workers, and the table entries that pass between them without the engine.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use dashmap::DashMap;
use deepmate_model::Bound;
use deepmate_proto::{
    bounds::bounds_to,
    pb::{self, to_worker::Message as Down},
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
    /// The faults that had been found when it was made. After another, it is not believed.
    epoch: usize,
    sender: mpsc::Sender<Outgoing>,
    /// Tells the stream's reader to stop.
    pub closed: Notify,
}

impl Connection {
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
    trust: Mutex<Trust>,
    has_offers: Notify,
}

/// One lock, so that no entry from before a fault is passed on after it.
struct Trust {
    exchange: Exchange,
    faults: usize,
    /// With the causes.
    faulty: HashMap<WorkerId, String>,
    /// Also of the workers that have left, whose results may yet turn out false.
    names: HashMap<WorkerId, String>,
}

impl Connections {
    pub fn new(settings: &Settings) -> Connections {
        let (by_worker, has_offers, faulty, names) = Default::default();
        let trust =
            Mutex::new(Trust { exchange: Exchange::new(settings), faults: 0, faulty, names });
        Connections { by_worker, trust, has_offers }
    }

    /// Welcomes a worker. The connection takes the place of its old one, if there is one.
    pub fn add(
        &self,
        hello: &pb::Hello,
        name: String,
        heartbeat_ms: u32,
    ) -> Result<(Arc<Connection>, mpsc::Receiver<Outgoing>), Status> {
        let mut trust = self.trust();
        if let Some(cause) = trust.faulty.get(&hello.id) {
            return Err(Status::permission_denied(format!("it has sent a false result: {cause}")));
        }
        trust.names.insert(hello.id, name.clone());
        let ((sender, receiver), closed) = (mpsc::channel(MOST_UNSENT), Notify::new());
        let epoch = trust.faults;
        let connection = Arc::new(Connection { name, epoch, sender, closed });
        connection.send(Down::Welcome(pb::Welcome { heartbeat_ms, epoch: epoch as u64 }));
        if let Some(old) = self.by_worker.insert(hello.id, connection.clone()) {
            old.closed.notify_one();
        }
        let archive: Vec<_> = trust.exchange.archive().collect();
        drop(trust);
        for bounds in archive.chunks(BOUNDS_PER_MESSAGE) {
            connection.send(Down::Bounds(bounds_to(bounds)));
        }
        Ok((connection, receiver))
    }

    pub fn name(&self, id: WorkerId) -> String {
        let name = self.trust().names.get(&id).filter(|name| !name.is_empty()).cloned();
        name.unwrap_or_else(|| format!("{id:016x}"))
    }

    pub fn is_believed(&self, connection: &Connection) -> bool {
        self.trust().faults == connection.epoch
    }

    /// Returns false if the worker has a newer connection.
    pub fn remove(&self, id: WorkerId, connection: &Arc<Connection>) -> bool {
        self.by_worker.remove_if(&id, |_, current| Arc::ptr_eq(current, connection)).is_some()
    }

    pub fn get(&self, id: WorkerId) -> Option<Arc<Connection>> {
        self.by_worker.get(&id).map(|entry| entry.clone())
    }

    pub fn offer(&self, connection: &Connection, bounds: Vec<Bound>) {
        let mut trust = self.trust();
        if trust.faults == connection.epoch {
            trust.exchange.offer(bounds);
            self.has_offers.notify_one();
        }
    }

    /// Gives entries to the present workers, and keeps the costliest for those to come.
    pub fn spread(&self, bounds: &[Bound]) {
        self.trust().exchange.keep(bounds);
        for message in bounds.chunks(BOUNDS_PER_MESSAGE).map(bounds_to) {
            self.by_worker.iter().for_each(|it| it.send(Down::Bounds(message.clone())));
        }
    }

    /// The costliest entries that have been shared.
    pub fn archive(&self) -> Vec<Bound> {
        self.trust().exchange.archive().collect()
    }

    /// After a false result: turns its worker away, and has all others dial again, which tells
    /// them to clear their tables.
    pub fn distrust(&self, worker: Option<WorkerId>, cause: &str) {
        let mut trust = self.trust();
        trust.faults += 1;
        trust.faulty.extend(worker.map(|worker| (worker, cause.to_owned())));
        trust.exchange.forget();
        self.by_worker.iter().for_each(|connection| connection.closed.notify_one());
    }

    /// Passes the offers on, for ever.
    pub async fn relay(&self, metrics: &Metrics) {
        let start = Instant::now();
        loop {
            self.has_offers.notified().await;
            tokio::time::sleep(Exchange::period(self.by_worker.len())).await;
            let (batch, epoch) = {
                let mut trust = self.trust();
                (trust.exchange.batch(start.elapsed(), self.by_worker.len()), trust.faults)
            };
            if batch.is_empty() || self.by_worker.len() < 2 {
                continue;
            }
            metrics.bounds_shared_total.add(batch.len() as u64);
            let bounds = bounds_to(&batch);
            for connection in self.by_worker.iter().filter(|connection| connection.epoch == epoch) {
                if MOST_UNSENT - connection.sender.capacity() < MOST_UNSENT_FOR_BOUNDS {
                    connection.send(Down::Bounds(bounds.clone()));
                }
            }
        }
    }

    fn trust(&self) -> MutexGuard<'_, Trust> {
        self.trust.lock().expect("no holder of this lock panics")
    }
}
