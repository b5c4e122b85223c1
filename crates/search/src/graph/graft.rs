//! Copying a proof from one graph into another, which can then keep it, show it and shorten it.

use std::collections::HashSet;

use deepmate_board::Position;

use super::{edge::Edge, search::GraphSearch, store::Graph, vertex::VertexId};

impl GraphSearch {
    /// Takes in the other graph's proof of the position, as far as that is shorter than its own.
    pub fn graft(&mut self, other: &GraphSearch, position: &Position) {
        let (graph, other) = (&mut self.graph, &other.graph);
        let Some(root) = other.find(&position.packed()).filter(|&id| other[id].mate().is_proven())
        else {
            return;
        };
        let (mut waiting, mut seen) = (vec![root], HashSet::from([root]));
        while let Some(theirs) = waiting.pop() {
            let id = copy(graph, other, theirs);
            for (edge, child) in other.proof(theirs) {
                let own = copy(graph, other, child);
                link(graph, id, edge, own);
                if other[child].mate() <= graph[own].mate() && seen.insert(child) {
                    waiting.push(child);
                }
            }
        }
        self.outdate();
    }
}

/// The vertex of the same position, with the better of the two mates.
fn copy(graph: &mut Graph, other: &Graph, theirs: VertexId) -> VertexId {
    let (packed, vertex) = (other.position(theirs).packed(), &other[theirs]);
    let id = graph.find(&packed).unwrap_or_else(|| {
        let edges: Vec<Edge> = other.edges(theirs).map(|edge| other.cut(edge)).collect();
        graph.reserve(1);
        graph.add(packed, vertex, &edges, |_| {}).expect("there is space for one")
    });
    let (mate, best) = vertex.mate_and_best();
    graph[id].improve(mate, best);
    id
}

/// The edge for all other attacks stays the last.
fn link(graph: &mut Graph, id: VertexId, edge: Edge, child: VertexId) {
    let mut edges: Vec<Edge> = graph.edges(id).collect();
    if let Some(place) = edges.iter().position(|own| own.m() == edge.m()) {
        // A leaf may remember a better mate than the vertex has.
        if edges[place].child().is_none() && graph[child].mate() <= edges[place].leaf_mate() {
            graph.cells(id)[place].set(edges[place].linked(child));
        }
    } else if edges.last().is_some_and(|last| last.m().is_none()) {
        edges.insert(edges.len() - 1, edge.linked(child));
        graph.reserve(1);
        graph.extend_edges(id, 0, &edges).expect("there is space for one");
    }
}
