//! The playing search's table, which threads share without locks. A torn entry can mislead the
//! search, which only guesses, and its move is tested before it is played.

use std::sync::atomic::{AtomicI16, AtomicU64, Ordering::Relaxed};

use deepmate_board::Move;
use deepmate_search::prefetch;

const MOST_MB: usize = 1024;
const WAYS: usize = 3;
const GENERATIONS: u8 = 64;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub best: Option<Move>,
    pub value: i32,
    /// The evaluation, or `-MATE` in check.
    pub at_sight: i32,
    pub depth: i32,
    /// Both hold of an exact value.
    pub is_at_least: bool,
    pub is_at_most: bool,
}

impl Entry {
    /// Whether the value answers a search with this window.
    #[inline(always)]
    pub fn settles(&self, alpha: i32, beta: i32) -> bool {
        self.is_at_least && self.value >= beta || self.is_at_most && self.value <= alpha
    }
}

#[derive(Default)]
struct Bucket {
    words: [AtomicU64; WAYS],
    at_sight: [AtomicI16; WAYS],
}

/// From the lowest bit of a word: key (16), move (16), value (16), depth (8), bounds (2),
/// generation (6).
pub(super) struct Transpositions {
    buckets: Box<[Bucket]>,
    generation: u8,
}

impl Transpositions {
    /// Its memory costs nothing until it is touched.
    pub fn new(megabytes: usize) -> Transpositions {
        let count = (megabytes.clamp(1, MOST_MB) << 20) / size_of::<Bucket>();
        // SAFETY: zero bytes are valid atomics.
        let buckets = unsafe { Box::new_zeroed_slice(count).assume_init() };
        Transpositions { buckets, generation: 0 }
    }

    pub fn clear(&mut self) {
        self.buckets.fill_with(Bucket::default);
        self.generation = 0;
    }

    pub fn age(&mut self) {
        self.generation = (self.generation + 1) % GENERATIONS;
    }

    #[inline(always)]
    fn bucket(&self, key: u64) -> &Bucket {
        &self.buckets[((u128::from(key) * self.buckets.len() as u128) >> 64) as usize]
    }

    #[inline(always)]
    pub fn prefetch(&self, key: u64) {
        prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn probe(&self, key: u64) -> Option<Entry> {
        let bucket = self.bucket(key);
        let mut words = bucket.words.iter().map(|slot| slot.load(Relaxed)).enumerate();
        words.find(|&(_, word)| word as u16 == key as u16 && word != 0).map(|(way, word)| Entry {
            at_sight: bucket.at_sight[way].load(Relaxed).into(),
            best: Move::from_bits((word >> 16) as u16),
            value: i32::from((word >> 32) as i16),
            depth: i32::from((word >> 48) as u8),
            is_at_least: word >> 56 & 1 != 0,
            is_at_most: word >> 57 & 1 != 0,
        })
    }

    #[inline(always)]
    pub fn store(&self, key: u64, entry: Entry) {
        let bucket = self.bucket(key);
        let mut best = entry.best.map_or(0, Move::to_bits);
        let (mut victim, mut least_worth) = (0, i32::MAX);
        for (way, slot) in bucket.words.iter().enumerate() {
            let word = slot.load(Relaxed);
            let age = self.generation.wrapping_sub((word >> 58) as u8) % GENERATIONS;
            let worth = i32::from((word >> 48) as u8) - 4 * i32::from(age);
            if word as u16 == key as u16 {
                if worth > entry.depth + 3 && !(entry.is_at_least && entry.is_at_most) {
                    return;
                }
                best = if best == 0 { (word >> 16) as u16 } else { best };
                victim = way;
                break;
            }
            let worth = if word == 0 { i32::MIN } else { worth };
            if worth < least_worth {
                (victim, least_worth) = (way, worth);
            }
        }
        let word = u64::from(key as u16)
            | u64::from(best) << 16
            | u64::from(entry.value as u16) << 32
            | u64::from(entry.depth as u8) << 48
            | u64::from(entry.is_at_least) << 56
            | u64::from(entry.is_at_most) << 57
            | u64::from(self.generation) << 58;
        bucket.words[victim].store(word, Relaxed);
        bucket.at_sight[victim].store(entry.at_sight as i16, Relaxed);
    }
}
