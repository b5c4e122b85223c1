//! Jobs on one side, workers on the other, and leases between them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap},
    time::Duration,
};

use crate::{
    agenda::Want,
    crew::{self, Appetite, Crew, Worker},
    inquiry::Inquiry,
    job::{Conclusion, Job, JobRules, Progress, Submission},
    message::{JobId, Kind, Order, PositionId, Report, TaskId, WorkerId},
    prove::SPARE_RANK,
    settings::Settings,
};

/// What a task costs besides its search, so that a job of trifles pays for them too.
const TASK_OVERHEAD: u64 = 2_000;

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
    pub(crate) crew: Crew,
    now: Duration,
    next_sweep: Duration,
    effects: Effects,
}

impl Scheduler {
    /// Its time starts at `now`.
    pub fn new(settings: Settings, now: Duration) -> Scheduler {
        let (jobs, crew, effects) = Default::default();
        Scheduler { settings, jobs, crew, now, next_sweep: now, effects }
    }

    pub fn submit(&mut self, id: JobId, rules: JobRules, positions: Vec<Submission>) {
        let charged = self.jobs.values().map(|job| job.charged).min().unwrap_or(0);
        let (waiting, active) = (positions.into(), BTreeMap::new());
        let mut job = Job { id, rules, waiting, active, is_stopped: false, charged };
        job.admit(crew::threads(&self.crew));
        self.jobs.insert(id, job);
    }

    /// Ends a job's search. Each of its positions concludes with the best answer so far.
    pub fn stop(&mut self, id: JobId) {
        if let Some(job) = self.jobs.get_mut(&id) {
            job.is_stopped = true;
        }
    }

    pub fn join(&mut self, id: WorkerId, threads: usize, round_trip: Duration) {
        self.leave(id);
        self.crew.insert(id, Worker::new(threads.max(1), round_trip, self.now));
    }

    /// The worker gets no more tasks.
    pub fn drain(&mut self, id: WorkerId) {
        if let Some(worker) = self.crew.get_mut(&id) {
            worker.is_draining = true;
        }
        self.inquiries().for_each(Inquiry::shake);
    }

    /// The worker's tasks go to others.
    pub fn leave(&mut self, id: WorkerId) {
        for &task in self.crew.remove(&id).iter().flat_map(|worker| worker.tasks.keys()) {
            self.lose(id, task);
        }
        // Tasks may be waiting for its table.
        self.inquiries().for_each(Inquiry::shake);
    }

    /// Renews the leases of the tasks that a worker holds.
    pub fn heartbeat(&mut self, id: WorkerId, held: &[TaskId]) {
        let Some(worker) = self.crew.get_mut(&id) else { return };
        worker.heard = self.now;
        for &task in held {
            if let Some(held) = worker.tasks.get_mut(&task) {
                held.renewed = self.now;
            } else if inquiry(&mut self.jobs, task.position).is_some_and(|i| i.adopt(task, id)) {
                worker.hold(task, u64::MAX, false, self.now);
            } else {
                self.effects.orders.push((id, Order::Cancel(task)));
            }
        }
    }

    /// Takes in a result. It may be late, repeated, or from a worker that has not joined.
    pub fn report(&mut self, id: WorkerId, report: Report) {
        if let Some(worker) = self.crew.get_mut(&id) {
            worker.heard = self.now;
            worker.nodes = worker.nodes.saturating_add(report.nodes);
        }
        let task = report.id;
        self.release(id, task, report.nodes.saturating_mul(task.kind.node_cost()));
        if let Some(inquiry) = inquiry(&mut self.jobs, task.position) {
            inquiry.absorb(id, report);
        }
    }

