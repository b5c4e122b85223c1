//! Making room in a full graph.

use super::{forward::Forward, store::Graph, values::Values, vertex::VertexId};

/// Keeps about half: the vertices of least regret, and the upper parts of the proofs that they and
/// the `roots` rest on. The last root is the present one, and all get their new ids.
pub(super) fn collect(graph: &mut Graph, values: Values, roots: &mut [VertexId]) {
    let mut is_kept = vec![false; graph.len()];
    let mut by_mate = vec![Vec::new(); 256];
    let mut count = 0;
    let mut keep = |id: VertexId, by_mate: &mut [Vec<VertexId>]| {
        let is_new = !std::mem::replace(&mut is_kept[id as usize], true);
        is_new.then(|| by_mate[0].push(id)).is_some()
    };
    let (most, mut forward) = (graph.len() / 3, Forward::default());
    if let Some(&root) = roots.last() {
        forward.start(graph, values, root);
        while forward.next_leaf(graph, values, most).is_some() {}
    }
    for &id in roots.iter().chain(&forward.visited.ids) {
        count += usize::from(keep(id, &mut by_mate));
    }
    drop(forward);
    // A long proof is hard to find again and a short one is not, so the longest are kept first.
    for id in std::mem::take(&mut by_mate[0]) {
        for id in graph.children(id).filter(|_| !graph[id].attacks()).chain([id]) {
            by_mate
                .get_mut(usize::from(graph[id].mate().within()))
                .into_iter()
                .for_each(|ids| ids.push(id));
        }
    }
    let mut is_walked = vec![false; graph.len()];
    for within in (3..by_mate.len()).rev() {
        while let Some(id) = by_mate[within].pop().filter(|_| count < 2 * most) {
            if std::mem::replace(&mut is_walked[id as usize], true) {
                continue;
            }
            count += usize::from(!std::mem::replace(&mut is_kept[id as usize], true));
            for (_, child) in graph.proof(id) {
                by_mate[usize::from(graph[child].mate().within()).min(within)].push(child);
            }
        }
    }
    let new_ids = graph.retain(&is_kept);
    roots.iter_mut().for_each(|root| *root = new_ids[*root as usize]);
}
