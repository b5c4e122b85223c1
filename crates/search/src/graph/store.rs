//! The graph itself: each position once, with the moves that are worth keeping.
//!
//! Threads add to it side by side, within the space that has been reserved. Going through all its
//! vertices needs a graph to which none is adding.

use std::{
    hint::select_unpredictable,
    ops::{Index, Range},
    sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use arrayvec::ArrayVec;
use deepmate_board::{MOST_MOVES, Move, Packed, Position, prefetch};

use super::{
    edge::{Edge, EdgeCell},
    index::{Hash, PositionIndex},
    vertex::{Mate, Vertex, VertexId},
};
use crate::cost::{Cost, HOPELESS};

/// With its position, its place in the index, and its share of the passes' working memory.
const VERTEX_BYTES: usize = size_of::<Vertex>() + size_of::<Packed>() + 12 + 36;
const EDGE_BYTES: usize = size_of::<Edge>() + 4;
/// Space is reserved for so many edges with each vertex.
const EDGES_PER_VERTEX: usize = 6;

/// What is known of the position after an edge, whether it has a vertex or not.
#[derive(Clone, Copy)]
pub(super) struct Beyond {
    pub mate: Mate,
    pub cost: Cost,
}

/// The reserved space is used up.
#[derive(Debug)]
pub(super) struct NoSpace;

/// How much is in use. Every expansion writes to it, so it shares its cache lines with nothing.
#[derive(Default)]
#[repr(align(128))]
struct Counts {
    vertices: AtomicUsize,
    edges: AtomicUsize,
}

#[derive(Default)]
pub(super) struct Graph {
    vertices: Vec<Vertex>,
    positions: Vec<[AtomicU64; 5]>,
    edges: Vec<EdgeCell>,
    index: PositionIndex,
    counts: Box<Counts>,
}

impl Index<VertexId> for Graph {
    type Output = Vertex;

    #[inline(always)]
    fn index(&self, id: VertexId) -> &Vertex {
        &self.vertices[id as usize]
    }
}

impl Graph {
    pub fn len(&self) -> usize {
        self.counts.vertices.load(Relaxed)
    }

    /// No id reaches this before the next [`Graph::reserve`].
    pub fn capacity(&self) -> usize {
        self.vertices.len()
    }

    pub fn ids(&self) -> Range<VertexId> {
        0..self.len() as VertexId
    }

    pub fn bytes(&self) -> usize {
        self.len() * VERTEX_BYTES + self.counts.edges.load(Relaxed) * EDGE_BYTES
    }

    /// Makes space for so many more vertices, and for at least one of any size.
    pub fn reserve(&mut self, more: usize) {
        let vertices = (self.len() + more).max(self.capacity());
        let edges = *self.counts.edges.get_mut() + EDGES_PER_VERTEX * more + MOST_MOVES;
        self.vertices.resize_with(vertices, Default::default);
        self.positions.resize_with(vertices, Default::default);
        self.edges.resize_with(edges.max(self.edges.len()), Default::default);
        if !self.index.has_room(vertices) {
            self.reindex();
        }
    }

    #[inline(always)]
    fn packed(&self, id: VertexId) -> Packed {
        let words = &self.positions[id as usize];
        Packed(std::array::from_fn(|word| words[word].load(Relaxed)))
    }

    /// With its counter at zero.
    #[inline(always)]
    pub fn position(&self, id: VertexId) -> Position {
        self.packed(id).unpack()
    }

    #[inline(always)]
    pub fn find(&self, packed: &Packed) -> Option<VertexId> {
        self.index.find(Hash::of(packed), |id| self.packed(id) == *packed).ok()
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
                if let Ok(id) = self.index.find(hash, |_| true) {
                    prefetch(&self.positions[id as usize]);
                    prefetch(&self[id]);
                }
            }
            for (edge, packed, hash) in &mut sought {
                if let Ok(id) = self.index.find(*hash, |id| self.packed(id) == *packed) {
                    **edge = edge.linked(id);
                }
            }
        }
    }

    #[inline(always)]
    pub fn cells(&self, id: VertexId) -> &[EdgeCell] {
        &self.edges[self[id].edge_range()]
    }

    #[inline(always)]
    pub fn edges(&self, id: VertexId) -> impl ExactSizeIterator<Item = Edge> {
        self.cells(id).iter().map(EdgeCell::get)
    }

    #[inline(always)]
    pub fn children(&self, id: VertexId) -> impl Iterator<Item = VertexId> {
        self.edges(id).filter_map(Edge::child)
    }

    /// The edges on which a vertex's mate rests, as far as they have their children.
    pub fn proof(&self, id: VertexId) -> impl Iterator<Item = (Edge, VertexId)> {
        let (attacks, (_, best)) = (self[id].attacks(), self[id].mate_and_best());
        let edges = self.edges(id).filter(move |edge| !attacks || edge.m() == best);
        edges.filter_map(|edge| Some((edge, edge.child()?)))
    }

    /// It does not branch: the passes call it for every edge, and no processor could guess which have a child.
    #[inline(always)]
    pub fn beyond(&self, edge: Edge) -> Beyond {
        let is_linked = edge.child().is_some();
        let child = &self[select_unpredictable(is_linked, edge.target(), 0)];
        Beyond {
            mate: select_unpredictable(is_linked, child.mate(), edge.leaf_mate()),
            cost: select_unpredictable(is_linked, child.cost(), edge.cost.into()),
        }
    }

    #[inline(always)]
    pub fn prefetch_edges(&self, id: VertexId) {
        let first = self[id].edge_range().start;
        for place in [first, first + 7] {
            self.edges.get(place).inspect(|edge| prefetch(*edge));
        }
    }

    /// The vertex of a position. If it has none yet, it gets a copy of `vertex` with these edges, which
    /// `complete` sees before any other thread does.
    #[inline(always)]
    pub fn add(
        &self,
        packed: Packed,
        vertex: &Vertex,
        edges: &[Edge],
        complete: impl FnOnce(VertexId),
    ) -> Result<VertexId, NoSpace> {
        let id = self.index.find_or_insert(
            Hash::of(&packed),
            |id| self.packed(id) == packed,
            #[inline(always)]
            || {
                let range = self.store_edges(&[], edges).ok()?;
                let id = take(&self.counts.vertices, 1, self.capacity()).ok()?.start as VertexId;
                let words = self.positions[id as usize].iter().zip(packed.0);
                words.for_each(|(place, word)| place.store(word, Relaxed));
                self[id].copy_from(vertex);
                self[id].set_edge_range(range);
                complete(id);
                Some(id)
            },
        );
        id.ok_or(NoSpace)
    }

    /// Keeps the first `kept` edges of a vertex, under their numbers, and adds others. All move to a
    /// new place, so another thread's link may be lost. That edge is only followed again.
    #[inline(always)]
    pub fn extend_edges(&self, id: VertexId, kept: usize, new: &[Edge]) -> Result<(), NoSpace> {
        self[id].set_edge_range(self.store_edges(&self.cells(id)[..kept], new)?);
        Ok(())
    }

    #[inline(always)]
    fn store_edges(&self, old: &[EdgeCell], new: &[Edge]) -> Result<Range<usize>, NoSpace> {
        let range = take(&self.counts.edges, old.len() + new.len(), self.edges.len())?;
        let (moved, added) = self.edges[range.clone()].split_at(old.len());
        moved.iter().zip(old).for_each(|(cell, old)| cell.set(old.get().unclaimed()));
        added.iter().zip(new).for_each(|(cell, &edge)| cell.set(edge));
        Ok(range)
    }

    /// The edge with no child. It remembers that one's mate and cost.
    pub fn cut(&self, edge: Edge) -> Edge {
        let Beyond { mate, cost } = self.beyond(edge);
        if edge.child().is_some() { edge.cut(mate, cost.min(HOPELESS - 1)) } else { edge }
    }

    /// Drops the other vertices, in place, and returns the new id of each that stays.
    pub fn retain(&mut self, is_kept: &[bool]) -> Vec<VertexId> {
        let count = |next: &mut VertexId, &is_kept: &bool| {
            *next += VertexId::from(is_kept);
            Some(next.wrapping_sub(1))
        };
        let new_ids: Vec<VertexId> = is_kept.iter().scan(0, count).collect();
        let mut kept: Vec<VertexId> = self.ids().filter(|&id| is_kept[id as usize]).collect();
        kept.sort_unstable_by_key(|&id| self[id].edge_range().start);
        let mut end = 0;
        for &id in &kept {
            let start = end;
            for edge in self.edges(id) {
                self.edges[end].set(match edge.child() {
                    Some(child) if is_kept[child as usize] => edge.linked(new_ids[child as usize]),
                    _ => self.cut(edge),
                });
                end += 1;
            }
            self[id].set_edge_range(start..end);
        }
        self.edges.truncate(end);
        let (mut vertices, mut positions) = (is_kept.iter(), is_kept.iter());
        self.vertices.retain(|_| vertices.next() == Some(&true));
        self.positions.retain(|_| positions.next() == Some(&true));
        *self.counts = Counts { vertices: kept.len().into(), edges: end.into() };
        self.edges.shrink_to_fit();
        self.vertices.shrink_to_fit();
        self.positions.shrink_to_fit();
        self.reindex();
        new_ids
    }

    fn reindex(&mut self) {
        // The old one makes room first.
        self.index = PositionIndex::default();
        self.index = PositionIndex::new(self.capacity(), self.ids().map(|id| self.packed(id)));
    }
}

