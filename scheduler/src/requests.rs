//! The tasks that a walk of the graph found, sorted by urgency and by where their tables are warm.

use std::collections::{BTreeMap, VecDeque};

use deepmate_model::Distance;

use crate::{
    graph::VertexId,
    message::{Kind, WorkerId},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct TaskRequest {
    pub vertex: VertexId,
    pub kind: Kind,
    pub depth: Distance,
    /// The greatest depth that can matter.
    pub reach: Distance,
    /// This and the next two are in the prover's nodes.
    pub estimate: u64,
    pub budget: u64,
    pub thrift: u64,
    pub rates_moves: bool,
    /// The lowest is the most urgent.
    pub rank: u8,
    pub home: Option<WorkerId>,
    /// Whether its thread is to be given nothing else, so that it is free for the next turn.
    pub is_exclusive: bool,
}

impl TaskRequest {
    /// Of the first rank, for one depth, and expected to use its budget.
    pub fn new(vertex: VertexId, kind: Kind, depth: Distance, budget: u64) -> TaskRequest {
        let (thrift, rates_moves, rank, home, is_exclusive) = Default::default();
        TaskRequest {
            vertex,
            kind,
            depth,
            reach: depth,
            estimate: budget,
            budget,
            thrift,
            rates_moves,
            rank,
            home,
            is_exclusive,
        }
    }
}

#[derive(Default)]
pub(crate) struct RequestQueue {
    ranks: BTreeMap<u8, BTreeMap<Option<WorkerId>, VecDeque<TaskRequest>>>,
    stolen: Vec<(VertexId, WorkerId)>,
}

impl FromIterator<TaskRequest> for RequestQueue {
    fn from_iter<I: IntoIterator<Item = TaskRequest>>(requests: I) -> RequestQueue {
        let mut queue = RequestQueue::default();
        for request in requests {
            queue
                .ranks
                .entry(request.rank)
                .or_default()
                .entry(request.home)
                .or_default()
                .push_back(request);
        }
        queue
    }
}

impl RequestQueue {
    pub fn has_any(&self, below: u8) -> bool {
        self.ranks.first_key_value().is_some_and(|(&rank, _)| rank < below)
    }

    /// Of the most urgent tasks below a rank, the worker's own first. If it has none, it steals the
    /// far half of the longest queue: neighbours transpose, so they should stay together.
    pub fn take(&mut self, worker: WorkerId, below: u8) -> Option<TaskRequest> {
        let (&rank, queues) = self.ranks.range_mut(..below).next()?;
        if !queues.contains_key(&Some(worker)) {
            let (&home, queue) = queues.iter_mut().max_by_key(|(_, queue)| queue.len())?;
            if queue.len() == 1 {
                return self.pop(rank, home);
            }
            let half = queue.split_off(queue.len().div_ceil(2));
            self.stolen.extend(half.iter().map(|request| (request.vertex, worker)));
            queues.insert(Some(worker), half);
        }
        self.pop(rank, Some(worker))
    }

    /// The vertices that have changed their queue, with their new workers.
    pub fn take_stolen(&mut self) -> Vec<(VertexId, WorkerId)> {
        std::mem::take(&mut self.stolen)
    }

    /// The most urgent task below a rank that is the worker's own or nobody's.
    pub fn take_warm(&mut self, worker: WorkerId, below: u8) -> Option<TaskRequest> {
        let (rank, home) = self.ranks.range(..below).find_map(|(&rank, queues)| {
            Some((rank, [Some(worker), None].into_iter().find(|home| queues.contains_key(home))?))
        })?;
        self.pop(rank, home)
    }

    fn pop(&mut self, rank: u8, home: Option<WorkerId>) -> Option<TaskRequest> {
        let queues = self.ranks.get_mut(&rank)?;
        let request = queues.get_mut(&home)?.pop_front();
        if queues[&home].is_empty() {
            queues.remove(&home);
        }
        if queues.is_empty() {
            self.ranks.remove(&rank);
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
            ..TaskRequest::new(vertex, Kind::Prove, 4, 1)
        };
        let mut queue: RequestQueue = (0..6).map(request).collect();
        let taken = [9, 9, 1, 2].map(|worker| queue.take(worker, u8::MAX).unwrap().vertex);
        assert_eq!(taken, [3, 4, 0, 5]);
        assert_eq!(queue.take_stolen(), [(3, 9), (4, 9)]);
    }
}
