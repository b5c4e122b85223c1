//! When the prover's trials of rival defences are due, and where their examples go.

use deepmate_model::{Distance, example::Example};
use fastrand::Rng;

use crate::guide::weights::Weights;

/// Trials are made from the third depth up to this one.
pub(super) const DEEPEST: usize = 5;

/// Takes examples, and gives the latest weights.
pub(crate) type Teach<'a> = &'a dyn Fn(Vec<Example>) -> Option<Weights>;

/// For each depth, the node count at which a trial is due.
#[derive(Clone, Copy)]
pub(super) struct Schedule(pub [u64; DEEPEST + 2]);

impl Schedule {
    pub const NEVER: Schedule = Schedule([u64::MAX; DEEPEST + 2]);

    #[inline(always)]
    pub fn is_due(&self, depth: Distance, nodes: u64) -> bool {
        nodes >= self.0[usize::from(depth).min(DEEPEST + 1)]
    }
}

pub(super) struct Trials<'a> {
    pub teach: Teach<'a>,
    pub rng: Rng,
    pub examples: Vec<Example>,
    pub weights: Option<Weights>,
}

impl Drop for Trials<'_> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            (self.teach)(std::mem::take(&mut self.examples));
        }
    }
}
