//! What the lab needs to train and tune the search. It may change in any release.

use deepmate_board::{Geometry, Move, Position, WithGeometry};
use deepmate_model::{Distance, Node};

use crate::{
    guide::{activity::Activity, features::View},
    solver::Solver,
};
pub use crate::{
    guide::{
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
