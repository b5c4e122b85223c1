//! The vertices of one pass, and the edges between them.

use std::hint::select_unpredictable;

use deepmate_board::MOST_MOVES;

use super::store::{Graph, VertexId};

/// A vertex's slot is its place in the order of joining. Only a graph's latest set is valid.
#[derive(Default)]
pub(super) struct VertexSet {
    pub ids: Vec<VertexId>,
    /// Of the first slot. Stamps only rise, so a new set need not wipe those of the last.
    first_stamp: u32,
}

impl VertexSet {
    pub fn of(graph: &mut Graph, ids: impl IntoIterator<Item = VertexId>) -> VertexSet {
        let mut set = VertexSet::default();
        set.clear(graph);
        ids.into_iter().for_each(|id| _ = set.insert(graph, id));
        set
    }

    pub fn clear(&mut self, graph: &mut Graph) {
        if graph.last_stamp > u32::MAX / 2 {
            graph.ids().for_each(|id| graph[id].stamp = 0);
            graph.last_stamp = 0;
        }
        self.ids.clear();
        self.first_stamp = graph.last_stamp + 1;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    #[inline(always)]
    pub fn has(&self, stamp: u32) -> bool {
        stamp >= self.first_stamp
    }

    /// Whether the vertex is new to the set.
    #[inline(always)]
    pub fn insert(&mut self, graph: &mut Graph, id: VertexId) -> bool {
        let is_new = !self.has(graph[id].stamp);
        if is_new {
            graph.last_stamp += 1;
            graph[id].stamp = graph.last_stamp;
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
            let mut link = parents.linker(set, slot);
            graph.edges(id).iter().for_each(|&edge| link(graph.beyond(edge).stamp));
        }
        parents
    }

    pub fn clear(&mut self, set: &VertexSet) {
        self.firsts.clear();
        self.firsts.resize(set.len() + 1, Parents::END);
        self.count = 0;
    }

    /// To be called with the stamp beyond each edge of the slot's vertex.
    #[inline(always)]
    pub fn linker(&mut self, set: &VertexSet, slot: usize) -> impl FnMut(u32) {
        if self.links.len() <= self.count + MOST_MOVES {
            self.links.resize(self.count + 2 * MOST_MOVES, [0; 2]);
        }
        #[inline(always)]
        move |stamp| {
            let child = stamp.wrapping_sub(set.first_stamp) as usize;
            let first = &mut self.firsts[select_unpredictable(set.has(stamp), child, set.len())];
            self.links[self.count] = [slot as u32, std::mem::replace(first, self.count as u32)];
            self.count += usize::from(set.has(stamp));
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
    use deepmate_board::Packed;

    use super::*;
    use crate::graph::store::Vertex;

    #[test]
    fn a_new_set_holds_nothing_of_the_last_even_when_the_stamps_begin_again() {
        for last_stamp in [0, u32::MAX / 2 - 1] {
            let mut graph = Graph::default();
            (0..4).for_each(|word| _ = graph.add(Packed([word; 5]), Vertex::new(true)));
            graph.last_stamp = last_stamp;
            VertexSet::of(&mut graph, [0, 1, 2]);
            let set = VertexSet::of(&mut graph, [3, 1, 3]);
            assert_eq!(set.ids, [3, 1]);
            assert_eq!([0, 1, 2, 3].map(|id| set.has(graph[id].stamp)), [false, true, false, true]);
            assert!(graph.last_stamp <= 5);
        }
    }
}
