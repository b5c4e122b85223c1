//! The backward passes. Each works on a set of vertices, and takes the others as they stand.

use super::{
    queue::BucketQueue,
    store::{ANY_LENGTH, Graph, Parents, VertexId, VertexSet},
    values::Values,
};
use crate::cost::{Cost, HOPELESS};

/// Retrograde analysis from the mates, the shortest first. `improved` gets each vertex with news.
pub(super) fn update_mates(
    graph: &mut Graph,
    set: &VertexSet,
    parents: &Parents,
    values: Values,
    improved: &mut Vec<VertexId>,
) {
    let mut queue = BucketQueue::default();
    let improve = |graph: &mut Graph, queue: &mut BucketQueue<u32>, slot: usize| {
        if values.improve_mate(graph, set.0[slot]) {
            queue.push(graph[set.0[slot]].mate.within(), slot as u32);
        }
    };
    (0..set.0.len()).rev().for_each(|slot| improve(graph, &mut queue, slot));
    while let Some((within, slot)) = queue.pop() {
        let slot = slot as usize;
        if within == graph[set.0[slot]].mate.within() {
            improved.push(set.0[slot]);
            parents.of(slot).for_each(|parent| improve(graph, &mut queue, parent));
        }
    }
}

/// Hands down, the longest first, how long a mate may be and still serve the root or, once that has
/// a mate, shorten any other.
pub(super) fn update_useful(graph: &mut Graph, set: &VertexSet, root: VertexId, values: Values) {
    let mut by_length = vec![Vec::new(); 256];
    let is_shortening = graph[root].mate.is_proven();
    for &id in &set.0 {
        graph[id].useful = 0;
        if is_shortening && graph[id].mate.is_proven() {
            by_length[usize::from(graph[id].wanted())].push(id);
        }
    }
    if !is_shortening {
        // The way to a position is often shortened later, so the limit is held loosely.
        graph[root].useful = u8::try_from(2 * values.limit).unwrap_or(ANY_LENGTH);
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

/// Dijkstra's algorithm for AND/OR graphs (Knuth, 1977). A vertex gets its cost only from costs that
/// are final, so a cycle that the defender can keep to stays hopeless.
pub(super) fn update_costs(graph: &mut Graph, set: &VertexSet, parents: &Parents, values: Values) {
    set.0.iter().for_each(|&id| graph[id].cost = HOPELESS as u16);
    let mut queue = BucketQueue::default();
    let mut offers: Vec<Cost> = set.0.iter().map(|&id| values.cost(graph, id)).collect();
    for (slot, &offer) in offers.iter().enumerate().filter(|&(_, &offer)| offer < HOPELESS) {
        queue.push(offer as u16, slot as u32);
    }
    let mut ready = Vec::new();
    while let Some((cost, slot)) = ready.pop().or_else(|| queue.pop()) {
        let (id, slot) = (set.0[slot as usize], slot as usize);
        if Cost::from(graph[id].cost) != HOPELESS {
            continue;
        }
        graph[id].cost = cost;
        for parent in parents.of(slot) {
            let vertex = &graph[set.0[parent]];
            if Cost::from(vertex.cost) != HOPELESS || !Values::is_open(vertex) {
                continue;
            }
            let offer = match vertex.attacks {
                true => values.attack_cost(vertex, (graph[id].mate, cost.into())),
                false => values.cost(graph, set.0[parent]),
            };
            if offer < offers[parent] {
                offers[parent] = offer;
                // Most costs pass up unchanged, and need no sorting.
                if offer <= cost.into() {
                    ready.push((offer as u16, parent as u32));
                } else {
                    queue.push(offer as u16, parent as u32);
                }
            }
        }
    }
}
