//! The vertices of one thread's pass, and the edges between them.

use deepmate_board::{MOST_MOVES, prefetch};

use super::{store::Graph, vertex::VertexId};

/// A vertex's slot is its place in the order of joining.
#[derive(Default)]
pub(super) struct VertexSet {
    pub ids: Vec<VertexId>,
    /// For each vertex that the graph has space for, and a last one for all higher ids.
    stamps: Vec<u32>,
    /// Of the first slot. Stamps only rise, so the set is emptied without wiping them.
    first_stamp: u32,
}

impl VertexSet {
    pub fn of(graph: &Graph, ids: impl IntoIterator<Item = VertexId>) -> VertexSet {
        let mut set = VertexSet::default();
        set.clear(graph);
        ids.into_iter().for_each(|id| _ = set.insert(id));
        set
    }

    pub fn clear(&mut self, graph: &Graph) {
        self.first_stamp += self.ids.len() as u32;
        self.ids.clear();
        if !(1..=u32::MAX / 2).contains(&self.first_stamp) {
            (self.stamps, self.first_stamp) = (vec![0; graph.capacity() + 1], 1);
        }
        self.stamps.resize(graph.capacity() + 1, 0);
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline(always)]
    fn stamp(&self, id: VertexId) -> &u32 {
        &self.stamps[(id as usize).min(self.stamps.len() - 1)]
    }

    #[inline(always)]
    pub fn prefetch(&self, id: VertexId) {
        prefetch(self.stamp(id));
    }

    #[inline(always)]
    pub fn has(&self, id: VertexId) -> bool {
        *self.stamp(id) >= self.first_stamp
    }

    /// All that is outside the set has the slot after the last.
    #[inline(always)]
    pub fn slot(&self, id: VertexId) -> usize {
        (self.stamp(id).wrapping_sub(self.first_stamp) as usize).min(self.len())
    }

    /// Whether the vertex is new to the set.
    #[inline(always)]
    pub fn insert(&mut self, id: VertexId) -> bool {
        let stamp = &mut self.stamps[id as usize];
        let is_new = *stamp < self.first_stamp;
        if is_new {
            *stamp = self.first_stamp + self.ids.len() as u32;
            self.ids.push(id);
        }
        is_new
    }
}

/// The edges within a set, backwards, between slots.
#[derive(Default)]
pub(super) struct Parents {
    /// The first link of each slot, and a last one for all that is outside the set.
    firsts: Vec<u32>,
    /// A parent and the next link. Those from `count` on are spare.
    links: Vec<[u32; 2]>,
    count: usize,
}

impl Parents {
    const END: u32 = u32::MAX;

    pub fn within(graph: &Graph, set: &VertexSet) -> Parents {
        let mut parents = Parents::default();
        parents.clear(set);
        for (slot, &id) in set.ids.iter().enumerate() {
            let mut link = parents.linker(slot);
            graph.edges(id).for_each(|edge| link(set.slot(edge.target())));
        }
        parents
    }

    pub fn clear(&mut self, set: &VertexSet) {
        self.firsts.clear();
        self.firsts.resize(set.len() + 1, Parents::END);
        self.count = 0;
    }

    /// To be called with the slot beyond each edge of this slot's vertex.
    #[inline(always)]
    pub fn linker(&mut self, slot: usize) -> impl FnMut(usize) {
        if self.links.len() <= self.count + MOST_MOVES {
            self.links.resize(self.count + 2 * MOST_MOVES, [0; 2]);
        }
        #[inline(always)]
        move |child| {
            let next = std::mem::replace(&mut self.firsts[child], self.count as u32);
            self.links[self.count] = [slot as u32, next];
            self.count += usize::from(child + 1 < self.firsts.len());
        }
    }

    #[inline(always)]
    pub fn of(&self, slot: usize) -> impl Iterator<Item = usize> {
        let mut next = self.firsts[slot];
        std::iter::from_fn(move || {
            let [parent, after] = *self.links.get(next as usize)?;
            next = after;
            Some(parent as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_emptied_set_holds_nothing_of_before_even_when_the_stamps_begin_again() {
        let mut graph = Graph::default();
        graph.reserve(4);
        for first_stamp in [1, u32::MAX / 2 - 1] {
            let mut set = VertexSet { first_stamp, ..VertexSet::of(&graph, []) };
            assert_eq!([0, 1, 2].map(|id| set.insert(id)), [true; 3]);
            set.clear(&graph);
            assert_eq!([3, 1, 3].map(|id| set.insert(id)), [true, true, false]);
            assert_eq!([0, 1, 2, 3].map(|id| set.slot(id)), [2, 1, 2, 0]);
            assert!(set.has(1) && !set.has(VertexId::MAX));
            assert!(set.first_stamp <= 4);
        }
    }
}
