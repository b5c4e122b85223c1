//! Which subtrees are being searched, so that other threads take different ones (ABDADA).

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use deepmate_board::Key;
use deepmate_model::Distance;

const SLOTS: usize = 4096;

pub(crate) struct Busy(Box<[AtomicU64]>);

/// Ends when dropped.
pub(crate) struct Claim<'a>(&'a AtomicU64);

impl Busy {
    pub fn new() -> Busy {
        Busy((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    #[inline(always)]
    fn slot(&self, key: Key, part: Distance) -> (&AtomicU64, u64) {
        let name = (key.0 as u64).wrapping_add(part.into());
        (&self.0[name as usize % SLOTS], name)
    }

    #[inline(always)]
    pub fn is_taken(&self, key: Key, part: Distance) -> bool {
        let (slot, name) = self.slot(key, part);
        slot.load(Relaxed) == name
    }

    /// `None` if another thread is there. Races only cost work, never truth.
    #[inline(always)]
    pub fn claim(&self, key: Key, part: Distance) -> Option<Claim<'_>> {
        let (slot, name) = self.slot(key, part);
        (slot.load(Relaxed) != name).then(|| {
            slot.store(name, Relaxed);
            Claim(slot)
        })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}
