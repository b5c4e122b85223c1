//! A position as its table sees it: the stronger side is White, and the men are in the table's order.

use std::{array, sync::LazyLock};

use deepmate_board::{Color, Position, Square};

use crate::material::{LISTS, Man, Material, OTHERS, fits_a_table, list_number, numbered_list};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Entry {
    pub material: Material,
    pub turn: Color,
    pub white_king: Square,
    pub black_king: Square,
    pub others: [Square; OTHERS],
}

/// How a list of men in any order and of either colour maps to its table.
#[derive(Clone, Copy)]
pub(crate) struct Arrangement {
    pub material: Material,
    pub swaps_colors: bool,
    /// For each of the table's men, its place in the list.
    order: [u8; OTHERS],
}

static ARRANGEMENTS: LazyLock<[Arrangement; LISTS]> = LazyLock::new(|| {
    array::from_fn(|number| {
        let kinds = numbered_list(number);
        let (material, swaps_colors) = Material::normalise(kinds);
        let kinds = if swaps_colors { kinds.map(Man::recolored) } else { kinds };
        let mut order = array::from_fn(|index| index as u8);
        order.sort_by_key(|&index| kinds[usize::from(index)]);
        Arrangement { material, swaps_colors, order }
    })
});

impl Arrangement {
    #[inline(always)]
    pub fn of(kinds: [Man; OTHERS]) -> &'static Arrangement {
        &ARRANGEMENTS[list_number(kinds)]
    }

    #[inline(always)]
    pub fn entry(&self, turn: Color, kings: [Square; 2], list: [Square; OTHERS]) -> Entry {
        let [white_king, black_king] = kings;
        // In a register: indexing an array that was just written stalls the processor.
        let packed = list[0] as u32 | (list[1] as u32) << 8 | (list[2] as u32) << 16;
        let pick = |man: usize| Square::new(packed >> (8 * self.order[man] % 32) & 63);
        let others = [pick(0), pick(1), pick(2)];
        let material = self.material;
        if !self.swaps_colors {
            return Entry { material, turn, white_king, black_king, others };
        }
        let [a, b, c] = others;
        Entry {
            material,
            turn: !turn,
            white_king: black_king.flip_vertical(),
            black_king: white_king.flip_vertical(),
            others: [a.flip_vertical(), b.flip_vertical(), c.flip_vertical()],
        }
    }
}

impl Entry {
    /// The position must have at most five men. Its en passant square is ignored.
    #[inline(always)]
    pub fn of(position: &Position) -> Entry {
        let (turn, ours, theirs) = (position.turn(), position.our_king(), position.their_king());
        let mut rest = position.occupied().without(ours).without(theirs);
        let (mut kinds, mut list) = ([Man::NONE; OTHERS], [Square::A1; OTHERS]);
        for index in 0..OTHERS {
            let Some(square) = rest.pop_front() else { break };
            (kinds[index], list[index]) = (Man::on(position, square), square);
        }
        Arrangement::of(kinds).entry(turn, turn.fold_wb([ours, theirs], [theirs, ours]), list)
    }
}

impl Material {
    /// `None` above five men, and on the 3x3 board.
    #[inline]
    pub fn of(position: &Position) -> Option<Material> {
        fits_a_table(position).then(|| Entry::of(position).material)
    }
}
