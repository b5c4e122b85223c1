//! The workers, and how much each has in hand.

use std::{collections::BTreeMap, time::Duration};

use deepmate_model::effort::NODES_PER_SECOND;

use crate::{
    message::{PositionId, TaskId, TaskKind, WorkerId},
    priority::Priority,
};

const ROUND_TRIPS_QUEUED: f64 = 2.0;
const ROUND_TRIPS_OF_PATIENCE: f64 = 1.5;
const LEAST_PATIENCE: Duration = Duration::from_millis(4);
/// A split takes a few round trips, so it is for a task that has been out this many times the patience.
const STRAGGLING: u32 = 3;
const MOST_TASKS_PER_THREAD: usize = 64;

/// What a worker may be given. Each takes in more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Admission {
    /// Tasks whose turn it is.
    Due,
    /// The prover's other tasks too. One to each round trip would leave a thread idle most of the time.
    Spare,
    /// Anything.
    Idle,
}

impl Admission {
    pub fn admits(self, priority: Priority) -> bool {
        self > Admission::Due || !priority.is_spare()
    }
}

pub(crate) struct Held {
    estimate: u64,
    is_spare: bool,
    /// The threads that are kept for it.
    own_threads: usize,
    /// When it was handed out, and its place among those of that moment.
    since: (Duration, u64),
    /// When the worker last said that it has the task.
    pub renewed: Duration,
}

#[derive(Default)]
pub(crate) struct Worker {
    pub threads: usize,
    /// The work that keeps one thread busy until its next tasks arrive.
    pub window: u64,
    pub heard: Duration,
    pub is_draining: bool,
    /// The time in which a queued task should start.
    patience: Duration,
    pub tasks: BTreeMap<TaskId, Held>,
    load: u64,
    /// The load without the spare tasks, which any other task overtakes.
    due_load: u64,
    /// What its latest tasks took, and what they were expected to.
    took: u64,
    expected: u64,
    /// The threads that are kept for tasks, and those tasks.
    reserved: usize,
    reservations: usize,
    pub nodes: u64,
}

impl Worker {
    pub fn new(threads: usize, round_trip: Duration, now: Duration) -> Worker {
        let window = (round_trip.as_secs_f64().clamp(0.002, 0.5)
            * NODES_PER_SECOND
            * ROUND_TRIPS_QUEUED) as u64;
        Worker {
            threads,
            window,
            patience: round_trip.mul_f64(ROUND_TRIPS_OF_PATIENCE) + LEAST_PATIENCE,
            heard: now,
            took: window,
            expected: window,
            ..Worker::default()
        }
    }

    pub fn hold(&mut self, id: TaskId, estimate: u64, is_spare: bool, now: Duration) {
        self.drop_task(id, 0);
        // However long a task is, it may end at any moment.
        let estimate = estimate.min(self.window * 3 / 4);
        self.load += estimate;
        self.due_load += if is_spare { 0 } else { estimate };
        let since = (now, self.load);
        self.tasks.insert(id, Held { estimate, is_spare, own_threads: 0, since, renewed: now });
    }

    /// Holds a task, and queues nothing for its threads.
    pub fn reserve(&mut self, id: TaskId, threads: usize, now: Duration) {
        self.hold(id, 0, false, now);
        self.tasks.entry(id).and_modify(|held| held.own_threads = threads);
        (self.reserved, self.reservations) = (self.reserved + threads, self.reservations + 1);
    }

    pub fn unreserved_threads(&self) -> usize {
        self.threads.saturating_sub(self.reserved)
    }

    /// `work` is 0 unless the task was searched.
    pub fn drop_task(&mut self, id: TaskId, work: u64) {
        let Some(Held { estimate, is_spare, own_threads, .. }) = self.tasks.remove(&id) else {
            return;
        };
        self.reserved -= own_threads;
        self.reservations -= own_threads.min(1);
        self.load -= estimate;
        self.due_load -= if is_spare { 0 } else { estimate };
        if work > 0 && own_threads == 0 {
            self.took = self.took * 7 / 8 + work.min(self.window);
            self.expected = self.expected * 7 / 8 + estimate;
        }
    }

