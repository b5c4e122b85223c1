//! The 8x8 and 3x3 boards, moves, draw rules and notation.
//!
//! ```
//! use deepmate_board::{Board, Position};
//!
//! let start = Position::from_fen("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", Board::Standard)?;
//! let key = start.parse_move("Ra8")?;
//! assert_eq!(start.san(key), "Ra8#");
//! assert!(start.play(key).is_checkmate());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Methods whose name ends in `_on` are the hot path. They take the [`Geometry`] that
//! [`Board::dispatch`] chose; their plain twins choose it at each call.

pub mod attacks;
mod checks;
mod draws;
mod fen;
mod game;
mod geometry;
mod key;
mod movegen;
mod moves;
mod notation;
mod packed;
mod pages;
mod position;
mod prefetch;
mod random;
mod threats;

pub use checks::Checks;
pub use draws::{Draws, FIFTY_MOVES, Rules};
pub use fen::{Fen, FenError, FenWarning};
pub use game::{Ending, Game};
pub use geometry::{Board, Geometry, WithGeometry};
pub use key::Key;
pub use movegen::Sink;
pub use moves::{MOST_MOVES, Move, MoveKind, MoveList};
pub use notation::MoveError;
pub use packed::Packed;
pub use pages::Pages;
pub use position::Position;
pub use prefetch::prefetch;
pub use shakmaty::{Bitboard, Color, File, Piece, Rank, Role, Square};
pub use threats::{pawn_attacks, pawn_pushes, reach};
