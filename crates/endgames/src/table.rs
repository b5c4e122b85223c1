//! One table in use: its file, and the blocks that have been read from it.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use once_cell::race::OnceBox;

use crate::{
    entry::Entry,
    file::{BLOCK_BYTES, Block, TableFile},
    value::Code,
};

/// How many more blocks the tables that share it may keep.
pub(crate) type Allowance = Arc<AtomicUsize>;

pub(crate) struct Table {
    pub file: Arc<TableFile>,
    blocks: Box<[OnceBox<Block>]>,
    allowance: Option<Allowance>,
}

impl Table {
    pub fn new(file: Arc<TableFile>, allowance: Option<Allowance>) -> Table {
        Table { blocks: (0..file.blocks()).map(|_| OnceBox::new()).collect(), file, allowance }
    }

    /// `None` if the block is damaged.
    #[inline(always)]
    pub fn code(&self, entry: &Entry) -> Option<Code> {
        self.bytes(self.file.layout.index(entry)).map(|[code]| code)
    }

    /// The codes for each square of the black king.
    #[inline(always)]
    pub fn row(&self, entry: &Entry) -> Option<[Code; 64]> {
        let (row, symmetry) = self.file.layout.row(entry);
        Some(symmetry.pull(&self.bytes(row * 64)?))
    }

    #[inline(always)]
    fn bytes<const N: usize>(&self, index: usize) -> Option<[Code; N]> {
        match self.blocks[index / BLOCK_BYTES].get() {
            Some(block) => block[index % BLOCK_BYTES..].first_chunk().copied(),
            None => self.load(index),
        }
    }

    #[cold]
    fn load<const N: usize>(&self, index: usize) -> Option<[Code; N]> {
        let block = self.file.read(index / BLOCK_BYTES)?;
        let bytes = block[index % BLOCK_BYTES..].first_chunk().copied();
        let take = |left: &Allowance| left.fetch_update(Relaxed, Relaxed, |n| n.checked_sub(1));
        if self.allowance.as_ref().is_none_or(|left| take(left).is_ok()) {
            // Another thread may have read the same block meanwhile.
            let _ = self.blocks[index / BLOCK_BYTES].set(block);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_beyond_the_allowance_are_read_but_not_kept() {
        let bytes = include_bytes!("../tests/samples/format-1/KRvK.dtm").to_vec();
        let file = Arc::new(TableFile::new("KRvK".parse().unwrap(), bytes).unwrap());
        let limited = Table::new(file.clone(), Some(Arc::new(2.into())));
        let free = Table::new(file.clone(), None);
        for index in (0..file.layout.bytes()).step_by(64 * 7) {
            assert_eq!(limited.bytes::<64>(index).unwrap(), free.bytes::<64>(index).unwrap());
        }
        let kept = |table: &Table| table.blocks.iter().filter_map(OnceBox::get).count();
        assert_eq!((kept(&limited), kept(&free)), (2, 10));
    }
}
