//! Jobs on one side, workers on the other, and leases between them.

mod dispatch;

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use deepmate_model::{Answer, Interval, NEVER, Problem, forecast::Sample};

use crate::{
    clock::{JobRules, Mode},
    fault::Fault,
    job::Job,
    message::{JobId, Order, PositionId, Report, Searched, TaskId, TaskKind, TaskResult, WorkerId},
    position::MateSearch,
    recheck::{Recheck, Sampler},
    settings::Settings,
    submission::{Conclusion, StateChange, Submission},
    whole::WholeSearch,
    workers::{self, Worker, Workers},
};

/// A position with more faults than this has met a bug, and fails.
const MOST_FAULTS: usize = 3;

/// What [`Scheduler::advance`] wants done.
#[derive(Debug, Default)]
pub struct Ready {
    pub orders: Vec<(WorkerId, Order)>,
    /// To be checked and stored before they are announced.
    pub conclusions: Vec<Conclusion>,
    /// Better mates of positions whose search goes on. Each is to be checked, stored and then
    /// passed to [`Scheduler::announce`].
    pub mates: Vec<Conclusion>,
    /// The intervals that have changed.
    pub samples: Vec<(PositionId, Sample)>,
    /// The workers that have reported on a position for the first time.
    pub sources: Vec<(PositionId, WorkerId)>,
    /// After any fault, no worker is left: each must clear its tables and join again.
    pub faults: Vec<Fault>,
    /// If so, store the states before sending the orders: after a restart, results for the tasks
    /// below a lost split would have nowhere to go.
    pub has_unsaved_split: bool,
    /// Workers that fell silent. They must join again.
    pub dropped: Vec<WorkerId>,
    /// The tasks that were taken from workers that left or fell silent.
    pub lost_tasks: u64,
    /// The core time that each job has had since the last call.
    pub used: Vec<(JobId, Duration)>,
}

#[derive(Default)]
pub struct Scheduler {
    settings: Settings,
    pub(crate) jobs: BTreeMap<JobId, Job>,
    pub(crate) workers: Workers,
    now: Duration,
    next_sweep: Duration,
    ready: Ready,
    sampler: Sampler,
    /// The number of the latest report, and of the first one after each worker was first heard of.
    reports: u64,
    arrivals: BTreeMap<WorkerId, u64>,
    /// What positions learned between the last call of `take_states` and their conclusions.
    last_states: Vec<StateChange>,
}

impl Scheduler {
    /// Its time starts at `now`.
    pub fn new(settings: Settings, now: Duration) -> Scheduler {
        Scheduler { settings, now, next_sweep: now, ..Scheduler::default() }
    }

    /// Adds positions to a job, which need not be running yet. Those that come back, for their
    /// review or after a fault, go before the positions that have not begun.
    pub fn add(&mut self, id: JobId, rules: JobRules, positions: Vec<Submission>) {
        let charged = self.jobs.values().map(|job| job.charged).min().unwrap_or(0);
        let job = self.jobs.entry(id).or_insert(Job { id, rules, charged, ..Job::default() });
        for submission in positions {
            job.wholes.remove(&submission.index);
            match job.waiting.binary_search_by_key(&submission.index, |other| other.index) {
                Ok(place) => job.waiting[place] = submission,
                Err(place) => job.waiting.insert(place, submission),
            }
        }
        job.admit(workers::threads(&self.workers), &self.settings);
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
        self.searches().for_each(MateSearch::replan);
    }

