//! Zeroed memory for the tables, which costs nothing until it is touched.

use std::{
    hint::black_box,
    io,
    marker::PhantomData,
    ops::Deref,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use deepmate_board::{Key, Pages};

pub const MAX_HASH_MB: usize = 1 << 18;

#[derive(Debug, thiserror::Error)]
pub enum HashError {
    #[error("the hash size is {0} MB, but must be from 1 to {max} MB", max = MAX_HASH_MB)]
    OutOfRange(usize),
    #[error("cannot reserve memory for the hash table: {0}")]
    Refused(#[from] io::Error),
}

const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// Rows of `WORDS` atomic words, aligned to their size.
pub(crate) struct Rows<const WORDS: usize> {
    map: Pages,
    /// The bytes before the first row.
    start: usize,
    len: usize,
    shared: PhantomData<[AtomicU64; WORDS]>,
}

impl<const WORDS: usize> Rows<WORDS> {
    const ROW_BYTES: usize = WORDS * 8;

    /// Takes whole huge pages where one fits: it is mapped far sooner than its 512 small ones.
    pub fn new(bytes: usize) -> Result<Self, HashError> {
        let (unit, slack) =
            if bytes < HUGE_PAGE { (Self::ROW_BYTES, 0) } else { (HUGE_PAGE, HUGE_PAGE) };
        let bytes = (bytes / unit).max(1) * unit;
        let map = Pages::new(bytes + slack)?;
        let start = map.as_ptr().addr().wrapping_neg() % slack.max(1);
        if slack > 0 {
            map.prefer_huge(start..start + bytes);
        }
        Ok(Rows { map, start, len: bytes / Self::ROW_BYTES, shared: PhantomData })
    }

    pub fn clear(&mut self) {
        self.map[self.start..][..self.len * Self::ROW_BYTES].fill(0);
    }

    /// Has the system map every page now. No word changes, so a search may run meanwhile.
    pub fn map_pages(&self) {
        for row in self.iter().step_by(PAGE / Self::ROW_BYTES) {
            row[0].fetch_add(black_box(0), Relaxed);
        }
    }

    /// The row of a key, in a table that has one place for each.
    #[inline(always)]
    pub fn row(&self, key: Key) -> &[AtomicU64; WORDS] {
        &self[Self::pick((key.0 >> 64) as u64, self.len)]
    }

    /// The place among `count` that the top 32 bits of `hash` pick.
    #[inline(always)]
    pub fn pick(hash: u64, count: usize) -> usize {
        (((hash >> 32) * count as u64) >> 32) as usize
    }
}

impl<const WORDS: usize> Deref for Rows<WORDS> {
    type Target = [[AtomicU64; WORDS]];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        // SAFETY: the mapping is private and writable, holds the rows from the start of a page and
        // lives as long as `self`; any bytes are valid atomics, and only `clear`, which is
        // exclusive, writes in another way.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().add(self.start).cast(), self.len) }
    }
}
