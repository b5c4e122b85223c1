//! Passes over all the examples.

use deepmate_board::{Board, Geometry, WithGeometry};
use deepmate_model::example::Example;
use deepmate_search::lab::{Losses, Model, Purpose, Weights};
use fastrand::Rng;

/// One problem in this many is kept out, to show overfitting.
const VALIDATION_STEP: usize = 32;
const FIRST_RATE: f32 = 0.004;
const DECAY: f32 = 0.0002;
const DECAY_STEP: usize = 1024;

struct Epoch<'a> {
    model: &'a mut Model,
    examples: &'a [&'a Example],
    /// The rate at the start and at the end.
    rates: [f32; 2],
}

impl WithGeometry for Epoch<'_> {
    type Output = (Losses, Weights);

    fn run<G: Geometry>(self) -> (Losses, Weights) {
        let (mut losses, [first, last]) = (Losses::default(), self.rates);
        for (index, example) in self.examples.iter().enumerate() {
            let rate = first + (last - first) * index as f32 / self.examples.len() as f32;
            self.model.step::<G>(example, rate, &mut losses);
            if index % DECAY_STEP == 0 {
                self.model.decay::<G>(rate * DECAY * DECAY_STEP as f32, None);
            }
        }
        (losses, self.model.weights::<G>())
    }
}

/// `None` with no epochs.
pub fn fit(
    purpose: Purpose,
    start: Option<&Weights>,
    examples: &[(usize, Example)],
    epochs: usize,
    rng: &mut Rng,
) -> Option<Weights> {
    let part = |is_held_out| -> Vec<&Example> {
        let those = examples.iter().filter(|it| (it.0 % VALIDATION_STEP == 0) == is_held_out);
        those.map(|(_, example)| example).collect()
    };
    let (mut training, validation) = (part(false), part(true));
    eprintln!("{} examples", examples.len());
    let mut model = start.map_or_else(|| Model::random(purpose, rng), |it| Model::of(purpose, it));
    let first_rate = if start.is_some() { FIRST_RATE / 3.0 } else { FIRST_RATE };
    let rate = |epoch: usize| first_rate * (epochs - epoch) as f32 / epochs as f32;
    let mut weights = None;
    for epoch in 0..epochs {
        rng.shuffle(&mut training);
        let mut run = |examples, rates| {
            Board::Standard.dispatch(Epoch { model: &mut model, examples, rates })
        };
        let (seen, fitted) = run(&training, [rate(epoch), rate(epoch + 1)]);
        let (unseen, _) = run(&validation, [0.0; 2]);
        eprintln!("epoch {epoch}: {}; held out: {}", seen.summary(), unseen.summary());
        weights = Some(fitted);
    }
    weights
}
