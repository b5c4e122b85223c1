//! The tasks that a walk of the graph found, sorted by urgency and by where their tables are warm.

use std::collections::{BTreeMap, VecDeque};

use deepmate_model::Distance;

use crate::{
    graph::VertexId,
    message::{Kind, WorkerId},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Want {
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
}

impl Want {
    /// Of the first rank, for one depth, and expected to use its budget.
    pub fn new(vertex: VertexId, kind: Kind, depth: Distance, budget: u64) -> Want {
        let (thrift, rates_moves, rank, home) = Default::default();
        Want {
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
        }
    }
}

#[derive(Default)]
pub(crate) struct Agenda {
    ranks: BTreeMap<u8, BTreeMap<Option<WorkerId>, VecDeque<Want>>>,
}

impl FromIterator<Want> for Agenda {
    fn from_iter<I: IntoIterator<Item = Want>>(wants: I) -> Agenda {
        let mut agenda = Agenda::default();
        for want in wants {
            agenda
                .ranks
                .entry(want.rank)
                .or_default()
                .entry(want.home)
                .or_default()
                .push_back(want);
        }
        agenda
    }
}

impl Agenda {
    pub fn has_any(&self, below: u8) -> bool {
        self.ranks.first_key_value().is_some_and(|(&rank, _)| rank < below)
    }

    /// Of the most urgent tasks below a rank, the worker's own first; else the last of the
    /// longest queue.
    pub fn take(&mut self, worker: WorkerId, below: u8) -> Option<Want> {
        let (&rank, queues) = self.ranks.range(..below).next()?;
        if queues.contains_key(&Some(worker)) {
            return self.pop(rank, Some(worker), VecDeque::pop_front);
        }
        let (&home, _) = queues.iter().max_by_key(|(_, queue)| queue.len())?;
        self.pop(rank, home, VecDeque::pop_back)
    }

    /// The most urgent task below a rank that is the worker's own or nobody's.
    pub fn take_warm(&mut self, worker: WorkerId, below: u8) -> Option<Want> {
        let (rank, home) = self.ranks.range(..below).find_map(|(&rank, queues)| {
            Some((rank, [Some(worker), None].into_iter().find(|home| queues.contains_key(home))?))
        })?;
        self.pop(rank, home, VecDeque::pop_front)
    }

    fn pop(
        &mut self,
        rank: u8,
        home: Option<WorkerId>,
        end: fn(&mut VecDeque<Want>) -> Option<Want>,
    ) -> Option<Want> {
        let queues = self.ranks.get_mut(&rank)?;
        let want = end(queues.get_mut(&home)?);
        if queues[&home].is_empty() {
            queues.remove(&home);
        }
        if queues.is_empty() {
            self.ranks.remove(&rank);
        }
        want
    }
}
