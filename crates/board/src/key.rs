//! A 128-bit name for a position.

use crate::{packed::Packed, position::Position};

/// A hash of what makes two positions the same under the laws of chess: the board, the side to
/// move, the placement, the castling rights and the legal en passant capture. Not the counter.
///
/// Keys may change between releases, so a stored key must carry the solver's version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u128);

/// For each word: a mask, so that sparse bitboards do not give sparse products, and an odd
/// multiplier for each half of the key.
const CONSTANTS: [[u64; 3]; 5] = [
    [0xa6b5_63b1_e794_ee15, 0xe7ca_430e_92ac_3d43, 0xf972_a36d_51b3_1a6d],
    [0xae6a_c4a9_e89c_5bc7, 0xb4d2_ea16_14da_f467, 0xc3b1_b366_b185_2ac9],
    [0xe7db_270d_1e21_6217, 0xedb5_6e5b_9492_9217, 0xb959_999c_5843_55b9],
    [0x8d44_edc5_9b91_4a49, 0xcb21_6f91_e25b_d3ab, 0xb9b8_a314_c34e_9d45],
    [0x8ea9_95cd_7489_89b1, 0x92e6_2e72_12b6_d519, 0xa3b4_9669_e2dc_9659],
];

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Key {
    /// Sums one term for each word. A word is multiplied by constants alone, never by another
    /// word, so no value of one can make another drop out.
    #[inline(always)]
    fn of(words: [u64; 5]) -> Key {
        let (mut low, mut high) = (0u64, 0u64);
        for (word, [mask, for_low, for_high]) in words.into_iter().zip(CONSTANTS) {
            low = low.wrapping_add(fold(word ^ mask, for_low));
            high = high.wrapping_add(fold(word ^ mask, for_high));
        }
        Key(u128::from(high) << 64 | u128::from(low))
    }

    /// A new key that depends on this one and on `word`.
    #[must_use]
    #[inline(always)]
    pub fn with(self, word: u64) -> Key {
        Key::of([self.0 as u64, (self.0 >> 64) as u64, 0, 0, word])
    }
}

impl Position {
    #[inline(always)]
    pub fn key(&self) -> Key {
        self.packed().key()
    }
}

impl Packed {
    #[inline(always)]
    pub fn key(&self) -> Key {
        Key::of(self.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_values_of_other_words_hide_a_bit_from_either_half() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut special = vec![0, u64::MAX];
        special.extend(CONSTANTS.as_flattened().iter().flat_map(|&constant| [constant, !constant]));
        let masks = CONSTANTS.map(|[mask, ..]| mask);
        let mixtures = (0..3000).map(|_| masks.map(|_| special[rng.usize(..special.len())]));
        for words in mixtures.chain([masks, masks.map(|mask| !mask)]) {
            for bit in 0..5 * 64 {
                let mut other = words;
                other[bit / 64] ^= 1 << (bit % 64);
                let change = Key::of(words).0 ^ Key::of(other).0;
                assert!(change as u64 != 0 && change >> 64 != 0, "{words:x?}, bit {bit}");
            }
        }
    }

    #[test]
    fn neighbouring_positions_differ_in_each_half() {
        let mut positions = HashSet::from([Position::initial()]);
        for _ in 0..4 {
            let children = |p: Position| p.legal_moves().into_iter().map(move |m| p.play(m));
            let next: Vec<_> = positions.iter().copied().flat_map(children).collect();
            positions.extend(next.into_iter().map(|position| position.with_counter(0)));
        }
        for shift in [0, 64] {
            let halves = positions.iter().map(|position| (position.key().0 >> shift) as u64);
            assert_eq!(halves.collect::<HashSet<_>>().len(), positions.len());
        }
    }
}
