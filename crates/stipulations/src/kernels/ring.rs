//! Sets of the eight squares around a king, as one byte.

use std::sync::OnceLock;

use deepmate_board::{Bitboard, Role, Square, attacks::king_attacks, reach};

/// The byte for those of `squares` that are next to the king.
#[inline(always)]
pub fn byte(king: Square, squares: Bitboard) -> u8 {
    // With the king on b2, its ring is a1 to c1, a2, c2, and a3 to c3.
    let ring = (squares & king_attacks(king)).0.rotate_right((king as u32).wrapping_sub(9));
    (ring & 7 | ring >> 5 & 8 | ring >> 6 & 16 | ring >> 11 & 0xe0) as u8
}

/// For each set of ring squares: from where a knight, a bishop, a rook, a queen and a king attack
/// them all on an empty board.
pub struct Covering([[Bitboard; 5]; 256]);

static COVERING: [OnceLock<Box<Covering>>; 64] = [const { OnceLock::new() }; 64];

impl Covering {
    #[inline(always)]
    pub fn around(king: Square) -> &'static Covering {
        COVERING[king as usize].get_or_init(|| Covering::new(king))
    }

    #[cold]
    fn new(king: Square) -> Box<Covering> {
        let mut table = Box::new(Covering([[Bitboard::FULL; 5]; 256]));
        for square in king_attacks(king) {
            let bit = usize::from(byte(king, square.into()));
            let attackers =
                [Role::Knight, Role::Bishop, Role::Rook, Role::Queen, Role::King].map(|role| {
                    match role {
                        Role::King => king_attacks(square),
                        _ => reach(role, square, Bitboard::EMPTY),
                    }
                });
            for (_, row) in table.0.iter_mut().enumerate().filter(|(set, _)| set & bit != 0) {
                row.iter_mut().zip(attackers).for_each(|(all, these)| *all &= these);
            }
        }
        table
    }

    /// Not for pawns.
    #[inline(always)]
    pub fn by(&self, role: Role, set: u8) -> Bitboard {
        self.0[usize::from(set)][role as usize - Role::Knight as usize]
    }
}
