//! How far the network's outputs for one example are from its labels.

use std::f32::consts::{LN_2, LOG2_E};

use deepmate_model::example::Label;

use crate::cost::{self, BIT};

/// The weights of two losses beside that of the odds.
const SIZE_WEIGHT: f32 = 0.15;
const CHOICE_WEIGHT: f32 = 0.5;
/// A defence that takes twice as long should be chosen this many bits less often.
const SHARPNESS: f32 = 3.0;
/// The weight of the time that a choice is expected to waste, and the most that one can, in bits.
const WASTE_WEIGHT: f32 = 1.0;
const MOST_WASTE: f32 = 2.5;

/// The natural logarithm of the odds, and the size; or the slopes of the loss by those.
pub type Outputs = [f32; 2];

#[derive(Default)]
pub struct Losses {
    sums: [f32; 6],
    counts: [f32; 6],
}

impl Losses {
    const NAMES: [&str; 6] = [
        "defence odds",
        "attack odds",
        "choice of attack",
        "size",
        "bits wasted",
        "bits wasted by the old order",
    ];

    fn add(&mut self, kind: usize, loss: f32) {
        self.sums[kind] += loss;
        self.counts[kind] += 1.0;
    }

    pub fn summary(&self) -> String {
        let mean = |kind: usize| {
            format!("{} {:.3}", Losses::NAMES[kind], self.sums[kind] / self.counts[kind])
        };
        let used = (0..Losses::NAMES.len()).filter(|&kind| self.counts[kind] > 0.0);
        used.map(mean).collect::<Vec<_>>().join(", ")
    }

    /// Counts an example's losses, and gives the slopes for each of its moves.
    #[inline(always)]
    pub(super) fn slopes(
        &mut self,
        attacks: bool,
        labels: &[Label],
        outputs: &[Outputs],
    ) -> Vec<Outputs> {
        let time =
            |label: &Label| if let Label::Refutes(time) = *label { Some(bits(time)) } else { None };
        match labels.iter().filter_map(time).reduce(f32::min) {
            Some(least) => self.of_refutations(labels, outputs, least),
            None => self.of_mates(attacks, labels, outputs),
        }
    }

    /// Low odds mark the defence to try first.
    fn of_refutations(
        &mut self,
        labels: &[Label],
        outputs: &[Outputs],
        least: f32,
    ) -> Vec<Outputs> {
        // After a defence that is mated, the right one is still to come.
        let waste = |label: &Label| match *label {
            Label::Refutes(time) => bits(time) - least,
            Label::Mate(time) => 0.7 + ln(1.0 + exp((bits(time) - least) * LN_2)) * LOG2_E,
            _ => MOST_WASTE,
        };
        let wastes: Vec<f32> = labels.iter().map(|label| waste(label).min(MOST_WASTE)).collect();
        let chosen = softmax(outputs.iter().map(|[odds, _]| -odds).collect());
        let wanted = softmax(wastes.iter().map(|waste| -SHARPNESS * waste * LN_2).collect());
        let first = (0..chosen.len()).max_by(|&a, &b| chosen[a].total_cmp(&chosen[b]));
        self.add(4, wastes[first.unwrap_or(0)]);
        self.add(5, wastes[0]);
        let expected: f32 = chosen.iter().zip(&wastes).map(|(share, waste)| share * waste).sum();
        let slope = |index: usize| {
            let share = chosen[index];
            [wanted[index] - share + WASTE_WEIGHT * share * (expected - wastes[index]), 0.0]
        };
        (0..labels.len()).map(slope).collect()
    }

    #[inline(always)]
    fn of_mates(&mut self, attacks: bool, labels: &[Label], outputs: &[Outputs]) -> Vec<Outputs> {
        let chance = |[odds, _]: &Outputs| 1.0 / (1.0 + exp(-odds.clamp(-14.0, 14.0)));
        let chances: Vec<f32> = outputs.iter().map(chance).collect();
        let those = |wanted: fn(Label) -> bool| {
            labels.iter().zip(&chances).filter(move |pair| wanted(*pair.0)).map(|pair| *pair.1)
        };
        let all_suspects_lose = those(|label| label == Label::Suspect).product::<f32>().min(0.9999);
        let of_all: f32 = chances.iter().sum();
        let of_mates: f32 = those(|label| matches!(label, Label::Mate(_))).sum();
        let has_choice = attacks && of_mates > 0.0;
        if has_choice {
            self.add(2, ln(of_all / of_mates));
        }
        let slopes = |((&label, &chance), outputs): ((&Label, &f32), &Outputs)| {
            let (mut odds_slope, mut size_slope) = (chance, 0.0);
            match label {
                Label::Mate(size) => {
                    odds_slope = chance - 1.0;
                    let miss = outputs[1] - bits(size);
                    size_slope = SIZE_WEIGHT * miss.clamp(-3.0, 3.0);
                    self.add(usize::from(attacks), -ln(chance));
                    self.add(3, miss.abs());
                }
                Label::Suspect => {
                    odds_slope =
                        (all_suspects_lose / (1.0 - all_suspects_lose) * (1.0 - chance)).min(1.0)
                }
                _ => self.add(usize::from(attacks), -ln(1.0 - chance)),
            }
            if has_choice {
                let share_of_mates = if label == Label::NoMate { 0.0 } else { chance / of_mates };
                odds_slope += CHOICE_WEIGHT * (chance / of_all - share_of_mates) * (1.0 - chance);
            }
            [odds_slope, size_slope]
        };
        labels.iter().zip(&chances).zip(outputs).map(slopes).collect()
    }
}

fn bits(number: i16) -> f32 {
    f32::from(number) / BIT as f32
}

// These two are the search's own, which are rough but the same on every machine.
#[inline(always)]
fn exp(power: f32) -> f32 {
    cost::exp((power * LOG2_E * BIT as f32) as i32)
}

#[inline(always)]
fn ln(value: f32) -> f32 {
    cost::log(value) as f32 * LN_2 / BIT as f32
}

fn softmax(mut values: Vec<f32>) -> Vec<f32> {
    let most = values.iter().copied().fold(f32::MIN, f32::max);
    values.iter_mut().for_each(|value| *value = exp(*value - most));
    let sum: f32 = values.iter().sum();
    values.iter_mut().for_each(|value| *value /= sum);
    values
}
