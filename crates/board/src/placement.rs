//! Positions made quickly, for walks through every placement of a few men.

use shakmaty::{Bitboard, Color, Piece, Role, Square};

use crate::{geometry::Board, position::Position};

impl Position {
    /// Like [`Position::from_men`] on the 8x8 board, for men that are known to have a square each,
    /// one king a side and no pawn on an end rank. `None` if the waiting side is in check.
    #[inline(always)]
    pub fn from_valid_men(men: &[(Square, Piece)], turn: Color) -> Option<Position> {
        let [mut pawns, mut knights, mut diagonal, mut straight, mut kings, mut us, mut them] =
            [Bitboard::EMPTY; 7];
        for &(square, Piece { color, role }) in men {
            let only_if = |condition: bool| Bitboard(u64::from(condition) << square as u32);
            pawns |= only_if(role == Role::Pawn);
            knights |= only_if(role == Role::Knight);
            diagonal |= only_if(matches!(role, Role::Bishop | Role::Queen));
            straight |= only_if(matches!(role, Role::Rook | Role::Queen));
            kings |= only_if(role == Role::King);
            us |= only_if(color == turn);
            them |= only_if(color != turn);
        }
        let position = Position {
            pawns,
            knights,
            diagonal,
            straight,
            us,
            them,
            our_king: (kings & us).first()?,
            their_king: (kings & them).first()?,
            turn,
            castling: 0,
            en_passant: None,
            counter: 0,
            board: Board::Standard,
            renamed: false,
        };
        (!position.pass().is_check()).then_some(position)
    }
}
