//! The file format: a header, an index, and blocks that are compressed and checksummed one by one.
//! `docs/endgame-design.md` gives the bytes.

use std::{
    cell::RefCell,
    fs::File,
    io,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use positioned_io::{ReadAt, Size};
use rayon::prelude::*;
use zstd::bulk::{Compressor, Decompressor};

use crate::{
    layout::Layout,
    material::Material,
    progress::{BuildError, Meter},
    value::{Code, DRAW},
};

const MAGIC: &[u8; 12] = b"deepmate dtm";
const VERSION: u32 = 1;
/// The magic, the version, the material's name, and the checksum of the index.
const HEADER_BYTES: usize = 28;
const NAME_BYTES: usize = 8;
/// Where the block ends, counted from the first block's start, and its checksum.
const INDEX_ENTRY_BYTES: usize = 8;

pub(crate) const BLOCK_BYTES: usize = 8192;
const COMPRESSION_LEVEL: i32 = 1;
/// The blocks that a thread compresses between two polls.
const BATCH: usize = 16;

pub(crate) type Block = [Code; BLOCK_BYTES];

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("is damaged")]
    Damaged,
    #[error("has format {0}, not {VERSION}")]
    Version(u32),
    #[error("cannot be read ({0})")]
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        if error.kind() == io::ErrorKind::UnexpectedEof { Fault::Damaged } else { Fault::Io(error) }
    }
}

fn header(material: Material, index: &[u8]) -> Vec<u8> {
    let name = format!("{material:NAME_BYTES$}");
    let checksum = crc32fast::hash(index).to_le_bytes();
    [MAGIC, &VERSION.to_le_bytes()[..], name.as_bytes(), &checksum].concat()
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..at + 4].try_into().expect("four bytes"))
}

/// The bytes of a table's file. The work counts as `share` of the table's.
pub(crate) fn encode(
    layout: &Layout,
    codes: impl AsRef<[Code]>,
    meter: &Meter,
    share: f64,
) -> Result<Vec<u8>, BuildError> {
    let no_memory = |error| BuildError::Memory(layout.material, error);
    let (blocks, _) = codes.as_ref().as_chunks::<BLOCK_BYTES>();
    let count = blocks.len();
    let batches: Vec<Vec<Vec<u8>>> = (blocks.par_chunks(BATCH).enumerate())
        .map_init(Compressor::default, |compressor, (batch, blocks)| {
            meter.advance(share * blocks.len() as f64 / count as f64);
            meter.poll()?;
            (blocks.iter().zip(batch * BATCH..))
                .map(|(block, number)| compress(layout, number, *block, compressor))
                .collect::<io::Result<_>>()
                .map_err(no_memory)
        })
        .collect::<Result<_, _>>()?;
    drop(codes);

    let (mut index, mut end) = (Vec::with_capacity(count * INDEX_ENTRY_BYTES), 0);
    for batch in &batches {
        meter.poll()?;
        for block in batch {
            end += block.len();
            index.extend(u32::try_from(end).expect("no table has 4 GB").to_le_bytes());
            index.extend(crc32fast::hash(block).to_le_bytes());
        }
    }
    let mut bytes = header(layout.material, &index);
    bytes.try_reserve_exact(index.len() + end).map_err(|error| no_memory(error.into()))?;
    bytes.extend(index);
    for batch in batches {
        meter.poll()?;
        batch.iter().for_each(|block| bytes.extend(block));
    }
    Ok(bytes)
}

fn compress(
    layout: &Layout,
    number: usize,
    mut block: Block,
    compressor: &mut Compressor,
) -> io::Result<Vec<u8>> {
    for (codes, row) in block.chunks_exact_mut(64).zip(number * BLOCK_BYTES / 64..) {
        if layout.is_duplicate(row) {
            codes.fill(DRAW);
        }
    }
    if block == [DRAW; BLOCK_BYTES] {
        return Ok(Vec::new());
    }
    let mut buffer = [0; 2 * BLOCK_BYTES];
    compressor.set_compression_level(COMPRESSION_LEVEL)?;
    let length = compressor.compress_to_buffer(&block, &mut buffer[..])?;
    Ok(buffer[..length].to_vec())
}

