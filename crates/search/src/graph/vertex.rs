//! What a graph knows of one position. Several threads may add to that at once.

use std::{
    ops::Range,
    sync::atomic::{
        AtomicU8, AtomicU16, AtomicU32, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use deepmate_board::Move;
use deepmate_model::{Distance, MAX_MATE, NEVER};

use crate::cost::{Cost, HOPELESS};

pub(super) type VertexId = u32;

/// A useful length that does not fall with the depth, so that the graph can close.
pub(super) const ANY_LENGTH: u8 = u8::MAX;

/// A proven mate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Mate {
    /// `u8::MAX` for none.
    pub moves: u8,
    /// How far the fifty-move counter can rise before a capture, a pawn's move or the mate.
    pub rise: u8,
}

impl Mate {
    pub const NONE: Mate = Mate { moves: u8::MAX, rise: u8::MAX };

    #[inline(always)]
    pub fn new(within: Distance, rise: u8) -> Mate {
        if within > MAX_MATE { Mate::NONE } else { Mate { moves: within as u8, rise } }
    }

    /// A mate of which only the length is known, so that every move may raise the counter.
    #[inline(always)]
    pub fn of_length(within: Distance, attacks: bool) -> Mate {
        let plies = (2 * u32::from(within)).saturating_sub(1 + u32::from(attacks));
        Mate::new(within, plies.min(u8::MAX.into()) as u8)
    }

    #[inline(always)]
    pub fn within(self) -> Distance {
        if self.is_proven() { self.moves.into() } else { NEVER }
    }

    #[inline(always)]
    pub fn is_proven(self) -> bool {
        self.moves != u8::MAX
    }

    /// The better mate has the lower bits.
    #[inline(always)]
    pub fn to_bits(self) -> u16 {
        u16::from_be_bytes([self.moves, self.rise])
    }

    #[inline(always)]
    pub fn from_bits(bits: u16) -> Mate {
        let [moves, rise] = bits.to_be_bytes();
        Mate { moves, rise }
    }
}

/// A mate is never lost, since those above rest on it. Of two rival writes to another field, either
/// may stay: both bounds are true, and the rest only steers.
#[derive(Default)]
#[repr(align(16))]
pub(super) struct Vertex {
    /// From the lowest bits: the first edge, the number of edges, the toll and whether it attacks.
    shape: AtomicU64,
    /// The mate above the attacker's move that gives it, inverted so that more knowledge is a
    /// higher number.
    mate: AtomicU32,
    cost: AtomicU16,
    /// `u8::MAX` if there is no mate at all.
    at_least: AtomicU8,
    useful: AtomicU8,
}

impl Vertex {
    const TOLL: u32 = 48;
    const ATTACKS: u32 = 56;

    #[inline(always)]
    pub fn new(attacks: bool, toll: u8) -> Vertex {
        let shape = u64::from(attacks) << Vertex::ATTACKS | u64::from(toll) << Vertex::TOLL;
        Vertex { shape: shape.into(), cost: (HOPELESS as u16).into(), ..Vertex::default() }
    }

    /// Only for a vertex that no other thread can reach yet.
    #[inline(always)]
    pub fn copy_from(&self, other: &Vertex) {
        self.shape.store(other.shape.load(Relaxed), Relaxed);
        self.mate.store(other.mate.load(Relaxed), Release);
        self.cost.store(other.cost.load(Relaxed), Relaxed);
        self.at_least.store(other.at_least.load(Relaxed), Relaxed);
        self.useful.store(other.useful.load(Relaxed), Relaxed);
    }

    #[inline(always)]
    pub fn attacks(&self) -> bool {
        self.shape.load(Relaxed) >> Vertex::ATTACKS != 0
    }

    /// What the attack that first led here adds to every cost below it.
    #[inline(always)]
    pub fn toll(&self) -> u8 {
        (self.shape.load(Relaxed) >> Vertex::TOLL) as u8
    }

    #[inline(always)]
    pub fn edge_range(&self) -> Range<usize> {
        let shape = self.shape.load(Acquire);
        let first = shape as u32 as usize;
        first..first + usize::from((shape >> 32) as u16)
    }

    #[inline(always)]
    pub fn set_edge_range(&self, range: Range<usize>) {
        let fixed = self.shape.load(Relaxed) >> Vertex::TOLL << Vertex::TOLL;
        self.shape.store(fixed | (range.len() as u64) << 32 | range.start as u64, Release);
    }

    #[inline(always)]
    pub fn mate(&self) -> Mate {
        self.mate_and_best().0
    }

    /// The attacker's move is missing if only the length was handed down.
    #[inline(always)]
    pub fn mate_and_best(&self) -> (Mate, Option<Move>) {
        let bits = self.mate.load(Acquire);
        (Mate::from_bits(!(bits >> 16) as u16), Move::from_bits(bits as u16))
    }

    /// Takes the mate if it is better, and says whether it was.
    #[inline(always)]
    pub fn improve(&self, mate: Mate, best: Option<Move>) -> bool {
        let bits = u32::from(!mate.to_bits()) << 16 | u32::from(best.map_or(0, Move::to_bits));
        mate < self.mate() && self.mate.fetch_max(bits, Release) >> 16 < bits >> 16
    }

    /// Takes in a mate that was proven outside the graph.
    #[inline(always)]
    pub fn learn_mate(&self, within: Distance, best: Option<Move>) {
        self.improve(Mate::of_length(within, self.attacks()), best);
    }

    /// The cost of proving a mate or, if there is one, a shorter one.
    #[inline(always)]
    pub fn cost(&self) -> Cost {
        self.cost.load(Relaxed).into()
    }

    #[inline(always)]
    pub fn set_cost(&self, cost: Cost) {
        // A needless write would take the line from the other cores' caches.
        if cost != self.cost() {
            self.cost.store(cost as u16, Relaxed);
        }
    }

    /// No mate is shorter.
    #[inline(always)]
    pub fn at_least(&self) -> Distance {
        match self.at_least.load(Relaxed) {
            u8::MAX => NEVER,
            moves => moves.into(),
        }
    }

    #[inline(always)]
    pub fn raise(&self, at_least: Distance) {
        let byte = if at_least == NEVER { u8::MAX } else { at_least.min(MAX_MATE + 1) as u8 };
        if byte > self.at_least.load(Relaxed) {
            self.at_least.store(byte, Relaxed);
        }
    }

    /// Sets the longest mate here that would be of use, while there is none.
    #[inline(always)]
    pub fn set_useful(&self, length: u8) {
        self.useful.store(length, Relaxed);
    }

    #[inline(always)]
    pub fn raise_useful(&self, length: u8) {
        if length > self.useful.load(Relaxed) {
            self.set_useful(length);
        }
    }

    /// The longest mate that would be news here.
    #[inline(always)]
    pub fn wanted(&self) -> u8 {
        let (mate, useful) = (self.mate(), self.useful.load(Relaxed));
        if mate.is_proven() { mate.moves.saturating_sub(1) } else { useful }
    }

    /// The same for the positions after it.
    #[inline(always)]
    pub fn wanted_below(&self) -> u8 {
        self.length_below(self.wanted())
    }

    /// What a mate of this length here leaves for the positions after it.
    #[inline(always)]
    pub fn length_below(&self, length: u8) -> u8 {
        length.saturating_sub((self.attacks() && length != ANY_LENGTH).into())
    }

    /// Whether nothing is left to find here.
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        self.at_least.load(Relaxed) >= self.mate().moves
    }

    /// Whether anything that is found below it could matter.
    #[inline(always)]
    pub fn is_open(&self) -> bool {
        !self.is_exact() && self.at_least().max(1) <= self.wanted().into()
    }
}