    /// The worker gets no more tasks.
    pub fn drain(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id) {
            worker.is_draining = true;
        }
        self.searches().for_each(MateSearch::replan);
    }

    /// The worker's tasks go to others.
    pub fn leave(&mut self, id: WorkerId) {
        for &task in self.workers.remove(&id).iter().flat_map(|worker| worker.tasks.keys()) {
            self.lose(id, task);
        }
        // Tasks may be waiting for its table.
        self.searches().for_each(MateSearch::replan);
    }

    /// Renews the leases of the tasks that a worker holds.
    pub fn heartbeat(&mut self, id: WorkerId, held: &[TaskId]) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        worker.heard = self.now;
        for &task in held {
            if let Some(held) = worker.tasks.get_mut(&task) {
                held.renewed = self.now;
            } else if search(&mut self.jobs, task.position).is_some_and(|it| it.adopt(task, id))
                || whole(&mut self.jobs, task.position).is_some_and(|it| it.adopt(task, id))
            {
                worker.hold(task, u64::MAX, false, self.now);
            } else {
                self.ready.orders.push((id, Order::Cancel(task)));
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
        if task.kind >= TaskKind::Solve {
            self.release(id, task, work);
            self.report_on_whole(id, report);
        } else {
            self.report_on_node(id, report, false);
            self.release(id, task, work);
        }
    }

    fn report_on_node(&mut self, id: WorkerId, report: Report, is_picked: bool) {
        let (task, has_peer) = (report.id, self.workers.keys().any(|&other| other != id));
        let Some(search) = search(&mut self.jobs, task.position) else { return };
        if search.sources.insert(id) {
            self.ready.sources.push((task.position, id));
        }
        let recheck = search.recheck_of(id, &report).filter(|_| has_peer);
        search.graph.clock = self.reports;
        search.absorb(id, report);
        let one_in = self.settings.recheck_one_in;
        let is_wanted =
            |it: &Recheck| is_picked || self.sampler.picks(one_in, id, task, it.id.depth);
        search.rechecks.extend(recheck.filter(is_wanted));
    }

    fn report_on_whole(&mut self, id: WorkerId, report: Report) {
        let (task, nodes, has_peer) =
            (report.id, report.nodes, self.workers.keys().any(|&it| it != id));
        let Some(job) = self.jobs.get_mut(&task.position.job) else { return };
        let Some(search) = job.wholes.get_mut(&task.position.index) else { return };
        if search.sources.insert(id) {
            self.ready.sources.push((task.position, id));
        }
        let is_answer = matches!(report.result, TaskResult::Answered(..));
        let is_enough = search.absorb(id, report);
        let Some(fallback) = search.fallback.as_ref().filter(|_| is_answer) else { return };
        let (at_least, one_in) = (search.answer.interval.at_least, self.settings.recheck_one_in);
        let is_picked =
            is_enough && has_peer && at_least > 1 && self.sampler.picks(one_in, id, task, at_least);
        if is_enough && !is_picked {
            return;
        }
        // The position is split. A lower bound that is in the sample is rechecked there like any other.
        let node = search.problem.root(search.answer.attacker(&search.problem)).key();
        let mut fallback = Submission { sources: Default::default(), ..fallback.clone() };
        fallback.state.elapsed = search.clock.elapsed;
        fallback.clock_start = search.clock.start;
        job.start(fallback, &self.settings);
        if is_picked {
            let result = TaskResult::Searched(Searched::of(Interval { at_least, at_most: NEVER }));
            let task = TaskId { node, kind: TaskKind::Recheck, ..task };
            self.report_on_node(id, Report { id: task, nodes, result }, true);
        }
    }

    /// Moves the clock on, and decides all that follows from what it was told.
    pub fn advance(&mut self, now: Duration) -> Ready {
        let passed = now.saturating_sub(self.now);
        self.now += passed;
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + self.settings.lease / 8;
            self.expire();
        }
        let threads = workers::threads(&self.workers);
        self.count_core_time(passed, threads);
        self.jobs.values_mut().for_each(|job| job.pass_time(passed, threads));
        self.drop_rechecks_without_peer();
        let mut has_planned = false;
        loop {
            let fault = self.searches().find_map(|search| search.fault.take());
            if let Some(fault) = fault {
                self.withdraw(fault);
            } else if has_planned {
                break;
            }
            while self.plan(workers::threads(&self.workers)) {}
            has_planned = true;
        }
        self.jobs.retain(|_, job| job.active() > 0 || !job.waiting.is_empty());
        self.send_mate_requests();
        self.send_rechecks();
        self.send_subtrees();
        if self.recall_backlogs() || self.recall_stragglers() {
            while self.plan(threads) {}
            self.send_subtrees();
        }
        for search in self.jobs.values_mut().flat_map(|job| job.mates.values_mut()) {
            self.ready.has_unsaved_split |= search.graph.has_unsaved_split;
            self.ready.samples.extend(search.take_sample().map(|sample| (search.id, sample)));
            self.ready.mates.extend(search.take_longer().into_iter().chain(search.take_mate()));
        }
        std::mem::take(&mut self.ready)
    }

    /// Idle threads are paid for too, so the jobs share all of them. A paused job has only those
    /// that still gather the line or the proof of its mate.
    fn count_core_time(&mut self, passed: Duration, threads: usize) {
        let searching = self.jobs.values().filter(|job| job.mode != Mode::Paused).count();
        for job in self.jobs.values_mut() {
            let cores = match job.mode {
                Mode::Paused => {
                    job.mates.values().map(|it| it.leases.len()).sum::<usize>().min(threads) as f64
                }
                _ => threads as f64 / searching as f64,
            };
            self.ready.used.extend((cores > 0.0).then(|| (job.id, passed.mul_f64(cores))));
            let each = passed.mul_f64(cores / job.active().max(1) as f64);
            job.mates.values_mut().for_each(|search| search.load.core_time += each);
        }
    }

    /// What the positions have learned since the last call. It waits here until the store has time
    /// and room for it. A position that was stopped short of its answer has its last state here
    /// after its conclusion.
    pub fn take_states(&mut self) -> Vec<StateChange> {
        let mut states = std::mem::take(&mut self.last_states);
        for job in self.jobs.values_mut() {
            for (index, search) in &mut job.mates {
                let draft = job.wholes.get_mut(index).and_then(WholeSearch::take_draft);
                states.extend(search.take_state(draft));
            }
            states.extend(job.wholes.values_mut().filter_map(WholeSearch::take_state));
        }
        states
    }

    /// Lets the views show a mate.
    pub fn announce(&mut self, id: PositionId, mate: &Answer) {
        search(&mut self.jobs, id).into_iter().for_each(|search| search.announce(mate));
    }

    /// Ends a position with an error, since a proof or a solution of it was refused.
    pub fn fail(&mut self, id: PositionId, cause: String) {
        if let Some(search) = search(&mut self.jobs, id) {
            search.failure = Some(cause);
        } else if let Some(search) = whole(&mut self.jobs, id) {
            search.failure = Some(cause);
        }
    }

    /// The problem of a position that has tasks on its whole.
    pub fn problem(&self, id: PositionId) -> Option<Arc<Problem>> {
        Some(self.jobs.get(&id.job)?.wholes.get(&id.index)?.problem.clone())
    }

    fn searches(&mut self) -> impl Iterator<Item = &mut MateSearch> {
        self.jobs.values_mut().flat_map(|job| job.mates.values_mut())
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
        self.ready.orders.clear();

        for job in self.jobs.values_mut() {
            // These begin again from the mates that stay.
            job.wholes.retain(|_, search| !search.is_early_test);
            let is_suspect = |it: &Submission| !it.sources.is_disjoint(&fault.workers);
            // Only a position that is under way has its bounds stored again.
            let (suspect, others): (VecDeque<_>, _) = job.waiting.drain(..).partition(is_suspect);
            job.waiting = others;
            suspect.into_iter().for_each(|submission| job.start(submission, &self.settings));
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
        self.ready.faults.push(fault);
    }

    fn expire(&mut self) {
        let is_overdue = |then: Duration| self.now > then + self.settings.lease;
        let mut overdue = Vec::new();
        for (&id, worker) in &self.workers {
            if is_overdue(worker.heard) {
                self.ready.dropped.push(id);
            } else {
                let tasks = worker.tasks.iter().filter(|(_, held)| is_overdue(held.renewed));
                overdue.extend(tasks.map(|(&task, _)| (id, task)));
            }
        }
        self.ready.dropped.clone().into_iter().for_each(|id| self.leave(id));
        overdue.into_iter().for_each(|(id, task)| self.lose(id, task));
    }

    fn lose(&mut self, worker: WorkerId, task: TaskId) {
        self.ready.lost_tasks += 1;
        self.release(worker, task, 0);
        search(&mut self.jobs, task.position).into_iter().for_each(MateSearch::replan);
    }

    fn release(&mut self, worker: WorkerId, task: TaskId, work: u64) {
        self.workers.entry(worker).and_modify(|worker| worker.drop_task(task, work));
        let Some(job) = self.jobs.get_mut(&task.position.job) else { return };
        let index = &task.position.index;
        let estimate = match job.mates.get_mut(index).filter(|_| task.kind < TaskKind::Solve) {
            Some(search) => search.release(task, worker, work),
            None => job.wholes.get_mut(index).map_or(0, |search| search.release(task, worker)),
        };
        job.charged = job.charged.saturating_sub(estimate).saturating_add(work);
    }

    pub fn threads_per_position(&self) -> usize {
        let searching = self.jobs.values().filter(|job| job.mode != Mode::Paused);
        workers::threads(&self.workers)
            .div_ceil(searching.map(Job::active).sum::<usize>().max(1))
            .max(1)
    }

    /// Returns whether a position concluded, which makes room for another.
    fn plan(&mut self, threads: usize) -> bool {
        let (mut orders, before) = (Vec::new(), self.ready.conclusions.len());
        let share = self.threads_per_position();
        for job in self.jobs.values_mut() {
            job.admit(threads, &self.settings);
            job.test_early(&self.settings);
            job.pass_time(Duration::ZERO, threads);
            for search in job.mates.values_mut() {
                orders.extend(search.plan(&self.settings, &self.workers, share, self.now));
            }
            let recalled = job.wholes.values_mut().flat_map(WholeSearch::recall);
            orders.extend(recalled.map(|(worker, task)| (worker, Order::Cancel(task))));
            let is_over =
                |_: &u32, search: &mut WholeSearch| search.is_over() && !search.is_early_test;
            for (_, mut search) in job.wholes.extract_if(.., is_over) {
                if search.mode == Mode::Stopped {
                    self.last_states.extend(search.take_state());
                }
                self.ready.conclusions.push(search.conclude());
            }
            // A fault may undo any answer.
            if job.mates.values().any(|search| search.fault.is_some()) {
                continue;
            }
            for (mut search, mut test) in job.take_finished() {
                let tasks = search.tasks().chain(test.iter().flat_map(WholeSearch::tasks));
                orders.extend(tasks.map(|(worker, task)| (worker, Order::Cancel(task))));
                if search.mode() == Mode::Stopped {
                    let draft = test.as_mut().and_then(WholeSearch::take_draft);
                    self.last_states.extend(search.take_state(draft));
                }
                self.ready.conclusions.push(search.conclude(test.map(|test| test.answer)));
            }
        }
        for &(id, ref order) in &orders {
            match *order {
                Order::Cancel(task) => self.release(id, task, 0),
                Order::Rank(task, priority) => {
                    let is_spare = priority.is_spare();
                    self.workers.entry(id).and_modify(|worker| worker.set_spare(task, is_spare));
                }
                Order::Assign(_) | Order::Narrow(..) => {}
            }
        }
        self.ready.orders.extend(orders);
        self.ready.conclusions.len() > before
    }
}

fn search(jobs: &mut BTreeMap<JobId, Job>, id: PositionId) -> Option<&mut MateSearch> {
    jobs.get_mut(&id.job)?.mates.get_mut(&id.index)
}

fn whole(jobs: &mut BTreeMap<JobId, Job>, id: PositionId) -> Option<&mut WholeSearch> {
    jobs.get_mut(&id.job)?.wholes.get_mut(&id.index)
}
