//! The thread that owns the scheduler and the store. Nothing is shown before it is stored.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use deepmate_proto::{
    pb::{self, to_worker::Message as Down},
    wire,
};
use deepmate_scheduler::{
    Conclusion, Effects, JobId, JobRules, Order, PositionId, Progress, Scheduler, Settings,
};

use crate::{
    check::check,
    handle::Handle,
    store::{Finished, OpenJob, Store},
};

/// After a restart the workers get this long to say what they have done and are doing.
const SETTLING_TIME: Duration = Duration::from_millis(1500);
const BUSY_TICK: Duration = Duration::from_millis(10);
const IDLE_TICK: Duration = Duration::from_millis(500);
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// Results wait this long for others to share their write to the disk.
const RESULTS_EVERY: Duration = Duration::from_millis(5);
const RETRY_EVERY: Duration = Duration::from_secs(1);
const MOST_COMMANDS_AT_ONCE: usize = 4096;

pub(crate) type Command = Box<dyn FnOnce(&mut Engine) -> ControlFlow<()> + Send>;

pub(crate) struct Running {
    want_proof: bool,
    positions_left: usize,
}

pub(crate) struct Engine {
    pub scheduler: Scheduler,
    pub store: Store,
    pub running: BTreeMap<JobId, Running>,
    /// Why the last write failed.
    pub trouble: Option<String>,
    pub handle: Handle,
    unsaved_progress: Vec<(PositionId, Progress)>,
    unsaved_results: Vec<Finished>,
    last_save: Instant,
    /// The scheduler's time is counted from here, and stands still until then.
    epoch: Instant,
    runtime: tokio::runtime::Handle,
}

impl Engine {
    pub fn new(store: Store, settings: Settings, handle: Handle) -> anyhow::Result<Engine> {
        let jobs = store.open_jobs()?;
        let mut engine = Engine {
            scheduler: Scheduler::new(settings, Duration::ZERO),
            store,
            running: BTreeMap::new(),
            trouble: None,
            handle,
            unsaved_progress: Vec::new(),
            unsaved_results: Vec::new(),
            last_save: Instant::now(),
            epoch: Instant::now(),
            runtime: tokio::runtime::Handle::current(),
        };
        for job in jobs {
            let bounds: usize = job.positions.iter().map(|p| p.progress.vertices.len()).sum();
            tracing::info!(job = job.id, positions = job.positions.len(), bounds, "resumed");
            engine.start(job);
            engine.epoch = Instant::now() + SETTLING_TIME;
        }
        Ok(engine)
    }

    pub fn run(mut self, commands: mpsc::Receiver<Command>) {
        loop {
            let tick = if self.running.is_empty() { IDLE_TICK } else { BUSY_TICK };
            let first = match commands.recv_timeout(tick) {
                Ok(command) => Some(command),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            let mut batch =
                first.into_iter().chain(commands.try_iter()).take(MOST_COMMANDS_AT_ONCE);
            if batch.try_for_each(|command| command(&mut self)).is_break() {
                break;
            }
            if let Some(now) = Instant::now().checked_duration_since(self.epoch) {
                let effects = self.scheduler.advance(now);
                if self.scheduler.has_unsaved_split() {
                    self.save();
                }
                self.carry_out(effects);
            }
            let wait = if self.unsaved_results.is_empty() { SAVE_EVERY } else { RESULTS_EVERY };
            if self.last_save.elapsed() >= wait {
                self.save();
            }
        }
        self.save();
    }

    pub fn start(&mut self, OpenJob { id, options, is_cancelled, positions }: OpenJob) {
        let want_proof = options.want_proof;
        let grace = Duration::from_secs(if want_proof { 60 } else { 10 });
        self.running.insert(id, Running { want_proof, positions_left: positions.len() });
        self.scheduler.submit(id, JobRules { time: options.time, grace }, positions);
        if is_cancelled {
            self.scheduler.stop(id);
        }
    }

    fn carry_out(&mut self, Effects { orders, conclusions, dropped, lost_tasks }: Effects) {
        let shared = self.handle.shared.clone();
        shared.metrics.tasks_lost_total.add(lost_tasks);
        for connection in dropped.into_iter().filter_map(|id| shared.connections.get(id)) {
            tracing::warn!(worker = connection.name, "fell silent; its tasks go to others");
            connection.closed.notify_one();
        }
        let mut by_worker = BTreeMap::<_, Vec<_>>::new();
        for (worker, order) in orders {
            if let Order::Assign(assignment) = &order {
                tracing::debug!(task = %assignment.id, worker, "assigned");
                shared.metrics.tasks_assigned_total.add(1);
            }
            by_worker.entry(worker).or_default().push(wire::order_to(order));
        }
        for (worker, orders) in by_worker {
            if let Some(connection) = shared.connections.get(worker) {
                connection.send(Down::Orders(pb::Orders { orders }));
            }
        }
        conclusions.into_iter().for_each(|conclusion| self.check(conclusion));
    }

    fn check(&self, conclusion: Conclusion) {
        let want_proof = self.running.get(&conclusion.id.job).is_some_and(|job| job.want_proof);
        let handle = self.handle.clone();
        self.runtime.spawn_blocking(move || {
            let finished = check(conclusion, want_proof);
            if finished.result.answer.is_none() {
                handle.shared.connections.distrust();
            }
            handle.tell(|engine| engine.unsaved_results.push(finished));
        });
    }

    /// Stores what is new. If that fails, it is kept in memory and tried again.
    pub fn save(&mut self) {
        if self.trouble.is_some() && self.last_save.elapsed() < RETRY_EVERY {
            return;
        }
        self.last_save = Instant::now();
        if self.unsaved_progress.is_empty() {
            self.unsaved_progress = self.scheduler.take_progress();
        }
        let has_news = !self.unsaved_progress.is_empty() || !self.unsaved_results.is_empty();
        match has_news.then(|| self.store.save(&self.unsaved_progress, &self.unsaved_results)) {
            None => {}
            Some(Ok(())) => {
                if self.trouble.take().is_some() {
                    tracing::info!("the store can be written again");
                }
                self.unsaved_progress.clear();
                std::mem::take(&mut self.unsaved_results).iter().for_each(|r| self.announce(r));
            }
            Some(Err(error)) => {
                if self.trouble.is_none() {
                    tracing::error!("cannot write the store, so results are held back: {error}");
                }
                self.trouble = Some(error.to_string());
            }
        }
        self.update_gauges();
    }

    fn announce(&mut self, Finished { job, result, .. }: &Finished) {
        let shared = &self.handle.shared;
        shared.metrics.positions_finished_total.add(1);
        shared.metrics.positions_failed_total.add(result.answer.is_none().into());
        shared.metrics.proofs_checked_total.add((result.check() == pb::Check::Passed).into());
        shared.results.send_replace(());
        if let Some(running) = self.running.get_mut(job) {
            running.positions_left -= 1;
            if running.positions_left == 0 {
                self.running.remove(job);
                tracing::info!(job, "finished");
            }
        }
    }

    pub fn update_gauges(&self) {
        let metrics = &self.handle.shared.metrics;
        metrics.workers.set(self.scheduler.workers().count());
        metrics.worker_threads.set(self.scheduler.workers().map(|worker| worker.threads).sum());
        metrics.tasks.set(self.scheduler.workers().map(|worker| worker.tasks).sum());
        metrics.jobs.set(self.running.len());
        metrics.positions.set(self.running.values().map(|job| job.positions_left).sum());
        metrics.store_failing.set(self.trouble.is_some().into());
    }
}
