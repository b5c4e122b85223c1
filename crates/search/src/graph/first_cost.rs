//! The cost of an edge that has not been followed.

use deepmate_board::{Bitboard, Color, Position, Role};

use super::variant::Variant;
use crate::{
    cost::{BIT, Cost, log, open, scaled},
    guide::{activity::Activity, network::Guess},
    settings::Settings,
};

/// The weight of the defender's moves, and the cost of each officer that can move and of each promotion.
const MOBILITY: i32 = 30;
const OFFICER: Cost = 130;
const PROMOTION: Cost = 150;
/// The cost of each pawn's worth that the attacker lacks or leaves hanging, and that the defender has.
const FORCE: Cost = 60;
const OPPOSITION: Cost = 50;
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
    activity: &Activity,
) -> Cost {
    let (size, doubt, check) = match position.turn() == attacker {
        true => (settings.graph_defence_size, settings.graph_defence_doubt, 0),
        false => (settings.graph_size, settings.graph_doubt, settings.graph_check),
    };
    let [of_size, of_doubt, of_biases @ ..] = variant.weights;
    let mut sum = scaled(guess.size, size) * of_size + scaled(guess.doubt(), doubt) * of_doubt;
    if of_biases != [0; 3] {
        let biases = biases(position, attacker, activity).into_iter();
        sum += biases.zip(of_biases).map(|(bias, weight)| bias * weight).sum::<Cost>();
    }
    let leaf = 4 * BIT - check * Cost::from(activity.is_check);
    open(leaf + sum / 100 + variant.noise(position, attacker))
}

/// The defender's freedom, what the attacker lacks, and what the defender has. Many long mates keep
/// him caged and give no man away; others do the opposite, so only some variants count these.
#[inline(always)]
fn biases(position: &Position, attacker: Color, Activity { defender, .. }: &Activity) -> [Cost; 3] {
    let moves =
        (defender.piece_moves + defender.pawn_moves) as f32 + 0.3 * defender.king_moves as f32;
    let mut force = position.men_of(attacker);
    if position.turn() != attacker {
        force &= !defender.targets | defender.guarded;
    }
    [
        // Each officer that can move multiplies the positions of a proof.
        scaled(log(1.0 + moves), MOBILITY)
            + OFFICER * defender.movers.count() as Cost
            + PROMOTION * defender.promotions.count().min(2) as Cost,
        FORCE * (FULL_FORCE - material(position, force)).max(0),
        OPPOSITION * material(position, position.men_of(!attacker)),
    ]
}

#[inline(always)]
fn material(position: &Position, men: Bitboard) -> Cost {
    let count = |kind: Bitboard| (kind & men).count() as Cost;
    let minor = position.by_role(Role::Knight) | position.diagonal();
    count(position.by_role(Role::Pawn) | position.by_role(Role::Queen))
        + 3 * count(minor)
        + 5 * count(position.straight())
}
