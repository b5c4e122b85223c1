//! From a position to its vertex. It is no library's table, since none lets a look-up be prefetched.

use deepmate_board::{Key, Packed, prefetch};

pub(super) type VertexId = u32;

/// Positions are compared whole, so this need not be as strong as a [`Key`].
#[derive(Clone, Copy)]
pub(super) struct Hash(u64);

impl Hash {
    #[inline(always)]
    pub fn of(packed: &Packed) -> Hash {
        let Key(key) = packed.key();
        Hash(key as u64)
    }
}

/// Open addressing, at most half full. A cell's low bits hold an id plus one, and those that ids
/// leave free hold a part of the hash.
pub(super) struct PositionIndex {
    cells: Vec<u32>,
}

impl Default for PositionIndex {
    fn default() -> PositionIndex {
        PositionIndex::of(&[])
    }
}

impl PositionIndex {
    /// Each position's id is its place.
    pub fn of(positions: &[Packed]) -> PositionIndex {
        let mut index =
            PositionIndex { cells: vec![0; (2 * positions.len() + 1).next_power_of_two()] };
        (0..).zip(positions).for_each(|(id, packed)| index.insert(Hash::of(packed), id));
        index
    }

    #[inline(always)]
    pub fn has_room(&self, positions: usize) -> bool {
        2 * positions < self.cells.len()
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        self.cells.len() as u32 - 1
    }

    #[inline(always)]
    fn first_cell(&self, hash: Hash) -> usize {
        ((hash.0 >> 32) as u32 & self.mask()) as usize
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: Hash) {
        prefetch(&self.cells[self.first_cell(hash)]);
    }

    /// Asks `is_it` only of a few ids, among which is any that has this hash.
    #[inline(always)]
    pub fn find(&self, hash: Hash, is_it: impl Fn(VertexId) -> bool) -> Option<VertexId> {
        let (mut place, mask) = (self.first_cell(hash), self.mask());
        loop {
            let cell = self.cells[place];
            let id = (cell & mask).checked_sub(1)?;
            if (cell ^ hash.0 as u32) & !mask == 0 && is_it(id) {
                return Some(id);
            }
            place = (place + 1) & mask as usize;
        }
    }

    /// There must be room.
    #[inline(always)]
    pub fn insert(&mut self, hash: Hash, id: VertexId) {
        let (mut place, mask) = (self.first_cell(hash), self.mask());
        while self.cells[place] != 0 {
            place = (place + 1) & mask as usize;
        }
        self.cells[place] = hash.0 as u32 & !mask | (id + 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_it_holds_and_nothing_else_at_every_size() {
        let all: Vec<_> = (0..300).map(|word| Packed([word, 0, 0, 0, 0])).collect();
        for count in 0..all.len() {
            let index = PositionIndex::of(&all[..count]);
            for (id, packed) in (0..).zip(&all) {
                let found = index.find(Hash::of(packed), |id| all[id as usize] == *packed);
                assert_eq!(found, Some(id).filter(|&id| (id as usize) < count));
            }
        }
    }
}
