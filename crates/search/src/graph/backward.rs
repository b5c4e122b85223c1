//! The backward passes. They work on a set of vertices, and take the others as they stand.
//!
//! Fetching the edges takes most of their time, so that is done once for all of them.

use std::hint::select_unpredictable;

use deepmate_board::prefetch;

use super::{
    queue::BucketQueue,
    set::{Parents, VertexSet},
    store::Graph,
    tally::Tally,
    values::Values,
    vertex::{ANY_LENGTH, Mate, VertexId},
};
use crate::cost::{Cost, HOPELESS, scaled};

/// Its memory serves one round after another.
#[derive(Default)]
pub(super) struct Backward {
    parents: Parents,
    /// For each slot, the length of its mate as the passes know it. Another thread may find a better
    /// one meanwhile, but a parent and its child must agree on whether one waits for the other.
    moves: Vec<u8>,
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
        self.moves.clear();
        self.moves.extend(set.ids.iter().map(|&id| graph[id].mate().moves).chain([0]));
        for (slot, &id) in set.ids.iter().enumerate() {
            if let Some(&later) = set.ids.get(slot + 2 * AHEAD) {
                graph.prefetch_edges(later);
                for edge in graph.edges(set.ids[slot + AHEAD]) {
                    let child = edge.target();
                    prefetch(&graph[select_unpredictable(edge.child().is_some(), child, id)]);
                    set.prefetch(child);
                }
            }
            let (vertex, mut link) = (&graph[id], self.parents.linker(slot));
            let mut tally = Tally::new(vertex, self.moves[slot]);
            let (mut shortest, mut longest) = (u8::MAX, 0);
            for edge in graph.edges(id) {
                let (beyond, child) = (graph.beyond(edge), set.slot(edge.target()));
                let is_awaited = child < set.len();
                let moves = select_unpredictable(is_awaited, self.moves[child], beyond.mate.moves);
                link(child);
                tally.add(moves, beyond.cost, is_awaited, values);
                (shortest, longest) = (shortest.min(moves), longest.max(moves));
            }
            self.tallies.push(tally);
            let moves = if tally.attacks { shortest.saturating_add(1) } else { longest };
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
        graph: &Graph,
        set: &VertexSet,
        values: Values,
        improved: &mut Vec<VertexId>,
    ) {
        let Backward { parents, moves, tallies, outdated, queue } = self;
        let mut renew = |moves: &mut [u8], queue: &mut BucketQueue<u32>, slot: usize| {
            let id = set.ids[slot];
            if values.improve_mate(graph, id) || graph[id].mate().moves < moves[slot] {
                moves[slot] = graph[id].mate().moves;
                queue.push(moves[slot].into(), slot as u32);
            }
            tallies[slot] = Tally::new(&graph[id], moves[slot]);
            for edge in graph.edges(id) {
                let (beyond, child) = (graph.beyond(edge), set.slot(edge.target()));
                // No cost would come along an edge that another thread has only just linked.
                let is_awaited = child < set.len() && parents.of(child).any(|it| it == slot);
                let moves = if is_awaited { moves[child] } else { beyond.mate.moves };
                tallies[slot].add(moves, beyond.cost, is_awaited, values);
            }
        };
        queue.clear();
        outdated.drain(..).rev().for_each(|slot| renew(moves, queue, slot as usize));
        while let Some((within, slot)) = queue.pop() {
            if within == moves[slot as usize].into() {
                improved.push(set.ids[slot as usize]);
                parents.of(slot as usize).for_each(|parent| renew(moves, queue, parent));
            }
        }
    }

    /// Dijkstra's algorithm for AND/OR graphs (Knuth, 1977). A vertex gets its cost only from costs
    /// that are final, so a cycle that the defender can keep to stays hopeless.
    pub fn update_costs(&mut self, graph: &Graph, set: &VertexSet, values: Values) {
        let Backward { parents, tallies, queue, .. } = self;
        queue.clear();
        for ((slot, tally), &id) in (0..).zip(tallies.iter_mut()).zip(&set.ids) {
            tally.is_final = !graph[id].is_open();
            match tally.cost(values) {
                _ if tally.is_final => graph[id].set_cost(HOPELESS),
                HOPELESS => {}
                cost => queue.push(cost as u16, slot),
            }
        }
        let mut ready = Vec::new();
        while let Some((cost, slot)) = ready.pop().or_else(|| queue.pop()) {
            let tally = &mut tallies[slot as usize];
            if std::mem::replace(&mut tally.is_final, true) {
                continue;
            }
            let moves = tally.moves;
            graph[set.ids[slot as usize]].set_cost(cost.into());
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
        let unreached = tallies.iter().zip(&set.ids).filter(|(tally, _)| !tally.is_final);
        unreached.for_each(|(_, &id)| graph[id].set_cost(HOPELESS));
    }
}

/// Hands down, the longest first, how long a mate may be and still serve the root or, once that has
/// a mate, shorten any other.
pub(super) fn update_useful(graph: &Graph, set: &VertexSet, root: VertexId, values: Values) {
    let (mut by_length, mut useful) = (vec![Vec::new(); 256], vec![0; set.len()]);
    if graph[root].mate().is_proven() {
        for &id in set.ids.iter().filter(|&&id| graph[id].mate().is_proven()) {
            by_length[usize::from(graph[id].wanted())].push(id);
        }
    } else {
        let reach = scaled(values.limit.into(), values.settings.graph_reach);
        let reach = u8::try_from(reach).unwrap_or(ANY_LENGTH);
        useful[set.slot(root)] = reach;
        by_length[usize::from(reach)].push(root);
    }
    for length in (1..=u8::MAX).rev() {
        while let Some(id) = by_length[usize::from(length)].pop() {
            let below = graph[id].length_below(length);
            for child in graph.children(id) {
                if let Some(useful) = useful.get_mut(set.slot(child))
                    && *useful < below
                    && !graph[child].mate().is_proven()
                {
                    *useful = below;
                    by_length[usize::from(below)].push(child);
                }
            }
        }
    }
    // Other threads' rounds must not see the lengths half done.
    set.ids.iter().zip(useful).for_each(|(&id, useful)| graph[id].set_useful(useful));
}
