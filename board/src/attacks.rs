//! What each man attacks: shakmaty's tables, but for the rook.
//!
//! Its rank and its file are looked up apart ("kindergarten bitboards"). That takes more instructions
//! than a magic table, but 5 KB instead of 700, so a new position does not wait for the cache.

pub use shakmaty::attacks::*;
use shakmaty::{Bitboard, Square};

const A_FILE: u64 = 0x0101_0101_0101_0101;
/// Multiplying by this gathers the squares a2 to a7 in the top six bits.
const GATHER: u64 = 0x0004_0810_2040_8000;

/// By the rook's place on a line and the men on that line's six inner squares.
struct Lines {
    first_rank: [[u8; 64]; 8],
    a_file: [[u64; 64]; 8],
}

static LINES: Lines = {
    let (mut lines, mut index) = (Lines { first_rank: [[0; 64]; 8], a_file: [[0; 64]; 8] }, 0);
    while index < 8 * 64 * 8 {
        let (place, men, target) = (index / 512, index / 8 % 64, index % 8);
        let (rook, occupied) = (Square::new(place as u32), Bitboard((men as u64) << 1));
        let is_reached = shakmaty::attacks::rook_attacks(rook, occupied).0 >> target & 1;
        lines.first_rank[place][men] |= (is_reached << target) as u8;
        lines.a_file[place][men] |= is_reached << (8 * target);
        index += 1;
    }
    lines
};

/// The squares that a rook attacks, with `occupied` in its way.
#[inline(always)]
pub const fn rook_attacks(square: Square, occupied: Bitboard) -> Bitboard {
    let (file, first) = (square as usize % 8, square as usize & 56);
    let on_rank = occupied.0 >> first >> 1 & 63;
    let on_file = (occupied.0 >> file & A_FILE).wrapping_mul(GATHER) >> 58;
    Bitboard(
        (LINES.first_rank[file][on_rank as usize] as u64) << first
            | LINES.a_file[first / 8][on_file as usize] << file,
    )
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
