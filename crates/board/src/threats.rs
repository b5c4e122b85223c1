//! Who attacks what: checks, pins and guarded squares.

use shakmaty::{Bitboard, Color, Role, Square};

use crate::{
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    position::Position,
};

const NOT_A_FILE: u64 = 0xfefe_fefe_fefe_fefe;
const NOT_H_FILE: u64 = 0x7f7f_7f7f_7f7f_7f7f;

/// The squares one step ahead of `pawns`.
#[inline(always)]
pub fn pawn_pushes(color: Color, pawns: Bitboard) -> Bitboard {
    Bitboard(color.fold_wb(pawns.0 << 8, pawns.0 >> 8))
}

/// The squares that `pawns` attack towards the a-file and towards the h-file.
#[inline(always)]
pub(crate) fn pawn_attacks_by_wing(color: Color, pawns: Bitboard) -> [Bitboard; 2] {
    let ahead = pawn_pushes(color, pawns).0;
    [Bitboard((ahead & NOT_A_FILE) >> 1), Bitboard((ahead & NOT_H_FILE) << 1)]
}

#[inline(always)]
pub fn pawn_attacks(color: Color, pawns: Bitboard) -> Bitboard {
    let [west, east] = pawn_attacks_by_wing(color, pawns);
    west | east
}

/// What a knight, a bishop, a rook or a queen attacks.
#[inline(always)]
pub fn reach(role: Role, from: Square, occupied: Bitboard) -> Bitboard {
    match role {
        Role::Knight => knight_attacks(from),
        Role::Bishop => bishop_attacks(from, occupied),
        Role::Rook => rook_attacks(from, occupied),
        _ => bishop_attacks(from, occupied) | rook_attacks(from, occupied),
    }
}

impl Position {
    /// The men of the side not on move that attack `square`, with `occupied` in their way.
    #[inline(always)]
    pub fn their_attackers(&self, square: Square, occupied: Bitboard) -> Bitboard {
        let leapers = attacks::pawn_attacks(self.turn, square) & self.pawns
            | knight_attacks(square) & self.knights
            | king_attacks(square) & self.their_king;
        let sliders = bishop_attacks(square, occupied) & self.diagonal
            | rook_attacks(square, occupied) & self.straight;
        (leapers | sliders) & self.them
    }

    /// The squares that the side not on move attacks, looking through the king of the side to move.
    #[inline(always)]
    pub fn their_attacks(&self) -> Bitboard {
        let occupied = self.occupied() ^ self.our_king;
        let mut attacked =
            king_attacks(self.their_king) | pawn_attacks(!self.turn, self.pawns & self.them);
        for from in self.knights & self.them {
            attacked |= knight_attacks(from);
        }
        for from in self.diagonal & self.them {
            attacked |= bishop_attacks(from, occupied);
        }
        for from in self.straight & self.them {
            attacked |= rook_attacks(from, occupied);
        }
        attacked
    }

    #[inline(always)]
    pub fn checkers(&self) -> Bitboard {
        self.their_attackers(self.our_king, self.occupied())
    }

    #[inline(always)]
    pub fn is_check(&self) -> bool {
        self.checkers().any()
    }

    /// The men of either side that stand alone between `king` and a slider among `enemies`.
    #[inline(always)]
    pub fn shields(&self, king: Square, enemies: Bitboard) -> Bitboard {
        let snipers = bishop_attacks(king, Bitboard::EMPTY) & self.diagonal
            | rook_attacks(king, Bitboard::EMPTY) & self.straight;
        let mut shields = Bitboard::EMPTY;
        for sniper in snipers & enemies {
            let men = between(king, sniper) & self.occupied();
            shields |= if men.more_than_one() { Bitboard::EMPTY } else { men };
        }
        shields
    }

    /// The pawns that may legally capture en passant on `square`.
    #[inline(always)]
    pub(crate) fn en_passant_takers(&self, square: Square) -> Bitboard {
        let victim = pawn_pushes(!self.turn, square.into());
        let mut takers = attacks::pawn_attacks(!self.turn, square) & self.pawns & self.us;
        for from in takers {
            let occupied = (self.occupied() ^ from ^ victim) | square;
            if (self.their_attackers(self.our_king, occupied) & !victim).any() {
                takers ^= from;
            }
        }
        takers
    }
}
