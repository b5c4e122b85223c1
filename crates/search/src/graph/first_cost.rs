//! The cost of an edge that has not been followed.

use crate::{
    cost::{BIT, Cost, open, scaled},
    guide::{activity::Activity, network::Guess},
    settings::Settings,
};

#[inline(always)]
pub(super) fn first_cost(
    settings: &Settings,
    is_attack: bool,
    guess: Guess,
    activity: &Activity,
) -> Cost {
    let (size, doubt, check) = match is_attack {
        true => (settings.graph_size, settings.graph_doubt, settings.graph_check),
        false => (settings.graph_defence_size, settings.graph_defence_doubt, 0),
    };
    let leaf = 4 * BIT - check * Cost::from(activity.is_check);
    open(leaf + scaled(guess.size, size) + scaled(guess.doubt(), doubt))
}
