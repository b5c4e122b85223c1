//! Quiet moves, for a whole plane at once. They stay within the slice.

use deepmate_board::{Bitboard, Color, Role, Square, attacks};

use super::{
    plane::Plane,
    slice::{Slice, Squares, attacked_by},
};
use crate::symmetry::Symmetry;

/// The moves of one side from the positions of one plane.
pub(super) struct QuietMoves<'a> {
    slice: &'a Slice,
    mover: Color,
    plane: usize,
    squares: Squares,
    occupied: Bitboard,
}

impl<'a> QuietMoves<'a> {
    /// `None` if the plane has no positions.
    #[inline(always)]
    pub fn new(slice: &'a Slice, mover: Color, plane: usize) -> Option<QuietMoves<'a>> {
        let (squares, occupied) = slice.squares(plane)?;
        Some(QuietMoves { slice, mover, plane, squares, occupied })
    }

    /// Where a man that picks the plane can go, if the plane's own two men are not in the way.
    #[inline(always)]
    fn destinations(&self, man: usize) -> Bitboard {
        match self.slice.men[man] {
            Some(piece) if piece.color == self.mover => {
                attacked_by(piece, self.squares[man], self.occupied) & !self.occupied
            }
            _ => Bitboard::EMPTY,
        }
    }

    /// The plane that such a move leads to, and the symmetry that it is stored under.
    #[inline(always)]
    fn successor(&self, man: usize, to: Square) -> (usize, Symmetry) {
        if man == 0 && self.slice.is_symmetric() {
            let (symmetry, mut plane) = Symmetry::into_triangle(to);
            for &square in &self.squares[1..self.slice.inner] {
                plane = plane << 6 | symmetry.apply(square) as usize;
            }
            return (plane, symmetry);
        }
        let change = self.squares[man] as usize ^ to as usize;
        (self.plane ^ change << self.slice.shift(man), Symmetry::IDENTITY)
    }

    /// Whether a move may lead into one of the marked planes.
    #[inline(always)]
    pub fn may_reach(&self, marked: &[bool]) -> bool {
        let mut found = marked[self.plane];
        for man in 0..self.slice.inner {
            if found {
                break;
            }
            for to in self.destinations(man) {
                found |= marked[self.successor(man, to).0];
            }
        }
        found
    }

    /// Adds to `origins` the positions with a move into `targets`, of which only the marked planes
    /// count. It may add illegal positions too, and may stop once it has all of `wanted`.
    /// Says whether it met a marked plane.
    #[inline(always)]
    pub fn add_origins(
        &self,
        origins: &mut Plane,
        (targets, marked): (&[Plane], &[bool]),
        wanted: Option<&Plane>,
    ) -> bool {
        let mut found = marked[self.plane];
        if found {
            if self.mover == Color::Black {
                origins.add_king_steps(&targets[self.plane]);
            }
            if let Some(piece) = self.slice.men[self.slice.inner]
                && piece.color == self.mover
            {
                origins.add_inner_moves(&targets[self.plane], piece.role, self.occupied);
            }
        }
        for man in (0..self.slice.inner).rev() {
            let destinations = self.destinations(man);
            if destinations.is_empty() {
                continue;
            }
            if let Some(wanted) = wanted
                && origins.covers(wanted)
            {
                break;
            }
            let slides = self.slice.men[man]
                .is_some_and(|piece| !matches!(piece.role, Role::King | Role::Knight));
            // Without a branch for each, since the marks follow no pattern.
            let mut reached = 0;
            for to in destinations {
                reached |= u64::from(marked[self.successor(man, to).0]) << to as u32;
            }
            found |= reached != 0;
            for to in Bitboard(reached) {
                let (plane, symmetry) = self.successor(man, to);
                if slides {
                    origins.add_unblocked(&targets[plane], attacks::between(self.squares[man], to));
                } else if symmetry == Symmetry::IDENTITY {
                    origins.add(&targets[plane]);
                } else {
                    origins.add_preimage(&targets[plane], symmetry);
                }
            }
        }
        found
    }
}
