//! Memory for tables that are read at random.

use std::io;

use memmap2::MmapMut;

/// Zeroed, and not touched until it is used. Past `small` bytes, it is in huge pages if the system
/// has them.
pub fn reserve(bytes: usize, small: usize) -> io::Result<MmapMut> {
    let memory = MmapMut::map_anon(bytes)?;
    #[cfg(target_os = "linux")]
    if let Some(length) = bytes.checked_sub(small) {
        // Only a hint, which a kernel without huge pages refuses.
        let _ = memory.advise_range(memmap2::Advice::HugePage, small, length);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = small;
    Ok(memory)
}

#[inline(always)]
pub fn prefetch<T>(place: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch changes nothing that a program can see, and every x86-64 has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = place;
}
