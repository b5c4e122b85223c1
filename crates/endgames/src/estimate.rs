//! What a table will cost, known before it is built. The factors are fitted to measured builds.

use std::time::Duration;

use crate::{material::Material, symmetry::TRIANGLE};

/// The threads, the zstd contexts and the sub-tables of fewer men.
const BASE_MEMORY: u64 = 10_000_000;

impl Material {
    /// The table's size when unpacked, without the cost of laying it out.
    fn unpacked_bytes(self) -> u64 {
        let (pieces, pawns) = (self.men() - 2 - self.pawns(), self.pawns());
        let (mut placements, kinds) = (1, self.kinds());
        for pawn in 0..pawns {
            let alike =
                kinds[..=pieces + pawn].iter().filter(|&&kind| kind == kinds[pieces + pawn]);
            placements = placements * (48 - pawn) / alike.count();
        }
        let kings = if pawns == 0 { TRIANGLE.len() } else { placements / 2 * 64 };
        (2 * 64 * kings as u64) << (6 * pieces)
    }

    /// About how long one core takes to build this table, without its sub-tables.
    pub fn build_cost(self) -> Duration {
        // With few pieces the slices are small, and a row has more pawn moves to look up.
        let nanoseconds_a_byte = [18, 20, 35, 60][self.pawns()];
        Duration::from_nanos(self.unpacked_bytes() * nanoseconds_a_byte)
    }

    /// About how large this table's file is. That of a drawn ending is far smaller.
    pub fn file_bytes(self) -> u64 {
        self.unpacked_bytes() / if self.men() < 5 { 4 } else { 6 }
    }

    /// About how much memory it takes to build this table.
    pub fn build_memory(self) -> u64 {
        // Promotions unpack parts of tables that are as large as this one.
        BASE_MEMORY + self.unpacked_bytes() * if self.pawns() == 0 { 3 } else { 4 } / 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::Layout;

    #[test]
    fn the_size_is_that_of_the_layout_within_three_percent() {
        for material in "KPPvKP".parse::<Material>().unwrap().with_descendants() {
            let ratio = material.unpacked_bytes() as f64 / Layout::new(material).bytes() as f64;
            assert!((0.97..=1.0).contains(&ratio), "{material}: {ratio}");
        }
    }
}
