//! A bound for help play: on which squares can the king still be mated, or stalemated?
//!
//! Each flight must be guarded by one side or blocked by the other. With all obstacles ignored,
//! what a side can do depends on its own men alone. A search meets far fewer placements of one
//! side than positions, so each side's part is worked out once and cached, as a [`Family`] of sets
//! of flights. A square is possible if the two families share a set.

mod family;
mod lone_piece;
mod side;

use std::{io, sync::Mutex};

use bytemuck::{Pod, Zeroable};
use deepmate_board::{Bitboard, Geometry, Pages, Square, hot, prefetch};
pub use family::Family;
pub use lone_piece::LonePiece;
pub use side::Side;

use deepmate_model::stipulation::Aim;

use crate::{kernels::ring, memory::reserve};

const CACHE_BITS: u32 = 17;
/// The cache begins with this many entries, since touching all takes longer than an easy problem.
const FIRST_ENTRIES: usize = 1 << 12;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    side: Side,
    family: Family,
}

/// One thread's cache.
pub struct MatingNets {
    aim: Aim,
    /// `None` only once it is dropped.
    entries: Option<Pages>,
    /// The number of entries in use, less one.
    mask: usize,
    misses: usize,
}

/// An entry holds for any problem, and clearing a cache takes longer than most problems do.
static SPARE_CACHES: Mutex<Vec<Pages>> = Mutex::new(Vec::new());
const MOST_SPARE_CACHES: usize = 16;

impl Drop for MatingNets {
    fn drop(&mut self) {
        if let Some(mut spare) =
            SPARE_CACHES.try_lock().ok().filter(|it| it.len() < MOST_SPARE_CACHES)
        {
            spare.extend(self.entries.take());
        }
    }
}

impl MatingNets {
    pub fn new(aim: Aim) -> io::Result<MatingNets> {
        let spare = SPARE_CACHES.try_lock().ok().and_then(|mut spare| spare.pop());
        let fresh = || reserve(size_of::<Entry>() << CACHE_BITS);
        let entries = spare.map_or_else(fresh, Ok)?;
        Ok(MatingNets { aim, entries: Some(entries), mask: FIRST_ENTRIES - 1, misses: 0 })
    }

    /// The sets of flights that `side` can guard around the other king on `target`.
    #[inline(always)]
    pub fn guards<G: Geometry>(
        &mut self,
        side: &Side,
        target: Square,
        lone: Option<LonePiece>,
    ) -> Family {
        let aim = self.aim;
        let (entry, is_known) =
            self.entry(side, target, if lone.is_some() { 3 } else { 1 + aim as u64 });
        if !is_known {
            entry.family = match lone {
                Some(piece) => hot!(G, { piece.reached(side, target) }),
                None => hot!(G, { side.guards(target, aim) }),
            };
        }
        entry.family
    }

    /// The sets of flights that `side` may have left, with its king on `target`.
    #[inline(always)]
    pub fn flights<G: Geometry>(
        &mut self,
        side: &Side,
        target: Square,
        lone: Option<LonePiece>,
    ) -> Family {
        let walk = side.king().distance(target);
        if walk >= side.moves() && !side.may_castle() && lone.is_none() {
            let flights = Family::only(ring::byte(target, !side.men()));
            return if walk == side.moves() { flights } else { Family::EMPTY };
        }
        let (entry, is_known) =
            self.entry(side, target, lone.map_or(4, |it| 5 + u64::from(it.is_bishop())));
        if !is_known {
            entry.family = match lone {
                Some(piece) => hot!(G, { piece.blocked(side, target) }),
                None => hot!(G, { side.flights(target) }),
            };
        }
        entry.family
    }

    #[inline(always)]
    pub fn prefetch(&mut self, side: &Side, target: Square) {
        prefetch(self.slot(side, target));
    }

    #[inline(always)]
    fn slot(&mut self, side: &Side, target: Square) -> &mut Entry {
        let index = ((side.hash() >> (64 - CACHE_BITS)) ^ target as u64) as usize & self.mask;
        let bytes = self.entries.as_deref_mut().unwrap_or_default();
        bytemuck::from_bytes_mut(&mut bytes[index * size_of::<Entry>()..][..size_of::<Entry>()])
    }

    /// The whole key is compared, and no key is zero.
    #[inline(always)]
    fn entry(&mut self, side: &Side, target: Square, part: u64) -> (&mut Entry, bool) {
        let mut key = *side;
        key.rest |= (target as u64) << 40 | part << 48;
        if self.slot(side, target).side == key {
            return (self.slot(side, target), true);
        }
        self.misses += 1;
        if self.misses > self.mask / 2 {
            self.mask |= self.mask << 1 & ((1 << CACHE_BITS) - 1);
        }
        let entry = self.slot(side, target);
        entry.side = key;
        (entry, false)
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
