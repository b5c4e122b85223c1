//! How one graph's first costs differ from another's. Each thread of each machine grows a graph of
//! its own, and what misleads one variant seldom misleads all.

use deepmate_board::{Bitboard, Color, Key, Position, Role};

use crate::cost::{BIT, Cost, exp};

/// The first variants. They weigh, in hundredths: the guessed size, the doubt, the defender's freedom,
/// the attacker's material and the defender's.
const TUNED: [[i32; 5]; 8] = [
    [100, 100, 0, 0, 0],
    [60, 60, 50, 50, 50],
    [10, 80, 30, 0, 0],
    [60, 100, 60, 60, 0],
    [30, 130, 0, 0, 0],
    [70, 100, 0, 60, 60],
    [200, 70, 0, 0, 0],
    [100, 60, 100, 0, 0],
];

/// The range of the noise on a pawn structure with its material, and on the square of one man.
const STRUCTURE_NOISE: Cost = 400;
const SQUARE_NOISE: Cost = 100;

#[derive(Clone, Copy, Default)]
pub(super) struct Variant {
    pub weights: [i32; 5],
    noise: Option<Noise>,
}

/// Like positions get like noise, so a variant keeps to its plans from move to move.
#[derive(Clone, Copy)]
struct Noise {
    salt: u64,
    /// The dearer squares of the attacker's king and pawns, of his other men, and of the defender's.
    squares: [u64; 4],
}

impl Variant {
    /// Past the tuned ones, each weight is drawn from half to twice a tuned one, and noise is added.
    pub fn new(number: usize) -> Variant {
        let mut weights = TUNED[number % TUNED.len()];
        if number < TUNED.len() {
            return Variant { weights, noise: None };
        }
        let draw = |place: u64| (Key(number as u128).with(place).0 >> 32) as u64;
        for (place, weight) in (0..).zip(&mut weights) {
            let bits = (draw(place) % (2 * BIT as u64 + 1)) as Cost - BIT;
            *weight = (*weight as f32 * exp(bits)) as i32;
        }
        Variant { weights, noise: Some(Noise { salt: draw(7), squares: [8, 9, 10, 11].map(draw) }) }
    }

    #[inline(always)]
    pub fn noise(&self, position: &Position, attacker: Color) -> Cost {
        let Some(Noise { salt, squares }) = self.noise else { return 0 };
        let (own, other) = (position.men_of(attacker), position.men_of(!attacker));
        let pawns = position.by_role(Role::Pawn);
        let kinds = [position.straight(), position.diagonal(), own | other, own];
        let material = kinds.iter().fold(0, |counts, men| counts << 6 | men.count() as u128);
        let structure = Key(u128::from(pawns.0) << 64 | material).with(salt).0 >> 32;

        let slow = pawns | position.by_role(Role::King);
        let groups = [own & slow, own & !slow, other & slow, other & !slow];
        let excess = |(men, dear): (Bitboard, u64)| {
            2 * (men.0 & dear).count_ones() as Cost - men.count() as Cost
        };
        // The offset keeps the sum above zero but for rare positions.
        let placement = 8 + groups.into_iter().zip(squares).map(excess).sum::<Cost>();
        Cost::from(structure as u8) * STRUCTURE_NOISE / 256 + placement * SQUARE_NOISE / 2
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn no_two_variants_of_a_large_cluster_are_alike() {
        let position = Position::initial();
        let traits = |variant: Variant| (variant.weights, variant.noise(&position, Color::White));
        assert_eq!(traits(Variant::new(0)), ([100, 100, 0, 0, 0], 0));
        assert_eq!((0..256).map(Variant::new).map(traits).collect::<BTreeSet<_>>().len(), 256);
    }
}
