//! Which defences of a split vertex to search first. One that holds is enough, and the cheapest is best.

use std::cmp::Reverse;

use deepmate_board::Move;
use deepmate_model::{Distance, NEVER};

use crate::{
    graph::{Graph, VertexId},
    stats::Growth,
};

pub(super) struct Choice<'a> {
    pub graph: &'a Graph,
    pub vertex: VertexId,
    /// The depth that is asked now, and the greatest that can matter.
    pub depth: Distance,
    pub reach: Distance,
    pub grain: u64,
    pub growth: Growth,
}

impl Choice<'_> {
    /// The defences that are not mated within the depth, the favourite first.
    pub fn open_defences(&self) -> Vec<VertexId> {
        let edges = self.graph[self.vertex].edges.iter();
        let mut open: Vec<_> = edges.filter(|&&(_, id)| !self.is_mated(id)).collect();
        open.sort_by_cached_key(|&&(m, id)| Reverse(self.promise(m, id)));
        open.into_iter().map(|&(_, id)| id).collect()
    }

    /// How many defences were mated after more than a short look.
    pub fn failures(&self) -> usize {
        let has_failed = |&&(_, id): &&(Move, VertexId)| {
            self.is_mated(id) && self.graph[id].prover.has_had(self.grain / 8)
        };
        self.graph[self.vertex].edges.iter().filter(has_failed).count()
    }

    fn is_mated(&self, id: VertexId) -> bool {
        self.graph[id].interval.at_most <= self.depth
    }

    fn promise(&self, m: Move, id: VertexId) -> impl Ord + use<> {
        let (parent, child) = (&self.graph[self.vertex], &self.graph[id]);
        let (interval, stats) = (child.interval, child.prover);
        let holds_until = if interval.at_most <= self.reach { interval.at_most } else { NEVER };
        let is_begun = stats.has_had(self.grain / 2);
        // How deep a short look went says less than what it cost.
        let lead = (is_begun || interval.at_least >= self.depth).then_some((
            interval.at_least,
            is_begun,
            Some(m) == parent.best,
        ));
        let place = parent.defences.iter().position(|&other| other == m);
        let place = place.unwrap_or(parent.defences.len()) as f64 + 1.0;
        let cost = stats.estimate(self.depth, self.growth).unwrap_or(u64::MAX).max(1) as f64;
        let is_forcing = child.node.position.is_check() || parent.node.position.is_capture(m);
        // The place stands for the risk of a mate. Positive numbers sort as their bits do.
        (holds_until, lead, Reverse((cost * place).to_bits()), is_forcing)
    }
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Color, Game, Position, Rules};
    use deepmate_model::{Interval, Node};

    use super::*;
    use crate::message::Searched;

    #[test]
    fn defences_go_by_the_workers_order_and_their_cost_and_the_doomed_last() {
        let mut graph = Graph::default();
        let game = Game::from(Position::initial());
        let vertex = graph.intern(Node::root(&game, Rules::Problem, Color::Black));
        graph.expand(vertex).unwrap();
        let (moves, mut ids): (Vec<_>, Vec<_>) = graph[vertex].edges.iter().rev().copied().unzip();
        graph[vertex].defences = moves.into();
        let order = |graph: &Graph| {
            let growth = Growth::default();
            Choice { graph, vertex, depth: 6, reach: 7, grain: 1000, growth }.open_defences()
        };
        assert_eq!(order(&graph), ids);

        for (&id, nodes) in ids.iter().zip([10, 90, 70, 20]) {
            let result = Searched {
                depth: 3,
                depth_nodes: nodes,
                ..Searched::of(Interval::no_mate_within(3))
            };
            graph[id].prover.record(&result, nodes, &mut Growth::default());
        }
        graph.narrow(ids[0], Interval::mate_within(7)).unwrap();
        graph.narrow(ids[4], Interval::mate_within(6)).unwrap();
        let wanted = [&[ids[3], ids[1], ids[2]], &ids.split_off(5)[..], &[ids[0]]].concat();
        assert_eq!(order(&graph), wanted);
    }
}
