//! What the finder has spent on a vertex, and how promising it looks.

use deepmate_model::{Distance, effort::FINDER_NODE_COST};

use crate::message::{ChildBound, Searched, WorkerId};

pub(crate) const HOPELESS: u64 = u64::MAX;

/// The finder's work on one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FinderStats {
    pub is_split: bool,
    pub home: Option<WorkerId>,
    /// The last finite one; 0 if there has been none.
    pub proof_number: u64,
    /// The finder sees no mate within this depth.
    pub given_up: Distance,
    /// Its own tasks' work, and its part of the parent's before that was split.
    pub spent: u64,
    /// The worker that reported last, and how much of the work its table holds.
    pub warmth: (Option<WorkerId>, u64),
    pub has_rated_moves: bool,
}

impl FinderStats {
    pub fn is_in_use(&self) -> bool {
        self.is_split || self.home.is_some()
    }

    pub fn record(&mut self, found: &Searched, work: u64, worker: WorkerId) {
        let earlier = if self.warmth.0 == Some(worker) { self.warmth.1 } else { 0 };
        self.warmth = (Some(worker), earlier.saturating_add(work));
        // A worker with a cold table starts again from hopeful numbers.
        let is_catching_up = self.warmth.1 < self.spent / 2;
        self.spent = self.spent.saturating_add(work.max(1));
        self.has_rated_moves = found.children.iter().any(|child| child.proof_number != 0);
        match found.proof_number {
            HOPELESS => self.given_up = self.given_up.max(found.depth),
            // The search for a shorter mate starts afresh.
            0 => (self.proof_number, self.spent) = (0, 0),
            number if is_catching_up => self.proof_number = self.proof_number.max(number),
            number => self.proof_number = number,
        }
    }

    /// Takes the word of the parent's worker, unless the vertex has had work of its own.
    pub fn hear(&mut self, child: &ChildBound, worker: Option<WorkerId>) {
        if self.spent == 0 && child.proof_number != 0 {
            self.proof_number = child.proof_number.min(HOPELESS - 1);
            self.spent = child.nodes.saturating_mul(FINDER_NODE_COST);
            self.warmth = (worker, self.spent);
        }
    }
}
