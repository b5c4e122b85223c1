//! The thread that owns the scheduler and the store. Nothing is shown before it is stored.

mod budgets;
mod checkpoint;
mod faults;
mod requests;
mod views;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use deepmate_model::Check;
use deepmate_proto::{
    orders::order_to,
    pb::{self, to_worker::Message as Down},
};
use deepmate_scheduler::{
    Conclusion, Evidence, JobId, Order, PositionId, Ready, Scheduler, Settings, Submission,
};
use tokio::sync::{oneshot, watch};
use tonic::Status;

pub(crate) use self::checkpoint::Checkpoint;
use crate::{
    check::{Stored, check, check_result},
    connections::Connections,
    metrics::Metrics,
    store::{Checked, Earlier, News, Store},
};

/// After a restart the workers get this long to say what they have done and are doing.
const SETTLING_TIME: Duration = Duration::from_millis(1500);
const BUSY_TICK: Duration = Duration::from_millis(10);
const IDLE_TICK: Duration = Duration::from_millis(500);
const SAVE_EVERY: Duration = Duration::from_millis(200);
/// While the search goes on, results wait for others to share their write to the disk, so that
/// writing takes no more than this part of the time.
const SAVES_SHARE: u32 = 8;
const RETRY_EVERY: Duration = Duration::from_secs(1);
const MOST_COMMANDS_AT_ONCE: usize = 4096;

pub(crate) type Command = Box<dyn FnOnce(&mut Engine) -> ControlFlow<()> + Send>;

pub(crate) struct Shared {
    pub connections: Connections,
    pub metrics: Metrics,
    /// Changes whenever results have been stored.
    pub results: watch::Sender<()>,
}

/// The way to the engine from other threads. Cheap to clone.
#[derive(Clone)]
pub(crate) struct Handle {
    commands: mpsc::Sender<Command>,
    pub shared: Arc<Shared>,
}

impl Handle {
    pub fn new(settings: &Settings) -> (Handle, mpsc::Receiver<Command>) {
        let (commands, receiver) = mpsc::channel();
        let (connections, (metrics, results)) = (Connections::new(settings), Default::default());
        (Handle { commands, shared: Arc::new(Shared { connections, metrics, results }) }, receiver)
    }

    pub fn tell(&self, command: impl FnOnce(&mut Engine) + Send + 'static) {
        let _ = self.commands.send(Box::new(|engine| {
            command(engine);
            ControlFlow::Continue(())
        }));
    }

    /// A refusal is a [`Status`], and any other error the store's.
    pub async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Engine) -> anyhow::Result<T> + Send + 'static,
    ) -> Result<T, Status> {
        let (reply, answer) = oneshot::channel();
        self.tell(|engine| drop(reply.send(question(engine))));
        let answer =
            answer.await.map_err(|_| Status::unavailable("the coordinator is shutting down"))?;
        let failed =
            |error| Status::resource_exhausted(format!("the coordinator's store failed: {error}"));
        answer.map_err(|error| error.downcast().unwrap_or_else(failed))
    }

    pub fn shut_down(&self) {
        let _ = self.commands.send(Box::new(|_| ControlFlow::Break(())));
    }
}

pub(crate) struct Engine {
    pub scheduler: Scheduler,
    pub store: Store,
    pub handle: Handle,
    /// Why the last write failed.
    trouble: Option<String>,
    unsaved: News,
    /// Of the jobs that have one, until they are paused for it.
    budgets_left: BTreeMap<JobId, Duration>,
    /// The positions that wait for a new job to take them over.
    earlier: Option<Earlier>,
    /// The answers that are with the checker.
    checking: usize,
    /// Whether a faulty worker may have had a part in stored results.
    has_suspects: bool,
    last_save: Instant,
    /// What the last write that anyone waited for took.
    save_time: Duration,
    /// The scheduler's time is counted from here, and stands still until then.
    epoch: Instant,
    runtime: tokio::runtime::Handle,
}

impl Engine {
    /// If it `hands_over`, the stored jobs do not go on by themselves.
    pub fn new(
        store: Store,
        settings: Settings,
        handle: Handle,
        hands_over: bool,
    ) -> anyhow::Result<Engine> {
        let earlier = hands_over.then(|| store.earlier()).transpose()?;
        let unfinished = if hands_over { Vec::new() } else { store.unfinished(None)? };
        let faults = store.faults()?;
        faults
            .iter()
            .for_each(|(worker, cause)| handle.shared.connections.distrust(*worker, cause));
        let mut engine = Engine {
            scheduler: Scheduler::new(settings, Duration::ZERO),
            store,
            handle,
            trouble: None,
            unsaved: News::default(),
            budgets_left: BTreeMap::new(),
            earlier,
            checking: 0,
            has_suspects: !faults.is_empty(),
            last_save: Instant::now(),
            save_time: Duration::ZERO,
            epoch: Instant::now(),
            runtime: tokio::runtime::Handle::current(),
        };
        for (job, positions) in engine.store.submissions(&unfinished)? {
            let bounds: usize = positions.iter().map(|it| it.state.vertices.len()).sum();
            tracing::info!(job, positions = positions.len(), bounds, "resumed");
            engine.start(job, positions)?;
            engine.epoch = Instant::now() + SETTLING_TIME;
        }
        Ok(engine)
    }