/// The next `count` of `all` places.
#[inline(always)]
fn take(used: &AtomicUsize, count: usize, all: usize) -> Result<Range<usize>, NoSpace> {
    let after = |start| Some(start + count).filter(|&end| end <= all);
    let start = used.fetch_update(Relaxed, Relaxed, after).map_err(|_| NoSpace)?;
    Ok(start..start + count)
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn threads_that_bring_the_same_positions_get_the_same_vertices_until_the_space_is_used() {
        const SPACE: usize = 20_000;
        let mut graph = Graph::default();
        graph.reserve(SPACE);
        let add = |word: u64| {
            let edges = [Edge::new(None, false, word as Cost)];
            graph.add(Packed([word; 5]), &Vertex::new(true, 0), &edges, |_| {}).ok()
        };
        let add_all = || Vec::from_iter((0..SPACE as u64 + 10).map(add));
        let [first, others @ ..] = thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(add_all)).map(|thread| thread.join().unwrap())
        });
        assert!(others.iter().all(|ids| *ids == first));
        assert_eq!((graph.len(), first.iter().flatten().count()), (SPACE, SPACE));
        for (word, id) in (0..).zip(first.into_iter().flatten()) {
            assert_eq!(Vec::from_iter(graph.edges(id).map(|edge| edge.cost)), [word]);
        }
    }
}
