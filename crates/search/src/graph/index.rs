//! From a position to its vertex. It is no library's table, since none lets a look-up be prefetched.

use std::{
    sync::atomic::{
        AtomicU32,
        Ordering::{Acquire, Relaxed, Release},
    },
    thread,
};

use deepmate_board::{Key, Packed, prefetch};

use super::vertex::VertexId;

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
    cells: Vec<AtomicU32>,
}

impl Default for PositionIndex {
    fn default() -> PositionIndex {
        PositionIndex::new(0, [].into_iter())
    }
}

impl PositionIndex {
    const EMPTY: u32 = 0;
    /// A thread is making the cell's vertex. There is no id in it, so a look-up ends here.
    const FILLING: u32 = 1 << 31;

    /// Each position's id is its place.
    pub fn new(capacity: usize, positions: impl Iterator<Item = Packed>) -> PositionIndex {
        let cells = (0..(2 * capacity + 1).next_power_of_two()).map(|_| AtomicU32::default());
        let mut index = PositionIndex { cells: cells.collect() };
        for (id, packed) in (0..).zip(positions) {
            let hash = Hash::of(&packed);
            let mut place = index.first_place(hash);
            while *index.cells[place].get_mut() != PositionIndex::EMPTY {
                place = index.next_place(place);
            }
            *index.cells[place].get_mut() = index.cell(hash, id);
        }
        index
    }

    pub fn has_room(&self, positions: usize) -> bool {
        2 * positions < self.cells.len()
    }

    #[inline(always)]
    fn mask(&self) -> u32 {
        self.cells.len() as u32 - 1
    }

    #[inline(always)]
    fn first_place(&self, hash: Hash) -> usize {
        ((hash.0 >> 32) as u32 & self.mask()) as usize
    }

    #[inline(always)]
    fn next_place(&self, place: usize) -> usize {
        (place + 1) & self.mask() as usize
    }

    #[inline(always)]
    fn cell(&self, hash: Hash, id: VertexId) -> u32 {
        hash.0 as u32 & !self.mask() | (id + 1)
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: Hash) {
        prefetch(&self.cells[self.first_place(hash)]);
    }

    /// Asks `is_it` only of a few ids, among which is any that has this hash. Without one, returns
    /// the place where it belongs.
    #[inline(always)]
    pub fn find(&self, hash: Hash, is_it: impl Fn(VertexId) -> bool) -> Result<VertexId, usize> {
        let mut place = self.first_place(hash);
        loop {
            let cell = self.cells[place].load(Acquire);
            let id = (cell & self.mask()).checked_sub(1).ok_or(place)?;
            if cell == self.cell(hash, id) && is_it(id) {
                return Ok(id);
            }
            place = self.next_place(place);
        }
    }

    /// Of all threads that bring one position, only the first calls `make`, which may fail.
    #[inline(always)]
    pub fn find_or_insert(
        &self,
        hash: Hash,
        is_it: impl Fn(VertexId) -> bool,
        make: impl FnOnce() -> Option<VertexId>,
    ) -> Option<VertexId> {
        let (empty, filling) = (PositionIndex::EMPTY, PositionIndex::FILLING);
        loop {
            let cell = match self.find(hash, &is_it) {
                Ok(id) => return Some(id),
                Err(place) => &self.cells[place],
            };
            if cell.compare_exchange(empty, filling, Relaxed, Relaxed).is_ok() {
                let id = make();
                cell.store(id.map_or(empty, |id| self.cell(hash, id)), Release);
                return id;
            }
            thread::yield_now();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_it_holds_and_nothing_else_at_every_size() {
        let all: Vec<_> = (0..300).map(|word| Packed([word, 0, 0, 0, 0])).collect();
        for count in 0..all.len() {
            let index = PositionIndex::new(count, all[..count].iter().copied());
            for (id, packed) in (0..).zip(&all) {
                let found = index.find(Hash::of(packed), |id| all[id as usize] == *packed);
                assert_eq!(found.ok(), Some(id).filter(|&id| (id as usize) < count));
            }
        }
    }
}
