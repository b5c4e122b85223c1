//! The table of proven intervals, shared by all threads without locks.
//!
//! An entry is two words: the data, and the key's low half xor the data, so that a torn write
//! reads as a miss. The data holds 22 more key bits, and the bucket's place stands for at least
//! 12 others: 98 in all.

use std::{
    cmp::Ordering,
    sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
};

use deepmate_board::{Key, Move, prefetch};
use deepmate_model::{Bound, Contradiction, Distance, Interval, MAX_MATE, NEVER};

use super::memory::{HashError, Rows};

const WAYS: usize = 4;
const CHECK_SHIFT: u32 = 42;
const GENERATIONS: u8 = 16;
/// Mates are kept before refutations of the same cost: lines and proofs are read from them.
const MATE_BONUS: i32 = 6;
const STALE_PENALTY: i32 = 16;
const PREFETCHED_BOUNDS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub interval: Interval,
    /// The attacker's quickest move, or the defender's most stubborn.
    pub best: Option<Move>,
}

impl Entry {
    pub const UNKNOWN: Entry = Entry { interval: Interval::UNKNOWN, best: None };

    /// With a later result for the same position. The move of the quickest mate stays with it.
    #[must_use]
    pub fn narrowed(self, later: Entry) -> Entry {
        let best = match later.interval.at_most.cmp(&self.interval.at_most) {
            Ordering::Less => later.best,
            Ordering::Equal => later.best.or(self.best),
            Ordering::Greater => self.best,
        };
        Entry { interval: narrowed(self.interval, later.interval), best }
    }
}

/// Merges two results for one position. They can only contradict through a bug: stop loudly.
#[inline(always)]
pub(crate) fn narrowed(a: Interval, b: Interval) -> Interval {
    a.merge(b).unwrap_or_else(|contradiction| panic!("{contradiction}"))
}

/// From the lowest bit: `at_least` (8), `at_most` inverted (8), move (16), work (6),
/// generation (4), key (22).
#[derive(Clone, Copy)]
struct Data(u64);

impl Data {
    #[inline(always)]
    fn new(entry: Entry, work: u8, generation: u8, key: Key) -> Data {
        let at_least = match entry.interval.at_least {
            NEVER => u8::MAX,
            finite => finite.min(MAX_MATE + 1) as u8,
        };
        let at_most = u8::try_from(entry.interval.at_most).unwrap_or(u8::MAX);
        Data(
            u64::from(at_least)
                | u64::from(!at_most) << 8
                | u64::from(entry.best.map_or(0, Move::to_bits)) << 16
                | u64::from(work.min(63)) << 32
                | u64::from(generation) << 38
                | ((key.0 >> 64) as u64) << CHECK_SHIFT,
        )
    }

    #[inline(always)]
    fn entry(self) -> Entry {
        let widen = |byte: u8| if byte == u8::MAX { NEVER } else { Distance::from(byte) };
        let interval =
            Interval { at_least: widen(self.0 as u8), at_most: widen(!(self.0 >> 8) as u8) };
        Entry { interval, best: Move::from_bits((self.0 >> 16) as u16) }
    }

    #[inline(always)]
    fn work(self) -> u8 {
        (self.0 >> 32) as u8 & 63
    }

    #[inline(always)]
    fn worth(self, generation: u8) -> i32 {
        let is_mate = (self.0 >> 8) as u8 != 0;
        let is_stale = (self.0 >> 38) as u8 % GENERATIONS != generation;
        let worth = i32::from(self.work()) + MATE_BONUS * i32::from(is_mate)
            - STALE_PENALTY * i32::from(is_stale);
        if self.0 == 0 { i32::MIN } else { worth }
    }
}

pub(crate) struct IntervalTable {
    buckets: Rows<{ 2 * WAYS }>,
    generation: AtomicU8,
}

impl IntervalTable {
    pub fn new(bytes: usize) -> Result<IntervalTable, HashError> {
        Ok(IntervalTable { buckets: Rows::new(bytes)?, generation: AtomicU8::new(0) })
    }

    pub fn store_all(&self, bounds: &[Bound]) -> Result<(), Contradiction> {
        bounds.iter().enumerate().try_for_each(|(index, &Bound { key, interval, best, work })| {
            bounds.get(index + PREFETCHED_BOUNDS).inspect(|later| self.prefetch(later.key));
            self.store(key, Entry { interval, best }, work)
        })
    }

    pub fn map_pages(&self) {
        self.buckets.map_pages();
    }

    pub fn clear(&mut self) {
        self.buckets.clear();
    }

    /// Makes what is stored so far give way to new entries.
    pub fn age(&self) {
        self.generation.store((self.generation.load(Relaxed) + 1) % GENERATIONS, Relaxed);
    }

    #[inline(always)]
    pub fn generation(&self) -> u8 {
        self.generation.load(Relaxed)
    }

    #[inline(always)]
    fn bucket(&self, key: Key) -> &[[AtomicU64; 2]] {
        self.buckets[Rows::<0>::pick((key.0 >> 64) as u64, self.buckets.len())].as_chunks().0
    }

    #[inline(always)]
    fn read([check, data]: &[AtomicU64; 2], key: Key) -> (Data, bool) {
        let data = data.load(Relaxed);
        let low_matches = check.load(Relaxed) ^ data == key.0 as u64;
        (
            Data(data),
            low_matches && (data ^ ((key.0 >> 64) as u64) << CHECK_SHIFT) >> CHECK_SHIFT == 0,
        )
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        prefetch(&self.bucket(key)[0]);
    }

    #[inline(always)]
    pub fn probe(&self, key: Key) -> Entry {
        for slot in self.bucket(key) {
            if let (data, true) = IntervalTable::read(slot, key) {
                return data.entry();
            }
        }
        Entry::UNKNOWN
    }

    /// Narrows the key's interval. `work` is the binary logarithm of the nodes that it took.
    #[inline(always)]
    pub fn store(&self, key: Key, mut entry: Entry, mut work: u8) -> Result<(), Contradiction> {
        let generation = self.generation();
        let bucket = self.bucket(key);
        let (mut victim, mut least_worth) = (&bucket[0], i32::MAX);
        for slot in bucket {
            let (data, is_same) = IntervalTable::read(slot, key);
            if is_same {
                let old = data.entry();
                // The move of the quickest mate stays with its bound.
                if old.interval.at_most < entry.interval.at_most || entry.best.is_none() {
                    entry.best = old.best;
                }
                entry.interval = old.interval.merge(entry.interval)?;
                work = work.max(data.work());
                victim = slot;
                break;
            }
            let worth = data.worth(generation);
            if worth < least_worth {
                (victim, least_worth) = (slot, worth);
            }
        }
        let Data(data) = Data::new(entry, work, generation, key);
        victim[0].store(key.0 as u64 ^ data, Relaxed);
        victim[1].store(data, Relaxed);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_narrow_and_contradictions_are_refused() {
        let table = IntervalTable::new(1 << 18).unwrap();
        let key = Key::default().with(1);
        let store = |interval| table.store(key, Entry { interval, best: None }, 1);
        store(Interval::no_mate_within(3)).unwrap();
        store(Interval::mate_within(MAX_MATE)).unwrap();
        assert_eq!(table.probe(key).interval, Interval { at_least: 4, at_most: MAX_MATE });
        assert!(store(Interval::mate_within(3)).is_err());
        for bit in [0, 63, 64, 85, 116, 127] {
            assert_eq!(table.probe(Key(key.0 ^ 1 << bit)).interval, Interval::UNKNOWN, "bit {bit}");
        }
    }
}
