//! Recent positions with no mate in 2. Those are most of what the prover meets, and each is searched
//! again sooner than fetched from main memory, so they have a table that fits the processor's cache.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_board::Key;

use super::memory::{HashError, Rows};

const SLOTS: usize = 1 << 14;

/// Each slot holds a whole key, so a torn write reads as a miss.
pub(crate) struct NoMateTable(Rows<2>);

impl NoMateTable {
    pub fn new() -> Result<NoMateTable, HashError> {
        Ok(NoMateTable(Rows::new(SLOTS * size_of::<Key>())?))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn slot(&self, key: Key) -> &[AtomicU64; 2] {
        &self.0[(key.0 >> 96) as usize % SLOTS]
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
