//! The thread that owns the scheduler and the store. Nothing is shown before it is stored.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    sync::mpsc::{self, RecvTimeoutError},
    time::{Duration, Instant},
};

use deepmate_proto::{
    pb::{self, to_worker::Message as Down},
    wire,
};
use deepmate_scheduler::{
    Conclusion, Effects, JobId, JobRules, Order, PositionId, Scheduler, Settings,
};

use crate::{
    check::{check, mate_of},
    handle::{Handle, JobOptions, NewTime},
    store::{Checked, News, OpenJob, Store, stored_mate},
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
    is_paused: bool,
    positions_left: usize,
}

pub(crate) struct Engine {
    pub scheduler: Scheduler,
    pub store: Store,
    pub running: BTreeMap<JobId, Running>,
    /// Why the last write failed.
    pub trouble: Option<String>,
    pub handle: Handle,
    pub unsaved: News,
    /// The answers that are with the checker.
    pub checking: usize,
    /// Whether a faulty worker may have had a part in stored results.
    pub has_suspects: bool,
    last_save: Instant,
    /// The scheduler's time is counted from here, and stands still until then.
    epoch: Instant,
    runtime: tokio::runtime::Handle,
}

impl Engine {
    pub fn new(store: Store, settings: Settings, handle: Handle) -> anyhow::Result<Engine> {
        let (jobs, faults) = (store.open_jobs()?, store.faults()?);
        faults
            .iter()
            .for_each(|(worker, cause)| handle.shared.connections.distrust(*worker, cause));
        let mut engine = Engine {
            scheduler: Scheduler::new(settings, Duration::ZERO),
            store,
            running: BTreeMap::new(),
            trouble: None,
            handle,
            unsaved: News::default(),
            checking: 0,
            has_suspects: !faults.is_empty(),
            last_save: Instant::now(),
            epoch: Instant::now(),
            runtime: tokio::runtime::Handle::current(),
        };
        for job in jobs {
            let bounds: usize = job.positions.iter().map(|p| p.0.progress.vertices.len()).sum();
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
                self.carry_out(effects);
            }
            let wait = if self.unsaved.is_urgent() { RESULTS_EVERY } else { SAVE_EVERY };
            if self.last_save.elapsed() >= wait {
                self.save();
            }
        }
        self.save();
    }

    /// Starts a job, or more positions of one that is running.
    pub fn start(&mut self, OpenJob { id, options, is_cancelled, is_paused, positions }: OpenJob) {
        let new = Running { is_paused: false, positions_left: 0 };
        self.running.entry(id).or_insert(new).positions_left += positions.len();
        self.scheduler.add(id, rules(options), positions);
        if is_cancelled {
            self.stop(id);
        } else if is_paused {
            self.pause(id);
        }
    }

    /// Starts stored positions that have lost their results.
    pub fn restart(&mut self, positions: &[PositionId]) -> anyhow::Result<()> {
        let positions = BTreeSet::from_iter(positions);
        for job in positions.iter().map(|id| id.job).collect::<BTreeSet<_>>() {
            self.start(self.store.open_job(job, |id| positions.contains(&id))?);
        }
        Ok(())
    }

    pub fn stop(&mut self, job: JobId) {
        self.running.entry(job).and_modify(|job| job.is_paused = false);
        self.scheduler.stop(job);
    }

    pub fn pause(&mut self, job: JobId) {
        self.running.entry(job).and_modify(|job| job.is_paused = true);
        self.scheduler.pause(job);
    }

    pub fn is_paused(&self, job: JobId) -> bool {
        self.running.get(&job).is_some_and(|job| job.is_paused)
    }

    pub fn resume(&mut self, job: JobId, time: NewTime) -> anyhow::Result<()> {
        let reopened = self.store.resume(job, time)?;
        let options = self.store.open_job(job, |_| false)?.options;
        self.running.entry(job).and_modify(|job| job.is_paused = false);
        self.scheduler.resume(job, (time != NewTime::AsBefore).then(|| rules(options)));
        self.restart(&reopened)
    }

    fn carry_out(&mut self, Effects { orders, mut conclusions, dropped, lost_tasks }: Effects) {
        self.take_faults(&mut conclusions);
        self.unsaved.samples.extend(self.scheduler.take_samples());
        for mate in self.scheduler.take_mates() {
            self.check(mate, Engine::take_mate);
        }
        for conclusion in conclusions {
            self.check(conclusion, |engine, result| engine.unsaved.results.push(result));
        }
        if self.scheduler.has_unsaved_split() {
            self.save();
        }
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
                let details = self.scheduler.survey_details(worker, assignment);
                if let Some((details, connection)) = details.zip(shared.connections.get(worker)) {
                    let survey = Some(wire::survey_to(assignment.id, &details));
                    connection.direct(pb::Directive { survey, ..Default::default() });
                }
            }
            by_worker.entry(worker).or_default().push(wire::order_to(order));
        }
        for (worker, orders) in by_worker {
            if let Some(connection) = shared.connections.get(worker) {
                connection.send(Down::Orders(pb::Orders { orders }));
            }
        }
    }

    fn check(&mut self, conclusion: Conclusion, then: fn(&mut Engine, Checked)) {
        let position = self.store.position(conclusion.id).ok().flatten();
        let (handle, best) = (self.handle.clone(), position.and_then(|position| position.best));
        self.checking += 1;
        self.runtime.spawn_blocking(move || {
            let checked = check(conclusion, best);
            handle.tell(move |engine| {
                engine.checking -= 1;
                then(engine, checked);
            });
        });
    }

    /// Checks end in any order, so a mate may come after a shorter one or after the result.
    fn take_mate(&mut self, mate: Checked) {
        let Some(length) = mate_of(&mate.result) else {
            return self.scheduler.fail(mate.id, mate.result.error);
        };
        let Ok(Some(stored)) = self.store.position(mate.id) else { return };
        let waiting = self.unsaved.mates.iter().filter(|other| other.id == mate.id);
        let mut others = waiting.map(|other| &other.result).chain(&stored.best);
        if stored.result.is_none() && others.all(|other| mate_of(other) >= Some(length)) {
            self.unsaved.mates.push(mate);
        }
    }

    /// Stores what is new. If that fails, it is kept in memory and tried again.
    pub fn save(&mut self) {
        if self.trouble.is_some() && self.last_save.elapsed() < RETRY_EVERY {
            return;
        }
        self.last_save = Instant::now();
        match self.write() {
            Ok(()) => {
                if self.trouble.take().is_some() {
                    tracing::info!("the store can be written again");
                }
            }
            Err(error) => {
                if self.trouble.is_none() {
                    tracing::error!("cannot write the store, so results are held back: {error}");
                }
                self.trouble = Some(error.to_string());
            }
        }
        self.store.checkpoint_if_due();
        self.update_gauges();
    }

    fn write(&mut self) -> anyhow::Result<()> {
        self.unsaved.sources.extend(self.scheduler.take_sources());
        // While the disk is full, progress waits in the scheduler, where it takes no more room.
        if self.trouble.is_some() {
            self.store.save(&self.unsaved)?;
            self.announce_saved()?;
        }
        self.unsaved.progress.extend(self.scheduler.take_progress());
        if !self.unsaved.is_empty() {
            self.store.save(&self.unsaved)?;
            self.announce_saved()?;
        }
        self.withdraw_results()
    }

    fn announce_saved(&mut self) -> anyhow::Result<()> {
        let News { mates, results, .. } = std::mem::take(&mut self.unsaved);
        results.iter().for_each(|result| self.announce_result(result));
        for Checked { id, result, .. } in mates {
            if let Some(position) = self.store.position(id)? {
                self.scheduler.announce(id, &stored_mate(&position.read_problem()?.0, &result)?);
            }
        }
        Ok(())
    }

    fn announce_result(&mut self, Checked { id: PositionId { job, .. }, result, .. }: &Checked) {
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

fn rules(options: JobOptions) -> JobRules {
    let grace = Duration::from_secs(if options.want_proof { 60 } else { 10 });
    JobRules { time: options.time, grace }
}
