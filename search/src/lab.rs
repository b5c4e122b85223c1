//! What the lab needs to train and tune the search. It may change in any release.

use deepmate_board::{Geometry, Move, Position, WithGeometry};
use deepmate_model::{Distance, Interval, MAX_MATE, Node};

use crate::{
    control::Unlimited,
    driver::context::{Context, Search},
    guide::{activity::Activity, defences::Defences, features::View},
    solver::Solver,
    tables::intervals::narrowed,
};
pub use crate::{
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
    let mut context = Context::new(&solver.resources, &Unlimited);
    let searches = vec![
        Search::Graph(MAX_MATE);
        solver.resources.threads.min(deepmate_model::effort::MOST_GRAPH_THREADS)
    ];
    let (mut interval, mut is_exhausted) = (node.at_a_glance(), false);
    while context.nodes < nodes && !interval.is_exact() && !is_exhausted {
        for found in context.slice(node, &searches, 50_000.max(context.nodes / 8)) {
            interval = narrowed(interval, found.entry.interval);
            is_exhausted |= found.proof_number == u64::MAX;
        }
        if interval.mate().is_some() {
            nodes = nodes.min(context.nodes * 3 / 2 + 100_000);
        }
    }
    interval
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
