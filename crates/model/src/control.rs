//! How a caller limits and watches a search.

use crate::{
    analysis::Analysis,
    answer::Answer,
    interval::{Distance, MAX_MATE},
};

/// Polled by every search thread, a few thousand times a second.
pub trait Control: Sync {
    /// Whether to stop, with `nodes` searched in this call so far.
    fn should_stop(&self, nodes: u64) -> bool;

    /// The depth that still matters to a task. When it falls, the running task narrows to it.
    fn depth_cap(&self) -> Distance {
        MAX_MATE
    }

    /// Called with each better answer to a problem.
    fn report(&self, _answer: &Answer) {}

    /// Called as a problem's search goes on, with the part of its work so far that the prover has had.
    fn report_load(&self, _threads: usize, _provers_share: f64) {}

    /// Called before each pass of the composer's test over its tree.
    fn report_test(&self, _analysis: &Analysis) {}
}

/// Never stops.
pub struct Unlimited;

impl Control for Unlimited {
    fn should_stop(&self, _: u64) -> bool {
        false
    }
}

/// Stops after about this many nodes.
pub struct NodeLimit(pub u64);

impl Control for NodeLimit {
    fn should_stop(&self, nodes: u64) -> bool {
        nodes >= self.0
    }
}
