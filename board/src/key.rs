//! A 128-bit name for a position.

use crate::position::Position;

/// A hash of what makes two positions the same under the laws of chess: the board, the side to
/// move, the placement, the castling rights and the legal en passant capture. Not the counter.
///
/// Keys may change between releases, so a stored key must carry the solver's version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u128);

/// The fractional digits of pi.
const SEEDS: [u64; 8] = [
    0x243f_6a88_85a3_08d3,
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
    0x4528_21e6_38d0_1377,
    0xbe54_66cf_34e9_0c6c,
    0xc0ac_29b7_c97c_50dd,
    0x3f84_d5b5_b547_0917,
];

#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Key {
    /// Hashes five words. Each half of the key mixes every word with a partner of its own.
    #[inline(always)]
    fn of([a, b, c, d, e]: [u64; 5]) -> Key {
        let half = |s: [u64; 4], [a, b, c, d]: [u64; 4]| {
            let (left, right) = (fold(a ^ s[0], b ^ s[1]), fold(c ^ s[2], d ^ s[3]));
            fold(left.wrapping_add(e), right ^ s[0]) ^ left.wrapping_add(right.rotate_left(31))
        };
        let [s0, s1, s2, s3, s4, s5, s6, s7] = SEEDS;
        let low = half([s0, s1, s2, s3], [a, b, c, d]);
        let high = half([s4, s5, s6, s7], [a, c, d, b]);
        Key(u128::from(high) << 64 | u128::from(low))
    }

    /// A new key that depends on this one and on `word`.
    #[must_use]
    #[inline(always)]
    pub fn with(self, word: u64) -> Key {
        let (low, high) = (self.0 as u64, (self.0 >> 64) as u64);
        Key::of([low, high, high, low, word])
    }
}

impl Position {
    #[inline(always)]
    pub fn key(&self) -> Key {
        let rest = u64::from_le_bytes([
            self.our_king as u8,
            self.their_king as u8,
            self.turn as u8,
            self.castling,
            self.en_passant.map_or(64, |square| square as u8),
            self.board as u8,
            0,
            0,
        ]);
        // Three words tell the five roles apart; the kings are in `rest`.
        let leapers = self.pawns | self.knights;
        let (diagonal, straight) = (self.diagonal | self.knights, self.straight);
        Key::of([leapers.0, diagonal.0, straight.0, self.us.0, rest])
    }
}
