//! Whether to list the pictures of a stalemate.
//!
//! They mostly save far more than they cost. But the listing ignores obstacles, so a locked position
//! may be searched sooner than its pictures are listed. The two take turns with growing allowances,
//! and the one that has finished a length has the first turn at the next.

use std::sync::Arc;

use crate::{budget::Budget, pictures::Pictures};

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

    /// Runs `search` with the pictures that `list` gives, or without them if that is over sooner.
    pub fn run(
        &mut self,
        budget: &Budget,
        list: impl Fn() -> Option<Pictures>,
        mut search: impl FnMut(Option<Arc<Pictures>>) -> bool,
    ) -> bool {
        loop {
            let Race { allowance, lists } = *self;
            if lists && let (Some(pictures), spent) = budget.attempt(allowance, &list) {
                self.allowance = spent.saturating_mul(LISTS_GROWTH).max(FIRST_ALLOWANCE);
                return search(Some(pictures.into()));
            } else if budget.is_stopped() {
                return false;
            }
            let nodes = if lists { allowance / 2 } else { allowance };
            let (is_whole, spent) = budget.attempt(nodes, || search(None));
            if is_whole || spent < nodes || budget.is_stopped() {
                let allowance = spent.saturating_mul(GROWTH).max(FIRST_ALLOWANCE);
                *self = Race { allowance, lists: false };
                return is_whole;
            }
            *self = Race { allowance: allowance.saturating_mul(GROWTH), lists: true };
        }
    }
}
