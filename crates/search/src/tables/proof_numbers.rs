//! The finder's table: for each position that it has expanded, the moves worth a look and what
//! they promise. Coming back to a position then costs no move generation and no guessing.
//!
//! A record's first word is its key's low half xor all its other words, so a torn one reads as a miss.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use deepmate_board::{Key, Move, prefetch};
use deepmate_model::Distance;

use super::memory::{HashError, Rows};
use crate::cost::Cost;

const WORDS: usize = 16;
pub(crate) const EDGES: usize = WORDS - 2;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Edge {
    /// The move, or 0 for all the moves that did not fit.
    bits: u16,
    cost: u16,
    /// What the move's rarity adds to the cost of the position after it.
    toll: u16,
    /// The nodes spent on the move, as the top half of a float.
    work: u16,
}

impl Edge {
    #[inline(always)]
    pub fn new(m: Option<Move>, cost: Cost, toll: Cost) -> Edge {
        Edge { bits: m.map_or(0, Move::to_bits), cost: cost as u16, toll: toll as u16, work: 0 }
    }

    #[inline(always)]
    pub fn m(self) -> Option<Move> {
        Move::from_bits(self.bits)
    }

    #[inline(always)]
    pub fn cost(self) -> Cost {
        self.cost.into()
    }

    #[inline(always)]
    pub fn toll(self) -> Cost {
        self.toll.into()
    }

    #[inline(always)]
    pub fn work(self) -> f32 {
        f32::from_bits(u32::from(self.work) << 16)
    }

    #[inline(always)]
    pub fn update(&mut self, cost: Cost, nodes: u64) {
        self.cost = cost as u16;
        self.work = (((self.work() + nodes as f32).to_bits() + 0x8000) >> 16) as u16;
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Record {
    key_bits: u32,
    pub len: u8,
    /// The binary logarithm of the nodes spent below, and in the top three bits the generation.
    work: u8,
    padding: u16,
    edges: [Edge; EDGES],
}

impl Record {
    #[inline(always)]
    pub fn empty() -> Record {
        Record::zeroed()
    }

    #[inline(always)]
    pub fn edges(&self) -> &[Edge] {
        &self.edges[..usize::from(self.len)]
    }

    #[inline(always)]
    pub fn edge_mut(&mut self, index: usize) -> &mut Edge {
        &mut self.edges[index]
    }

    #[inline(always)]
    pub fn push(&mut self, edge: Edge) {
        self.edges[usize::from(self.len)] = edge;
        self.len += 1;
    }

    #[inline(always)]
    pub fn nodes(&self) -> u64 {
        self.edges.iter().map(|edge| edge.work()).sum::<f32>() as u64
    }
}

pub(crate) struct ProofNumberTable(Rows<WORDS>);

impl ProofNumberTable {
    pub fn new(bytes: usize) -> Result<ProofNumberTable, HashError> {
        Rows::new(bytes).map(ProofNumberTable)
    }

    pub fn map_pages(&self) {
        self.0.map_pages();
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline(always)]
    fn places(&self, key: Key) -> &[[AtomicU64; WORDS]] {
        let first = 2 * Rows::<0>::pick((key.0 >> 64) as u64, self.0.len() / 2);
        &self.0[first..first + 2]
    }

    #[inline(always)]
    fn header(place: &[AtomicU64; WORDS]) -> Record {
        let mut words = [0; WORDS - 1];
        words[0] = place[1].load(Relaxed);
        bytemuck::cast(words)
    }

    #[inline(always)]
    pub fn prefetch(&self, key: Key) {
        for place in self.places(key) {
            prefetch(&place[0]);
            prefetch(&place[WORDS / 2]);
        }
    }

    #[inline(always)]
    pub fn load(&self, key: Key) -> Option<Record> {
        let is_ours = |record: &Record| record.key_bits == (key.0 >> 64) as u32;
        let place =
            self.places(key).iter().find(|place| is_ours(&ProofNumberTable::header(place)))?;
        let mut words = [0; WORDS - 1];
        for (word, stored) in words.iter_mut().zip(&place[1..]) {
            *word = stored.load(Relaxed);
        }
        let is_whole =
            words.iter().fold(place[0].load(Relaxed), |sum, word| sum ^ word) == key.0 as u64;
        Some(bytemuck::cast(words)).filter(|record| is_whole && is_ours(record))
    }

    /// The moves that the finder looked at, the likeliest first, with the nodes spent on each.
    pub fn effort(&self, key: Key, depth: Distance, salt: u64) -> Vec<(Move, f32)> {
        let record = self.load(record_key(salted(key, salt), depth, 0));
        let edges = record.iter().flat_map(|record| record.edges());
        edges.filter_map(|edge| Some((edge.m()?, edge.work()))).collect()
    }

    #[inline(always)]
    pub fn store(&self, key: Key, record: &Record, generation: u8) {
        let key_bits = (key.0 >> 64) as u32;
        let work = if record.len == 0 {
            0
        } else {
            (1 + ((record.nodes() / 8) | 1).ilog2() as u8).min(31)
        };
        let worth = |place: &&[AtomicU64; WORDS]| match ProofNumberTable::header(place) {
            old if old.key_bits == key_bits => -1,
            old if old.work >> 5 != generation % 8 => i32::from(old.work % 32) / 4,
            old => i32::from(old.work % 32),
        };
        let Some(place) = self.places(key).iter().min_by_key(worth) else { return };
        let words: [u64; WORDS - 1] =
            bytemuck::cast(Record { key_bits, work: work | generation << 5, ..*record });
        place[0].store(words.iter().fold(key.0 as u64, |sum, word| sum ^ word), Relaxed);
        for (stored, word) in place[1..].iter().zip(words) {
            stored.store(word, Relaxed);
        }
    }
}

/// Each depth and each page has a record of its own.
#[inline(always)]
pub(crate) fn record_key(key: Key, depth: Distance, page: usize) -> Key {
    let place = (u128::from(depth) + 1) << 8 | page as u128;
    Key(key.0.wrapping_add(place.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)))
}

/// The key of a position's costs in the run that has this salt.
#[inline(always)]
pub(crate) fn salted(key: Key, salt: u64) -> Key {
    Key(key.0 ^ (u128::from(salt) << 64 | u128::from(salt)))
}
