//! The tasks that a worker has in hand.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU16, Ordering::Relaxed},
    },
};

use deepmate_model::Distance;
use deepmate_scheduler::{Assignment, Finding, Kind, Order, Report, TaskId};
use deepmate_search::Control;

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

#[derive(Default)]
pub struct Desk {
    queue: Vec<Assignment>,
    running: Vec<(TaskId, Arc<Signal>)>,
    recent: VecDeque<Report>,
}

impl Desk {
    pub fn obey(&mut self, order: Order) {
        match order {
            Order::Assign(assignment) => {
                if !self.held().contains(&assignment.id) {
                    self.queue.push(assignment);
                }
            }
            Order::Narrow(id, cap) => {
                for waiting in self.queue.iter_mut().filter(|waiting| waiting.id == id) {
                    waiting.reach = waiting.reach.min(cap);
                }
                for (_, signal) in self.running.iter().filter(|running| running.0 == id) {
                    signal.cap.fetch_min(cap, Relaxed);
                }
            }
            Order::Cancel(id) => {
                self.queue.retain(|waiting| waiting.id != id);
                for (_, signal) in self.running.iter().filter(|running| running.0 == id) {
                    signal.is_stopped.store(true, Relaxed);
                }
            }
        }
    }

    /// The next task: lines and proofs first, then the most urgent of the job that has waited longest.
    pub fn start(&mut self) -> Option<(Assignment, Arc<Signal>)> {
        let oldest = self.queue.first()?.id;
        let urgency = |task: &Assignment| {
            let is_search = !matches!(task.id.kind, Kind::Line | Kind::Proof);
            (is_search, task.id.position != oldest.position, task.id.kind != oldest.kind, task.rank)
        };
        let place = (0..self.queue.len()).min_by_key(|&place| urgency(&self.queue[place]))?;
        let assignment = self.queue.remove(place);
        let signal = Arc::new(Signal { cap: assignment.reach.into(), is_stopped: false.into() });
        self.running.push((assignment.id, signal.clone()));
        Some((assignment, signal))
    }

    pub fn finish(&mut self, signal: &Arc<Signal>, report: &Report) {
        self.running.retain(|running| !Arc::ptr_eq(&running.1, signal));
        if matches!(report.finding, Finding::Searched(_)) {
            if self.recent.len() == REPORTS_KEPT {
                self.recent.pop_front();
            }
            self.recent.push_back(Report { nodes: 0, ..report.clone() });
        }
    }

    /// For a heartbeat.
    pub fn held(&self) -> Vec<TaskId> {
        let running = self.running.iter().filter(|running| !running.1.should_stop(0));
        running.map(|running| running.0).chain(self.queue.iter().map(|task| task.id)).collect()
    }

    /// The latest results once more, for a coordinator that may have lost them. Their nodes are
    /// not counted again.
    pub fn replay(&self) -> impl Iterator<Item = Report> {
        self.recent.iter().cloned()
    }

    /// Empties the queue.
    pub fn give_back(&mut self) -> Vec<Report> {
        let untouched =
            |task: Assignment| Report { id: task.id, nodes: 0, finding: Finding::Nothing };
        self.queue.drain(..).map(untouched).collect()
    }

    pub fn stop_all(&self) {
        self.running.iter().for_each(|running| running.1.is_stopped.store(true, Relaxed));
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty() && self.running.is_empty()
    }
}