    /// Moves the clock on, and decides all that follows from what it was told.
    pub fn advance(&mut self, now: Duration) -> Effects {
        let passed = now.saturating_sub(self.now);
        self.now += passed;
        if self.now >= self.next_sweep {
            self.next_sweep = self.now + self.settings.lease / 8;
            self.expire();
        }
        let threads = crew::threads(&self.crew);
        self.jobs.values_mut().for_each(|job| job.pass_time(passed, threads));
        while self.plan(threads) {}
        self.jobs.retain(|_, job| !job.active.is_empty() || !job.waiting.is_empty());
        self.send_errands();
        self.send_subtrees();
        if self.recall_backlogs() {
            while self.plan(threads) {}
            self.send_subtrees();
        }
        std::mem::take(&mut self.effects)
    }

    /// If so, store the progress before sending orders: after a restart, results for the tasks
    /// below a lost split would have nowhere to go.
    pub fn has_unsaved_split(&mut self) -> bool {
        self.inquiries().any(|inquiry| inquiry.graph.has_unsaved_split)
    }

    /// What the running positions have learned since the last call.
    pub fn take_progress(&mut self) -> Vec<(PositionId, Progress)> {
        let progress = |inquiry: &mut Inquiry| {
            let vertices = inquiry.graph.take_records();
            let Inquiry { id, nodes, elapsed, .. } = *inquiry;
            let has_news =
                std::mem::replace(&mut inquiry.saved_nodes, nodes) != nodes || !vertices.is_empty();
            has_news.then_some((id, Progress { vertices, nodes, elapsed }))
        };
        self.inquiries().filter_map(progress).collect()
    }

    fn inquiries(&mut self) -> impl Iterator<Item = &mut Inquiry> {
        self.jobs.values_mut().flat_map(|job| job.active.values_mut()).map(|a| &mut a.inquiry)
    }

