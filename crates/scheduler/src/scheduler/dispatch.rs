//! Which worker gets which task.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{Scheduler, search};
use crate::{
    message::{Assignment, Order, PositionId, TaskId, TaskKind, WorkerId},
    position::MateSearch,
    requests::TaskRequest,
    workers::{self, Admission, Worker},
};

/// What a task costs besides its search, so that a job of trifles pays for them too.
const TASK_OVERHEAD: u64 = 2_000;

/// A turn on a root is at least this many times the work that a worker has queued.
const WINDOWS_PER_TURN: u64 = 4;

/// About so many threads find work when one task is split.
const THREADS_PER_SPLIT: usize = 8;

impl Scheduler {
    /// Takes back the prover's oldest tasks to split them, if it has too few for the threads.
    /// Returns whether there were any.
    pub(super) fn recall_stragglers(&mut self) -> bool {
        let free: usize = self.workers.values().map(Worker::threads_without_proof).sum();
        let wanted = free / THREADS_PER_SPLIT;
        if wanted == 0 {
            return false;
        }
        let mut stragglers = Vec::new();
        for (&id, worker) in &self.workers {
            stragglers.extend(worker.stragglers(self.now).map(|(since, task)| (since, id, task)));
        }
        stragglers.sort_unstable();
        let marked = stragglers.into_iter().filter(|&(.., task)| {
            search(&mut self.jobs, task.position).is_some_and(|search| search.mark_straggler(task))
        });
        let tasks = marked.take(wanted).map(|(_, id, task)| (id, task)).collect();
        self.recall(tasks)
    }

    /// Takes back what waits too long, if another worker would start it at once. Returns whether
    /// there was any.
    pub(super) fn recall_backlogs(&mut self) -> bool {
        let able = || workers::able(&self.workers).map(|(_, worker)| worker);
        let spares_too = able().any(Worker::has_idle_thread);
        if !spares_too && !able().any(Worker::has_only_spares) {
            return false;
        }
        let mut backlogs = Vec::new();
        for (&id, worker) in &self.workers {
            let tasks = worker.backlog(self.now, spares_too);
            backlogs.extend(tasks.into_iter().map(|task| (id, task)));
        }
        self.recall(backlogs)
    }

    fn recall(&mut self, tasks: Vec<(WorkerId, TaskId)>) -> bool {
        for &(worker, task) in &tasks {
            self.ready.orders.push((worker, Order::Cancel(task)));
            self.release(worker, task, 0);
        }
        !tasks.is_empty()
    }

    /// Lines and proofs go to the worker that found the mate, however busy it is.
    pub(super) fn send_mate_requests(&mut self) {
        if workers::threads(&self.workers) == 0 {
            return;
        }
        let take = |search: &mut MateSearch| (search.id, std::mem::take(&mut search.mate_requests));
        let mate_requests: Vec<_> =
            self.searches().filter(|it| !it.mate_requests.is_empty()).map(take).collect();
        for (position, requests) in mate_requests {
            for request in requests {
                let able = workers::able(&self.workers);
                let best = able.min_by_key(|&(&id, w)| (Some(id) != request.home, w.tasks.len()));
                if let Some((&worker, _)) = best {
                    self.assign(position, request, None, worker);
                }
            }
        }
    }

    pub(super) fn drop_rechecks_without_peer(&mut self) {
        let able: Vec<_> = workers::able(&self.workers).map(|(&id, _)| id).take(2).collect();
        if able.len() > 1 {
            return;
        }
        for search in self.searches().filter(|search| !search.rechecks.is_empty()) {
            let count = search.rechecks.len();
            search.rechecks.retain(|task| task.worker.is_some() || able != [task.claimant]);
            search.graph.needs_plan |= search.rechecks.len() < count;
        }
    }

    /// Each goes to the least busy of the other workers.
    pub(super) fn send_rechecks(&mut self) {
        for search in self.jobs.values_mut().flat_map(|job| job.mates.values_mut()) {
            // Its result would be ignored, and the task sent again without end.
            if search.is_disputed() {
                continue;
            }
            for place in 0..search.rechecks.len() {
                let task = &search.rechecks[place];
                if task.worker.is_some() {
                    continue;
                }
                let others = self.workers.iter_mut().filter(|(id, worker)| {
                    **id != task.claimant
                        && !worker.is_draining
                        && !worker.tasks.contains_key(&task.id)
                });
                let best = others.min_by_key(|(_, worker)| (!worker.has_room(), worker.fullness()));
                if let Some((&id, worker)) = best {
                    worker.hold(task.id, TASK_OVERHEAD, false, self.now);
                    let assignment = search.assign_recheck(place, id);
                    self.ready.orders.push((id, Order::Assign(assignment.into())));
                }
            }
        }
    }

    pub(super) fn send_subtrees(&mut self) {
        let entry = |(&id, worker): (&WorkerId, &Worker)| {
            worker.has_room().then(|| Reverse((worker.fullness(), id)))
        };
        let mut hungry: BinaryHeap<_> = self.workers.iter().filter_map(entry).collect();
        let threads = self.threads_per_position();
        while let Some(Reverse((_, worker))) = hungry.pop() {
            if self.send_next(worker, threads) {
                hungry.extend(entry((&worker, &self.workers[&worker])));
            }
        }
    }

