//! What the lab needs to train and tune the search. It may change in any release.

use deepmate_model::{Distance, Interval, MAX_MATE, Node, example::Example};
use fastrand::Rng;

use crate::{
    control::{Control, Unlimited},
    driver::{context::Context, work::Search},
    learning::{run::examples_of_variation, walk::Walker},
    lock::read,
    solver::Solver,
    tables::intervals::narrowed,
};
pub use crate::{
    guide::{
        features::OPEN_DEPTH,
        weights::{Purpose, Weights},
    },
    learning::{loss::Losses, model::Model, variation::vary},
    settings::Settings,
    weighted::pick,
};

pub fn tune(solver: &mut Solver, settings: Settings) {
    solver.resources.settings = settings;
}

/// The settings with the guide that the last search from a node has fitted.
pub fn learned(solver: &Solver, node: &Node) -> Settings {
    let (learners, base) = (&solver.resources.learners, &solver.resources.settings);
    learners.find(node.key()).map_or_else(|| base.clone(), |learner| learner.settings(base))
}

/// What the graph search alone finds within `nodes`, from empty tables. Once it has a mate, it
/// goes on for half as long again. Returns its nodes too, as the next does.
pub fn graph_alone(solver: &mut Solver, node: &Node, mut nodes: u64) -> (Interval, u64) {
    solver.clear();
    let goes_on = |found: Interval, spent: u64| {
        if found.mate().is_some() {
            nodes = nodes.min(spent * 3 / 2 + 30_000);
        }
        spent < nodes
    };
    grow_graph(Context::new(&solver.resources, &Unlimited), node, MAX_MATE, goes_on)
}

/// Looks for a mate within `depth` with the graph search alone.
pub fn graph_within(
    solver: &Solver,
    node: &Node,
    depth: Distance,
    control: &dyn Control,
) -> (Interval, u64) {
    let context = Context::new(&solver.resources, control);
    grow_graph(context, node, depth, |found, _| found.decides(depth).is_none())
}

fn grow_graph(
    mut context: Context,
    node: &Node,
    depth: Distance,
    mut goes_on: impl FnMut(Interval, u64) -> bool,
) -> (Interval, u64) {
    let searches = vec![Search::Graph(depth); context.most_threads];
    let (mut interval, mut is_over) = (node.at_a_glance(), false);
    while !is_over && !interval.is_exact() && goes_on(interval, context.nodes) {
        for found in context.slice(node, &searches, 10_000.max(context.nodes / 8)) {
            interval = narrowed(interval, found.entry.interval);
            is_over |= found.proof_number == u64::MAX || context.check().is_err();
        }
    }
    (interval, context.nodes)
}

/// Short turns of restarts and of the graph search, from empty tables, until the distance is known
/// or `nodes` are spent.
pub fn restarts_and_graph(solver: &mut Solver, node: &Node, nodes: u64) -> Interval {
    solver.clear();
    let mut context = Context::new(&solver.resources, &Unlimited);
    let mut interval = node.at_a_glance();
    for search in [Search::Restarts, Search::Graph].into_iter().cycle() {
        if interval.is_exact() || context.nodes >= nodes {
            break;
        }
        let target = search(MAX_MATE.min(interval.at_most - 1));
        interval = narrowed(interval, context.slice(node, &[target], 3000)[0].entry.interval);
    }
    interval
}

/// The examples in the graph that the last search from a node has left.
pub fn graph_examples(solver: &Solver, node: &Node, rng: &mut Rng) -> Vec<Example> {
    let Some(lease) = solver.resources.graphs.holding(node) else { return Vec::new() };
    let (known, graph) = (solver.resources.view(node), read(&lease.graph));
    examples_of_variation(known, &graph, node, rng).0
}

/// The examples from so many walks along the finder's proof of a mate within `depth`.
pub fn proof_examples(
    solver: &Solver,
    node: &Node,
    depth: Distance,
    walks: u32,
    rng: &mut Rng,
) -> Vec<Example> {
    let mut walker = Walker::new(solver.resources.view(node), None, rng);
    (0..walks).for_each(|_| _ = walker.walk_proof(node.clone(), depth));
    walker.examples
}
