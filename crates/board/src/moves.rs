//! A move in sixteen bits.

use std::{fmt, num::NonZeroU16};

use arrayvec::ArrayVec;
use shakmaty::{Role, Square};

/// Room for the moves of any placement: `n` men have at most `27 n` moves, and the other squares
/// are reached from at most 16 sides each, with 74 more for promotions and castling.
pub const MOST_MOVES: usize = 704;

pub type MoveList = ArrayVec<Move, MOST_MOVES>;

/// A move. Castling goes from the king's square to the king's destination.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Move(NonZeroU16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u16)]
pub enum MoveKind {
    Normal = 1,
    EnPassant,
    Castle,
    ToKnight,
    ToBishop,
    ToRook,
    ToQueen,
}

impl MoveKind {
    pub const PROMOTIONS: [MoveKind; 4] =
        [MoveKind::ToQueen, MoveKind::ToKnight, MoveKind::ToRook, MoveKind::ToBishop];
}

impl Move {
    #[inline(always)]
    pub fn new(from: Square, to: Square, kind: MoveKind) -> Move {
        let bits = from as u16 | (to as u16) << 6 | (kind as u16) << 12;
        Move(NonZeroU16::new(bits).expect("every kind is above zero"))
    }

    #[inline(always)]
    pub fn normal(from: Square, to: Square) -> Move {
        Move::new(from, to, MoveKind::Normal)
    }

    #[inline(always)]
    pub fn from(self) -> Square {
        Square::new(u32::from(self.0.get() & 63))
    }

    #[inline(always)]
    pub fn to(self) -> Square {
        Square::new(u32::from(self.0.get() >> 6 & 63))
    }

    #[inline(always)]
    pub fn is_normal(self) -> bool {
        self.0.get() >> 12 == MoveKind::Normal as u16
    }

    #[inline(always)]
    pub fn kind(self) -> MoveKind {
        match self.0.get() >> 12 {
            2 => MoveKind::EnPassant,
            3 => MoveKind::Castle,
            4 => MoveKind::ToKnight,
            5 => MoveKind::ToBishop,
            6 => MoveKind::ToRook,
            7 => MoveKind::ToQueen,
            _ => MoveKind::Normal,
        }
    }

    #[inline(always)]
    pub fn promotion(self) -> Option<Role> {
        match self.kind() {
            MoveKind::ToKnight => Some(Role::Knight),
            MoveKind::ToBishop => Some(Role::Bishop),
            MoveKind::ToRook => Some(Role::Rook),
            MoveKind::ToQueen => Some(Role::Queen),
            _ => None,
        }
    }

    /// The move as a number above zero, for tables in memory.
    #[inline(always)]
    pub fn to_bits(self) -> u16 {
        self.0.get()
    }

    /// The inverse of [`Move::to_bits`]. The result may be illegal in any position.
    #[inline(always)]
    pub fn from_bits(bits: u16) -> Option<Move> {
        NonZeroU16::new(bits).map(Move)
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.from(), self.to())?;
        self.promotion().map_or(Ok(()), |role| write!(f, "{}", role.char()))
    }
}
