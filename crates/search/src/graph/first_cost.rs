//! The cost of an edge that has not been followed.

use deepmate_board::{Geometry, Move, Position};

use super::edge::Edge;
use crate::{
    cost::{BIT, Cost, open, scaled},
    guide::{Judge, activity::Activity},
    settings::Settings,
};

/// The edge of a move that leads to `child`. `None` if that ends the game.
#[inline(always)]
pub(super) fn guessed_edge<G: Geometry>(
    settings: &Settings,
    judge: &Judge,
    is_attack: bool,
    m: Move,
    child: &Position,
) -> Option<Edge> {
    let activity = Activity::of::<G>(child, is_attack)?;
    let guess = judge.weigh::<G>(m, child, &activity);
    let (size, doubt, check) = match is_attack {
        true => (settings.graph_size, settings.graph_doubt, settings.graph_check),
        false => (settings.graph_defence_size, settings.graph_defence_doubt, 0),
    };
    let leaf = 4 * BIT - check * Cost::from(activity.is_check);
    let cost = open(leaf + scaled(guess.size, size) + scaled(guess.doubt(), doubt));
    Some(Edge::new(Some(m), child.counter() == 0, cost))
}
