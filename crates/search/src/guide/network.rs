//! One hidden layer of 16-bit integers. The loops are plain, so that each geometry's compilation
//! turns them into its own vector instructions.

use bytemuck::{Pod, Zeroable};

use super::features::Feature;
use crate::cost::{BIT, Cost, exp, log};

pub const HIDDEN: usize = 64;
/// The hidden layer's integer for 1.0.
pub const HIDDEN_ONE: i32 = 512;
/// The output layer's integer for 1.0.
pub const OUTPUT_ONE: i32 = 1024;

/// One that straddled cache lines would be slower.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Row(pub [i16; HIDDEN]);

#[derive(Clone, Copy)]
pub struct Network<'a> {
    /// For each feature.
    pub inputs: &'a [Row],
    /// After a defence and after an attack: the odds of a mate, and the size of its proof.
    pub outputs: &'a [Row; OUTPUT_ROWS],
}

pub const OUTPUT_ROWS: usize = 4;

/// In units of [`BIT`].
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    /// The binary logarithm of the odds that the attacker mates in the moves that are left.
    pub odds: i32,
    /// The binary logarithm of the proof's size, if there is one.
    pub size: i32,
}

impl Guess {
    /// How surprising a mate would be.
    #[inline(always)]
    pub(crate) fn doubt(self) -> Cost {
        log(1.0 + exp(-self.odds.max(-60 * BIT)))
    }
}

impl Network<'_> {
    #[inline(always)]
    pub(super) fn guess(&self, sum: &Accumulator, attacks: bool) -> Guess {
        let [odds, size] = &self.outputs.as_chunks().0[usize::from(attacks)];
        let output = |Row(weights): &Row| {
            let mut total = 0i32;
            for (&unit, &weight) in sum.0.iter().zip(weights) {
                total = total.wrapping_add(i32::from(unit.max(0)) * i32::from(weight));
            }
            total / (HIDDEN_ONE * OUTPUT_ONE / BIT)
        };
        Guess { odds: output(odds), size: output(size) }
    }
}

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Accumulator([i16; HIDDEN]);

impl Accumulator {
    pub const ZERO: Accumulator = Accumulator([0; HIDDEN]);

    #[inline(always)]
    pub fn add(&mut self, network: Network, feature: Feature) {
        for (unit, &weight) in self.0.iter_mut().zip(&network.inputs[feature].0) {
            *unit = unit.wrapping_add(weight);
        }
    }

    #[inline(always)]
    pub fn add_pair(&mut self, network: Network, [first, second]: [Feature; 2]) {
        self.add(network, first);
        self.add(network, second);
    }

    #[inline(always)]
    pub fn subtract_pair(&mut self, network: Network, features: [Feature; 2]) {
        for feature in features {
            for (unit, &weight) in self.0.iter_mut().zip(&network.inputs[feature].0) {
                *unit = unit.wrapping_sub(weight);
            }
        }
    }
}
