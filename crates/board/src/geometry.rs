//! The shape of the board and the instruction set, fixed at compile time for the hot path.

use shakmaty::{Bitboard, Color, Rank, Square};
use strum::{Display, EnumString, VariantNames};

/// Which board a position is on. The 3x3 board lives on a6 to c8 of the 8x8 one.
#[derive(Display, EnumString, VariantNames)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_board)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Board {
    #[default]
    #[strum(serialize = "8x8")]
    Standard,
    #[strum(serialize = "3x3")]
    Mini,
}

/// A board known at compile time, together with the instructions that may be used on it.
pub trait Geometry: 'static {
    const BOARD: Board;

    /// Runs `body` as a function of its own, compiled for this geometry's instructions.
    /// Use it through [`hot!`](crate::hot).
    fn outlined<R>(body: impl FnOnce() -> R) -> R;

    /// Moves whatever each set has on `from` to `to`.
    #[inline(always)]
    fn carry(sets: [Bitboard; 4], from: Square, to: Square) -> [Bitboard; 4] {
        let kept = !Bitboard::from(from).with(to);
        sets.map(|men| men & kept | Bitboard((men.0 >> from as u32 & 1) << to as u32))
    }
}

/// Work that is generic over the geometry.
pub trait WithGeometry {
    type Output;

    fn run<G: Geometry>(self) -> Self::Output;
}

/// Compiles a block for the instructions of a [`Geometry`], with all that it inlines.
#[macro_export]
macro_rules! hot {
    ($geometry:ty, $body:block) => {
        <$geometry as $crate::Geometry>::outlined(
            #[inline(always)]
            move || $body,
        )
    };
}

impl Board {
    /// Runs `work` with the fastest geometry that this processor has for the board.
    pub fn dispatch<W: WithGeometry>(self, work: W) -> W::Output {
        match self {
            #[cfg(target_arch = "x86_64")]
            Board::Standard if avx2::is_available() => work.run::<avx2::Standard>(),
            Board::Standard => work.run::<Standard>(),
            Board::Mini => work.run::<Mini>(),
        }
    }

    #[inline(always)]
    pub const fn squares(self) -> Bitboard {
        match self {
            Board::Standard => Bitboard::FULL,
            Board::Mini => Bitboard(0x0707_0700_0000_0000),
        }
    }

    #[inline(always)]
    pub const fn promotion_rank(self, color: Color) -> Bitboard {
        Bitboard::from_rank(match (self, color) {
            (_, Color::White) => Rank::Eighth,
            (Board::Standard, Color::Black) => Rank::First,
            (Board::Mini, Color::Black) => Rank::Sixth,
        })
    }

    /// Whether castling, the double step and en passant exist.
    #[inline(always)]
    pub const fn has_special_moves(self) -> bool {
        matches!(self, Board::Standard)
    }
}

fn unknown_board(text: &str) -> String {
    format!("unknown board {text:?}: use 8x8 or 3x3")
}

pub(crate) struct Portable<const MINI: bool>;
pub(crate) type Standard = Portable<false>;
pub(crate) type Mini = Portable<true>;

impl<const MINI: bool> Geometry for Portable<MINI> {
    const BOARD: Board = if MINI { Board::Mini } else { Board::Standard };

    #[inline(never)]
    fn outlined<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::{arch::x86_64::*, mem::transmute};

    use super::{Bitboard, Board, Geometry, Square};

    pub(super) struct Standard;

    pub(super) fn is_available() -> bool {
        is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    #[inline(never)]
    fn with_features<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    impl Geometry for Standard {
        const BOARD: Board = Board::Standard;

        #[inline(always)]
        fn outlined<R>(body: impl FnOnce() -> R) -> R {
            // SAFETY: only `Board::dispatch` names this type, after `is_available`.
            unsafe { with_features(body) }
        }

        #[inline(always)]
        fn carry(sets: [Bitboard; 4], from: Square, to: Square) -> [Bitboard; 4] {
            // SAFETY: AVX2 is there, as above, and both types are 256 bits of any value.
            unsafe {
                let men = transmute::<[Bitboard; 4], __m256i>(sets);
                let (origin, target) =
                    (_mm256_set1_epi64x(1 << from as u32), _mm256_set1_epi64x(1 << to as u32));
                let mover = _mm256_and_si256(men, origin);
                let arrived = _mm256_and_si256(_mm256_cmpeq_epi64(mover, origin), target);
                let others = _mm256_andnot_si256(target, _mm256_xor_si256(men, mover));
                transmute::<__m256i, [Bitboard; 4]>(_mm256_or_si256(others, arrived))
            }
        }
    }
}
