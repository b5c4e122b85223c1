//! Memory for tables that are read at random.

use std::io;

use deepmate_board::Pages;

/// What an easy problem touches.
const SMALL_BYTES: usize = 2 << 20;

/// Past its start, it is in huge pages if the system has them.
pub fn reserve(bytes: usize) -> io::Result<Pages> {
    Pages::new(bytes).inspect(|memory| memory.prefer_huge(SMALL_BYTES..bytes))
}
