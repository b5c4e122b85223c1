//! The tasks that wait for a worker, sorted by urgency and by where their tables are warm.

use std::collections::BTreeMap;

use deepmate_model::{Distance, effort::RootPart};

use crate::{
    graph::VertexId,
    message::{TaskKind, WorkerId},
    priority::Priority,
    workers::Admission,
};

/// What only one worker does at a time: a vertex, a kind of task, and a copy.
pub(crate) type Slot = (VertexId, TaskKind, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TaskRequest {
    pub vertex: VertexId,
    pub kind: TaskKind,
    /// Tells apart the root searches that several workers make of one vertex.
    pub part: RootPart,
    pub depth: Distance,
    /// The greatest depth that can matter.
    pub reach: Distance,
    /// This and the next two are in the prover's nodes.
    pub estimate: u64,
    pub budget: u64,
    pub deepening: u64,
    pub priority: Priority,
    pub home: Option<WorkerId>,
    /// The threads that are given nothing else meanwhile, so that they are free for the next turn.
    pub own_threads: usize,
}

impl TaskRequest {
    /// Due at once, for one depth, and expected to use its budget.
    pub fn new(vertex: VertexId, kind: TaskKind, depth: Distance, budget: u64) -> TaskRequest {
        TaskRequest {
            vertex,
            kind,
            part: RootPart { copies: 1, ..RootPart::default() },
            depth,
            reach: depth,
            estimate: budget,
            budget,
            deepening: 0,
            priority: Priority::of_level(0),
            home: None,
            own_threads: 0,
        }
    }

    pub fn slot(&self) -> Slot {
        (self.vertex, self.kind, self.part.copy)
    }
}

/// The tasks of one priority and one home, by their places.
type Queue = BTreeMap<usize, TaskRequest>;

#[derive(Default)]
pub(crate) struct RequestQueue {
    levels: BTreeMap<Priority, BTreeMap<Option<WorkerId>, Queue>>,
    stolen: Vec<(VertexId, WorkerId)>,
}

impl RequestQueue {
    /// The lowest place is taken first.
    pub fn insert(&mut self, place: usize, request: TaskRequest) {
        let queues = self.levels.entry(request.priority).or_default();
        queues.entry(request.home).or_default().insert(place, request);
    }

    /// Unless it has been taken. A stolen request must have its thief as its home.
    pub fn remove(&mut self, place: usize, request: &TaskRequest) {
        self.take_from(request.priority, request.home, |queue| queue.remove(&place));
    }

    pub fn has_due(&self) -> bool {
        self.levels.first_key_value().is_some_and(|(priority, _)| !priority.is_spare())
    }

    /// Of the most urgent tasks, the worker's own first. If it has none, it steals the
    /// far half of the longest queue: neighbours transpose, so they should stay together.
    pub fn take(&mut self, worker: WorkerId, admission: Admission) -> Option<TaskRequest> {
        let (&priority, queues) =
            self.levels.iter_mut().next().filter(|(priority, _)| admission.admits(**priority))?;
        if !queues.contains_key(&Some(worker)) {
            let (&home, queue) = queues.iter_mut().max_by_key(|(_, queue)| queue.len())?;
            if queue.len() == 1 {
                return self.pop(priority, home);
            }
            let middle = *queue.keys().nth(queue.len().div_ceil(2))?;
            let half = queue.split_off(&middle);
            self.stolen.extend(half.values().map(|request| (request.vertex, worker)));
            queues.insert(Some(worker), half);
        }
        self.pop(priority, Some(worker))
    }

    /// The vertices that have changed their queue, with their new workers.
    pub fn take_stolen(&mut self) -> Vec<(VertexId, WorkerId)> {
        std::mem::take(&mut self.stolen)
    }

    fn pop(&mut self, priority: Priority, home: Option<WorkerId>) -> Option<TaskRequest> {
        self.take_from(priority, home, |queue| Some(queue.pop_first()?.1))
    }

    fn take_from(
        &mut self,
        priority: Priority,
        home: Option<WorkerId>,
        take: impl FnOnce(&mut Queue) -> Option<TaskRequest>,
    ) -> Option<TaskRequest> {
        let queues = self.levels.get_mut(&priority)?;
        let request = take(queues.get_mut(&home)?);
        if queues[&home].is_empty() {
            queues.remove(&home);
        }
        if queues.is_empty() {
            self.levels.remove(&priority);
        }
        request
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thief_takes_the_far_half_of_the_longest_queue() {
        let request = |vertex| TaskRequest {
            home: Some(1 + vertex as u64 / 5),
            ..TaskRequest::new(vertex, TaskKind::Prove, 4, 1)
        };
        let mut queue = RequestQueue::default();
        (0..6).for_each(|vertex| queue.insert(vertex, request(vertex)));
        let taken = [9, 9, 1, 2].map(|worker| queue.take(worker, Admission::Due).unwrap().vertex);
        assert_eq!(taken, [3, 4, 0, 5]);
        assert_eq!(queue.take_stolen(), [(3, 9), (4, 9)]);
    }
}
