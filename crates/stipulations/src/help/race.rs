//! Whether to list the pictures of a stalemate.
//!
//! They mostly save far more than they cost. But the listing ignores obstacles, so a locked position
//! may be searched sooner than its pictures are listed. The two take turns with growing allowances,
//! and the one that has finished a length has the first turn at the next.

const FIRST_ALLOWANCE: u64 = 20_000;
const GROWTH: u64 = 4;
/// About how much more there is to list when each side has a move more, at most.
const LISTS_GROWTH: u64 = 20;

pub struct Race {
    allowance: u64,
    lists: bool,
}

impl Race {
    pub fn new() -> Race {
        Race { allowance: FIRST_ALLOWANCE, lists: false }
    }

    /// The steps for listing the pictures, if that has a turn now.
    pub fn listing(&self) -> Option<u64> {
        self.lists.then_some(self.allowance)
    }

    /// The nodes for the search without them, which comes next unless they were listed.
    pub fn search(&self) -> u64 {
        if self.lists { self.allowance / 2 } else { self.allowance }
    }

    pub fn go_on(&mut self) {
        *self = Race { allowance: self.allowance.saturating_mul(GROWTH), lists: true };
    }

    /// Notes which of them has finished, and what that took.
    pub fn finish(&mut self, has_listed: bool, spent: u64) {
        let growth = if has_listed { LISTS_GROWTH } else { GROWTH };
        *self = Race {
            allowance: spent.saturating_mul(growth).max(FIRST_ALLOWANCE),
            lists: has_listed,
        };
    }
}
