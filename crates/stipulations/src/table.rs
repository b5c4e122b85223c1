//! The transposition table of one search. It doubles as it fills, so an easy problem touches
//! little memory.

use std::{
    io,
    sync::{
        Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use deepmate_board::{Key, Pages, prefetch};

use crate::memory::reserve;

/// What is known of a position: it has no solution within `fails`, and has one within `succeeds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub fails: u8,
    pub succeeds: u8,
}

impl Bounds {
    pub const UNKNOWN: Bounds = Bounds { fails: 0, succeeds: u8::MAX };
}

/// The second word has 48 bits of the key and the bounds. The first has 64 more, xored with the
/// second, so that an entry which two threads wrote at once matches no key.
type Entry = [AtomicU64; 2];
type Bucket = [Entry; 4];

const FIRST_BUCKETS: usize = 1 << 12;
const BOUNDS_BITS: u32 = 16;

pub struct BoundsTable {
    memory: Pages,
    /// The number of buckets in use, less one.
    mask: AtomicUsize,
    growing: Mutex<()>,
}

impl BoundsTable {
    pub fn new(megabytes: usize) -> io::Result<BoundsTable> {
        let memory = reserve(1 << (20 + megabytes.clamp(1, 1 << 18).ilog2()))?;
        Ok(BoundsTable { memory, mask: (FIRST_BUCKETS - 1).into(), growing: Mutex::new(()) })
    }

    #[inline(always)]
    fn buckets(&self) -> &[Bucket] {
        let count = self.memory.len() / size_of::<Bucket>();
        // SAFETY: the mapping is private, writable, page-aligned and lives as long as `self`. Any
        // bytes are valid atomics, and it is reached in no other way.
        unsafe { std::slice::from_raw_parts(self.memory.as_ptr().cast(), count) }
    }

    #[inline(always)]
    fn bucket(&self, key: Key) -> &Bucket {
        &self.buckets()[key.0 as usize & self.mask.load(Relaxed)]
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Bounds {
        for entry in self.bucket(key) {
            let (check, data) = read(entry);
            if matches(key, check, data) {
                return Bounds { fails: data as u8, succeeds: (data >> 8) as u8 };
            }
        }
        Bounds::UNKNOWN
    }

    /// Replaces the key's own entry, or else the one that took the shallowest search.
    #[inline(always)]
    pub fn set(&self, key: Key, bounds: Bounds) {
        let bucket = self.bucket(key);
        let (mut victim, mut least) = (&bucket[0], u16::MAX);
        for entry in bucket {
            let (check, data) = read(entry);
            let worth = match data {
                _ if matches(key, check, data) => 0,
                0 => 1,
                _ => 2 + u16::from(data as u8),
            };
            if worth < least {
                (victim, least) = (entry, worth);
            }
        }
        let high = (key.0 >> 64) as u64 >> BOUNDS_BITS << BOUNDS_BITS;
        write(
            victim,
            key.0 as u64,
            high | u64::from(bounds.succeeds) << 8 | u64::from(bounds.fails),
        );
        if least > 1 && (key.0 >> 64) as u8 == 0 {
            self.grow_if_crowded();
        }
    }

    /// Other threads go on meanwhile. They may miss an entry, but never find a wrong one.
    #[cold]
    fn grow_if_crowded(&self) {
        const SAMPLE: usize = 64;
        let Ok(_guard) = self.growing.try_lock() else { return };
        let (buckets, used) = (self.buckets(), self.mask.load(Relaxed) + 1);
        let filled = || buckets[..SAMPLE].iter().flatten().filter(|it| read(it).1 != 0).count();
        if used == buckets.len() || filled() < SAMPLE * 3 / 2 {
            return;
        }
        for (old, new) in buckets[..used].iter().zip(&buckets[used..]) {
            for (old, new) in old.iter().zip(new) {
                let (check, data) = read(old);
                if check as usize & used != 0 {
                    write(new, check, data);
                    write(old, 0, 0);
                }
            }
        }
        self.mask.store(2 * used - 1, Relaxed);
    }
}

#[inline(always)]
fn read(entry: &Entry) -> (u64, u64) {
    let data = entry[1].load(Relaxed);
    (entry[0].load(Relaxed) ^ data, data)
}

#[inline(always)]
fn write(entry: &Entry, check: u64, data: u64) {
    entry[0].store(check ^ data, Relaxed);
    entry[1].store(data, Relaxed);
}

#[inline(always)]
fn matches(key: Key, check: u64, data: u64) -> bool {
    check == key.0 as u64 && (data ^ (key.0 >> 64) as u64) >> BOUNDS_BITS == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_most_entries_as_it_grows_and_invents_none() {
        let table = BoundsTable::new(16).unwrap();
        let key = |index: u64| Key(1).with(index);
        let bounds = |index: u64| Bounds { fails: index as u8 % 100, succeeds: 200 };
        (0..200_000).for_each(|index| table.set(key(index), bounds(index)));
        let kept = (0..200_000).filter(|&index| table.get(key(index)) == bounds(index)).count();
        assert!(kept > 170_000, "{kept}");
        assert!((200_000..400_000).all(|index| table.get(key(index)) == Bounds::UNKNOWN));
    }
}
