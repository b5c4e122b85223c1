//! Direct checks, told without making the move.

use shakmaty::{Bitboard, Role};

use crate::{
    attacks::{bishop_attacks, knight_attacks, pawn_attacks, rook_attacks},
    moves::Move,
    position::Position,
};

/// The squares from which each role of the side to move gives a direct check.
pub struct Checks([Bitboard; 7]);

impl Checks {
    #[inline(always)]
    pub fn of(position: &Position) -> Checks {
        let (king, occupied) = (position.their_king(), position.occupied());
        let (bishop, rook) = (bishop_attacks(king, occupied), rook_attacks(king, occupied));
        let (pawn, none) = (pawn_attacks(!position.turn(), king), Bitboard::EMPTY);
        Checks([none, pawn, knight_attacks(king), bishop, rook, bishop | rook, none])
    }

    #[inline(always)]
    pub fn by(&self, role: Role) -> Bitboard {
        self.0[role as usize]
    }

    #[inline(always)]
    pub fn given_by(&self, position: &Position, m: Move) -> bool {
        self.by(position.role_of(m.from())).contains(m.to())
    }
}
