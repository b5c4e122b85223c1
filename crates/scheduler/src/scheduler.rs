//! Jobs on one side, workers on the other, and leases between them.

mod dispatch;

use std::{collections::BTreeMap, time::Duration};

use deepmate_model::forecast::Sample;

use crate::{
    fault::Fault,
    job::{Background, Conclusion, Job, JobRules, Mode, SearchState, StoredMate, Submission},
    message::{Assignment, JobId, Order, PositionId, Report, TaskId, TaskKind, WorkerId},
    position::PositionSearch,
    priority::SPARE_RANK,
    recheck::Sampler,
    settings::Settings,
    survey::SurveyDetails,
    workers::{self, Worker, Workers},
};

/// A position with more faults than this has met a bug, and fails.
const MOST_FAULTS: usize = 3;

/// What [`Scheduler::advance`] wants done.
#[derive(Debug, Default)]
pub struct Effects {
    pub orders: Vec<(WorkerId, Order)>,
    /// To be checked and stored before they are announced.
    pub conclusions: Vec<Conclusion>,
    /// Workers that fell silent. They must join again.
    pub dropped: Vec<WorkerId>,
    /// The tasks that were taken from workers that left or fell silent.
    pub lost_tasks: u64,
}

pub struct Scheduler {
    settings: Settings,
    pub(crate) jobs: BTreeMap<JobId, Job>,
    pub(crate) workers: Workers,
    now: Duration,
    next_sweep: Duration,
    effects: Effects,
    sampler: Sampler,
    /// The number of the latest report, and of the first one after each worker was first heard of.
    reports: u64,
    arrivals: BTreeMap<WorkerId, u64>,
    faults: Vec<Fault>,
    new_sources: Vec<(PositionId, WorkerId)>,
    /// What positions learned between the last call of `take_progress` and their conclusions.
    last_progress: Vec<(PositionId, SearchState)>,
}

impl Scheduler {
    /// Its time starts at `now`.
    pub fn new(settings: Settings, now: Duration) -> Scheduler {
        Scheduler {
            settings,
            jobs: BTreeMap::new(),
            workers: Workers::new(),
            now,
            next_sweep: now,
            effects: Effects::default(),
            sampler: Sampler::default(),
            reports: 0,
            arrivals: BTreeMap::new(),
            faults: Vec::new(),
            new_sources: Vec::new(),
            last_progress: Vec::new(),
        }
    }

    /// Has one "no mate" result in this many searched again by another worker; none for 0.
    pub fn recheck_one_in(&mut self, results: u32) {
        self.sampler.one_in = results;
    }

    pub fn submit(&mut self, id: JobId, rules: JobRules, positions: Vec<Submission>) {
        let bare = |submission| (submission, Background::default());
        self.add(id, rules, positions.into_iter().map(bare).collect());
    }

    /// Adds positions to a job, which need not be running yet.
    pub fn add(&mut self, id: JobId, rules: JobRules, positions: Vec<(Submission, Background)>) {
        let charged = self.jobs.values().map(|job| job.charged).min().unwrap_or(0);
        let (waiting, active) = Default::default();
        let new = Job { id, rules, waiting, active, mode: Mode::Searching, charged };
        let job = self.jobs.entry(id).or_insert(new);
        job.waiting.extend(positions);
        job.admit(workers::threads(&self.workers));
    }

    /// Ends a job's search. Each of its positions concludes with the best answer so far.
    pub fn stop(&mut self, id: JobId) {
        self.jobs.entry(id).and_modify(|job| job.mode = Mode::Stopped);
    }

    /// Takes a job's tasks back and stops its clocks.
    pub fn pause(&mut self, id: JobId) {
        if let Some(job) = self.jobs.get_mut(&id).filter(|job| job.mode == Mode::Searching) {
            job.mode = Mode::Paused;
        }
    }

