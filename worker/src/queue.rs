//! The tasks that a worker has in hand.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU16, Ordering::Relaxed},
    },
};

use deepmate_model::Distance;
use deepmate_scheduler::{Assignment, Order, Priority, Report, TaskId, TaskKind, TaskResult};
use deepmate_search::Control;

use crate::executor::keep;

/// Enough for all that a coordinator can have received and not yet stored.
const REPORTS_KEPT: usize = 4096;

/// How a running task is narrowed or stopped.
pub struct Signal {
    cap: AtomicU16,
    is_stopped: AtomicBool,
}

impl Control for Signal {
    fn should_stop(&self, _: u64) -> bool {
        self.is_stopped.load(Relaxed)
    }

    fn depth_cap(&self) -> Distance {
        self.cap.load(Relaxed)
    }
}

struct Running {
    id: TaskId,
    priority: Priority,
    signal: Arc<Signal>,
}

impl Running {
    fn is_stopped(&self) -> bool {
        self.signal.is_stopped.load(Relaxed)
    }

    fn stop(&self) {
        self.signal.is_stopped.store(true, Relaxed);
    }
}

#[derive(Default)]
pub struct TaskQueue {
    queue: Vec<Assignment>,
    running: Vec<Running>,
    recent: VecDeque<Report>,
}

