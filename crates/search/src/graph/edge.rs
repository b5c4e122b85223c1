//! A move of a graph, and the claim by which one thread at a time follows it into a new position.

use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use deepmate_board::Move;

use super::vertex::{Mate, VertexId};
use crate::cost::Cost;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The vertex; or else, at the top of the range, the mate that is known there.
    target: u32,
    /// The guessed cost of the position after the move, while that has no vertex.
    pub cost: u16,
    /// The move, or 0 for all the attacks that have no edge yet. The top bit says that the move
    /// resets the fifty-move counter.
    bits: u16,
}

impl Edge {
    const RESETS: u16 = 1 << 15;
    const LEAF: u32 = 0xfffc_0000;
    /// The cost is that of a search, whose vertices are gone.
    const SEARCHED: u32 = 1 << 16;
    const CLAIMED: u32 = 1 << 17;

    #[inline(always)]
    pub fn new(m: Option<Move>, resets: bool, cost: Cost) -> Edge {
        let bits = m.map_or(0, Move::to_bits) | (u16::from(resets) * Edge::RESETS);
        Edge { bits, cost: cost as u16, target: Edge::LEAF | u32::from(Mate::NONE.to_bits()) }
    }

    #[inline(always)]
    pub fn linked(self, child: VertexId) -> Edge {
        Edge { target: child, ..self }
    }

    /// With no child, of which it remembers this much.
    pub fn cut(self, mate: Mate, cost: Cost) -> Edge {
        let target = Edge::LEAF | Edge::SEARCHED | u32::from(mate.to_bits());
        Edge { target, cost: cost as u16, ..self }
    }

    #[inline(always)]
    pub fn with_cost(self, cost: Cost) -> Edge {
        Edge { cost: cost as u16, ..self }
    }

    #[inline(always)]
    pub fn unclaimed(self) -> Edge {
        if self.child().is_some() { self } else { self.linked(self.target & !Edge::CLAIMED) }
    }

    #[inline(always)]
    pub fn m(self) -> Option<Move> {
        Move::from_bits(self.bits & !Edge::RESETS)
    }

    #[inline(always)]
    pub fn resets(self) -> bool {
        self.bits & Edge::RESETS != 0
    }

    #[inline(always)]
    pub fn child(self) -> Option<VertexId> {
        (self.target < Edge::LEAF).then_some(self.target)
    }

    /// The child's id, or with no child a number above all ids.
    #[inline(always)]
    pub fn target(self) -> VertexId {
        self.target
    }

    /// Whether it has no child, and its cost is only the guide's guess.
    #[inline(always)]
    pub fn is_guess(self) -> bool {
        self.target & !0xffff == Edge::LEAF
    }

    /// Of an edge with no child.
    #[inline(always)]
    pub fn leaf_mate(self) -> Mate {
        Mate::from_bits(self.target as u16)
    }

    #[inline(always)]
    fn to_bits(self) -> u64 {
        u64::from(self.bits) << 48 | u64::from(self.cost) << 32 | u64::from(self.target)
    }
}

/// An edge in a graph. Whoever reads a child from it sees that child whole.
#[derive(Default)]
pub(super) struct EdgeCell(AtomicU64);

impl EdgeCell {
    #[inline(always)]
    pub fn get(&self) -> Edge {
        let bits = self.0.load(Acquire);
        Edge { target: bits as u32, cost: (bits >> 32) as u16, bits: (bits >> 48) as u16 }
    }

    /// While threads share the graph, only the one with the claim may do this. It ends the claim.
    #[inline(always)]
    pub fn set(&self, edge: Edge) {
        self.0.store(edge.to_bits(), Release);
    }

    /// The edge as it was, unless another thread has followed it or is doing so.
    #[inline(always)]
    pub fn claim(&self) -> Option<Edge> {
        let edge = self.get();
        let (free, claimed) = (edge.to_bits(), edge.to_bits() | u64::from(Edge::CLAIMED));
        let is_free = edge.child().is_none() && free != claimed;
        (is_free && self.0.compare_exchange(free, claimed, Relaxed, Relaxed).is_ok())
            .then_some(edge)
    }
}
