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
