//! What the lab needs to train and tune the search. It may change in any release.

use deepmate_board::{Geometry, Move, Position, WithGeometry};
use deepmate_model::{Distance, MAX_MATE, Node};

use crate::{
    control::Unlimited,
    driver::context::{Context, Search},
    graph::GraphSearch,
    guide::{activity::Activity, features::View, freedom::freedom},
    solver::Solver,
};
pub use crate::{
    graph::{GRAPH_DEPTH, GraphVertex},
    guide::{
        features::{FEATURES, OPEN_DEPTH},
        freedom::GRAPH_FEATURES,
        network::{HIDDEN, HIDDEN_ONE, Network, OUTPUT_ONE},
    },
    settings::Settings,
};

pub fn tune(solver: &mut Solver, settings: Settings) {
    solver.resources.settings = settings;
}

/// The move that the table gives for a node.
pub fn best_move(solver: &Solver, node: &Node, depth: Distance) -> Option<Move> {
    solver.resources.entry(node, depth).best
}

/// The graph that a fresh search builds within `nodes`. Once it has a mate, it goes on for half as
/// long again, which finds more of the moves that mate too.
pub fn explore(solver: &mut Solver, node: &Node, mut nodes: u64) -> Vec<GraphVertex> {
    solver.clear();
    let mut context = Context::new(&solver.resources, &Unlimited);
    while context.nodes < nodes && !node.at_a_glance().is_exact() {
        let found = context.slice(node, &[Search::Graph(MAX_MATE)], 2000 + context.nodes / 8)[0];
        if found.entry.interval.is_exact() || found.proof_number == u64::MAX {
            break;
        } else if found.entry.interval.mate().is_some() {
            nodes = nodes.min(context.nodes * 3 / 2);
        }
    }
    context.graph(node).map_or(Vec::new(), |graph| GraphSearch::lock(graph).vertices())
}

/// The network's inputs for a move, which leaves the attacker `depth` moves.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub parent: &'a Position,
    pub m: Move,
    pub attacks: bool,
    pub depth: Distance,
    pub is_for_graph: bool,
}

impl WithGeometry for Inputs<'_> {
    /// `None` if the move ends the game.
    type Output = Option<Vec<u16>>;

    fn run<G: Geometry>(self) -> Option<Vec<u16>> {
        let (view, child) =
            (View::new(self.parent, self.attacks, self.depth), self.parent.play(self.m));
        let activity = Activity::of::<G>(&child, self.attacks)?;
        let mut features = view
            .situation::<G>(self.parent, self.m, &child, &activity)
            .map(|feature| feature as u16)
            .to_vec();
        view.men(&child, |feature| features.push(feature as u16));
        if self.is_for_graph {
            features.extend(
                freedom::<G>(&child, self.attacks, &activity).map(|feature| feature as u16),
            );
        }
        Some(features)
    }
}

pub fn stats(solver: &Solver, node: &Node) -> Option<(usize, i32, u16, u64)> {
    Some(solver.resources.graphs.holding(node)?.get().stats())
}