    /// Lets a paused job go on. With new rules, its clocks start again.
    pub fn resume(&mut self, id: JobId, rules: Option<JobRules>) {
        let others = self.jobs.values().filter(|job| job.id != id && job.mode != Mode::Paused);
        let least = others.map(|job| job.charged).min().unwrap_or(0);
        if let Some(job) = self.jobs.get_mut(&id) {
            (job.mode, job.charged) = (Mode::Searching, job.charged.max(least));
            rules.into_iter().for_each(|rules| job.restart_clocks(rules.time));
        }
    }

    pub fn join(&mut self, id: WorkerId, threads: usize, round_trip: Duration) {
        self.leave(id);
        self.arrivals.entry(id).or_insert(self.reports + 1);
        self.workers.insert(id, Worker::new(threads.max(1), round_trip, self.now));
        // A position that had one thread may now have many.
        self.searches().for_each(PositionSearch::replan);
    }

    /// The worker gets no more tasks.
    pub fn drain(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.is_draining = true;
        }
        self.searches().for_each(PositionSearch::replan);
    }

    /// The worker's tasks go to others.
    pub fn leave(&mut self, id: WorkerId) {
        for &task in self.workers.remove(&id).iter().flat_map(|worker| worker.tasks.keys()) {
            self.lose(id, task);
        }
        // Tasks may be waiting for its table.
        self.searches().for_each(PositionSearch::replan);
    }

    /// Renews the leases of the tasks that a worker holds.
    pub fn heartbeat(&mut self, id: WorkerId, held: &[TaskId]) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        worker.heard = self.now;
        for &task in held {
            if let Some(held) = worker.tasks.get_mut(&task) {
                held.renewed = self.now;
            } else if search(&mut self.jobs, task.position).is_some_and(|i| i.adopt(task, id)) {
                worker.hold(task, u64::MAX, false, self.now);
            } else {
                self.effects.orders.push((id, Order::Cancel(task)));
            }
        }
    }

    /// Takes in a result. It may be late, repeated, or from a worker that has not joined.
    pub fn report(&mut self, id: WorkerId, report: Report) {
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.heard = self.now;
            worker.nodes = worker.nodes.saturating_add(report.nodes);
        }
        self.reports += 1;
        self.arrivals.entry(id).or_insert(self.reports);
        let (task, work) = (report.id, report.work());
        if let Some(search) = search(&mut self.jobs, task.position) {
            if search.sources.insert(id) {
                self.new_sources.push((task.position, id));
            }
            let has_peer = self.workers.keys().any(|&other| other != id);
            let recheck = search.recheck_of(id, &report).filter(|_| has_peer);
            search.graph.clock = self.reports;
            search.absorb(id, report);
            search.rechecks.extend(recheck.filter(|it| self.sampler.picks(id, task, it.id.depth)));
        }
        self.release(id, task, work);
    }

    /// Moves the clock on, and decides all that follows from what it was told.
    pub fn advance(&mut self, now: Duration) -> Effects {
        let passed = now.saturating_sub(self.now);
        self.now += passed;
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + self.settings.lease / 8;
            self.expire();
        }
        let threads = workers::threads(&self.workers);
        self.jobs.values_mut().for_each(|job| job.pass_time(passed, threads));
        self.drop_rechecks_without_peer();
        let mut has_planned = false;
        loop {
            if let Some(fault) = self.next_fault() {
                self.withdraw(fault);
            } else if has_planned {
                break;
            }
            while self.plan(workers::threads(&self.workers)) {}
            has_planned = true;
        }
        self.jobs.retain(|_, job| !job.active.is_empty() || !job.waiting.is_empty());
        self.send_mate_requests();
        self.send_rechecks();
        self.send_subtrees();
        if self.recall_backlogs() || self.recall_stragglers() {
            while self.plan(threads) {}
            self.send_subtrees();
        }
        std::mem::take(&mut self.effects)
    }

    /// If so, store the progress before sending orders: after a restart, results for the tasks
    /// below a lost split would have nowhere to go.
    pub fn has_unsaved_split(&mut self) -> bool {
        self.searches().any(|search| search.graph.has_unsaved_split)
    }

    /// What the positions have learned since the last call. A position that was stopped short of
    /// its answer has its last progress here after its conclusion.
    pub fn take_progress(&mut self) -> Vec<(PositionId, SearchState)> {
        let mut progress = std::mem::take(&mut self.last_progress);
        progress.extend(self.searches().filter_map(|it| Some((it.id, it.take_progress()?))));
        progress
    }

    /// The workers that have reported on a position for the first time, since the last call.
    pub fn take_sources(&mut self) -> Vec<(PositionId, WorkerId)> {
        std::mem::take(&mut self.new_sources)
    }

    /// The intervals that have changed since the last call.
    pub fn take_samples(&mut self) -> Vec<(PositionId, Sample)> {
        self.searches().filter_map(|search| Some((search.id, search.take_sample()?))).collect()
    }

    /// Better mates of positions whose search goes on. Each is to be checked, stored and then
    /// passed to [`Scheduler::announce`].
    pub fn take_mates(&mut self) -> Vec<Conclusion> {
        self.searches().filter_map(PositionSearch::take_mate).collect()
    }

    /// Lets the views show a mate.
    pub fn announce(&mut self, id: PositionId, mate: &StoredMate) {
        search(&mut self.jobs, id).into_iter().for_each(|search| search.announce(mate));
    }

    /// Ends a position with an error, since the checker has refused its proof.
    pub fn fail(&mut self, id: PositionId, cause: String) {
        if let Some(search) = search(&mut self.jobs, id) {
            search.failure = Some(cause);
        }
    }

    /// After any fault, no worker is left: each must clear its tables and join again.
    pub fn take_faults(&mut self) -> Vec<Fault> {
        std::mem::take(&mut self.faults)
    }

    /// What a worker needs beside the assignment of a survey, unless the defaults will do.
    pub fn survey_details(&self, worker: WorkerId, task: &Assignment) -> Option<SurveyDetails> {
        let TaskId { position, node, kind, .. } = task.id;
        let search = self.jobs.get(&position.job)?.active.get(&position.index)?;
        let vertex =
            search.graph.find(node).filter(|_| kind == TaskKind::Survey && !task.is_recheck())?;
        let stats = &search.graph[vertex].survey;
        let (copy, threads) = (stats.copy_on(worker)?, stats.threads_on(worker));
        let hint = (stats.has_hint && copy == 0).then(|| search.hint_at(vertex)).flatten();
        let first_variant = copy * threads.max(1);
        (hint.is_some() || threads > 1 || copy > 0).then(|| SurveyDetails {
            hint: hint.unwrap_or_default(),
            threads,
            first_variant,
        })
    }

    fn searches(&mut self) -> impl Iterator<Item = &mut PositionSearch> {
        self.jobs.values_mut().flat_map(|job| job.active.values_mut())
    }

    fn next_fault(&mut self) -> Option<Fault> {
        self.searches().find_map(|search| search.fault.take())
    }

    /// Shared table entries carry a false bound to all workers, so all that any of them has said
    /// since the faulty one came is withdrawn.
    fn withdraw(&mut self, fault: Fault) {
        let arrivals = fault.workers.iter().filter_map(|worker| self.arrivals.get(worker));
        let since = arrivals.copied().min().unwrap_or(u64::MAX);
        let has_others = self.workers.keys().any(|worker| !fault.workers.contains(worker));
        for id in self.workers.keys().copied().collect::<Vec<_>>() {
            self.leave(id);
        }
        self.effects.orders.clear();

        for job in self.jobs.values_mut() {
            let is_suspect =
                |(_, background): &(_, Background)| !background.sources.is_disjoint(&fault.workers);
            // Only a position that is under way has its bounds stored again.
            let (suspect, others) = job.waiting.drain(..).partition(is_suspect);
            job.waiting = suspect;
            job.admit(usize::MAX / 8);
            job.waiting = others;
        }
        for search in self.searches() {
            let is_own = search.id == fault.position;
            search.faults += usize::from(is_own);
            let is_unexplained = is_own && (fault.workers.is_empty() || search.faults > 1);
            if is_unexplained || !search.stored_sources.is_disjoint(&fault.workers) {
                search.withdraw(0);
            } else if search.graph.clock >= since {
                search.withdraw(since);
            }
            if is_own && (search.faults > MOST_FAULTS || !has_others) {
                search.failure = Some(fault.cause.clone());
            }
        }
        self.faults.push(fault);
    }

    fn expire(&mut self) {
        let is_overdue = |then: Duration| self.now > then + self.settings.lease;
        let mut overdue = Vec::new();
        for (&id, worker) in &self.workers {
            if is_overdue(worker.heard) {
                self.effects.dropped.push(id);
            } else {
                let tasks = worker.tasks.iter().filter(|(_, held)| is_overdue(held.renewed));
                overdue.extend(tasks.map(|(&task, _)| (id, task)));
            }
        }
        self.effects.dropped.clone().into_iter().for_each(|id| self.leave(id));
        overdue.into_iter().for_each(|(id, task)| self.lose(id, task));
    }

    fn lose(&mut self, worker: WorkerId, task: TaskId) {
        self.effects.lost_tasks += 1;
        self.release(worker, task, 0);
        search(&mut self.jobs, task.position).into_iter().for_each(PositionSearch::replan);
    }

    fn release(&mut self, worker: WorkerId, task: TaskId, work: u64) {
        self.workers.entry(worker).and_modify(|worker| worker.drop_task(task, work));
        let Some(job) = self.jobs.get_mut(&task.position.job) else { return };
        let active = job.active.get_mut(&task.position.index);
        let estimate = active.map_or(0, |search| search.release(task, worker, work));
        job.charged = job.charged.saturating_sub(estimate).saturating_add(work);
    }

    /// Returns whether a position concluded, which makes room for another.
    fn plan(&mut self, threads: usize) -> bool {
        let (mut orders, before) = (Vec::new(), self.effects.conclusions.len());
        let searching = self.jobs.values().filter(|job| job.mode != Mode::Paused);
        let positions: usize = searching.map(|job| job.active.len()).sum();
        let share = threads.div_ceil(positions.max(1)).max(1);
        for job in self.jobs.values_mut() {
            job.admit(threads);
            job.pass_time(Duration::ZERO, threads);
            for search in job.active.values_mut() {
                orders.extend(search.plan(&self.settings, &self.workers, share, self.now));
            }
            // A fault may undo any answer.
            if job.active.values().any(|search| search.fault.is_some()) {
                continue;
            }
            for mut search in job.take_finished() {
                orders.extend(search.tasks().map(|(worker, task)| (worker, Order::Cancel(task))));
                if search.mode() == Mode::Stopped {
                    self.last_progress.extend(search.take_progress().map(|it| (search.id, it)));
                }
                self.effects.conclusions.push(search.conclude());
            }
        }
        for &(id, ref order) in &orders {
            match *order {
                Order::Cancel(task) => self.release(id, task, 0),
                Order::Rank(task, rank) => {
                    let is_spare = rank >= SPARE_RANK;
                    self.workers.entry(id).and_modify(|worker| worker.set_spare(task, is_spare));
                }
                Order::Assign(_) | Order::Narrow(..) => {}
            }
        }
        self.effects.orders.extend(orders);
        self.effects.conclusions.len() > before
    }
}

fn search(jobs: &mut BTreeMap<JobId, Job>, id: PositionId) -> Option<&mut PositionSearch> {
    jobs.get_mut(&id.job)?.active.get_mut(&id.index)
}
