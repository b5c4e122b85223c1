//! The graph itself: each position once, with the moves that are worth keeping.

use std::{
    hint::select_unpredictable,
    ops::{Index, IndexMut, Range},
};

use arrayvec::ArrayVec;
use deepmate_board::{Move, Packed, Position, prefetch};
use deepmate_model::{Distance, MAX_MATE, NEVER};

pub(super) use super::index::VertexId;
use super::index::{Hash, PositionIndex};
use crate::cost::{Cost, HOPELESS};

/// A useful length that does not fall with the depth, so that the graph can close.
pub(super) const ANY_LENGTH: u8 = u8::MAX;

/// With its position, its place in the index, and its share of the passes' working memory.
const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<Packed>() + 12 + 36;
const EDGE_BYTES: usize = size_of::<Edge>() + 4;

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
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The move, or 0 for all the attacks that have no edge yet. The top bit says that the move
    /// resets the fifty-move counter.
    bits: u16,
    /// The guessed cost of the position after the move, while that has no vertex.
    pub cost: u16,
    /// The vertex; or else, in the top half of the range, the mate that is known there.
    target: u32,
}

impl Edge {
    const RESETS: u16 = 1 << 15;
    const LEAF: u32 = 0xfffe_0000;
    /// The cost is that of a search, whose vertices are gone.
    const SEARCHED: u32 = 1 << 16;

