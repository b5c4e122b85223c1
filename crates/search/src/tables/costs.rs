//! The finder's latest cost of each position, at the greatest depth at which it has met it.
//! It is at least as dear with fewer moves left. Costs only steer, so 32 bits of the key will do.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_board::{Key, prefetch};
use deepmate_model::Distance;

use super::memory::{HashError, Rows};
use crate::cost::Cost;

/// From the lowest bit: the cost (16), the depth (16) and the key (32).
pub(crate) struct CostTable(Rows<1>);

impl CostTable {
    pub fn new(bytes: usize) -> Result<CostTable, HashError> {
        Ok(CostTable(Rows::new(bytes)?))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn slot(&self, key: Key) -> &AtomicU64 {
        &self.0.row(key)[0]
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.slot(key));
    }

    #[inline(always)]
    fn load(&self, key: Key) -> Option<(Cost, Distance)> {
        let data = self.slot(key).load(Relaxed);
        (data >> 32 == key.0 as u64 >> 32)
            .then_some(((data as u16).into(), (data >> 16) as Distance))
    }

    /// What the position is known to cost with `depth` moves left, or more.
    #[inline(always)]
    pub fn get(&self, key: Key, depth: Distance) -> Option<Cost> {
        self.load(key).filter(|&(_, known)| known >= depth).map(|(cost, _)| cost)
    }

    #[inline(always)]
    pub fn store(&self, key: Key, depth: Distance, cost: Cost) {
        if self.load(key).is_none_or(|(_, known)| known <= depth) {
            let data = (key.0 as u64) >> 32 << 32 | u64::from(depth) << 16 | cost as u64;
            self.slot(key).store(data, Relaxed);
        }
    }
}
