//! How work is shared between the searches and between the sides, on one machine or on many.
//! Work is counted in the prover's nodes.

use crate::interval::{Distance, Interval};

/// A node of the finder takes about this many times as long as one of the prover.
pub const FINDER_NODE_COST: u64 = 4;

/// A rough speed of one thread.
pub const NODES_PER_SECOND: f64 = 15e6;

/// While neither side has a mate, the less promising one gets one node in this many.
pub const UNDERDOG_SHARE: u64 = 24;

/// Up to this depth, the prover rules a mate out sooner than a closed graph does.
pub const FORTRESS_DEPTH: Distance = 30;

/// The prover is near its goal if it needs no more than this many times all work so far.
const NEAR: f64 = 16.0;

/// Whether the side that is not on move looks the likelier to mate, by the two proof numbers.
pub fn mover_looks_lost(mover: u64, opponent: u64) -> bool {
    opponent.saturating_mul(4) < mover
}

/// In hundredths. The prover gets most when it will soon be done: `forecast` is all the work that it
/// needs, and `spent` what both searches have had.
pub fn provers_share(forecast: f64, spent: u64, known: Interval) -> u64 {
    match (forecast < spent as f64 * NEAR, known.mate()) {
        (true, Some(_)) => 90,
        (true, None) => 50,
        (false, _) => 10,
    }
}