impl TaskQueue {
    /// The orders of one message. Way is made after the last, since it may undo an earlier one.
    pub fn obey_all(&mut self, orders: Vec<Order>, threads: usize) {
        orders.into_iter().for_each(|order| self.obey(order));
        self.make_way(threads);
    }

    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Assign(assignment) => {
                if !self.held().contains(&assignment.id) {
                    self.queue.push(*assignment);
                }
            }
            Order::Narrow(id, cap) => {
                for waiting in self.queue.iter_mut().filter(|waiting| waiting.id == id) {
                    waiting.reach = waiting.reach.min(cap);
                }
                for running in self.running.iter().filter(|running| running.id == id) {
                    running.signal.cap.fetch_min(cap, Relaxed);
                }
            }
            Order::Rank(id, priority) => {
                let waiting = self.queue.iter_mut().map(|task| (task.id, &mut task.priority));
                let running = self.running.iter_mut().map(|task| (task.id, &mut task.priority));
                waiting
                    .chain(running)
                    .filter(|task| task.0 == id)
                    .for_each(|task| *task.1 = priority);
            }
            Order::Cancel(id) => {
                self.queue.retain(|waiting| waiting.id != id);
                self.running.iter().filter(|running| running.id == id).for_each(Running::stop);
            }
        }
    }

    /// Stops one of the prover's spare tasks for each of its due ones that waits for a thread.
    fn make_way(&self, threads: usize) {
        let is_due =
            |task: &&Assignment| task.id.kind == TaskKind::Prove && !task.priority.is_spare();
        let live = self.running.iter().filter(|running| !running.is_stopped());
        let wanted = live.clone().count() + self.queue.iter().filter(is_due).count();
        let spares =
            live.filter(|task| task.id.kind == TaskKind::Prove && task.priority.is_spare());
        spares.take(wanted.saturating_sub(threads)).for_each(Running::stop);
    }

    /// The next task: a line or a proof, or else the oldest. Only the prover's tasks overtake each
    /// other by urgency, and never across a task of another position or search, which therefore never starves.
    pub fn start(&mut self) -> Option<(Assignment, Arc<Signal>)> {
        let oldest = self.queue.first()?.id;
        let is_line_or_proof =
            |task: &Assignment| matches!(task.id.kind, TaskKind::Line | TaskKind::Proof);
        let is_peer = |task: &&Assignment| {
            (task.id.position, task.id.kind, oldest.kind)
                == (oldest.position, TaskKind::Prove, TaskKind::Prove)
        };
        let peers = self.queue.iter().take_while(is_peer).enumerate();
        let most_urgent = peers.min_by_key(|(_, task)| task.priority).map_or(0, |(place, _)| place);
        let place = self.queue.iter().position(is_line_or_proof).unwrap_or(most_urgent);
        let assignment = self.queue.remove(place);
        let signal = Arc::new(Signal { cap: assignment.reach.into(), is_stopped: false.into() });
        let Assignment { id, priority, .. } = assignment;
        self.running.push(Running { id, priority, signal: signal.clone() });
        Some((assignment, signal))
    }

    pub fn finish(&mut self, signal: &Arc<Signal>, report: &Report) {
        let count = self.running.len();
        self.running.retain(|running| !Arc::ptr_eq(&running.signal, signal));
        if self.running.len() < count && matches!(report.result, TaskResult::Searched(_)) {
            keep(&mut self.recent, Report { nodes: 0, ..report.clone() }, REPORTS_KEPT);
        }
    }

    /// For a heartbeat.
    pub fn held(&self) -> Vec<TaskId> {
        let running = self.running.iter().filter(|running| !running.is_stopped());
        running.map(|running| running.id).chain(self.queue.iter().map(|task| task.id)).collect()
    }

    /// The latest results once more, for a coordinator that may have lost them. Their nodes are
    /// not counted again.
    pub fn replay(&self) -> impl Iterator<Item = Report> {
        self.recent.iter().cloned()
    }

    /// Empties the queue.
    pub fn give_back(&mut self) -> Vec<Report> {
        let untouched =
            |task: Assignment| Report { id: task.id, nodes: 0, result: TaskResult::Nothing };
        self.queue.drain(..).map(untouched).collect()
    }

    pub fn stop_all(&self) {
        self.running.iter().for_each(Running::stop);
    }

    /// Drops every task and every result, after the table that they came from was found unsound.
    pub fn abandon(&mut self) {
        self.stop_all();
        *self = TaskQueue::default();
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.running.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Game, Key, Position, Rules};
    use deepmate_model::{Interval, Node};
    use deepmate_scheduler::{PositionId, Work};

    use super::*;

    fn assign(queue: &mut TaskQueue, job: u64, kind: TaskKind, name: u128, rank: u8) -> TaskId {
        let game = Game::from(Position::initial());
        let id = TaskId { position: PositionId { job, index: 0 }, node: Key(name), kind, depth: 5 };
        let node = Node::root(&game, Rules::Problem, game.position().turn());
        let work = Work::Prove { node, known: Interval::UNKNOWN, deepening: 1, long_proof: None };
        queue.obey(Order::Assign(
            Assignment { id, work, budget: 1, reach: 5, threads: 0, priority: Priority(rank) }
                .into(),
        ));
        id
    }

    #[test]
    fn a_new_rank_reorders_the_queue() {
        let mut queue = TaskQueue::default();
        assign(&mut queue, 1, TaskKind::Prove, 0, 1);
        let spare = assign(&mut queue, 1, TaskKind::Prove, 1, Priority::SPARE.0);
        queue.obey(Order::Rank(spare, Priority::URGENT));
        assert_eq!(queue.start().unwrap().0.id, spare);
    }

    #[test]
    fn only_spare_tasks_make_way_and_only_as_many_as_must() {
        let mut queue = TaskQueue::default();
        let tasks = [TaskKind::Root, TaskKind::Prove, TaskKind::Prove, TaskKind::Prove]
            .into_iter()
            .zip(0..);
        let start = |(kind, name)| {
            (assign(&mut queue, 1, kind, name, Priority::SPARE.0), queue.start().unwrap().1)
        };
        let (ids, signals): (Vec<_>, Vec<_>) = tasks.map(start).unzip();
        queue.obey(Order::Rank(ids[1], Priority::URGENT));
        let stopped_after = |name| {
            assign(&mut queue, 1, TaskKind::Prove, name, 1);
            queue.make_way(5);
            (0..4).filter(|&place| signals[place].should_stop(0)).collect::<Vec<_>>()
        };
        assert_eq!([4, 5, 6, 7].map(stopped_after), [vec![], vec![2], vec![2, 3], vec![2, 3]]);
    }

    #[test]
    fn a_stream_of_urgent_tasks_holds_up_no_other_job_and_no_root_search() {
        for (job, kind) in [(2, TaskKind::Prove), (1, TaskKind::Root)] {
            let mut queue = TaskQueue::default();
            assign(&mut queue, 1, TaskKind::Prove, 0, 3);
            assign(&mut queue, 1, TaskKind::Prove, 1, 0);
            assign(&mut queue, job, kind, 2, 3);
            let start_one = |name| {
                assign(&mut queue, 1, kind, name, 0);
                queue.start().unwrap().0.id.node.0
            };
            assert_eq!((3..7).map(start_one).collect::<Vec<_>>(), [1, 0, 2, 3]);
        }
    }
}