    pub fn set_spare(&mut self, id: TaskId, is_spare: bool) {
        let Some(held) = self.tasks.get_mut(&id) else { return };
        self.due_load -= if held.is_spare { 0 } else { held.estimate };
        self.due_load += if is_spare { 0 } else { held.estimate };
        held.is_spare = is_spare;
    }

    /// The prover's tasks that should have started by now, but wait behind others.
    pub fn backlog(&self, now: Duration, spares_too: bool) -> Vec<TaskId> {
        if self.tasks.len() <= self.threads {
            return Vec::new();
        }
        let tasks = self.tasks.iter().filter(|(_, held)| spares_too || !held.is_spare);
        let mut tasks: Vec<_> = tasks.map(|(&id, held)| (held.since, id)).collect();
        tasks.sort_unstable();
        let waiting = tasks.into_iter().skip(self.threads);
        let is_late = |&((since, _), id): &(_, TaskId)| {
            id.kind == TaskKind::Prove && since + self.patience < now
        };
        waiting.filter(is_late).map(|(_, id)| id).collect()
    }

    /// The prover's due tasks, each with the time when it was handed out.
    fn proofs(&self) -> impl Iterator<Item = (Duration, TaskId)> {
        let due =
            self.tasks.iter().filter(|(id, held)| id.kind == TaskKind::Prove && !held.is_spare);
        due.map(|(&id, held)| (held.since.0, id))
    }

    pub fn stragglers(&self, now: Duration) -> impl Iterator<Item = (Duration, TaskId)> {
        self.proofs().filter(move |&(since, _)| since + self.patience * STRAGGLING < now)
    }

    /// Those that could have a due task of the prover, and have none.
    pub fn threads_without_proof(&self) -> usize {
        let threads = if self.is_draining { 0 } else { self.unreserved_threads() };
        threads - self.proofs().take(threads).count()
    }

    /// The threads that a position's tasks are enough for.
    pub fn threads_on(&self, position: PositionId) -> usize {
        let its = self.tasks.iter().filter(|(task, _)| task.position == position);
        its.map(|(_, held)| held.own_threads.max(1)).sum::<usize>().min(self.threads)
    }

    pub fn has_idle_thread(&self) -> bool {
        self.tasks.len() - self.reservations < self.unreserved_threads()
    }

    pub fn has_only_spares(&self) -> bool {
        self.due_load == 0 && self.unreserved_threads() > 0
    }

    pub fn has_room(&self) -> bool {
        self.has_room_beside(self.due_load)
    }

    pub fn admission(&self) -> Admission {
        match (self.has_idle_thread(), self.has_room_beside(self.load)) {
            (true, _) => Admission::Idle,
            (_, true) => Admission::Spare,
            _ => Admission::Due,
        }
    }

    fn has_room_beside(&self, load: u64) -> bool {
        // Late in a depth, most of a task is in the table already.
        let pace = (self.took as f64 / self.expected.max(1) as f64).clamp(0.125, 1.0);
        let threads = self.unreserved_threads();
        let is_short = load as f64 * pace < (self.window * threads as u64) as f64;
        !self.is_draining && is_short && self.tasks.len() < self.threads * MOST_TASKS_PER_THREAD
    }

    /// The lowest is fed first. Spare tasks count last, since they hold nothing up.
    pub fn fullness(&self) -> (bool, u64, u64) {
        let threads = self.threads as u64;
        (!self.has_idle_thread(), self.due_load / threads, self.load / threads)
    }
}

pub(crate) type Workers = BTreeMap<WorkerId, Worker>;

/// The workers that take new tasks.
pub(crate) fn able(workers: &Workers) -> impl Iterator<Item = (&WorkerId, &Worker)> {
    workers.iter().filter(|(_, worker)| !worker.is_draining)
}

