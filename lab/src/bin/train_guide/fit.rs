//! Gradient descent on the lessons, in floats, and rounding to the search's integers.

use std::f32::consts::LOG2_E;

use deepmate_board::{Board, Geometry, WithGeometry, hot};
use deepmate_lab::weights::Kind;
use deepmate_search::lab::{DefenceInputs, HIDDEN, HIDDEN_ONE, Inputs, Network, OUTPUT_ONE};
use fastrand::Rng;

use crate::{
    lesson::{Label, Lesson},
    loss::{Losses, Outputs},
};

type Row = [f32; HIDDEN];

/// One problem in this many is kept out, to show overfitting.
const VALIDATION_STEP: usize = 32;
const FIRST_RATE: f32 = 0.004;
const DECAY: f32 = 0.0002;
/// The search reckons the odds in bits.
const OUTPUT_ONES: [f32; 2] = [OUTPUT_ONE as f32 * LOG2_E, OUTPUT_ONE as f32];

struct Group {
    attacks: bool,
    /// For each move.
    features: Vec<Box<[u16]>>,
    labels: Vec<Label>,
}

struct Model {
    inputs: Vec<Row>,
    outputs: [[Row; 2]; 2],
}

#[inline(always)]
fn add_scaled(row: &mut Row, other: &Row, factor: f32) {
    for (value, other) in row.iter_mut().zip(other) {
        *value += factor * other;
    }
}

#[inline(always)]
fn dot(a: &Row, b: &Row) -> f32 {
    let mut lanes = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.iter().sum()
}

impl Model {
    fn random(features: usize, rng: &mut Rng) -> Model {
        let mut row = |scale: f32| std::array::from_fn(|_| (rng.f32() - 0.5) * scale);
        let inputs = (0..features).map(|_| row(0.05)).collect();
        let outputs = [[row(0.5), row(0.5)], [row(0.5), row(0.5)]];
        Model { inputs, outputs }
    }

    /// The inverse of [`Model::rounded`].
    fn of(network: Network) -> Model {
        let unit = |row: &[i16; HIDDEN], one: f32| row.map(|weight| f32::from(weight) / one);
        let rows: Vec<_> = network.rows().collect();
        let (inputs, heads) = rows.split_at(rows.len() - 4);
        let head = |index: usize| unit(heads[index], OUTPUT_ONES[index % 2]);
        Model {
            inputs: inputs.iter().map(|row| unit(row, HIDDEN_ONE as f32)).collect(),
            outputs: [[head(0), head(1)], [head(2), head(3)]],
        }
    }

    /// Measures the losses of one lesson, and learns from it at `rate`.
    #[inline(always)]
    fn step(&mut self, group: &Group, rate: f32, losses: &mut Losses) {
        let heads = self.outputs[usize::from(group.attacks)];
        let mut layers = Vec::with_capacity(group.labels.len());
        let mut outputs = Vec::with_capacity(group.labels.len());
        for features in &group.features {
            let mut hidden = [0.0; HIDDEN];
            for &feature in features {
                add_scaled(&mut hidden, &self.inputs[usize::from(feature)], 1.0);
            }
            for unit in &mut hidden {
                *unit = unit.max(0.0);
            }
            outputs.push([dot(&hidden, &heads[0]), dot(&hidden, &heads[1])]);
            layers.push(hidden);
        }
        let slopes = losses.slopes(group.attacks, &group.labels, &outputs);
        for ((features, hidden), slopes) in group.features.iter().zip(&layers).zip(slopes) {
            if rate > 0.0 && slopes[0].abs() + slopes[1].abs() > 0.003 {
                self.learn(features, group.attacks, hidden, slopes, rate);
            }
        }
    }

