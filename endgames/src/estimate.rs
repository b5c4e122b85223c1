//! What a table will cost, known before it is built.

use std::time::Duration;

use crate::{layout::Layout, material::Material};

impl Material {
    fn table_bytes(self) -> u64 {
        Layout::new(self).bytes() as u64
    }

    /// About how long one core takes to build this table, without its sub-tables.
    pub fn build_cost(self) -> Duration {
        Duration::from_nanos(self.table_bytes() * 10)
    }

    /// About how large this table's file is.
    pub fn file_bytes(self) -> u64 {
        self.table_bytes() / 5
    }

    /// About how much memory it takes to build this table.
    pub fn build_memory(self) -> u64 {
        self.table_bytes() * 3 / 2
    }
}
