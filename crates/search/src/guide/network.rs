//! One hidden layer of 16-bit integers. The loops are plain, so that each geometry's compilation
//! turns them into its own vector instructions.

use super::{
    defences::DEFENCE_FEATURES,
    features::{FEATURES, Feature},
};
use crate::cost::{BIT, Cost, exp, log};

pub const HIDDEN: usize = 64;
/// The hidden layer's integer for 1.0.
pub const HIDDEN_ONE: i32 = 512;
/// The output layer's integer for 1.0.
pub const OUTPUT_ONE: i32 = 1024;

type Row = [i16; HIDDEN];

/// A weights file has the rows in this order, little-endian.
#[derive(Clone, Copy)]
pub struct Network {
    /// For each feature.
    inputs: &'static [Row],
    /// After a defence and after an attack: the odds of a mate, and the size of its proof.
    outputs: &'static [Row; OUTPUT_ROWS],
}

const OUTPUT_ROWS: usize = 4;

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

#[repr(C, align(64))]
struct Aligned<T: ?Sized>(T);

static MATES: &Aligned<[u8]> = &Aligned(*include_bytes!("weights.bin"));
static REFUTATIONS: &Aligned<[u8]> = &Aligned(*include_bytes!("refutations.bin"));

impl Network {
    /// `None` if the numbers are not those of a network with so many features.
    pub fn new(numbers: &'static [i16], features: usize) -> Option<Network> {
        let (inputs, outputs) = bytemuck::try_cast_slice(numbers).ok()?.split_last_chunk()?;
        (inputs.len() == features).then_some(Network { inputs, outputs })
    }

    /// `None` on a big-endian machine, which then searches without guidance.
    fn built_in(bytes: &'static [u8], features: usize) -> Option<Network> {
        Network::new(bytemuck::cast_slice(bytes), features)
            .filter(|_| cfg!(target_endian = "little"))
    }

    pub(crate) fn for_mates() -> Option<Network> {
        Network::built_in(&MATES.0, FEATURES)
    }

    pub(crate) fn for_refutations() -> Option<Network> {
        Network::built_in(&REFUTATIONS.0, DEFENCE_FEATURES)
    }

    /// As in its file.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.inputs.iter().chain(self.outputs)
    }

    #[inline(always)]
    pub(super) fn guess(&self, sum: &Accumulator, attacks: bool) -> Guess {
        let [odds, size] = &self.outputs.as_chunks().0[usize::from(attacks)];
        let output = |weights: &[i16; HIDDEN]| {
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
        for (unit, &weight) in self.0.iter_mut().zip(&network.inputs[feature]) {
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
            for (unit, &weight) in self.0.iter_mut().zip(&network.inputs[feature]) {
                *unit = unit.wrapping_sub(weight);
            }
        }
    }
}