    #[inline(always)]
    pub fn new(m: Option<Move>, resets: bool, cost: Cost, mate: Mate) -> Edge {
        let bits = m.map_or(0, Move::to_bits) | (u16::from(resets) * Edge::RESETS);
        let target = Edge::LEAF | u32::from(mate.moves) << 8 | u32::from(mate.rise);
        Edge { bits, cost: cost as u16, target }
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

    #[inline(always)]
    pub fn link(&mut self, child: VertexId) {
        self.target = child;
    }

    /// Whether it has no child, and its cost is only the guide's guess.
    #[inline(always)]
    pub fn is_guess(self) -> bool {
        self.target & !0xffff == Edge::LEAF
    }

    /// Of an edge with no child.
    #[inline(always)]
    pub fn leaf_mate(self) -> Mate {
        Mate { moves: (self.target >> 8) as u8, rise: self.target as u8 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Vertex {
    first_edge: u32,
    /// From the last [`VertexSet`](super::set::VertexSet) that it joined.
    pub stamp: u32,
    edge_count: u16,
    /// The cost of proving a mate or, if there is one, a shorter one.
    pub cost: u16,
    pub mate: Mate,
    /// The attacker's move that gives `mate`, unless only the length was handed down.
    pub best: Option<Move>,
    pub attacks: bool,
    /// No mate is shorter; `u8::MAX` if there is none at all.
    at_least: u8,
    /// What the attack that first led here adds to every cost below it.
    pub toll: u8,
    /// The longest mate here that would be of use, while there is none.
    pub useful: u8,
}

impl Vertex {
    #[inline(always)]
    pub fn new(attacks: bool) -> Vertex {
        Vertex {
            first_edge: 0,
            stamp: 0,
            edge_count: 0,
            cost: HOPELESS as u16,
            mate: Mate::NONE,
            best: None,
            attacks,
            at_least: 0,
            toll: 0,
            useful: 0,
        }
    }

    #[inline(always)]
    pub fn at_least(&self) -> Distance {
        if self.at_least == u8::MAX { NEVER } else { self.at_least.into() }
    }

    #[inline(always)]
    pub fn raise(&mut self, at_least: Distance) {
        let byte = if at_least == NEVER { u8::MAX } else { at_least.min(MAX_MATE + 1) as u8 };
        self.at_least = self.at_least.max(byte);
    }

    /// The longest mate that would be news here.
    #[inline(always)]
    pub fn wanted(&self) -> u8 {
        if self.mate.is_proven() { self.mate.moves.saturating_sub(1) } else { self.useful }
    }

    /// The same for the positions after it.
    #[inline(always)]
    pub fn wanted_below(&self) -> u8 {
        let wanted = self.wanted();
        wanted.saturating_sub((self.attacks && wanted != ANY_LENGTH).into())
    }

    /// Whether nothing is left to find here.
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        self.at_least >= self.mate.moves
    }

    #[inline(always)]
    fn edge_range(&self) -> Range<usize> {
        self.first_edge as usize..self.first_edge as usize + usize::from(self.edge_count)
    }
}

/// What is known of the position after an edge, whether it has a vertex or not.
#[derive(Clone, Copy)]
pub(super) struct Beyond {
    pub mate: Mate,
    pub cost: Cost,
    /// 0 with no vertex.
    pub stamp: u32,
}

#[derive(Default)]
pub(super) struct Graph {
    vertices: Vec<Vertex>,
    positions: Vec<Packed>,
    edges: Vec<Edge>,
    index: PositionIndex,
    /// No vertex has a later stamp.
    pub last_stamp: u32,
}

impl Index<VertexId> for Graph {
    type Output = Vertex;

    #[inline(always)]
    fn index(&self, id: VertexId) -> &Vertex {
        &self.vertices[id as usize]
    }
}

impl IndexMut<VertexId> for Graph {
    #[inline(always)]
    fn index_mut(&mut self, id: VertexId) -> &mut Vertex {
        &mut self.vertices[id as usize]
    }
}

impl Graph {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn ids(&self) -> Range<VertexId> {
        0..self.len() as VertexId
    }

    pub fn bytes(&self) -> usize {
        self.len() * VERTEX_BYTES + self.edges.len() * EDGE_BYTES
    }

    #[inline(always)]
    pub fn find(&self, packed: &Packed) -> Option<VertexId> {
        self.index.find(Hash::of(packed), |id| self.positions[id as usize] == *packed)
    }

    /// Links the edges whose positions have a vertex. Each step fetches for all of them at once.
    #[inline(always)]
    pub fn link_known(&self, edges: &mut [Edge], after: impl Fn(Move) -> Packed) {
        for edges in edges.chunks_mut(16) {
            let mut sought = ArrayVec::<_, 16>::new();
            for edge in edges {
                let Some(packed) = edge.m().map(&after) else { continue };
                let hash = Hash::of(&packed);
                self.index.prefetch(hash);
                sought.push((edge, packed, hash));
            }
            for &(_, _, hash) in &sought {
                if let Some(id) = self.index.find(hash, |_| true) {
                    prefetch(&self.positions[id as usize]);
                    prefetch(&self[id]);
                }
            }
            for (edge, packed, hash) in &mut sought {
                if let Some(id) =
                    self.index.find(*hash, |id| self.positions[id as usize] == *packed)
                    && self[id].mate <= edge.leaf_mate()
                {
                    edge.link(id);
                }
            }
        }
    }

    /// With its counter at zero.
    #[inline(always)]
    pub fn position(&self, id: VertexId) -> Position {
        self.positions[id as usize].unpack()
    }

    #[inline(always)]
    pub fn edges(&self, id: VertexId) -> &[Edge] {
        &self.edges[self[id].edge_range()]
    }

    #[inline(always)]
    pub fn edges_mut(&mut self, id: VertexId) -> &mut [Edge] {
        let range = self[id].edge_range();
        &mut self.edges[range]
    }

    /// It does not branch: the passes call it for every edge, and no processor could guess which have a child.
    #[inline(always)]
    pub fn beyond(&self, edge: Edge) -> Beyond {
        let is_linked = edge.target < Edge::LEAF;
        let child = &self[select_unpredictable(is_linked, edge.target, 0)];
        Beyond {
            mate: select_unpredictable(is_linked, child.mate, edge.leaf_mate()),
            cost: select_unpredictable(is_linked, child.cost, edge.cost).into(),
            stamp: select_unpredictable(is_linked, child.stamp, 0),
        }
    }

    #[inline(always)]
    pub fn prefetch_edges(&self, id: VertexId) {
        let first = self[id].first_edge as usize;
        for place in [first, first + 7] {
            self.edges.get(place).inspect(|edge| prefetch(*edge));
        }
    }

    #[inline(always)]
    pub fn prefetch_children(&self, id: VertexId) {
        for edge in self.edges(id) {
            prefetch(&self[select_unpredictable(edge.target < Edge::LEAF, edge.target, id)]);
        }
    }

    /// Adds a position that is not yet in the graph, with no edges.
    #[inline(always)]
    pub fn add(&mut self, packed: Packed, vertex: Vertex) -> VertexId {
        let id = self.len() as VertexId;
        self.vertices.push(vertex);
        self.positions.push(packed);
        if self.index.has_room(self.len()) {
            self.index.insert(Hash::of(&packed), id);
        } else {
            self.reindex();
        }
        id
    }

    /// Keeps the first `kept` edges of a vertex, in their places, and adds others.
    #[inline(always)]
    pub fn extend_edges(&mut self, id: VertexId, kept: usize, new: &[Edge]) {
        let (old, first) = (self[id].first_edge as usize, self.edges.len());
        let old = old.min(first);
        self.edges.extend_from_within(old..old + kept);
        self.edges.extend_from_slice(new);
        (self[id].first_edge, self[id].edge_count) = (first as u32, (kept + new.len()) as u16);
    }

    /// The edge with no child. It remembers that one's mate and cost.
    pub fn cut(&self, edge: Edge) -> Edge {
        if edge.child().is_none() {
            return edge;
        }
        let Beyond { mate, cost, .. } = self.beyond(edge);
        let leaf = Edge::new(edge.m(), edge.resets(), cost.min(HOPELESS - 1), mate);
        Edge { target: leaf.target | Edge::SEARCHED, ..leaf }
    }

    /// Drops the other vertices, in place, and returns the new id of each that stays.
    pub fn retain(&mut self, is_kept: &[bool]) -> Vec<VertexId> {
        let count = |next: &mut VertexId, &is_kept: &bool| {
            *next += VertexId::from(is_kept);
            Some(next.wrapping_sub(1))
        };
        let new_ids: Vec<VertexId> = is_kept.iter().scan(0, count).collect();
        let mut kept: Vec<VertexId> = self.ids().filter(|&id| is_kept[id as usize]).collect();
        kept.sort_unstable_by_key(|&id| self[id].first_edge);
        let mut end = 0;
        for &id in &kept {
            let range = self[id].edge_range();
            self[id].first_edge = end as u32;
            for place in range {
                let mut edge = self.edges[place];
                match edge.child() {
                    Some(child) if is_kept[child as usize] => edge.link(new_ids[child as usize]),
                    Some(_) => edge = self.cut(edge),
                    None => {}
                }
                self.edges[end] = edge;
                end += 1;
            }
        }
        self.edges.truncate(end);
        let (mut vertices, mut positions) = (is_kept.iter(), is_kept.iter());
        self.vertices.retain(|_| vertices.next() == Some(&true));
        self.positions.retain(|_| positions.next() == Some(&true));
        self.edges.shrink_to_fit();
        self.vertices.shrink_to_fit();
        self.positions.shrink_to_fit();
        self.reindex();
        new_ids
    }

    #[cold]
    fn reindex(&mut self) {
        // The old one makes room first.
        self.index = PositionIndex::default();
        self.index = PositionIndex::of(&self.positions);
    }
}
