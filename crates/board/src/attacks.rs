//! What each man attacks: shakmaty's tables, but for the rook.
//!
//! Its rank and its file are looked up apart. That takes a few more instructions than one magic
//! table, but 66 KB instead of 700, so a new position seldom waits for memory.

pub use shakmaty::attacks::*;
use shakmaty::{Bitboard, Square};

/// The squares a2 to a7. Multiplying by `GATHER` moves them to the top six bits, and multiplying
/// six bits by `SCATTER` moves those to them.
const INNER_FILE: u64 = 0x0001_0101_0101_0100;
const GATHER: u64 = 0x0004_0810_2040_8000;
const SCATTER: u64 = 0x0000_0810_2040_8100;

/// The lines through one square.
#[derive(Clone, Copy)]
struct Lines {
    /// These bring the men on each line's six inner squares together.
    rank_shift: u64,
    file_mask: u64,
    file_factor: u64,
    /// What a rook attacks, by those men.
    rank: [u64; 64],
    file: [u64; 64],
}

static LINES: [Lines; 64] = {
    let empty = Lines { rank_shift: 0, file_mask: 0, file_factor: 0, rank: [0; 64], file: [0; 64] };
    let (mut all, mut index) = ([empty; 64], 0);
    while index < 64 * 64 {
        let (square, men) = (index / 64, index % 64);
        let (lines, file, first) = (&mut all[square], square % 8, square & 56);
        (lines.rank_shift, lines.file_mask) = (first as u64 + 1, INNER_FILE << file);
        lines.file_factor = GATHER >> file;
        let on_file = ((men as u64 * SCATTER) & INNER_FILE) << file;
        let on_rank = (men as u64) << lines.rank_shift;
        let rook = Square::new(square as u32);
        let rank = 0xff << first;
        lines.rank[men] = shakmaty::attacks::rook_attacks(rook, Bitboard(on_rank)).0 & rank;
        lines.file[men] = shakmaty::attacks::rook_attacks(rook, Bitboard(on_file)).0 & !rank;
        index += 1;
    }
    all
};

/// The squares that a rook attacks, with `occupied` in its way.
#[inline(always)]
pub const fn rook_attacks(square: Square, occupied: Bitboard) -> Bitboard {
    let lines = &LINES[square as usize];
    let on_rank = occupied.0 >> lines.rank_shift & 63;
    let on_file = (occupied.0 & lines.file_mask).wrapping_mul(lines.file_factor) >> 58;
    Bitboard(lines.rank[on_rank as usize] | lines.file[on_file as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rook_attacks_what_shakmaty_says_among_any_men() {
        for square in Square::ALL {
            let lines = shakmaty::attacks::rook_attacks(square, Bitboard::EMPTY);
            for men in lines.carry_rippler().flat_map(|men| [men, men | !lines]) {
                let wanted = shakmaty::attacks::rook_attacks(square, men);
                assert_eq!(rook_attacks(square, men), wanted, "{square} {men:?}");
            }
        }
    }
}
