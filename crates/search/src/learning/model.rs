//! A network in floats, gradient descent on it, and rounding to the search's integers.
//! The loops are plain, so that each geometry's compilation turns them into vector instructions.

use std::f32::consts::LOG2_E;

use deepmate_board::{Geometry, hot};
use deepmate_model::example::Example;
use fastrand::Rng;

use super::{
    inputs::Inputs,
    loss::{Losses, Outputs},
};
use crate::guide::{
    network::{HIDDEN, HIDDEN_ONE, OUTPUT_ONE, OUTPUT_ROWS, Row},
    weights::{Purpose, Weights},
};

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Floats([f32; HIDDEN]);

const ZERO: Floats = Floats([0.0; HIDDEN]);
/// The search reckons the odds in bits.
const OUTPUT_ONES: [f32; 2] = [OUTPUT_ONE as f32 * LOG2_E, OUTPUT_ONE as f32];
/// The outputs learn at this part of the rate.
const OUTPUTS_RATE: f32 = 0.2;
/// A smaller error is not worth a step.
const LEAST_SLOPE: f32 = 0.003;

impl Floats {
    #[inline(always)]
    fn add(&mut self, other: &Floats, factor: f32) {
        for (value, other) in self.0.iter_mut().zip(&other.0) {
            *value += factor * other;
        }
    }

    #[inline(always)]
    fn dot(&self, other: &Floats) -> f32 {
        let mut lanes = [0.0; 8];
        for (a, b) in self.0.as_chunks::<8>().0.iter().zip(other.0.as_chunks::<8>().0) {
            for lane in 0..8 {
                lanes[lane] += a[lane] * b[lane];
            }
        }
        lanes.iter().sum()
    }
}

pub struct Model {
    purpose: Purpose,
    /// In the order of [`Weights`].
    rows: Vec<Floats>,
    inputs: Inputs,
    /// For each move of the present example.
    layers: Vec<Floats>,
    outputs: Vec<Outputs>,
}

impl Model {
    fn new(purpose: Purpose, rows: Vec<Floats>) -> Model {
        let (inputs, layers, outputs) = Default::default();
        Model { purpose, rows, inputs, layers, outputs }
    }

    pub fn random(purpose: Purpose, rng: &mut Rng) -> Model {
        let row = |index| {
            let scale = if index < purpose.features() { 0.05 } else { 0.5 };
            Floats(std::array::from_fn(|_| (rng.f32() - 0.5) * scale))
        };
        Model::new(purpose, (0..purpose.features() + OUTPUT_ROWS).map(row).collect())
    }

    pub fn of(purpose: Purpose, weights: &Weights) -> Model {
        let row = |(index, Row(row)): (usize, &Row)| {
            Floats(row.map(|weight| f32::from(weight) / one(purpose, index)))
        };
        Model::new(purpose, weights.rows().iter().enumerate().map(row).collect())
    }

    pub fn weights<G: Geometry>(&self) -> Weights {
        // Adding this leaves the nearest integer in the low bits, which a cast does far slower.
        const ROUNDER: f32 = (3 << 22) as f32;
        hot!(G, {
            let mut rows = vec![Row([0; HIDDEN]); self.rows.len()];
            for (index, (row, floats)) in rows.iter_mut().zip(&self.rows).enumerate() {
                let one = one(self.purpose, index);
                for (rounded, weight) in row.0.iter_mut().zip(&floats.0) {
                    *rounded = (weight * one + ROUNDER).to_bits() as i16;
                }
            }
            Weights::Fitted(rows.into())
        })
    }

    /// Moves each weight this part of the way to that in `weights`, or to zero.
    pub fn decay<G: Geometry>(&mut self, part: f32, weights: Option<&Weights>) {
        hot!(G, {
            for (index, floats) in self.rows[..self.purpose.features()].iter_mut().enumerate() {
                let goal = weights.map_or(&Row([0; HIDDEN]), |weights| &weights.rows()[index]);
                for (weight, &goal) in floats.0.iter_mut().zip(&goal.0) {
                    *weight += part * (f32::from(goal) / HIDDEN_ONE as f32 - *weight);
                }
            }
        })
    }

    /// Measures the losses of one example, and learns from it at `rate`.
    pub fn step<G: Geometry>(&mut self, example: &Example, rate: f32, losses: &mut Losses) {
        hot!(G, {
            self.inputs.fill::<G>(self.purpose, example);
            self.forward(example.attacks);
            let slopes = losses.slopes(example.attacks, &self.inputs.labels, &self.outputs);
            if rate > 0.0 {
                self.backward(example.attacks, &slopes, rate);
            }
        })
    }

    #[inline(always)]
    fn forward(&mut self, attacks: bool) {
        let Model { rows, inputs: Inputs { features, shared, moves, .. }, .. } = self;
        let heads = &rows[self.purpose.features() + 2 * usize::from(attacks)..];
        let mut sum = ZERO;
        features[..*shared].iter().for_each(|&feature| sum.add(&rows[feature], 1.0));
        self.layers.clear();
        self.outputs.clear();
        for inputs in moves {
            let mut hidden = if inputs.is_relative { sum } else { ZERO };
            for &feature in &features[inputs.removed.clone()] {
                hidden.add(&rows[feature], -1.0);
            }
            for &feature in &features[inputs.added.clone()] {
                hidden.add(&rows[feature], 1.0);
            }
            hidden.0.iter_mut().for_each(|unit| *unit = if *unit > 0.0 { *unit } else { 0.0 });
            self.outputs.push([hidden.dot(&heads[0]), hidden.dot(&heads[1])]);
            self.layers.push(hidden);
        }
    }

    #[inline(always)]
    fn backward(&mut self, attacks: bool, slopes: &[Outputs], rate: f32) {
        let Inputs { features, shared, moves, .. } = &self.inputs;
        let (rows, heads) = self.rows.split_at_mut(self.purpose.features());
        let mut sum = ZERO;
        for ((inputs, hidden), &slopes) in moves.iter().zip(&self.layers).zip(slopes) {
            if slopes[0].abs() + slopes[1].abs() <= LEAST_SLOPE {
                continue;
            }
            let mut change = ZERO;
            for (head, slope) in heads[2 * usize::from(attacks)..].iter_mut().zip(slopes) {
                change.add(head, -rate * slope);
                head.add(hidden, -OUTPUTS_RATE * rate * slope);
            }
            for (change, &unit) in change.0.iter_mut().zip(&hidden.0) {
                *change = if unit > 0.0 { *change } else { 0.0 };
            }
            for &feature in &features[inputs.removed.clone()] {
                rows[feature].add(&change, -1.0);
            }
            for &feature in &features[inputs.added.clone()] {
                rows[feature].add(&change, 1.0);
            }
            sum.add(&change, f32::from(inputs.is_relative));
        }
        features[..*shared].iter().for_each(|&feature| rows[feature].add(&sum, 1.0));
    }
}

/// A row's integer for 1.0.
#[inline(always)]
fn one(purpose: Purpose, row: usize) -> f32 {
    row.checked_sub(purpose.features()).map_or(HIDDEN_ONE as f32, |head| OUTPUT_ONES[head % 2])
}
