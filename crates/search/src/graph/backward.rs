//! The backward passes. They work on a set of vertices, and take the others as they stand.
//!
//! Fetching the edges takes most of their time, so that is done once for all of them.

use deepmate_board::prefetch;

use super::{
    queue::BucketQueue,
    set::{Parents, VertexSet},
    store::{ANY_LENGTH, Graph, Mate, VertexId},
    tally::Tally,
    values::Values,
};
use crate::cost::{Cost, HOPELESS, scaled};

/// Its memory serves one round after another.
#[derive(Default)]
pub(super) struct Backward {
    parents: Parents,
    /// For each slot.
    tallies: Vec<Tally>,
    /// The slots whose edges may prove a better mate than they have.
    outdated: Vec<u32>,
    queue: BucketQueue<u32>,
}

impl Backward {
    /// To be called before the passes.
    pub fn tally_edges(&mut self, graph: &Graph, set: &VertexSet, values: Values) {
        const AHEAD: usize = 4;
        self.parents.clear(set);
        self.tallies.clear();
        for (slot, &id) in set.ids.iter().enumerate() {
            if let Some(&later) = set.ids.get(slot + 3 * AHEAD) {
                prefetch(&graph[later]);
                graph.prefetch_edges(set.ids[slot + 2 * AHEAD]);
                graph.prefetch_children(set.ids[slot + AHEAD]);
            }
            let (vertex, mut link) = (&graph[id], self.parents.linker(set, slot));
            let (mut tally, mut shortest, mut longest) = (Tally::new(vertex), u8::MAX, 0);
            for &edge in graph.edges(id) {
                let beyond = graph.beyond(edge);
                link(beyond.stamp);
                tally.add(beyond, set.has(beyond.stamp), values);
                shortest = shortest.min(beyond.mate.moves);
                longest = longest.max(beyond.mate.moves);
            }
            self.tallies.push(tally);
            let moves = if vertex.attacks { shortest.saturating_add(1) } else { longest };
            // Only the fifty-move rule tells mates of one length apart.
            let is_rival = values.game_rules && moves == tally.moves && moves != Mate::NONE.moves;
            if moves < tally.moves || is_rival {
                self.outdated.push(slot as u32);
            }
        }
    }

    /// Retrograde analysis from the mates, the shortest first. `improved` gets each vertex with news.
    pub fn update_mates(
        &mut self,
        graph: &mut Graph,
        set: &VertexSet,
        values: Values,
        improved: &mut Vec<VertexId>,
    ) {
        let Backward { parents, tallies, outdated, queue } = self;
        let mut renew = |graph: &mut Graph, queue: &mut BucketQueue<u32>, slot: usize| {
            let id = set.ids[slot];
            if values.improve_mate(graph, id) {
                queue.push(graph[id].mate.within(), slot as u32);
            }
            tallies[slot] = Tally::new(&graph[id]);
            for beyond in graph.edges(id).iter().map(|&edge| graph.beyond(edge)) {
                tallies[slot].add(beyond, set.has(beyond.stamp), values);
            }
        };
        queue.clear();
        outdated.drain(..).rev().for_each(|slot| renew(graph, queue, slot as usize));
        while let Some((within, slot)) = queue.pop() {
            let id = set.ids[slot as usize];
            if within == graph[id].mate.within() {
                improved.push(id);
                parents.of(slot as usize).for_each(|parent| renew(graph, queue, parent));
            }
        }
    }

    /// Dijkstra's algorithm for AND/OR graphs (Knuth, 1977). A vertex gets its cost only from costs
    /// that are final, so a cycle that the defender can keep to stays hopeless.
    pub fn update_costs(&mut self, graph: &mut Graph, set: &VertexSet, values: Values) {
        let Backward { parents, tallies, queue, .. } = self;
        queue.clear();
        for ((slot, tally), &id) in (0..).zip(tallies.iter_mut()).zip(&set.ids) {
            graph[id].cost = HOPELESS as u16;
            tally.is_final = !Values::is_open(&graph[id]);
            let cost = tally.cost(values);
            if cost < HOPELESS && !tally.is_final {
                queue.push(cost as u16, slot);
            }
        }
        let mut ready = Vec::new();
        while let Some((cost, slot)) = ready.pop().or_else(|| queue.pop()) {
            let tally = &mut tallies[slot as usize];
            if std::mem::replace(&mut tally.is_final, true) {
                continue;
            }
            let moves = tally.moves;
            graph[set.ids[slot as usize]].cost = cost;
            for parent in parents.of(slot as usize) {
                let tally = &mut tallies[parent];
                if tally.is_final || !tally.receive(moves, cost.into(), values) {
                    continue;
                }
                match tally.cost(values) {
                    HOPELESS => {}
                    // Most costs pass up unchanged, and need no sorting.
                    offer if offer <= Cost::from(cost) => ready.push((offer as u16, parent as u32)),
                    offer => queue.push(offer as u16, parent as u32),
                }
            }
        }
    }
}

/// Hands down, the longest first, how long a mate may be and still serve the root or, once that has
/// a mate, shorten any other.
pub(super) fn update_useful(graph: &mut Graph, set: &VertexSet, root: VertexId, values: Values) {
    let mut by_length = vec![Vec::new(); 256];
    let is_shortening = graph[root].mate.is_proven();
    for &id in &set.ids {
        graph[id].useful = 0;
        if is_shortening && graph[id].mate.is_proven() {
            by_length[usize::from(graph[id].wanted())].push(id);
        }
    }
    if !is_shortening {
        let reach = scaled(values.limit.into(), values.settings.graph_reach);
        graph[root].useful = u8::try_from(reach).unwrap_or(ANY_LENGTH);
        by_length[usize::from(graph[root].useful)].push(root);
    }
    for length in (1..by_length.len()).rev() {
        while let Some(id) = by_length[length].pop() {
            let below = graph[id].wanted_below();
            for index in 0..graph.edges(id).len() {
                if let Some(child) = graph.edges(id)[index].child()
                    && !graph[child].mate.is_proven()
                    && graph[child].useful < below
                {
                    graph[child].useful = below;
                    by_length[usize::from(below)].push(child);
                }
            }
        }
    }
}
