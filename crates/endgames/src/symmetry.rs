//! The eight symmetries of the board.

use deepmate_board::Square;

/// Mirrors the files, then the ranks, then in the a1-h8 diagonal, each if its bit is set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Symmetry(u8);

/// The squares to which the symmetries can bring any square.
pub(crate) const TRIANGLE: [Square; 10] = {
    use Square::*;
    [A1, B1, C1, D1, B2, C2, D2, C3, D3, D4]
};

const IMAGES: [[Square; 64]; 8] = {
    let mut images = [[Square::A1; 64]; 8];
    let mut index = 0;
    while index < 8 * 64 {
        let (symmetry, square) = (Symmetry((index / 64) as u8), index as u32 % 64);
        let file = if symmetry.mirrors_files() { 7 - square % 8 } else { square % 8 };
        let rank = if symmetry.mirrors_ranks() { 7 - square / 8 } else { square / 8 };
        let image = if symmetry.transposes() { file * 8 + rank } else { rank * 8 + file };
        images[index / 64][index % 64] = Square::new(image);
        index += 1;
    }
    images
};

const INTO_TRIANGLE: [(Symmetry, u8); 64] = {
    let mut table = [(Symmetry::IDENTITY, 0); 64];
    let mut square = 0;
    while square < 64 {
        let mirrors = (square % 8 > 3) as usize | ((square / 8 > 3) as usize) << 1;
        let mirrored = IMAGES[mirrors][square] as usize;
        let symmetry = mirrors | ((mirrored / 8 > mirrored % 8) as usize) << 2;
        let mut place = 0;
        while TRIANGLE[place] as usize != IMAGES[symmetry][square] as usize {
            place += 1;
        }
        table[square] = (Symmetry(symmetry as u8), place as u8);
        square += 1;
    }
    table
};

impl Symmetry {
    pub const IDENTITY: Symmetry = Symmetry(0);

    /// The two symmetries that pawns allow.
    #[inline(always)]
    pub fn mirror_files_if(mirrors: bool) -> Symmetry {
        Symmetry(mirrors.into())
    }

    /// The symmetry that brings a square into [`TRIANGLE`], and its place there.
    #[inline(always)]
    pub fn into_triangle(square: Square) -> (Symmetry, usize) {
        let (symmetry, place) = INTO_TRIANGLE[square as usize];
        (symmetry, place.into())
    }

    #[inline(always)]
    pub fn apply(self, square: Square) -> Square {
        IMAGES[usize::from(self.0 & 7)][square as usize]
    }

    #[inline(always)]
    pub const fn mirrors_files(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    pub const fn mirrors_ranks(self) -> bool {
        self.0 & 2 != 0
    }

    #[inline(always)]
    pub const fn transposes(self) -> bool {
        self.0 & 4 != 0
    }

    /// For each square, the item on its image.
    #[inline(always)]
    pub fn pull<T: Copy>(self, items: &[T; 64]) -> [T; 64] {
        // A fixed permutation compiles to a few vector shuffles.
        #[inline(always)]
        fn permuted<T: Copy>(items: &[T; 64], source: impl Fn(usize) -> usize) -> [T; 64] {
            let mut result = *items;
            for rank in 0..8 {
                for file in 0..8 {
                    result[rank * 8 + file] = items[source(rank * 8 + file)];
                }
            }
            result
        }
        let mut items = *items;
        if self.transposes() {
            items = permuted(&items, |square| square % 8 * 8 + square / 8);
        }
        if self.mirrors_ranks() {
            items = permuted(&items, |square| square ^ 56);
        }
        if self.mirrors_files() {
            items = permuted(&items, |square| square ^ 7);
        }
        items
    }
}