/// The threads that take new tasks.
pub(crate) fn threads(workers: &Workers) -> usize {
    able(workers).map(|(_, worker)| worker.threads).sum()
}

#[cfg(test)]
mod tests {
    use deepmate_board::Key;

    use super::*;
    use crate::message::PositionId;

    fn task(name: u128, kind: TaskKind) -> TaskId {
        TaskId { position: PositionId { job: 1, index: 0 }, node: Key(name), kind, depth: 5 }
    }

    #[test]
    fn the_backlog_is_the_provers_tasks_that_wait_too_long() {
        let ms = Duration::from_millis;
        let mut worker = Worker::new(1, ms(60), ms(0));
        for (name, kind, time) in [
            (9, TaskKind::Prove, 0),
            (1, TaskKind::Prove, 0),
            (2, TaskKind::Root, 0),
            (3, TaskKind::Prove, 50),
        ] {
            worker.hold(task(name, kind), 1000, false, ms(time));
        }
        assert_eq!(worker.backlog(ms(80), true), []);
        assert_eq!(worker.backlog(ms(100), true), [task(1, TaskKind::Prove)]);
        assert_eq!(
            worker.backlog(ms(150), true),
            [task(1, TaskKind::Prove), task(3, TaskKind::Prove)]
        );
    }

    #[test]
    fn reserved_threads_get_no_other_task() {
        let mut worker = Worker::new(4, Duration::from_millis(1), Duration::ZERO);
        worker.reserve(task(1, TaskKind::Root), 3, Duration::ZERO);
        assert!(worker.has_idle_thread());
        worker.reserve(task(2, TaskKind::Root), 1, Duration::ZERO);
        assert!(!worker.has_idle_thread() && !worker.has_room());
        worker.drop_task(task(1, TaskKind::Root), 1000);
        assert_eq!(worker.unreserved_threads(), 3);
    }

    #[test]
    fn a_spare_task_that_falls_due_counts_as_due() {
        let ms = Duration::from_millis;
        let mut worker = Worker::new(1, ms(60), ms(0));
        let tasks = [1, 2, 3].map(|name| task(name, TaskKind::Prove));
        tasks.iter().for_each(|&id| worker.hold(id, 1000, true, ms(0)));
        assert!(worker.has_only_spares());
        assert_eq!(worker.backlog(ms(200), false), []);
        [0, 2].into_iter().for_each(|place| worker.set_spare(tasks[place], false));
        assert!(!worker.has_only_spares());
        assert_eq!(worker.backlog(ms(200), false), [tasks[2]]);
        [0, 2].into_iter().for_each(|place| worker.drop_task(tasks[place], 0));
        assert!(worker.has_only_spares());
    }

    #[test]
    fn a_worker_with_much_to_spare_is_fed_before_one_with_a_little_due() {
        let [spare, due] = [(100_000, true), (1000, false)].map(|(estimate, is_spare)| {
            let mut worker = Worker::new(1, Duration::from_millis(60), Duration::ZERO);
            worker.hold(task(1, TaskKind::Prove), estimate, is_spare, Duration::ZERO);
            worker.fullness()
        });
        assert!(spare < due);
    }

    #[test]
    fn spare_tasks_fill_a_queue_but_leave_room_for_the_others() {
        let mut worker = Worker::new(1, Duration::from_millis(60), Duration::ZERO);
        assert_eq!(worker.admission(), Admission::Idle);
        let states = [(1, true), (2, true), (3, false), (4, false)].map(|(name, is_spare)| {
            worker.hold(task(name, TaskKind::Prove), u64::MAX, is_spare, Duration::ZERO);
            (worker.admission(), worker.has_room())
        });
        let due = Admission::Due;
        assert_eq!(states, [(Admission::Spare, true), (due, true), (due, true), (due, false)]);
    }
}