    #[inline(always)]
    fn learn(&mut self, features: &[u16], attacks: bool, hidden: &Row, errors: Outputs, rate: f32) {
        let mut gradient = [0.0; HIDDEN];
        for (head, error) in self.outputs[usize::from(attacks)].iter_mut().zip(errors) {
            add_scaled(&mut gradient, head, error);
            add_scaled(head, hidden, -0.2 * rate * error);
        }
        for (slope, &unit) in gradient.iter_mut().zip(hidden) {
            *slope = if unit > 0.0 { *slope } else { 0.0 };
        }
        for &feature in features {
            add_scaled(&mut self.inputs[usize::from(feature)], &gradient, -rate);
        }
    }

    fn shrink(&mut self, factor: f32) {
        self.inputs.as_flattened_mut().iter_mut().for_each(|weight| *weight *= factor);
    }

    fn rounded(&self) -> Vec<i16> {
        let round = |row: &Row, one: f32| row.map(|weight| (weight * one).round() as i16);
        let inputs = self.inputs.iter().map(|row| round(row, HIDDEN_ONE as f32));
        let outputs = self
            .outputs
            .iter()
            .flat_map(|[odds, size]| [round(odds, OUTPUT_ONES[0]), round(size, OUTPUT_ONES[1])]);
        inputs.chain(outputs).flatten().collect()
    }
}

struct Epoch<'a> {
    model: &'a mut Model,
    groups: &'a [Group],
    /// The rate at the start and at the end.
    rates: [f32; 2],
}

impl WithGeometry for Epoch<'_> {
    type Output = Losses;

    fn run<G: Geometry>(self) -> Losses {
        const SHRINK_STEP: usize = 1024;
        hot!(G, {
            let (mut losses, [first, last]) = (Losses::default(), self.rates);
            for (index, group) in self.groups.iter().enumerate() {
                let rate = first + (last - first) * index as f32 / self.groups.len() as f32;
                self.model.step(group, rate, &mut losses);
                if index % SHRINK_STEP == 0 {
                    self.model.shrink(1.0 - rate * DECAY * SHRINK_STEP as f32);
                }
            }
            losses
        })
    }
}

fn group(kind: Kind, lesson: &Lesson) -> Group {
    let example = |&(m, label)| {
        let inputs =
            Inputs { parent: &lesson.position, m, attacks: lesson.attacks, depth: lesson.depth };
        let features = match kind {
            Kind::Mates => Board::Standard.dispatch(inputs),
            Kind::Refutations => Board::Standard.dispatch(DefenceInputs(inputs)),
        };
        Some((features?.into(), label))
    };
    let (features, labels) = lesson.moves.iter().filter_map(example).unzip();
    Group { attacks: lesson.attacks, features, labels }
}

/// The numbers of a weights file.
pub fn fit(
    kind: Kind,
    start: Option<Network>,
    lessons: &[Lesson],
    epochs: usize,
    rng: &mut Rng,
) -> Vec<i16> {
    let groups = |held_out| -> Vec<Group> {
        lessons
            .iter()
            .filter(|lesson| (lesson.problem % VALIDATION_STEP == 0) == held_out)
            .map(|lesson| group(kind, lesson))
            .collect()
    };
    let (mut training, validation) = (groups(false), groups(true));
    eprintln!(
        "{} lessons, {} moves",
        lessons.len(),
        lessons.iter().map(|lesson| lesson.moves.len()).sum::<usize>()
    );
    let mut model = start.map_or_else(|| Model::random(kind.features(), rng), Model::of);
    let first_rate = if start.is_some() { FIRST_RATE / 3.0 } else { FIRST_RATE };
    let rate = |epoch: usize| first_rate * (epochs - epoch) as f32 / epochs as f32;
    for epoch in 0..epochs {
        rng.shuffle(&mut training);
        let mut run = |groups, rates| {
            Board::Standard.dispatch(Epoch { model: &mut model, groups, rates }).summary()
        };
        let (seen, unseen) =
            (run(&training, [rate(epoch), rate(epoch + 1)]), run(&validation, [0.0; 2]));
        eprintln!("epoch {epoch}: {seen}; held out: {unseen}");
    }
    model.rounded()
}