    fn expire(&mut self) {
        let is_overdue = |then: Duration| self.now > then + self.settings.lease;
        let mut overdue = Vec::new();
        for (&id, worker) in &self.crew {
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
        inquiry(&mut self.jobs, task.position).into_iter().for_each(Inquiry::shake);
    }

    fn release(&mut self, worker: WorkerId, task: TaskId, work: u64) {
        self.crew.entry(worker).and_modify(|worker| worker.drop_task(task, work));
        let Some(job) = self.jobs.get_mut(&task.position.job) else { return };
        let active = job.active.get_mut(&task.position.index);
        let estimate = active.map_or(0, |active| active.inquiry.release(task, worker, work));
        job.charged = job.charged.saturating_sub(estimate).saturating_add(work);
    }

    /// Returns whether a position concluded, which makes room for another.
    fn plan(&mut self, threads: usize) -> bool {
        let (mut orders, before) = (Vec::new(), self.effects.conclusions.len());
        let positions: usize = self.jobs.values().map(|job| job.active.len()).sum();
        let share = threads.div_ceil(positions.max(1)).max(1);
        for job in self.jobs.values_mut() {
            job.admit(threads);
            job.pass_time(Duration::ZERO, threads);
            for active in job.active.values_mut() {
                orders.extend(active.inquiry.plan(&self.settings, &self.crew, share));
            }
            for inquiry in job.take_finished() {
                let leases = inquiry.leases.values();
                orders.extend(leases.map(|lease| (lease.worker, Order::Cancel(lease.id))));
                let (id, problem, elapsed) = (inquiry.id, inquiry.problem.clone(), inquiry.elapsed);
                let outcome = inquiry.conclude();
                self.effects.conclusions.push(Conclusion { id, problem, outcome, elapsed });
            }
        }
        for &(id, ref order) in &orders {
            match *order {
                Order::Cancel(task) => self.release(id, task, 0),
                Order::Rank(task, rank) => {
                    let is_spare = rank >= SPARE_RANK;
                    self.crew.entry(id).and_modify(|worker| worker.set_spare(task, is_spare));
                }
                Order::Assign(_) | Order::Narrow(..) => {}
            }
        }
        self.effects.orders.extend(orders);
        self.effects.conclusions.len() > before
    }

    /// Takes back what waits too long, if another worker would start it at once. Returns whether
    /// there was any.
    fn recall_backlogs(&mut self) -> bool {
        let able = || self.crew.values().filter(|worker| !worker.is_draining);
        let spares_too = able().any(Worker::has_idle_thread);
        if !spares_too && !able().any(Worker::has_only_spares) {
            return false;
        }
        let backlogs: Vec<_> = self
            .crew
            .iter()
            .flat_map(|(&id, worker)| {
                worker.backlog(self.now, spares_too).into_iter().map(move |task| (id, task))
            })
            .collect();
        for &(worker, task) in &backlogs {
            self.effects.orders.push((worker, Order::Cancel(task)));
            self.release(worker, task, 0);
            inquiry(&mut self.jobs, task.position).into_iter().for_each(Inquiry::shake);
        }
        !backlogs.is_empty()
    }

    /// Lines and proofs go to the worker that found the mate, however busy it is.
    fn send_errands(&mut self) {
        if crew::threads(&self.crew) == 0 {
            return;
        }
        let take = |inquiry: &mut Inquiry| (inquiry.id, std::mem::take(&mut inquiry.errands));
        let errands: Vec<_> =
            self.inquiries().filter(|i| !i.errands.is_empty()).map(take).collect();
        for (position, wants) in errands {
            for want in wants {
                let able = self.crew.iter().filter(|(_, worker)| !worker.is_draining);
                let best = able.min_by_key(|&(&id, w)| (Some(id) != want.home, w.tasks.len()));
                if let Some((&worker, _)) = best {
                    self.assign(position, want, None, worker);
                }
            }
        }
    }

    fn send_subtrees(&mut self) {
        let entry = |(&id, worker): (&WorkerId, &Worker)| {
            worker.has_room().then(|| Reverse((worker.fullness(), id)))
        };
        let mut hungry: BinaryHeap<_> = self.crew.iter().filter_map(entry).collect();
        while let Some(Reverse((_, worker))) = hungry.pop() {
            if let Some((position, quest, want)) = self.next_subtree(worker) {
                self.assign(position, want, Some(quest), worker);
                hungry.extend(entry((&worker, &self.crew[&worker])));
            }
        }
    }

    /// From the job that has had least, and there from the position that has had least.
    fn next_subtree(&mut self, worker: WorkerId) -> Option<(PositionId, usize, Want)> {
        let mut jobs: Vec<_> = self.jobs.values_mut().collect();
        jobs.sort_by_key(|job| job.charged);
        let most = Some(self.crew[&worker].appetite()).filter(|&most| most > Appetite::Due);
        for appetite in [Appetite::Due].into_iter().chain(most) {
            for job in &mut jobs {
                let mut inquiries: Vec<_> =
                    job.active.values_mut().map(|a| &mut a.inquiry).collect();
                inquiries.retain(|inquiry| inquiry.has_subtrees());
                inquiries.sort_by_cached_key(|inquiry| inquiry.charged());
                for inquiry in inquiries {
                    if let Some((quest, want)) = inquiry.take(worker, appetite) {
                        return Some((inquiry.id, quest, want));
                    }
                }
            }
        }
        None
    }

    fn assign(&mut self, position: PositionId, want: Want, quest: Option<usize>, id: WorkerId) {
        let (Some(job), Some(worker)) = (self.jobs.get_mut(&position.job), self.crew.get_mut(&id))
        else {
            return;
        };
        let Some(active) = job.active.get_mut(&position.index) else { return };
        let assignment = active.inquiry.assign(want, quest, id);
        let is_spare = want.kind == Kind::Prove && want.rank >= SPARE_RANK;
        worker.hold(assignment.id, want.estimate.saturating_add(TASK_OVERHEAD), is_spare, self.now);
        job.charged = job.charged.saturating_add(want.estimate).saturating_add(TASK_OVERHEAD);
        self.effects.orders.push((id, Order::Assign(assignment)));
    }
}

fn inquiry(jobs: &mut BTreeMap<JobId, Job>, id: PositionId) -> Option<&mut Inquiry> {
    Some(&mut jobs.get_mut(&id.job)?.active.get_mut(&id.index)?.inquiry)
}
