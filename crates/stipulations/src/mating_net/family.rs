//! Sets of sets of the squares around a king.

use std::ops::{BitOr, BitOrAssign};

use bytemuck::{Pod, Zeroable};

/// One bit for each of the 256 sets that [`ring::byte`](crate::kernels::ring::byte) can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Family([u64; 4]);

/// Within a word, the sets that have each of the first six squares.
const HAVING: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Family {
    pub const EMPTY: Family = Family([0; 4]);
    pub const ALL: Family = Family([u64::MAX; 4]);

    #[inline(always)]
    pub fn only(set: u8) -> Family {
        let bit = |word: u8| u64::from(set >> 6 == word) << (set & 63);
        Family([bit(0), bit(1), bit(2), bit(3)])
    }

    #[inline(always)]
    pub fn contains(&self, set: u8) -> bool {
        self.0[usize::from(set >> 6)] >> (set & 63) & 1 != 0
    }

    #[inline(always)]
    pub fn intersects(&self, other: &Family) -> bool {
        let [a, b] = [self.0, other.0];
        a[0] & b[0] | a[1] & b[1] | a[2] & b[2] | a[3] & b[3] != 0
    }

    /// The sets that have the square of this index, each without it.
    #[inline(always)]
    pub fn taking(self, index: u32) -> Family {
        let [_, b, c, d] = self.0;
        Family(match index {
            6 => [b, 0, d, 0],
            7 => [c, d, 0, 0],
            _ => self.0.map(|word| (word & HAVING[index as usize]) >> (1 << index)),
        })
    }

    /// These sets, and each with any of `squares` added.
    #[inline(always)]
    pub fn adding(self, squares: u8) -> Family {
        let mut words = self.0;
        let all_if = |index: usize| 0u64.wrapping_sub(u64::from(squares >> index & 1));
        for (index, having) in HAVING.into_iter().enumerate() {
            words = words.map(|word| word | word << (1 << index) & having & all_if(index));
        }
        let [a, b, c, d] = words;
        let (b, d) = (b | a & all_if(6), d | c & all_if(6));
        Family([a, b, c | a & all_if(7), d | b & all_if(7)])
    }
}

impl BitOr for Family {
    type Output = Family;

    #[inline(always)]
    fn bitor(self, other: Family) -> Family {
        Family(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitOrAssign for Family {
    #[inline(always)]
    fn bitor_assign(&mut self, other: Family) {
        *self = *self | other;
    }
}
