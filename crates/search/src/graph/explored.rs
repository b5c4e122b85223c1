//! A copy of a graph, for the lab to draw lessons from.

use deepmate_board::{Move, Position};
use deepmate_model::Distance;

use super::search::GraphSearch;

/// A vertex. They are numbered in the order in which the search came to them.
pub struct Explored {
    pub position: Position,
    pub attacks: bool,
    pub mate: Option<Distance>,
    pub cost: u16,
    /// The moves that were followed, and their vertices.
    pub children: Vec<(Move, usize)>,
}

impl GraphSearch {
    pub fn explored(&self) -> Vec<Explored> {
        let graph = &self.graph;
        let copy = |id| Explored {
            position: graph.position(id),
            attacks: graph[id].attacks,
            mate: graph[id].mate.is_proven().then(|| graph[id].mate.within()),
            cost: graph[id].cost,
            children: (graph.edges(id).iter())
                .filter_map(|edge| Some((edge.m()?, edge.child()? as usize)))
                .collect(),
        };
        graph.ids().map(copy).collect()
    }
}
