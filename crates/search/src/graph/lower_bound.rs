//! What a graph rules out: the distances if every open edge led to the quickest mate it could.

use deepmate_model::{Distance, NEVER};

use super::{
    set::{Parents, VertexSet},
    store::Graph,
};

/// Raises every vertex's lower bound. The fifty-move counter is ignored: it only helps the defender.
pub(super) fn raise_lower_bounds(graph: &Graph) {
    let set = VertexSet::of(graph, graph.ids());
    let parents = Parents::within(graph, &set);
    let mut by_distance: Vec<Vec<u32>> = Vec::new();
    let offer = |by_distance: &mut Vec<Vec<u32>>, graph: &Graph, id: u32, distance: usize| {
        if graph[id].at_least() != NEVER {
            let distance = distance.max(graph[id].at_least().into());
            by_distance.resize(by_distance.len().max(distance + 1), Vec::new());
            by_distance[distance].push(id);
        }
    };
    // The children that a vertex still waits for: one for the attacker, all for the defender.
    let mut waiting = Vec::with_capacity(graph.len());
    for id in graph.ids() {
        let (vertex, edges, linked) = (&graph[id], graph.cells(id), graph.children(id).count());
        waiting.push(if vertex.attacks() { 1 } else { linked as u16 });
        // An exact vertex may lack edges that it had no need of.
        if vertex.is_exact() || if vertex.attacks() { linked < edges.len() } else { linked == 0 } {
            offer(&mut by_distance, graph, id, 0);
        }
    }
    let mut is_reached = vec![false; graph.len()];
    let mut distance = 0;
    while distance < by_distance.len() {
        while let Some(id) = by_distance[distance].pop() {
            if std::mem::replace(&mut is_reached[id as usize], true) {
                continue;
            }
            graph[id].raise(distance.min(usize::from(NEVER - 1)) as Distance);
            for parent in parents.of(id as usize) {
                if waiting[parent] == 1 {
                    let moves = usize::from(graph[parent as u32].attacks());
                    offer(&mut by_distance, graph, parent as u32, distance + moves);
                }
                waiting[parent] = waiting[parent].saturating_sub(1);
            }
        }
        distance += 1;
    }
    graph.ids().filter(|&id| !is_reached[id as usize]).for_each(|id| graph[id].raise(NEVER));
}
