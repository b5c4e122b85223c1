//! Gradient descent on the lessons, in floats, and rounding to the search's integers.

use std::f32::consts::LOG2_E;

use deepmate_board::{Board, Geometry, WithGeometry, hot};
use deepmate_lab::weights;
use deepmate_search::lab::{FEATURES, HIDDEN, HIDDEN_ONE, Inputs, Network, OUTPUT_ONE};
use fastrand::Rng;

use crate::lesson::{Label, Lesson};

type Row = [f32; HIDDEN];

/// One problem in this many is kept out, to show overfitting.
const VALIDATION_STEP: usize = 32;
const FIRST_RATE: f32 = 0.004;
const DECAY: f32 = 0.0007;
/// The weights of two losses beside that of the odds.
const SIZE_WEIGHT: f32 = 0.15;
const CHOICE_WEIGHT: f32 = 0.5;

struct Example {
    features: Box<[u16]>,
    label: Label,
}

struct Group {
    attacks: bool,
    examples: Vec<Example>,
}

#[derive(Default)]
struct Losses {
    sums: [f32; 4],
    counts: [f32; 4],
}

impl Losses {
    const NAMES: [&str; 4] = ["defence odds", "attack odds", "choice of attack", "size"];

    fn add(&mut self, kind: usize, loss: f32) {
        self.sums[kind] += loss;
        self.counts[kind] += 1.0;
    }

    fn summary(&self) -> String {
        let mean = |kind: usize| {
            format!("{} {:.3}", Losses::NAMES[kind], self.sums[kind] / self.counts[kind])
        };
        (0..4).map(mean).collect::<Vec<_>>().join(", ")
    }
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
    fn random(rng: &mut Rng) -> Model {
        let mut row = |scale: f32| std::array::from_fn(|_| (rng.f32() - 0.5) * scale);
        let inputs = (0..FEATURES).map(|_| row(0.05)).collect();
        let outputs = [[row(0.5), row(0.5)], [row(0.5), row(0.5)]];
        Model { inputs, outputs }
    }

    /// Measures the losses of one lesson, and learns from it at `rate`.
    #[inline(always)]
    fn step(&mut self, group: &Group, rate: f32, losses: &mut Losses) {
        let heads = self.outputs[usize::from(group.attacks)];
        let mut passes = Vec::with_capacity(group.examples.len());
        for example in &group.examples {
            let mut hidden = [0.0; HIDDEN];
            for &feature in &example.features {
                add_scaled(&mut hidden, &self.inputs[usize::from(feature)], 1.0);
            }
            for unit in &mut hidden {
                *unit = unit.max(0.0);
            }
            let chance = 1.0 / (1.0 + (-dot(&hidden, &heads[0]).clamp(-14.0, 14.0)).exp());
            passes.push((hidden, chance, example));
        }
        let chances = |wanted: fn(Label) -> bool| {
            passes.iter().filter(move |pass| wanted(pass.2.label)).map(|pass| pass.1)
        };
        let all_suspects_lose =
            chances(|label| label == Label::Suspect).product::<f32>().min(0.9999);
        let of_all: f32 = chances(|_| true).sum();
        let of_mates: f32 = chances(|label| matches!(label, Label::Mate(_))).sum();
        let has_choice = group.attacks && of_mates > 0.0;
        if has_choice {
            losses.add(2, (of_all / of_mates).ln());
        }
        for (hidden, chance, example) in passes {
            let (mut odds_error, mut size_error) = (chance, 0.0);
            match example.label {
                Label::Mate(size) => {
                    odds_error = chance - 1.0;
                    let miss = dot(&hidden, &heads[1]) - size;
                    size_error = SIZE_WEIGHT * miss.clamp(-3.0, 3.0);
                    losses.add(usize::from(group.attacks), -chance.ln());
                    losses.add(3, miss.abs());
                }
                Label::NoMate => losses.add(usize::from(group.attacks), -(1.0 - chance).ln()),
                Label::Suspect => {
                    odds_error =
                        (all_suspects_lose / (1.0 - all_suspects_lose) * (1.0 - chance)).min(1.0)
                }
            }
            if has_choice {
                let share_of_mates =
                    if example.label == Label::NoMate { 0.0 } else { chance / of_mates };
                odds_error += CHOICE_WEIGHT * (chance / of_all - share_of_mates) * (1.0 - chance);
            }
            if rate > 0.0 && odds_error.abs() + size_error.abs() > 0.003 {
                self.learn(example, group.attacks, &hidden, [odds_error, size_error], rate);
            }
        }
    }

    #[inline(always)]
    fn learn(
        &mut self,
        example: &Example,
        attacks: bool,
        hidden: &Row,
        errors: [f32; 2],
        rate: f32,
    ) {
        let mut gradient = [0.0; HIDDEN];
        for (head, error) in self.outputs[usize::from(attacks)].iter_mut().zip(errors) {
            add_scaled(&mut gradient, head, error);
            add_scaled(head, hidden, -0.2 * rate * error);
        }
        for (slope, &unit) in gradient.iter_mut().zip(hidden) {
            *slope = if unit > 0.0 { *slope } else { 0.0 };
        }
        for &feature in &example.features {
            add_scaled(&mut self.inputs[usize::from(feature)], &gradient, -rate);
        }
    }

    fn shrink(&mut self, factor: f32) {
        self.inputs.as_flattened_mut().iter_mut().for_each(|weight| *weight *= factor);
    }

    fn rounded(&self) -> &'static Network {
        let round = |row: &Row, one: f32| row.map(|weight| (weight * one).round() as i16);
        let inputs = self.inputs.iter().map(|row| round(row, HIDDEN_ONE as f32));
        let one = OUTPUT_ONE as f32;
        let outputs = self
            .outputs
            .iter()
            .flat_map(|[odds, size]| [round(odds, one * LOG2_E), round(size, one)]);
        weights::from_numbers(inputs.chain(outputs).flatten().collect())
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

fn group(lesson: &Lesson) -> Group {
    let example = |&(m, label)| {
        let inputs =
            Inputs { parent: &lesson.position, m, attacks: lesson.attacks, depth: lesson.depth };
        Some(Example { features: Board::Standard.dispatch(inputs)?.into(), label })
    };
    Group { attacks: lesson.attacks, examples: lesson.moves.iter().filter_map(example).collect() }
}

pub fn fit(lessons: &[Lesson], epochs: usize, rng: &mut Rng) -> &'static Network {
    let groups = |held_out| -> Vec<Group> {
        lessons
            .iter()
            .filter(|lesson| (lesson.problem % VALIDATION_STEP == 0) == held_out)
            .map(group)
            .collect()
    };
    let (mut training, validation) = (groups(false), groups(true));
    eprintln!(
        "{} lessons, {} moves",
        lessons.len(),
        lessons.iter().map(|lesson| lesson.moves.len()).sum::<usize>()
    );
    let mut model = Model::random(rng);
    let rate = |epoch: usize| FIRST_RATE * (epochs - epoch) as f32 / epochs as f32;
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
