//! When the prover's trials of rival defences are due, and where their examples go.

use deepmate_model::{Distance, example::Example};
use fastrand::Rng;

use crate::guide::weights::Weights;

/// Trials are made from the third depth up to this one.
const DEEPEST: usize = 5;
/// The nodes before the first trial at the third depth. Each further depth waits eight times as long.
const FIRST_TRIAL: u64 = 20_000;

/// Takes examples, and gives the latest weights.
pub(crate) type Teach<'a> = &'a dyn Fn(Vec<Example>) -> Option<Weights>;

/// For each depth, the node count at which a trial is due.
#[derive(Clone, Copy)]
pub(crate) struct Schedule(pub(super) [u64; DEEPEST + 2]);

impl Schedule {
    pub(super) const NEVER: Schedule = Schedule([u64::MAX; DEEPEST + 2]);

    /// Of a new proof.
    pub fn first() -> Schedule {
        let mut schedule = Schedule::NEVER;
        (3..=DEEPEST).for_each(|depth| schedule.0[depth] = FIRST_TRIAL << (3 * (depth - 3)));
        schedule
    }

    /// For the next search, whose node count starts again.
    pub(super) fn after(self, nodes: u64) -> Schedule {
        Schedule(self.0.map(|due| if due == u64::MAX { due } else { due.saturating_sub(nodes) }))
    }

    #[inline(always)]
    pub(super) fn is_due(&self, depth: Distance, nodes: u64) -> bool {
        nodes >= self.0[usize::from(depth).min(DEEPEST + 1)]
    }
}

pub(super) struct Trials<'a> {
    pub teach: Teach<'a>,
    pub rng: Rng,
    /// A trial is followed by so many times its nodes without one at that depth.
    pub pause: u64,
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
