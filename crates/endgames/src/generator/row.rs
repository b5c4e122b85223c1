//! Rows: the codes of 64 positions that differ only in the black king's square.
//! The loops have no branches, so that they compile to vector instructions.

use crate::value::{Code, back_up};

pub(super) type Row = [Code; 64];

/// Each bit of a byte, widened to a byte.
const WIDENED: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        table[index / 8][index % 8] = ((index / 8) >> (index % 8) & 1) as u8 * 0xff;
        index += 1;
    }
    table
};

#[inline(always)]
fn widen(squares: u64) -> [u8; 64] {
    let mut mask = [[0; 8]; 8];
    for (rank, bits) in mask.iter_mut().zip(squares.to_le_bytes()) {
        *rank = WIDENED[usize::from(bits)];
    }
    bytemuck::cast(mask)
}

#[inline(always)]
pub(super) fn set(row: &mut Row, squares: u64, code: Code) {
    let mask = widen(squares);
    for square in 0..64 {
        row[square] = row[square] & !mask[square] | code & mask[square];
    }
}

/// Offers a move on some squares, given the codes of the positions that it leads to.
#[inline(always)]
pub(super) fn improve(row: &mut Row, squares: u64, successors: &Row) {
    let mask = widen(squares);
    for square in 0..64 {
        row[square] = row[square].max(back_up(successors[square]) & mask[square]);
    }
}

/// The squares that hold a byte.
#[inline(always)]
pub(super) fn find(row: &[u8; 64], byte: u8) -> u64 {
    let mut squares = 0;
    #[cfg(target_arch = "x86_64")]
    for (index, part) in bytemuck::cast::<_, [_; 4]>(*row).into_iter().enumerate() {
        use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
        // SAFETY: every x86-64 processor has SSE2.
        let bits = unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_set1_epi8(byte as i8))) };
        squares |= (bits as u64) << (16 * index);
    }
    #[cfg(not(target_arch = "x86_64"))]
    for (square, &found) in row.iter().enumerate() {
        squares |= u64::from(found == byte) << square;
    }
    squares
}

/// The least byte that is greater than `floor`, or 255.
#[inline(always)]
pub(super) fn least_above(row: &[u8; 64], floor: u8) -> u8 {
    let mut least = u8::MAX;
    for byte in row {
        least = least.min(byte.wrapping_sub(floor + 1));
    }
    least.saturating_add(floor + 1)
}