/// An open file, or its bytes in memory. It is read rather than mapped, so that a file that is cut
/// while in use is an error and not a crash.
pub(crate) struct TableFile {
    pub layout: Layout,
    source: Box<dyn ReadAt + Send + Sync>,
    index: Vec<u8>,
    damaged: AtomicBool,
}

impl TableFile {
    #[cfg_attr(target_family = "wasm", expect(unused_variables))]
    pub fn open(material: Material, file: File) -> Result<TableFile, Fault> {
        // WebAssembly opens no file, and its `File` has no positioned reads.
        #[cfg(target_family = "wasm")]
        let file = Vec::<u8>::new();
        TableFile::new(material, file)
    }

    pub fn new(
        material: Material,
        source: impl ReadAt + Size + Send + Sync + 'static,
    ) -> Result<TableFile, Fault> {
        let mut found = [0; HEADER_BYTES];
        source.read_exact_at(0, &mut found)?;
        let version = word(&found, MAGIC.len());
        if found.starts_with(MAGIC) && version != VERSION {
            return Err(Fault::Version(version));
        }
        let layout = Layout::new(material);
        let mut index = vec![0; layout.bytes() / BLOCK_BYTES * INDEX_ENTRY_BYTES];
        source.read_exact_at(HEADER_BYTES as u64, &mut index)?;
        let is_intact = found[..] == header(material, &index);
        let length = source.size()?;
        let file = TableFile { layout, source: Box::new(source), index, damaged: false.into() };
        let is_whole = Some(file.start(file.blocks())) == length;
        if is_intact && is_whole { Ok(file) } else { Err(Fault::Damaged) }
    }

    pub fn blocks(&self) -> usize {
        self.index.len() / INDEX_ENTRY_BYTES
    }

    fn start(&self, block: usize) -> u64 {
        let before = block.checked_sub(1).map_or(0, |b| word(&self.index, b * INDEX_ENTRY_BYTES));
        (HEADER_BYTES + self.index.len()) as u64 + u64::from(before)
    }

    #[inline(always)]
    pub fn is_damaged(&self) -> bool {
        self.damaged.load(Relaxed)
    }

    /// Reads every block's checksum now, instead of at the block's first use.
    pub fn verify(&self) {
        let mut buffer = [0; 2 * BLOCK_BYTES];
        if (0..self.blocks()).any(|number| self.compressed(number, &mut buffer).is_none()) {
            self.damaged.store(true, Relaxed);
        }
    }

    fn compressed<'a>(&self, number: usize, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
        let start = self.start(number);
        let bytes = buffer.get_mut(..self.start(number + 1).checked_sub(start)? as usize)?;
        self.source.read_exact_at(start, bytes).ok()?;
        let checksum = word(&self.index, number * INDEX_ENTRY_BYTES + 4);
        (crc32fast::hash(bytes) == checksum).then_some(bytes)
    }

    /// `None` marks the file as damaged.
    pub fn read(&self, number: usize) -> Option<Box<Block>> {
        thread_local!(static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default());
        let mut block = Box::new([DRAW; BLOCK_BYTES]);
        let is_intact = self.compressed(number, &mut [0; 2 * BLOCK_BYTES]).is_some_and(|bytes| {
            bytes.is_empty()
                || DECOMPRESSOR
                    .with_borrow_mut(|zstd| zstd.decompress_to_buffer(bytes, &mut block[..]))
                    .is_ok_and(|length| length == BLOCK_BYTES)
        });
        if !is_intact {
            self.damaged.store(true, Relaxed);
        }
        is_intact.then_some(block)
    }
}
