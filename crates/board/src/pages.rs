//! Zeroed memory for large tables, which costs nothing until it is touched.

use std::{
    io,
    ops::{Deref, DerefMut, Range},
};

#[cfg(not(target_family = "wasm"))]
use memmap2::MmapMut as Mapping;
#[cfg(target_family = "wasm")]
use wasm::Mapping;

/// Private, writable bytes that begin at the start of a page.
pub struct Pages(Mapping);

impl Pages {
    pub fn new(bytes: usize) -> io::Result<Pages> {
        Mapping::map_anon(bytes).map(Pages)
    }

    /// Asks for huge pages. It is only a hint, which a system without them ignores.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn prefer_huge(&self, bytes: Range<usize>) {
        #[cfg(target_os = "linux")]
        if !bytes.is_empty() {
            let _ = self.0.advise_range(memmap2::Advice::HugePage, bytes.start, bytes.len());
        }
    }
}

impl Deref for Pages {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Pages {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// The allocator would write its zeros, and so make the browser commit every page. Memory that has
/// just been grown is zero already.
#[cfg(target_family = "wasm")]
mod wasm {
    use std::{
        arch::wasm32::memory_grow,
        io, mem,
        ops::{Deref, DerefMut},
        ptr, slice,
        sync::Mutex,
    };

    const WASM_PAGE: usize = 1 << 16;

    /// Memory never shrinks, so what is dropped is used again.
    static SPARE: Mutex<Vec<&'static mut [u8]>> = Mutex::new(Vec::new());

    pub struct Mapping {
        block: &'static mut [u8],
        len: usize,
    }

    impl Mapping {
        pub fn map_anon(len: usize) -> io::Result<Mapping> {
            let block = spare(len).or_else(|| grown(len)).ok_or(io::ErrorKind::OutOfMemory)?;
            Ok(Mapping { block, len })
        }
    }

    /// The smallest block that fits.
    fn spare(len: usize) -> Option<&'static mut [u8]> {
        let mut spare = SPARE.lock().ok()?;
        let fitting = (0..spare.len()).filter(|&index| spare[index].len() >= len);
        let smallest = fitting.min_by_key(|&index| spare[index].len())?;
        let block = spare.swap_remove(smallest);
        let is_used = |page: &&mut [u8]| page.iter().fold(0, |all, byte| all | byte) != 0;
        block[..len].chunks_mut(WASM_PAGE).filter(is_used).for_each(|page| page.fill(0));
        Some(block)
    }

    fn grown(len: usize) -> Option<&'static mut [u8]> {
        let pages = isize::try_from(len).ok().map(|_| len.div_ceil(WASM_PAGE))?;
        let first = Some(memory_grow::<0>(pages)).filter(|&first| first != usize::MAX)?;
        let start = ptr::with_exposed_provenance_mut(first * WASM_PAGE);
        // SAFETY: these pages are new, so nothing else refers to them, and they are never freed.
        Some(unsafe { slice::from_raw_parts_mut(start, len) })
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            if let Ok(mut spare) = SPARE.lock() {
                spare.push(mem::take(&mut self.block));
            }
        }
    }

    impl Deref for Mapping {
        type Target = [u8];

        #[inline(always)]
        fn deref(&self) -> &[u8] {
            // SAFETY: no block is shorter than `len`.
            unsafe { self.block.get_unchecked(..self.len) }
        }
    }

    impl DerefMut for Mapping {
        #[inline(always)]
        fn deref_mut(&mut self) -> &mut [u8] {
            &mut self.block[..self.len]
        }
    }
}
