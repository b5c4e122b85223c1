//! The cost of an edge that has not been followed.
//!
//! A long mate keeps the defender caged and gives no man away in vain. The network, which knows
//! mostly short ones, rates both too lightly.

use deepmate_board::{Bitboard, Color, Position, Role};

use super::variant::Variant;
use crate::{
    cost::{BIT, Cost, log, open, scaled},
    guide::{activity::Activity, network::Guess},
    settings::Settings,
};

/// In pawns: more than this is never missed.
const FULL_FORCE: Cost = 40;

/// Of the position after a move.
#[inline(always)]
pub(super) fn first_cost(
    settings: &Settings,
    variant: &Variant,
    position: &Position,
    attacker: Color,
    guess: Guess,
    Activity { defender, .. }: &Activity,
) -> Cost {
    let moves =
        (defender.piece_moves + defender.pawn_moves) as f32 + 0.3 * defender.king_moves as f32;
    let mut force = position.men_of(attacker);
    if position.turn() != attacker {
        force &= !defender.targets | defender.guarded;
    }
    let terms = [
        scaled(guess.size, settings.graph_size) + scaled(guess.doubt(), settings.graph_doubt),
        // Each officer that can move multiplies the positions of a proof.
        scaled(log(1.0 + moves), settings.graph_mobility)
            + settings.graph_officer * defender.movers.count() as Cost
            + settings.graph_promotion * defender.promotions.count().min(2) as Cost,
        settings.graph_force * (FULL_FORCE - material(position, force)).max(0),
        settings.graph_opposition * material(position, position.men_of(!attacker)),
    ];
    let weighed = terms.into_iter().zip(variant.weights).map(|(term, weight)| term * weight);
    open(4 * BIT + weighed.sum::<Cost>() / 100 + variant.noise(position, attacker))
}

#[inline(always)]
fn material(position: &Position, men: Bitboard) -> Cost {
    let count = |kind: Bitboard| (kind & men).count() as Cost;
    let minor = position.by_role(Role::Knight) | position.diagonal();
    count(position.by_role(Role::Pawn) | position.by_role(Role::Queen))
        + 3 * count(minor)
        + 5 * count(position.straight())
}
