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
    /// The lowest is the most urgent.
    pub rank: u8,
    pub home: Option<WorkerId>,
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
    pub fn is_empty(&self) -> bool {
        self.ranks.is_empty()
    }

    /// Of the most urgent tasks, the worker's own first; else the last of the longest queue.
    pub fn take(&mut self, worker: WorkerId) -> Option<Want> {
        let mut rank = self.ranks.first_entry()?;
        let queues = rank.get_mut();
        let is_own = queues.contains_key(&Some(worker));
        let longest = || queues.iter().max_by_key(|(_, queue)| queue.len()).map(|(&home, _)| home);
        let home = if is_own { Some(worker) } else { longest()? };
        let queue = queues.get_mut(&home)?;
        let want = if is_own { queue.pop_front() } else { queue.pop_back() };
        if queue.is_empty() {
            queues.remove(&home);
        }
        if queues.is_empty() {
            rank.remove();
        }
        want
    }
}
