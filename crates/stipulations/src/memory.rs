//! Memory for tables that are read at random.

use std::io;

use deepmate_board::Pages;

/// Past `small` bytes, it is in huge pages if the system has them.
pub fn reserve(bytes: usize, small: usize) -> io::Result<Pages> {
    Pages::new(bytes).inspect(|memory| memory.prefer_huge(small..bytes))
}
