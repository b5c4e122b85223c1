//! A network that is fitted to the latest examples while it is in use.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use deepmate_board::Geometry;
use deepmate_model::example::{Example, Label};
use fastrand::Rng;

use super::{loss::Losses, model::Model};
use crate::{
    guide::weights::{Purpose, Weights},
    lock::lock,
    settings::Settings,
};

/// So many of the latest examples are kept.
const WINDOW: usize = 6000;
const REUSE: usize = 4;
/// At each step the weights go this part of the way back to the built-in ones. So a move that has
/// failed for long gets another chance, and no weight outgrows its 16 bits.
const DECAY: f32 = 4e-6;
const SETTLING_STEPS: f32 = 1e5;
/// Fewer new examples are not worth new weights.
const LEAST_EXAMPLES: usize = 150;
/// A fit takes no longer than this many steps, however many examples come at once.
const MOST_STEPS: usize = 24_000;
/// A step takes about as long as this many nodes, and one more for each move.
const STEP_NODES: u64 = 4;
/// A machine passes on at least so many of its new examples, however many machines there are.
const LEAST_SHARED: usize = 50;

pub(crate) struct OnlineNetwork {
    purpose: Purpose,
    /// `None` before the first fit.
    weights: Mutex<Option<Weights>>,
    /// Whether they were fitted here, and have not been passed on.
    has_unshared_weights: AtomicBool,
    examples: Mutex<Examples>,
    /// With its steps so far. One thread fits while the others search.
    model: Mutex<Option<(Model, usize)>>,
}

struct Examples {
    /// The oldest first.
    window: VecDeque<Arc<Example>>,
    /// So many of the latest have had no part in a fit.
    unfitted: usize,
    /// The latest of those that were found here and have not been passed on.
    unshared: VecDeque<Arc<Example>>,
    /// All that it has had.
    count: u64,
    rng: Rng,
}

impl OnlineNetwork {
    pub fn new(purpose: Purpose, rng: Rng) -> OnlineNetwork {
        let (window, unfitted, unshared, count) = Default::default();
        let (weights, has_unshared_weights, model) = Default::default();
        let examples = Mutex::new(Examples { window, unfitted, unshared, count, rng });
        OnlineNetwork { purpose, weights, has_unshared_weights, examples, model }
    }

    pub fn weights(&self) -> Option<Weights> {
        lock(&self.weights).clone()
    }

    /// The weights, if they were fitted here since the last call.
    pub fn take_new_weights(&self) -> Option<Weights> {
        self.weights().filter(|_| self.has_unshared_weights.swap(false, Relaxed))
    }

    /// Takes another machine's weights. A later fit goes on from them.
    pub fn adopt(&self, weights: Weights) {
        *lock(&self.model) = None;
        *lock(&self.weights) = Some(weights);
    }

    pub fn examples(&self) -> Vec<Arc<Example>> {
        lock(&self.examples).window.iter().cloned().collect()
    }

    /// Some of the examples that were found here since the last call, as one of so many machines'
    /// share of the window. Those with a mating attack go first, since there are failures enough.
    pub fn take_new_examples(&self, machines: usize) -> Vec<Arc<Example>> {
        let Examples { unshared, rng, .. } = &mut *lock(&self.examples);
        let mut new = Vec::from_iter(unshared.drain(..).rev());
        let mates =
            |example: &Example| example.moves.iter().any(|it| matches!(it.1, Label::Mate(_)));
        new.sort_by_cached_key(|it| rng.u16(..) >> if it.attacks && mates(it) { 2 } else { 0 });
        new.truncate(LEAST_SHARED.max(WINDOW / machines.max(2)));
        new
    }

    pub fn add(&self, new: Vec<Example>, is_own: bool) {
        let Examples { window, unfitted, unshared, count, .. } = &mut *lock(&self.examples);
        *unfitted += new.len();
        *count += new.len() as u64;
        for example in new.into_iter().map(Arc::new) {
            unshared.extend(is_own.then(|| example.clone()));
            window.push_back(example);
        }
        for examples in [window, unshared] {
            examples.drain(..examples.len().saturating_sub(WINDOW));
        }
    }

    pub fn example_count(&self) -> u64 {
        lock(&self.examples).count
    }

    /// Fits it to the new examples and some older ones, unless another thread is at it. `base` has
    /// the weights to start from. Once the slice `is_over`, all other threads wait, so the rest is
    /// left to the next fit. Returns the work in nodes.
    pub fn fit<G: Geometry>(&self, base: &Settings, is_over: &AtomicBool) -> u64 {
        let (Ok(mut model), Some(built_in)) =
            (self.model.try_lock(), &base.networks[self.purpose as usize])
        else {
            return 0;
        };
        if is_over.load(Relaxed) {
            return 0;
        }
        let batch = lock(&self.examples).batch();
        if batch.is_empty() || base.learning_rate == 0 {
            return 0;
        }
        let (model, steps) = model.get_or_insert_with(|| {
            (Model::of(self.purpose, self.weights().as_ref().unwrap_or(built_in)), 0)
        });
        let (mut rate, mut losses) = (base.learning_rate as f32 / 1e5, Losses::default());
        *steps += batch.len();
        match self.purpose {
            Purpose::Mates => model.decay::<G>(DECAY * batch.len() as f32, Some(built_in)),
            // The prover's lines only transpose into each other while it keeps to its defences.
            Purpose::Refutations => rate /= 2.0 * (1.0 + *steps as f32 / SETTLING_STEPS).sqrt(),
        }
        let taken = batch.iter().take_while(|_| !is_over.load(Relaxed));
        let done = taken.map(|example| model.step::<G>(example, rate, &mut losses)).count();
        lock(&self.examples).unfitted += (batch.len() - done) / REUSE;
        *lock(&self.weights) = Some(model.weights::<G>());
        self.has_unshared_weights.store(true, Relaxed);
        batch[..done].iter().map(|example| STEP_NODES + example.moves.len() as u64).sum()
    }
}

impl Examples {
    /// Each new example once, and so many more from the whole window that each is used [`REUSE`] times.
    fn batch(&mut self) -> Vec<Arc<Example>> {
        if self.unfitted < LEAST_EXAMPLES {
            return Vec::new();
        }
        let rng = &mut self.rng;
        let (window, new) =
            (&self.window, std::mem::take(&mut self.unfitted).min(self.window.len()));
        let older = (new..MOST_STEPS.min(REUSE * new)).map(|_| &window[rng.usize(..window.len())]);
        let mut batch: Vec<_> = window.range(window.len() - new..).chain(older).cloned().collect();
        rng.shuffle(&mut batch);
        batch
    }
}
