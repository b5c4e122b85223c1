//! The history heuristic, by the setup that a defence leaves: how often each has refuted an attack.
//! A defender that keeps to a few setups makes the attacker's lines transpose into each other.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use deepmate_board::{Bitboard, Move, Position};
use deepmate_model::Distance;

use crate::cost::{Cost, log};

const SLOTS: usize = 1 << 14;
/// The other bits of a slot tell whose count it is.
const COUNT: u32 = 0xffff;

pub(crate) struct HistoryTable(Box<[AtomicU32; SLOTS]>);

/// The defender's men, the attacker's material and the moves left, after a defence.
#[derive(Clone, Copy)]
pub(crate) struct Setup(u64);

impl Setup {
    #[inline(always)]
    pub fn after(position: &Position, m: Move, depth: Distance) -> Setup {
        let men = (position.us() ^ m.from() ^ m.to()).0;
        let king = if m.from() == position.our_king() { m.to() } else { position.our_king() };
        let attackers = position.them().without(m.to());
        let count = |men: Bitboard| (men & attackers).count() as u64;
        let others = count(position.diagonal())
            | count(position.straight()) << 8
            | count(attackers) << 16
            | (king as u64) << 24
            | u64::from(depth) << 32;
        let mixed = (men ^ men >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Setup((mixed ^ mixed >> 29).wrapping_add(others).wrapping_mul(0xbf58_476d_1ce4_e5b9))
    }
}

impl HistoryTable {
    pub fn new() -> HistoryTable {
        HistoryTable(Box::new([const { AtomicU32::new(0) }; SLOTS]))
    }

    #[inline(always)]
    fn slot(&self, setup: Setup) -> (&AtomicU32, u32) {
        (&self.0[(setup.0 >> 50) as usize % SLOTS], (setup.0 >> 18) as u32 & !COUNT)
    }

    /// The binary logarithm of one more than the count.
    #[inline(always)]
    pub fn bits(&self, setup: Setup) -> Cost {
        let (slot, check) = self.slot(setup);
        let count = slot.load(Relaxed) ^ check;
        log(if count <= COUNT { count + 1 } else { 1 } as f32)
    }

    /// A setup wears down another that has its slot, so those of past problems fade.
    #[inline(always)]
    pub fn add(&self, setup: Setup) {
        let (slot, check) = self.slot(setup);
        let old = slot.load(Relaxed);
        match (old & !COUNT == check, old & COUNT) {
            (true, COUNT) => {}
            (true, _) => slot.store(old + 1, Relaxed),
            (false, 0 | 1) => slot.store(check | 1, Relaxed),
            (false, count) => slot.store(old - count.div_ceil(8), Relaxed),
        }
    }
}
