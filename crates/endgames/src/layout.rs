//! Where in a table each position is.
//!
//! From the slowest index to the fastest: the placement of the pawns (a *slice*), the side to move,
//! the white king, each piece, the black king. So 64 neighbouring bytes, a *row*, differ only in the
//! black king's square.

use std::ops::Range;

use deepmate_board::{Bitboard, Color, Piece, Square};

use crate::{
    entry::Entry,
    material::{Material, OTHERS},
    symmetry::{Symmetry, TRIANGLE},
};

/// The pawns' squares, at the pawns' places in the table's order of men.
pub(crate) type Pawns = [Square; OTHERS];

pub(crate) struct Layout {
    pub material: Material,
    /// How many of the men are neither king nor pawn. They come before the pawns.
    pub pieces: usize,
    /// How many men are not kings.
    pub others: usize,
    /// The placements of the pawns, one of each mirrored pair, the most advanced first.
    pub slices: Vec<Pawns>,
    /// For each placement of the pawns, twice its slice, plus one if that is its mirror image.
    slice_numbers: Vec<u32>,
    /// Whether the second piece is like the first, and the third like the second.
    twins: [bool; 2],
    /// What each man's square is multiplied by, in the number of the row and in that of the pawns.
    piece_strides: [usize; OTHERS],
    pawn_strides: [usize; OTHERS],
}

#[inline(always)]
fn weighted_sum([a, b, c]: &[Square; OTHERS], strides: &[usize; OTHERS]) -> usize {
    *a as usize * strides[0] + *b as usize * strides[1] + *c as usize * strides[2]
}

impl Layout {
    pub fn new(material: Material) -> Layout {
        let (kinds, others) = (material.kinds(), material.men() - 2);
        let pieces = others - material.pawns();
        let twins = [1, 2].map(|index| index < pieces && kinds[index] == kinds[index - 1]);
        let strides = |places: Range<usize>| {
            [0, 1, 2].map(
                |man| if places.contains(&man) { 1 << (6 * (places.end - 1 - man)) } else { 0 },
            )
        };
        let mut layout = Layout {
            material,
            pieces,
            others,
            slices: Vec::new(),
            slice_numbers: Vec::new(),
            twins,
            piece_strides: strides(0..pieces),
            pawn_strides: strides(pieces..others),
        };
        layout.number_slices();
        layout
    }

    fn number_slices(&mut self) {
        let (kinds, places) = (self.material.kinds(), self.pawn_places());
        let sorted = |mut pawns: Pawns| {
            for first in [0, 1, 0] {
                let alike = places.contains(&first) && kinds[first] == kinds[first + 1];
                if alike && pawns[first] > pawns[first + 1] {
                    pawns.swap(first, first + 1);
                }
            }
            pawns
        };
        let mirrored = |mut pawns: Pawns| {
            pawns[places.clone()].iter_mut().for_each(|pawn| *pawn = pawn.flip_horizontal());
            sorted(pawns)
        };
        let count = 1 << (6 * places.len());
        let placements: Vec<Pawns> = (0..count)
            .filter_map(|number| {
                let (mut pawns, mut occupied) = ([Square::A1; OTHERS], Bitboard::BACKRANKS);
                for place in places.clone() {
                    pawns[place] = Square::new(number >> (6 * (places.end - 1 - place)) & 63);
                    occupied.insert(pawns[place]).then_some(())?;
                }
                Some(pawns)
            })
            .collect();
        let is_kept = |&pawns: &Pawns| pawns == sorted(pawns) && pawns <= mirrored(pawns);
        let mut slices: Vec<Pawns> = placements.iter().copied().filter(is_kept).collect();
        slices.sort_by_cached_key(|pawns| self.steps_to_promote(pawns));

        let mut numbers = vec![0; count as usize];
        for (slice, &pawns) in slices.iter().enumerate() {
            numbers[self.pawn_number(&mirrored(pawns))] = 2 * slice as u32 + 1;
            numbers[self.pawn_number(&pawns)] = 2 * slice as u32;
        }
        for pawns in placements {
            numbers[self.pawn_number(&pawns)] = numbers[self.pawn_number(&sorted(pawns))];
        }
        (self.slices, self.slice_numbers) = (slices, numbers);
    }

    #[inline(always)]
    pub fn pawn_places(&self) -> Range<usize> {
        self.pieces..self.others
    }

    #[inline(always)]
    pub fn has_pawns(&self) -> bool {
        self.pieces < self.others
    }

    /// Every pawn move lowers this, so slices with the same number never lead to each other.
    pub fn steps_to_promote(&self, pawns: &Pawns) -> u32 {
        let steps = |(man, pawn): (Piece, &Square)| 7 - man.color.relative_rank(pawn.rank()) as u32;
        self.material.others().zip(pawns).skip(self.pieces).map(steps).sum()
    }

    #[inline(always)]
    fn pawn_number(&self, others: &[Square; OTHERS]) -> usize {
        weighted_sum(others, &self.pawn_strides)
    }

    /// How many squares the white king can have.
    #[inline(always)]
    fn king_squares(&self) -> usize {
        if self.has_pawns() { 64 } else { TRIANGLE.len() }
    }

    /// The rows of one slice with one side to move.
    pub fn side_rows(&self) -> usize {
        self.king_squares() << (6 * self.pieces)
    }

    pub fn bytes(&self) -> usize {
        self.slices.len() * 2 * self.side_rows() * 64
    }

    /// The row of an entry, and the symmetry that takes the black king to its place in it.
    #[inline(always)]
    pub fn row(&self, entry: &Entry) -> (usize, Symmetry) {
        let side = usize::from(entry.turn == Color::Black);
        let (king_row, symmetry) = if self.has_pawns() {
            let number = self.slice_numbers[self.pawn_number(&entry.others)] as usize;
            let symmetry = Symmetry::mirror_files_if(number & 1 == 1);
            ((number & !1 | side) << 6 | symmetry.apply(entry.white_king) as usize, symmetry)
        } else {
            let (symmetry, place) = Symmetry::into_triangle(entry.white_king);
            (side * TRIANGLE.len() + place, symmetry)
        };
        let [a, b, c] = entry.others;
        let mut images = [symmetry.apply(a), symmetry.apply(b), symmetry.apply(c)];
        if self.twins != [false; 2] {
            for first in [0, 1, 0] {
                let (a, b) = (images[first], images[first + 1]);
                if self.twins[first] {
                    (images[first], images[first + 1]) = (a.min(b), a.max(b));
                }
            }
        }
        ((king_row << (6 * self.pieces)) + weighted_sum(&images, &self.piece_strides), symmetry)
    }

    #[inline(always)]
    pub fn index(&self, entry: &Entry) -> usize {
        let (row, symmetry) = self.row(entry);
        row << 6 | symmetry.apply(entry.black_king) as usize
    }

    /// Whether [`Layout::row`] never gives this row, because like pieces are out of order in it.
    pub fn is_duplicate(&self, row: usize) -> bool {
        let square = |place: usize| row >> (6 * (self.pieces - 1 - place)) & 63;
        (0..2).any(|first| self.twins[first] && square(first) > square(first + 1))
    }
}
