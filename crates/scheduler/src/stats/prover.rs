//! What the prover has spent on a vertex, and what the next depth will cost.

use deepmate_model::Distance;

use crate::message::{Searched, WorkerId};

/// The prover's work on one vertex.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ProverStats {
    pub is_split: bool,
    /// Its task ran on while other threads had none.
    pub is_straggler: bool,
    pub home: Option<WorkerId>,
    /// The last depth that was searched, and its nodes.
    depth: Distance,
    nodes: u64,
    is_finished: bool,
    pub spent: u64,
}

/// By how much a search grows from one depth to the next, as this position has shown so far.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Growth {
    before: u64,
    after: u64,
}

impl Growth {
    pub fn factor(self) -> f64 {
        const PRIOR_NODES: f64 = 1e5;
        let factor = (self.after as f64 + 6.0 * PRIOR_NODES) / (self.before as f64 + PRIOR_NODES);
        factor.clamp(1.2, 20.0)
    }
}

impl ProverStats {
    pub fn record(&mut self, found: &Searched, work: u64, growth: &mut Growth) {
        self.spent = self.spent.saturating_add(work.max(1));
        if found.depth < self.depth {
            return;
        }
        if self.is_finished && found.depth == self.depth + 1 {
            growth.before = growth.before.saturating_add(self.nodes);
            growth.after = growth.after.saturating_add(found.depth_nodes);
        }
        let earlier = if found.depth == self.depth { self.nodes } else { 0 };
        self.nodes = earlier.saturating_add(found.depth_nodes).max(1);
        self.depth = found.depth;
        self.is_finished = found.interval.decides(found.depth).is_some();
    }

    /// Whether it is split, or has had more than this much work.
    pub fn has_had(&self, nodes: u64) -> bool {
        self.is_split || self.spent > nodes
    }

    pub fn was_cut_short(&self) -> bool {
        self.spent > 0 && !self.is_finished
    }

    /// Whether it was cut short after a grain of work, with more than another to go to `depth`.
    pub fn has_overrun(&self, depth: Distance, growth: Growth, grain: u64) -> bool {
        self.was_cut_short() && self.spent > grain && self.estimate(depth, growth) > Some(grain)
    }

    pub fn estimate(&self, depth: Distance, growth: Growth) -> Option<u64> {
        let nodes = self.nodes as f64 * if self.is_finished { 1.0 } else { 2.0 };
        let further = i32::from(depth) - i32::from(self.depth);
        (self.spent > 0).then(|| (nodes * growth.factor().powi(further)) as u64)
    }
}
