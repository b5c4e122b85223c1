//! The positions with one placement of the pawns, and how they are cut into planes.

use deepmate_board::{Bitboard, Color, Piece, Role, Square, attacks};

use crate::{
    layout::{Layout, Pawns},
    material::{Material, OTHERS},
    symmetry::TRIANGLE,
};

/// The squares of all men but the black king: the white king's, and then the table's order.
pub(super) type Squares = [Square; OTHERS + 1];

pub(super) struct Slice {
    pub material: Material,
    /// The men in the order of [`Squares`]. Those before `inner` pick the plane.
    pub men: [Option<Piece>; OTHERS + 1],
    /// The last man that is not a pawn, which picks the row of a plane.
    pub inner: usize,
    /// How many planes each side to move has.
    pub planes: usize,
    pub pawns: Bitboard,
    squares: Squares,
}

/// Like `attacks::attacks`, which is not inlined.
#[inline(always)]
pub(super) fn attacked_by(piece: Piece, from: Square, occupied: Bitboard) -> Bitboard {
    match piece.role {
        Role::Pawn => attacks::pawn_attacks(piece.color, from),
        Role::Knight => attacks::knight_attacks(from),
        Role::Bishop => attacks::bishop_attacks(from, occupied),
        Role::Rook => attacks::rook_attacks(from, occupied),
        Role::Queen => attacks::queen_attacks(from, occupied),
        Role::King => attacks::king_attacks(from),
    }
}

impl Slice {
    pub fn new(layout: &Layout, pawns: Pawns) -> Slice {
        let [a, b, c] = layout.material.kinds().map(|kind| kind.piece());
        Slice {
            material: layout.material,
            men: [Some(Color::White.king()), a, b, c],
            inner: layout.pieces,
            planes: layout.side_rows() / 64,
            pawns: pawns[layout.pawn_places()].iter().copied().collect(),
            squares: [Square::A1, pawns[0], pawns[1], pawns[2]],
        }
    }

    /// Whether the white king is kept in the triangle.
    #[inline(always)]
    pub fn is_symmetric(&self) -> bool {
        self.pawns.is_empty()
    }

    /// By how many bits a man's square is shifted in the number of a plane.
    #[inline(always)]
    pub fn shift(&self, man: usize) -> usize {
        6 * (self.inner - 1 - man)
    }

    /// The squares that all positions of a plane share, and their set. `None` if two men collide.
    #[inline(always)]
    pub fn squares(&self, plane: usize) -> Option<(Squares, Bitboard)> {
        let (mut squares, mut occupied) = (self.squares, self.pawns);
        for (man, square) in squares.iter_mut().enumerate().take(self.inner) {
            let digit = plane >> self.shift(man) & 63;
            let in_triangle = man == 0 && self.is_symmetric();
            *square = if in_triangle { TRIANGLE[digit] } else { Square::new(digit as u32) };
            occupied.insert(*square).then_some(())?;
        }
        Some((squares, occupied))
    }
}
