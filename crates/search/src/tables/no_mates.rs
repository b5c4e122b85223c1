//! Recent positions, with the defender on move, that have no mate in 2. They are too many and too
//! soon searched again for the table of intervals, so they have a small table of their own.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_board::{Key, prefetch};

use super::memory::{HashError, Rows};

/// Each slot holds a whole key, so a torn write reads as a miss.
pub(crate) struct NoMateTable(Rows<2>);

impl NoMateTable {
    pub fn new(bytes: usize) -> Result<NoMateTable, HashError> {
        Ok(NoMateTable(Rows::new(bytes)?))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn slot(&self, key: Key) -> &[AtomicU64; 2] {
        self.0.row(key)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.slot(key));
    }

    #[inline(always)]
    pub fn contains(&self, key: Key) -> bool {
        let [low, high] = self.slot(key);
        low.load(Relaxed) == key.0 as u64 && high.load(Relaxed) == (key.0 >> 64) as u64
    }

    #[inline(always)]
    pub fn insert(&self, key: Key) {
        let [low, high] = self.slot(key);
        low.store(key.0 as u64, Relaxed);
        high.store((key.0 >> 64) as u64, Relaxed);
    }
}