    /// From the job that has had least, and there from the position that has had least. Returns
    /// whether there was any task.
    fn send_next(&mut self, worker: WorkerId, threads: usize) -> bool {
        let mut jobs: Vec<_> = self.jobs.values_mut().collect();
        jobs.sort_by_key(|job| job.charged);
        let most = Some(self.workers[&worker].admission()).filter(|&most| most > Admission::Due);
        for admission in [Admission::Due].into_iter().chain(most) {
            for job in &mut jobs {
                let mates = job.mates.values().filter(|search| search.has_subtrees());
                let mates = mates.map(|search| (search.charged(), search.id, false));
                let wholes = job.wholes.values().map(|search| (search.nodes, search.id, true));
                let mut positions = Vec::from_iter(mates.chain(wholes));
                positions.sort_unstable();
                for (_, id, is_whole) in positions {
                    let search = job.mates.get_mut(&id.index).filter(|_| !is_whole);
                    if let Some((side, request)) = search.and_then(|it| it.take(worker, admission))
                    {
                        self.assign(id, request, Some(side), worker);
                        return true;
                    }
                    let search = job.wholes.get_mut(&id.index).filter(|_| is_whole);
                    if let Some(task) =
                        search.and_then(|it| it.take(worker, &self.workers, threads))
                    {
                        job.charged =
                            job.charged.saturating_add(task.budget).saturating_add(TASK_OVERHEAD);
                        self.hand_out(worker, task.budget, false, task);
                        return true;
                    }
                }
            }
        }
        false
    }

    fn hand_out(&mut self, id: WorkerId, estimate: u64, is_spare: bool, task: Assignment) {
        let Some(worker) = self.workers.get_mut(&id) else { return };
        match task.threads {
            0 => worker.hold(task.id, estimate.saturating_add(TASK_OVERHEAD), is_spare, self.now),
            threads => worker.reserve(task.id, threads, self.now),
        }
        self.ready.orders.push((id, Order::Assign(task.into())));
    }

    fn assign(
        &mut self,
        position: PositionId,
        request: TaskRequest,
        side: Option<usize>,
        id: WorkerId,
    ) {
        let Some(worker) = self.workers.get(&id) else { return };
        let Some(job) = self.jobs.get_mut(&position.job) else { return };
        let Some(search) = job.mates.get_mut(&position.index) else { return };
        let own_threads = request.own_threads.min(worker.unreserved_threads().max(1));
        // Its threads idle for a round trip after each turn.
        let least = if request.part.copies > 1 { WINDOWS_PER_TURN * worker.window } else { 0 };
        let budget = request.budget.max(least * own_threads as u64);
        let assignment = search.assign(TaskRequest { own_threads, budget, ..request }, side, id);
        let is_spare = request.kind == TaskKind::Prove && request.priority.is_spare();
        job.charged = job.charged.saturating_add(request.estimate).saturating_add(TASK_OVERHEAD);
        self.hand_out(id, request.estimate, is_spare, assignment);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use deepmate_board::{Position, Rules};
    use deepmate_model::{Interval, Problem};

    use super::*;
    use crate::{JobRules, Report, Searched, Settings, Submission, TaskResult};

    /// The mover's tasks that are handed out after its first has run for a second, and has then
    /// reported a little work.
    fn tasks_after_a_slow_one(workers: WorkerId) -> usize {
        let settings = Settings { prover_only: true, ..Settings::default() };
        let mut scheduler = Scheduler::new(settings, Duration::ZERO);
        (0..workers).for_each(|id| scheduler.join(id, 1, Duration::ZERO));
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let submission = Submission { has_first_try: false, ..Submission::new(0, problem) };
        scheduler.add(1, JobRules::default(), vec![submission]);
        let [(worker, Order::Assign(first))] = &scheduler.advance(Duration::ZERO).orders[..] else {
            panic!("a position starts with one task")
        };
        let orders = scheduler.advance(Duration::from_secs(1)).orders;
        assert_eq!(orders.contains(&(*worker, Order::Cancel(first.id))), workers > 8);

        let found =
            Searched { depth: 3, depth_nodes: 9, ..Searched::of(Interval::no_mate_within(3)) };
        scheduler.report(
            *worker,
            Report { id: first.id, nodes: 9, result: TaskResult::Searched(found) },
        );
        let orders = scheduler.advance(Duration::from_secs(1)).orders;
        let is_movers = |order: &Order| match order {
            Order::Assign(task) => {
                task.id.kind != TaskKind::Recheck
                    && task.work.node().map(|it| it.attacker)
                        == first.work.node().map(|it| it.attacker)
            }
            _ => false,
        };
        orders.iter().filter(|(_, order)| is_movers(order)).count()
    }

    #[test]
    fn a_slow_task_is_split_only_where_many_threads_wait() {
        assert_eq!([4, 32].map(tasks_after_a_slow_one), [1, 20]);
    }
}
