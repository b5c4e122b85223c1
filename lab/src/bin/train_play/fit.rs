//! Fits the tables to what became of quiet positions: TD(λ) targets, by Adam.

use deepmate_play::training::{FULL_PHASE, Tally, Weights, is_linear, phase, tally};

use crate::games::Record;

/// A lead of this many centipawns is worth odds of e to one.
const SCALE: f32 = 220.0;
/// How much of a target comes from later plies, and in the end from the result.
const LAMBDA: f32 = 0.9;
const STEPS: usize = 4000;
const BATCH: usize = 4096;
const FIRST_RATE: f32 = 1.5;
/// Holds entries that few positions count near their starting values.
const PULL: f32 = 3e-7;

pub struct Example {
    counts: Box<[(u16, i16)]>,
    /// The shares of the middlegame and of the endgame.
    taper: [f32; 2],
    /// The mover's expected points.
    target: f32,
}

struct Counts([i32; Weights::COUNT]);

impl Tally for Counts {
    fn add(&mut self, entry: usize, count: i32) {
        self.0[entry] += count;
    }
}

fn points(centipawns: f32) -> f32 {
    1.0 / (1.0 + (-centipawns / SCALE).exp())
}

impl Example {
    pub fn all_of(record: &Record) -> Vec<Example> {
        let mut examples = Vec::new();
        let ends_on_first = record.turns.len().is_multiple_of(2);
        let mut target = if ends_on_first { record.result } else { 1.0 - record.result };
        for turn in record.turns.iter().rev() {
            target = LAMBDA * (1.0 - target) + (1.0 - LAMBDA) * points(turn.value as f32);
            let position = &turn.position;
            let is_quiet = !position.is_check()
                && !position.is_capture(turn.played)
                && turn.played.promotion().is_none();
            if is_quiet && is_linear(position) && position.counter() < 30 {
                let mut counts = Counts([0; Weights::COUNT]);
                tally(position, &mut counts);
                let used = (0..).zip(counts.0).filter(|&(_, count)| count != 0);
                let counts = used.map(|(entry, count)| (entry, count as i16)).collect();
                let middlegame = phase(position) as f32 / FULL_PHASE as f32;
                examples.push(Example { counts, taper: [middlegame, 1.0 - middlegame], target });
            }
        }
        examples
    }

    /// Each weight that counts, by its place in the flattened tables, and by how much.
    fn inputs(&self) -> impl Iterator<Item = (usize, f32)> {
        self.counts.iter().flat_map(|&(entry, count)| {
            [0, 1].map(|half| (2 * usize::from(entry) + half, f32::from(count) * self.taper[half]))
        })
    }

    fn error(&self, weights: &[f32]) -> f32 {
        points(self.inputs().map(|(place, input)| weights[place] * input).sum()) - self.target
    }
}

/// The new tables, and their mean squared error.
pub fn fit(from: &Weights, examples: &[Example], random: &mut fastrand::Rng) -> (Weights, f32) {
    let flatten = |tables: &Weights| -> Vec<f32> {
        tables.0.as_flattened().iter().map(|&weight| weight as f32).collect()
    };
    let (mut weights, prior) = (flatten(from), flatten(&Weights::starting()));
    let mut moments = vec![(0.0f32, 0.0f32); weights.len()];
    for step in 0..STEPS {
        let mut gradient: Vec<f32> =
            weights.iter().zip(&prior).map(|(weight, prior)| PULL * (weight - prior)).collect();
        for example in (0..BATCH).filter_map(|_| random.choice(examples)) {
            let error = example.error(&weights) / BATCH as f32;
            example.inputs().for_each(|(place, input)| gradient[place] += error * input);
        }
        let rate = FIRST_RATE * (1.0 - step as f32 / STEPS as f32).powi(2);
        for ((weight, (mean, square)), slope) in weights.iter_mut().zip(&mut moments).zip(gradient)
        {
            *mean += 0.1 * (slope - *mean);
            *square += 0.01 * (slope * slope - *square);
            *weight -= rate * *mean / (square.sqrt() + 1e-9);
        }
    }
    let squares: f64 =
        examples.iter().map(|example| f64::from(example.error(&weights).powi(2))).sum();
    let tables =
        std::array::from_fn(|entry| [0, 1].map(|half| weights[2 * entry + half].round() as i32));
    (Weights(tables), squares as f32 / examples.len().max(1) as f32)
}
