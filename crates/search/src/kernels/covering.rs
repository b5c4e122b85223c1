//! From where a man checks the king and covers a given set of its flights, on an empty board.

use deepmate_board::{Bitboard, Role, Square};

/// By the pattern of the flights: the offsets from the king, modulo 64, for a knight, a bishop,
/// a rook and a queen.
static OFFSETS: [[u64; 4]; 512] = {
    let mut offsets = [[0; 4]; 512];
    let mut index = 0;
    while index < 4 * 15 * 15 {
        let (role, x, y) = (index % 4, index as i32 / 4 % 15 - 7, index as i32 / 60 - 7);
        if attacks(role, x, y) {
            let covered = covered(role, x, y);
            let mut subset = covered;
            loop {
                offsets[subset][role] |= 1 << ((8 * y + x) & 63);
                if subset == 0 {
                    break;
                }
                subset = (subset - 1) & covered;
            }
        }
        index += 1;
    }
    offsets
};

const fn attacks(role: usize, x: i32, y: i32) -> bool {
    let (diagonal, straight) = (x != 0 && x.abs() == y.abs(), (x == 0) != (y == 0));
    [(x * y).abs() == 2, diagonal, straight, diagonal || straight][role]
}

const fn covered(role: usize, x: i32, y: i32) -> usize {
    let (mut squares, mut index) = (0, 0);
    while index < 9 {
        let (file, rank) = (index % 3, index / 3);
        squares |= (attacks(role, x + 1 - file, y + 1 - rank) as u64) << (8 * rank + file);
        index += 1;
    }
    pattern(squares)
}

/// Gathers the squares a1 to c3 into nine bits.
#[inline(always)]
const fn pattern(squares: u64) -> usize {
    (squares.wrapping_mul(1 << 61 | 1 << 50 | 1 << 39) >> 55) as usize
}

/// `flights` are next to the king. Where lines wrap round the board, the set is too large.
#[inline(always)]
pub(crate) fn covering(role: Role, king: Square, flights: Bitboard) -> Bitboard {
    let around_b2 = flights.0.rotate_right((king as u32).wrapping_sub(Square::B2 as u32));
    Bitboard(OFFSETS[pattern(around_b2)][role as usize - 2].rotate_left(king as u32))
}

#[cfg(test)]
mod tests {
    use deepmate_board::{attacks::king_attacks, reach};

    use super::*;

    #[test]
    fn no_covering_square_is_missed_and_few_are_added() {
        let (mut true_squares, mut given) = (0, 0);
        for role in [Role::Knight, Role::Bishop, Role::Rook, Role::Queen] {
            let reach = |square| reach(role, square, Bitboard::EMPTY);
            for king in Square::ALL {
                for flights in king_attacks(king).carry_rippler() {
                    let wanted = flights.into_iter().fold(reach(king), |all, f| all & reach(f));
                    let found = covering(role, king, flights) & reach(king);
                    assert!(wanted.is_subset(found), "{role:?} {king} {flights:?}");
                    (true_squares, given) = (true_squares + wanted.count(), given + found.count());
                }
            }
        }
        assert!(given < true_squares * 5 / 4, "{given} for {true_squares}");
    }
}
