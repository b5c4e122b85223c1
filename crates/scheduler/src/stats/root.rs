//! Where the root searches of a vertex run, and what they have spent.

use deepmate_model::{Distance, GraphProgress};

use super::learned::LearnedPool;
use crate::message::{Searched, WorkerId};

/// Where a copy of a root search runs.
#[derive(Clone, Copy, Debug)]
struct Placement {
    home: WorkerId,
    /// Those of its last turn; 0 until it has had a long one.
    threads: usize,
}

/// The root searches of one vertex.
#[derive(Clone, Debug, Default)]
pub(crate) struct RootStats {
    /// By the `copy` of their tasks. The first has the hint and the graph.
    copies: Vec<Option<Placement>>,
    pub has_hint: bool,
    proof_number: Option<u64>,
    /// The selective searches see no mate within this depth.
    pub given_up: Distance,
    pub spent: u64,
    pub learned: LearnedPool,
    /// After the latest turn of the first copy.
    pub graph: GraphProgress,
}

impl RootStats {
    pub fn record(&mut self, found: &Searched, work: u64, worker: WorkerId) {
        if found.proof_number != 0 {
            self.proof_number = Some(found.proof_number);
        }
        self.spent = self.spent.saturating_add(work.max(1));
        // The depth of a root search's report is that within which it has given up.
        self.given_up = self.given_up.max(found.depth);
        if self.home(0) == Some(worker) {
            self.graph = found.graph;
        }
    }

    /// The finder's latest, or one that promises nothing.
    pub fn proof_number(&self) -> u64 {
        self.proof_number.unwrap_or(u64::MAX / 2)
    }

    pub fn home(&self, copy: usize) -> Option<WorkerId> {
        Some((*self.copies.get(copy)?)?.home)
    }

    pub fn copy_on(&self, worker: WorkerId) -> Option<usize> {
        self.copies.iter().position(|copy| copy.is_some_and(|copy| copy.home == worker))
    }

    /// The copy for a root search that a worker has from an earlier coordinator.
    pub fn first_free(&self) -> usize {
        self.copies.iter().position(Option::is_none).unwrap_or(self.copies.len())
    }

    /// Those that are kept for the worker's root search.
    pub fn threads_on(&self, worker: WorkerId) -> usize {
        self.copy_on(worker).and_then(|copy| self.copies[copy]).map_or(0, |copy| copy.threads)
    }

    /// Gives a copy to a worker, in place of any other that it had.
    pub fn place(&mut self, copy: usize, home: WorkerId, threads: usize) {
        self.copy_on(home).into_iter().for_each(|old| self.copies[old] = None);
        self.copies.resize(self.copies.len().max(copy + 1), None);
        self.copies[copy] = Some(Placement { home, threads });
    }
}
