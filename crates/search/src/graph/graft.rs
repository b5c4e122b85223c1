//! Copying a proof from one graph into another, which can then keep it, show it and shorten it.

use std::collections::HashSet;

use deepmate_board::Position;

use super::{
    search::GraphSearch,
    store::{Edge, Graph, VertexId},
};

impl GraphSearch {
    /// Takes in the other graph's proof of the position, as far as that is shorter than its own.
    pub fn graft(&mut self, other: &GraphSearch, position: &Position) {
        let (graph, other) = (&mut self.graph, &other.graph);
        let Some(root) = other.find(&position.packed()).filter(|&id| other[id].mate.is_proven())
        else {
            return;
        };
        let (mut waiting, mut seen) = (vec![root], HashSet::from([root]));
        while let Some(theirs) = waiting.pop() {
            let (id, vertex) = (copy(graph, other, theirs), other[theirs]);
            let proof = other
                .edges(theirs)
                .iter()
                .filter(|edge| !vertex.attacks || edge.m() == vertex.best);
            for (&edge, child) in proof.filter_map(|edge| Some((edge, edge.child()?))) {
                let own = copy(graph, other, child);
                link(graph, id, edge, own);
                if other[child].mate <= graph[own].mate && seen.insert(child) {
                    waiting.push(child);
                }
            }
        }
        // The steps of the forward pass may name edges that have moved.
        (self.since_whole, self.has_grown) = (None, true);
    }
}

/// The vertex of the same position, with the better of the two mates.
fn copy(graph: &mut Graph, other: &Graph, theirs: VertexId) -> VertexId {
    let (packed, mut vertex) = (other.position(theirs).packed(), other[theirs]);
    vertex.stamp = 0;
    let id = graph.find(&packed).unwrap_or_else(|| {
        let id = graph.add(packed, vertex);
        let edges: Vec<Edge> = other.edges(theirs).iter().map(|&edge| other.cut(edge)).collect();
        graph.extend_edges(id, 0, &edges);
        id
    });
    if vertex.mate < graph[id].mate {
        (graph[id].mate, graph[id].best) = (vertex.mate, vertex.best);
    }
    id
}

/// The edge for all other attacks stays the last.
fn link(graph: &mut Graph, id: VertexId, mut edge: Edge, child: VertexId) {
    edge.link(child);
    let (mate, edges) = (graph[child].mate, graph.edges_mut(id));
    if let Some(own) = edges.iter_mut().find(|own| own.m() == edge.m()) {
        // A leaf may remember a better mate than the vertex has.
        if own.child().is_none() && mate <= own.leaf_mate() {
            own.link(child);
        }
    } else if edges.last().is_some_and(|last| last.m().is_none()) {
        let mut edges = edges.to_vec();
        edges.insert(edges.len() - 1, edge);
        graph.extend_edges(id, 0, &edges);
    }
}
