//! What the lab needs to train and tune the search. It may change in any release.

use deepmate_board::{Geometry, Move, Position, WithGeometry};
use deepmate_model::{Distance, Interval, MAX_MATE, Node, effort::MOST_GRAPH_THREADS};

use crate::{
    control::{Control, Unlimited},
    driver::context::{Context, Search},
    graph::GraphSearch,
    guide::{activity::Activity, defences::Defences, features::View},
    solver::Solver,
    tables::intervals::narrowed,
};
pub use crate::{
    graph::Explored,
    guide::{
        defences::DEFENCE_FEATURES,
        features::{FEATURES, OPEN_DEPTH},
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

/// What the graph search alone finds within `nodes`, from empty tables. Once it has a mate, it
/// goes on for half as long again.
pub fn graph_alone(solver: &mut Solver, node: &Node, mut nodes: u64) -> Interval {
    solver.clear();
    let goes_on = |found: Interval, spent: u64| {
        if found.mate().is_some() {
            nodes = nodes.min(spent * 3 / 2 + 30_000);
        }
        spent < nodes
    };
    grow_graphs(&mut Context::new(&solver.resources, &Unlimited), node, MAX_MATE, goes_on)
}

/// Looks for a mate within `depth` with the graph search alone. Returns its nodes too.
pub fn graph_within(
    solver: &Solver,
    node: &Node,
    depth: Distance,
    control: &dyn Control,
) -> (Interval, u64) {
    let mut context = Context::new(&solver.resources, control);
    let found = grow_graphs(&mut context, node, depth, |found, _| found.decides(depth).is_none());
    (found, context.nodes)
}

fn grow_graphs(
    context: &mut Context,
    node: &Node,
    depth: Distance,
    mut goes_on: impl FnMut(Interval, u64) -> bool,
) -> Interval {
    let searches = vec![Search::Graph(depth); context.most_threads.min(MOST_GRAPH_THREADS)];
    let (mut interval, mut is_over) = (node.at_a_glance(), false);
    while !is_over && !interval.is_exact() && goes_on(interval, context.nodes) {
        for found in context.slice(node, &searches, 10_000.max(context.nodes / 8)) {
            interval = narrowed(interval, found.entry.interval);
            is_over |= found.proof_number == u64::MAX || context.check().is_err();
        }
    }
    interval
}

/// The graph that the last search from a node has left.
pub fn explored(solver: &Solver, node: &Node) -> Vec<Explored> {
    let mut context = Context::new(&solver.resources, &Unlimited);
    context.resume_graphs(node);
    context.graph(node, 0).map_or_else(Vec::new, |graph| GraphSearch::lock(graph).explored())
}

/// The network's inputs for a move, which leaves the attacker `depth` moves.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub parent: &'a Position,
    pub m: Move,
    pub attacks: bool,
    pub depth: Distance,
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
        Some(features)
    }
}

/// The same for the network that ranks the prover's defences.
pub struct DefenceInputs<'a>(pub Inputs<'a>);

impl WithGeometry for DefenceInputs<'_> {
    type Output = Option<Vec<u16>>;

    fn run<G: Geometry>(self) -> Option<Vec<u16>> {
        let (defences, mut features) =
            (Defences::of::<G>(self.0.parent, self.0.depth)?, Vec::new());
        defences.position_features::<G>(|feature| features.push(feature as u16));
        defences.move_features::<G>(self.0.m, |feature| features.push(feature as u16))?;
        Some(features)
    }
}
