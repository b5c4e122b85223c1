//! Planes: sets of the 4,096 positions that differ only in the squares of two men. One of them, the
//! *inner* man, picks the word, and the black king picks the bit.
//!
//! The loops have fixed lengths and no branches, so that they compile to vector instructions.

use bytemuck::{Pod, Zeroable};
use deepmate_board::{Bitboard, Role};

use super::row::Row;
use crate::symmetry::Symmetry;

pub(super) type PlaneCodes = [Row; 64];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Plane(pub [u64; 64]);

/// The words of one rank of the inner man.
type Rank = [u64; 8];

const NOT_A: u64 = 0xfefe_fefe_fefe_fefe;
const NOT_H: u64 = 0x7f7f_7f7f_7f7f_7f7f;

impl Plane {
    pub const EMPTY: Plane = Plane([0; 64]);

    #[inline(always)]
    pub fn any(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) != 0
    }

    /// The inner man's squares that have a position.
    #[inline(always)]
    pub fn rows(&self) -> Bitboard {
        let mut rows = 0;
        for (square, &word) in self.0.iter().enumerate() {
            rows |= u64::from(word != 0) << square;
        }
        Bitboard(rows)
    }

    #[inline(always)]
    pub fn covers(&self, other: &Plane) -> bool {
        let mut rest = 0;
        for square in 0..64 {
            rest |= other.0[square] & !self.0[square];
        }
        rest == 0
    }

    #[inline(always)]
    pub fn combine(&mut self, other: &Plane, operation: impl Fn(u64, u64) -> u64) {
        for square in 0..64 {
            self.0[square] = operation(self.0[square], other.0[square]);
        }
    }

    #[inline(always)]
    pub fn add(&mut self, other: &Plane) {
        self.combine(other, |ours, theirs| ours | theirs);
    }

    #[inline(always)]
    pub fn remove(&mut self, other: &Plane) {
        self.combine(other, |ours, theirs| ours & !theirs);
    }

    /// Adds the positions in which neither of the two men stands on `path`.
    #[inline(always)]
    pub fn add_unblocked(&mut self, other: &Plane, path: Bitboard) {
        for square in 0..64 {
            self.0[square] |= other.0[square] & !path.0 & (path.0 >> square & 1).wrapping_sub(1);
        }
    }

    /// Adds the positions whose image is in `other`.
    #[inline(always)]
    pub fn add_preimage(&mut self, other: &Plane, symmetry: Symmetry) {
        #[inline(always)]
        fn swap_bits(words: &mut [u64; 64], swaps: [(u32, u64); 3]) {
            for word in words {
                for (distance, mask) in swaps {
                    let difference = (*word ^ *word >> distance) & mask;
                    *word ^= difference | difference << distance;
                }
            }
        }
        let mut words = symmetry.pull(&other.0);
        if symmetry.transposes() {
            let masks = [0x0000_0000_f0f0_f0f0, 0x0000_cccc_0000_cccc, 0x00aa_00aa_00aa_00aa];
            swap_bits(&mut words, [(28, masks[0]), (14, masks[1]), (7, masks[2])]);
        }
        if symmetry.mirrors_ranks() {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if symmetry.mirrors_files() {
            words.iter_mut().for_each(|word| *word = word.reverse_bits().swap_bytes());
        }
        self.add(&Plane(words));
    }

    /// Adds the positions from which the black king can step into `targets`.
    #[inline(always)]
    pub fn add_king_steps(&mut self, targets: &Plane) {
        self.combine(targets, |ours, word| {
            let beside = word << 1 & NOT_A | word >> 1 & NOT_H;
            ours | beside | (word | beside) << 8 | (word | beside) >> 8
        });
    }

    /// Adds the positions from which the inner man can move into `targets`.
    #[inline(always)]
    pub fn add_inner_moves(&mut self, targets: &Plane, role: Role, occupied: Bitboard) {
        let ranks: &mut [Rank; 8] = bytemuck::cast_mut(&mut self.0);
        let targets: &[Rank; 8] = bytemuck::cast_ref(&targets.0);
        match role {
            Role::King => add_steps(ranks, targets, [beside::<1>, with_beside, |_| [0; 8]]),
            Role::Knight => add_steps(ranks, targets, [|_| [0; 8], beside::<2>, beside::<1>]),
            _ => add_slides(ranks, targets, role, occupied),
        }
    }
}

#[inline(always)]
fn or(mut a: Rank, b: Rank) -> Rank {
    for file in 0..8 {
        a[file] |= b[file];
    }
    a
}

#[inline(always)]
fn and(mut a: Rank, b: Rank) -> Rank {
    for file in 0..8 {
        a[file] &= b[file];
    }
    a
}

#[inline(always)]
fn shift<const FILES: isize>(rank: Rank) -> Rank {
    let mut shifted = [0; 8];
    for (file, word) in shifted.iter_mut().enumerate() {
        *word = rank.get(file.wrapping_add_signed(FILES)).copied().unwrap_or(0);
    }
    shifted
}

#[inline(always)]
fn beside<const FILES: isize>(rank: Rank) -> Rank {
    match FILES {
        1 => or(shift::<1>(rank), shift::<-1>(rank)),
        _ => or(shift::<2>(rank), shift::<-2>(rank)),
    }
}

#[inline(always)]
fn with_beside(rank: Rank) -> Rank {
    or(rank, beside::<1>(rank))
}

/// `spread` gives the files that are reached on the same rank, one rank away and two away.
#[inline(always)]
fn add_steps(ranks: &mut [Rank; 8], targets: &[Rank; 8], spread: [fn(Rank) -> Rank; 3]) {
    for (rank, &words) in targets.iter().enumerate() {
        let reached = [spread[0](words), spread[1](words), spread[2](words)];
        for distance in -2..=2isize {
            if let Some(other) = ranks.get_mut(rank.wrapping_add_signed(distance)) {
                *other = or(*other, reached[distance.unsigned_abs()]);
            }
        }
    }
}

#[inline(always)]
fn add_slides(ranks: &mut [Rank; 8], targets: &[Rank; 8], role: Role, occupied: Bitboard) {
    // The positions in which each square can be passed over.
    let mut open = [0; 64];
    for (square, word) in open.iter_mut().enumerate() {
        *word = !(1 << square) & (occupied.0 >> square & 1).wrapping_sub(1);
    }
    let open: &[Rank; 8] = bytemuck::cast_ref(&open);
    if role != Role::Rook {
        fill_ranks::<1>(ranks, targets, open);
        fill_ranks::<-1>(ranks, targets, open);
    }
    if role != Role::Bishop {
        fill_ranks::<0>(ranks, targets, open);
        for rank in 0..8 {
            let (mut east, mut west) = (0, 0);
            for (a, h) in (0..7).zip((1..8).rev()) {
                east = east & open[rank][a] | targets[rank][a];
                ranks[rank][a + 1] |= east;
                west = west & open[rank][h] | targets[rank][h];
                ranks[rank][h - 1] |= west;
            }
        }
    }
}

/// Slides up and down the board, `FILES` to the side with each step.
#[inline(always)]
fn fill_ranks<const FILES: isize>(ranks: &mut [Rank; 8], targets: &[Rank; 8], open: &[Rank; 8]) {
    let (mut up, mut down) = ([0; 8], [0; 8]);
    for (low, high) in (0..7).zip((1..8).rev()) {
        up = shift::<FILES>(or(and(up, open[low]), targets[low]));
        ranks[low + 1] = or(ranks[low + 1], up);
        down = shift::<FILES>(or(and(down, open[high]), targets[high]));
        ranks[high - 1] = or(ranks[high - 1], down);
    }
}
