//! A bound for help play: on which squares can the king still be mated, or stalemated?
//!
//! Each flight must be guarded by one side or blocked by the other. With all obstacles ignored,
//! what a side can do depends on its own men alone. A search meets far fewer placements of one
//! side than positions, so each side's part is worked out once and cached, as a [`Family`] of sets
//! of flights. A square is possible if the two families share a set.

mod family;
mod routes;
mod side;

use bytemuck::{Pod, Zeroable};
use deepmate_board::{Bitboard, Geometry, Square, hot};
pub use family::Family;
pub use side::Side;

use deepmate_model::stipulation::Aim;

use crate::kernels::ring;

const CACHE_BITS: u32 = 17;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    side: Side,
    family: Family,
}

/// One thread's cache.
pub struct MatingNets {
    aim: Aim,
    entries: Box<[Entry]>,
}

impl MatingNets {
    pub fn new(aim: Aim) -> MatingNets {
        MatingNets { aim, entries: bytemuck::zeroed_slice_box((1 << CACHE_BITS) + 64) }
    }

    /// The sets of flights that `side` can guard around the other king on `target`.
    #[inline(always)]
    pub fn guards<G: Geometry>(&mut self, side: &Side, target: Square) -> Family {
        let aim = self.aim;
        let (entry, is_known) = self.entry(side, target, 1);
        if !is_known {
            entry.family = hot!(G, { side.guards(target, aim) });
        }
        entry.family
    }

    /// The sets of flights that `side` may have left, with its king on `target`.
    #[inline(always)]
    pub fn flights<G: Geometry>(&mut self, side: &Side, target: Square) -> Family {
        let walk = side.king().distance(target);
        if walk >= side.moves() && !side.may_castle() {
            let flights = Family::only(ring::byte(target, !side.men()));
            return if walk == side.moves() { flights } else { Family::EMPTY };
        }
        let (entry, is_known) = self.entry(side, target, 2);
        if !is_known {
            entry.family = hot!(G, { side.flights(target) });
        }
        entry.family
    }

    /// The whole key is compared, and no key is zero.
    #[inline(always)]
    fn entry(&mut self, side: &Side, target: Square, part: u64) -> (&mut Entry, bool) {
        let entry =
            &mut self.entries[(side.hash() >> (64 - CACHE_BITS)) as usize + target as usize];
        let mut key = *side;
        key.rest |= (target as u64) << 40 | part << 48;
        let is_known = entry.side == key;
        if !is_known {
            entry.side = key;
        }
        (entry, is_known)
    }
}

/// The squares that a side's king can reach with its moves.
#[inline(always)]
pub fn within_reach(side: &Side) -> Bitboard {
    let steps = (side.moves() + u32::from(side.may_castle())).min(7);
    let span = |middle: u32| (middle.saturating_sub(steps), (middle + steps).min(7));
    let ((left, right), (low, high)) =
        (span(side.king().file() as u32), span(side.king().rank() as u32));
    let files = (0xff_u64 << left & 0xff >> (7 - right)) * 0x0101_0101_0101_0101;
    Bitboard(files << (8 * low) & u64::MAX >> (8 * (7 - high)))
}
