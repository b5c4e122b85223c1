//! What is learned of one problem. All its threads share that.

use std::sync::{Arc, Mutex, MutexGuard};

use deepmate_board::Key;
use fastrand::Rng;

use super::{online::OnlineNetwork, restart::Restarts};
use crate::{
    cost::scaled, guide::weights::Purpose, lock::lock, prover::Schedule, settings::Settings,
};

/// The models, their weights and the examples.
const BYTES: usize = 8 << 20;
/// A worker takes turns on both sides of a few problems.
const MOST_KEPT: usize = 4;
/// Costing a graph again takes almost half as long as growing it.
const RECOST_GROWTH: i32 = 200;

pub(crate) struct Learner {
    pub salt: Key,
    root: Key,
    pub mates: OnlineNetwork,
    pub refutations: OnlineNetwork,
    /// Of the prover's trials.
    pub schedule: Mutex<Schedule>,
    restarts: Mutex<Restarts>,
}

impl Learner {
    /// The settings with the latest weights, for a search that goes on while they change.
    pub fn settings(&self, base: &Settings) -> Settings {
        let mut settings = base.clone();
        if let Some(weights) = self.mates.weights() {
            *settings.weights(Purpose::Mates) = Some(weights);
            settings.graph_recost = RECOST_GROWTH;
            // The guide itself now learns from overruns, and that shorter mates are better.
            settings.graph_overrun = scaled(base.graph_overrun, 77);
            settings.graph_excess = scaled(base.graph_excess, 140);
        }
        if let Some(weights) = self.refutations.weights() {
            *settings.weights(Purpose::Refutations) = Some(weights);
        }
        settings
    }

    pub fn restarts(&self) -> MutexGuard<'_, Restarts> {
        lock(&self.restarts)
    }
}

/// The learners of one solver.
pub(crate) struct Learners {
    bytes: usize,
    /// They wait here between calls, since a line or a proof is sooner found again with their help.
    all: Mutex<Vec<Arc<Learner>>>,
}

impl Learners {
    pub fn new(bytes: usize) -> Learners {
        Learners { bytes, all: Mutex::default() }
    }

    pub fn forget_idle(&self) {
        lock(&self.all).retain(|learner| Arc::strong_count(learner) > 1);
    }

    pub fn find(&self, root: Key) -> Option<Arc<Learner>> {
        of_root(&lock(&self.all), root)
    }

    /// Learners with different seeds try different restarts.
    pub fn begin(&self, root: Key, salt: Key, seed: usize) -> Arc<Learner> {
        let mut all = lock(&self.all);
        if let Some(learner) = of_root(&all, root) {
            return learner;
        }
        let mut rng = Rng::with_seed(root.with(seed as u64).0 as u64);
        let learner = Arc::new(Learner {
            salt,
            root,
            mates: OnlineNetwork::new(Purpose::Mates, rng.fork()),
            refutations: OnlineNetwork::new(Purpose::Refutations, rng.fork()),
            schedule: Mutex::new(Schedule::first()),
            restarts: Mutex::new(Restarts::new(rng)),
        });
        let is_idle = |learner: &Arc<Learner>| Arc::strong_count(learner) == 1;
        if let Some(oldest) = all.iter().position(is_idle).filter(|_| all.len() >= MOST_KEPT) {
            all.remove(oldest);
        }
        all.push(learner.clone());
        learner
    }

    /// The bytes for the graphs of one learner's restarts, if all may have `spare` more.
    pub fn room(&self, spare: usize) -> usize {
        let share = (self.bytes + spare) / lock(&self.all).len().max(1);
        share.saturating_sub(BYTES).max(share / 4)
    }
}

fn of_root(learners: &[Arc<Learner>], root: Key) -> Option<Arc<Learner>> {
    learners.iter().find(|learner| learner.root == root).cloned()
}
