//! Killer moves: those that worked in look-alike positions. Most defences change nothing, and the attacker
//! goes on as after the last one; most waiting moves meet the same defence.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use deepmate_board::{Move, Position};

const SLOTS: usize = 1 << 15;

/// Remembers a move by the mover's men and the other side's king, whatever else is on the board.
pub(crate) struct KillerTable(Box<[AtomicU32]>);

impl KillerTable {
    pub fn new() -> KillerTable {
        KillerTable((0..SLOTS).map(|_| AtomicU32::new(0)).collect())
    }

    #[inline(always)]
    fn slot(&self, position: &Position) -> (&AtomicU32, u32) {
        let men = position.us();
        let kinds = (men & position.diagonal()).0.rotate_left(21)
            ^ (men & position.straight()).0.rotate_left(43);
        let mixed = (men.0 ^ kinds).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = (mixed ^ mixed >> 29)
            .wrapping_add(position.their_king() as u64)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9);
        (&self.0[(hash >> 49) as usize % SLOTS], hash as u32 & 0xffff_0000)
    }

    #[inline(always)]
    pub fn get(&self, position: &Position) -> Option<Move> {
        let (slot, check) = self.slot(position);
        u16::try_from(slot.load(Relaxed) ^ check).ok().and_then(Move::from_bits)
    }

    #[inline(always)]
    pub fn forget(&self, position: &Position, m: Move) {
        if self.get(position) == Some(m) {
            self.slot(position).0.store(0, Relaxed);
        }
    }

    #[inline(always)]
    pub fn set(&self, position: &Position, m: Move) {
        let (slot, check) = self.slot(position);
        slot.store(check | u32::from(m.to_bits()), Relaxed);
    }
}