    pub fn run(mut self, commands: mpsc::Receiver<Command>) {
        loop {
            let is_busy = self.scheduler.has_jobs() || !self.unsaved.is_empty();
            let first = match commands.recv_timeout(if is_busy { BUSY_TICK } else { IDLE_TICK }) {
                Ok(command) => Some(command),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            // A new job's clock must not count the idle time before it.
            if !is_busy {
                self.advance();
            }
            let mut batch =
                first.into_iter().chain(commands.try_iter()).take(MOST_COMMANDS_AT_ONCE);
            if batch.try_for_each(|command| command(&mut self)).is_break() {
                break;
            }
            self.advance();
            let wait = match self.unsaved.is_urgent() {
                true if self.scheduler.has_jobs() => SAVE_EVERY.min(self.save_time * SAVES_SHARE),
                true => Duration::ZERO,
                false => SAVE_EVERY,
            };
            if self.last_save.elapsed() >= wait {
                self.save();
            }
        }
        self.save();
    }

    fn advance(&mut self) {
        if let Some(now) = Instant::now().checked_duration_since(self.epoch) {
            let ready = self.scheduler.advance(now);
            self.carry_out(ready);
            self.pause_spent_jobs();
        }
    }

    /// Starts a stored job, or more positions of one that is running.
    fn start(&mut self, job: JobId, positions: Vec<Submission>) -> anyhow::Result<()> {
        self.scheduler.add(job, self.store.rules(job)?, positions);
        match self.job(job)? {
            pb::Job { cancelled: true, .. } => self.scheduler.stop(job),
            pb::Job { paused: true, .. } => self.scheduler.pause(job),
            running => self.open_budget(&running),
        }
        Ok(())
    }

    /// Starts positions from what is stored of them.
    fn restart(&mut self, positions: &[PositionId]) -> anyhow::Result<()> {
        let jobs = self.store.submissions(positions)?;
        jobs.into_iter().try_for_each(|(job, all)| self.start(job, all))
    }

    fn carry_out(&mut self, mut ready: Ready) {
        self.take_faults(ready.faults, &mut ready.conclusions);
        self.spend(ready.used);
        self.unsaved.samples.extend(ready.samples);
        self.unsaved.sources.extend(ready.sources);
        if ready.has_unsaved_split {
            self.save();
        }
        let shared = self.handle.shared.clone();
        shared.metrics.tasks_lost_total.add(ready.lost_tasks);
        for connection in ready.dropped.into_iter().filter_map(|id| shared.connections.get(id)) {
            tracing::warn!(worker = connection.name, "fell silent; its tasks go to others");
            connection.closed.notify_one();
        }
        let mut by_worker = BTreeMap::<_, Vec<_>>::new();
        for (worker, order) in ready.orders {
            if let Order::Assign(assignment) = &order {
                tracing::debug!(task = %assignment.id, worker, "assigned");
                shared.metrics.tasks_assigned_total.add(1);
            }
            by_worker.entry(worker).or_default().push(order_to(order));
        }
        for (worker, orders) in by_worker {
            if let Some(connection) = shared.connections.get(worker) {
                connection.send(Down::Orders(pb::Orders { orders }));
            }
        }
        ready.mates.into_iter().for_each(|mate| self.check(mate, check, Engine::take_mate));
        for conclusion in ready.conclusions {
            match conclusion.outcome {
                // Its proof is small, and is checked sooner than it is handed to another thread.
                Ok((_, Evidence::Unseen(_))) => {
                    self.take_first_try(check_result(conclusion, Stored::default()))
                }
                Ok((_, Evidence::NotNeeded)) | Err(_) => {
                    self.take_result(check_result(conclusion, Stored::default()))
                }
                Ok(_) => self.check(conclusion, check_result, Engine::take_result),
            }
        }
    }

    fn check(
        &mut self,
        conclusion: Conclusion,
        check: fn(Conclusion, Stored) -> Checked,
        then: fn(&mut Engine, Checked),
    ) {
        let position = self.store.position(conclusion.id).ok().flatten();
        let mate = position.and_then(|position| position.mate(&conclusion.problem).ok()?);
        let has_refutations = matches!(conclusion.outcome, Ok((_, Evidence::Refutations(_))));
        let proof = has_refutations.then(|| self.store.proof(conclusion.id).ok()?).flatten();
        let handle = self.handle.clone();
        self.checking += 1;
        self.runtime.spawn_blocking(move || {
            let checked = check(conclusion, Stored { mate, proof });
            handle.tell(move |engine| {
                engine.checking -= 1;
                then(engine, checked);
            });
        });
    }

    fn take_result(&mut self, checked: Checked) {
        if let Err(error) = &checked.answer {
            tracing::error!(
                job = checked.id.job,
                position = checked.id.index,
                "a bug or a faulty worker: {error}"
            );
        }
        self.unsaved.results.push(checked);
    }

    fn take_first_try(&mut self, checked: Checked) {
        let again = Submission {
            has_first_try: false,
            ..Submission::new(checked.id.index, checked.problem.clone())
        };
        if checked.answer.is_ok() || self.start(checked.id.job, vec![again]).is_err() {
            self.take_result(checked);
        }
    }

    /// Checks end in any order, so a mate may come after a shorter one or after the result.
    fn take_mate(&mut self, mate: Checked) {
        let length = match &mate.answer {
            Ok(answer) => answer.any_mate(),
            Err(error) => return self.scheduler.fail(mate.id, error.clone()),
        };
        let Ok(Some(stored)) = self.store.position(mate.id) else { return };
        let best = stored.mate(&mate.problem).ok().flatten();
        let waiting =
            self.unsaved.mates.iter().chain(&self.unsaved.results).filter(|it| it.id == mate.id);
        let mut others = waiting.flat_map(|other| &other.answer).chain(&best);
        // A moremover has a draft while its verdict is still searched, and that draft says so.
        let drafts = stored.draft.iter().flat_map(|draft| &draft.result);
        let is_in_review = drafts.flat_map(|it| &it.answer).any(|answer| !answer.stopped);
        if stored.result.is_none() && !is_in_review && others.all(|it| it.any_mate() >= length) {
            self.unsaved.mates.push(mate);
        }
    }

    /// Stores what is new. If that fails, it is kept in memory and tried again.
    fn save(&mut self) {
        if self.trouble.is_some() && self.last_save.elapsed() < RETRY_EVERY {
            return;
        }
        let (start, is_urgent) = (Instant::now(), self.unsaved.is_urgent());
        let trouble = self.write().err().map(|error| error.to_string());
        match (std::mem::replace(&mut self.trouble, trouble), &self.trouble) {
            (Some(_), None) => tracing::info!("the store can be written again"),
            (None, Some(error)) => {
                tracing::error!("cannot write the store, so results are held back: {error}")
            }
            _ => {}
        }
        self.store.checkpoint_if_due();
        self.last_save = Instant::now();
        if is_urgent {
            self.save_time = start.elapsed();
        }
    }

    fn write(&mut self) -> anyhow::Result<()> {
        // While the disk is full, the states wait in the scheduler, where they take no more room.
        if self.trouble.is_some() {
            self.store.save(&self.unsaved)?;
            self.announce_saved()?;
        }
        self.unsaved.states.extend(self.scheduler.take_states());
        if !self.unsaved.is_empty() {
            self.store.save(&self.unsaved)?;
            self.announce_saved()?;
        }
        self.withdraw_results()
    }

    fn announce_saved(&mut self) -> anyhow::Result<()> {
        let News { mates, results, .. } = std::mem::take(&mut self.unsaved);
        for Checked { id, answer, .. } in mates {
            answer.iter().for_each(|mate| self.scheduler.announce(id, mate));
        }
        let (drafts, results): (Vec<_>, Vec<_>) = results.into_iter().partition(Checked::is_draft);
        let shared = self.handle.shared.clone();
        for Checked { answer, .. } in &results {
            shared.metrics.positions_finished_total.add(1);
            shared.metrics.positions_failed_total.add(answer.is_err().into());
            let is_checked = answer.as_ref().is_ok_and(|it| it.check == Check::Passed);
            shared.metrics.proofs_checked_total.add(is_checked.into());
        }
        for job in BTreeSet::from_iter(results.iter().map(|result| result.id.job)) {
            shared.results.send_replace(());
            if self.job(job).is_ok_and(|job| job.finished == job.positions) {
                tracing::info!(job, "finished");
            }
        }
        self.restart(&Vec::from_iter(drafts.iter().map(|draft| draft.id)))
    }
}
