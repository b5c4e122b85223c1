//! Learned guidance: small integer networks that guess how a move will turn out.
//! They only steer. No bound ever rests on them.

pub mod activity;
pub mod defences;
pub mod features;
pub mod network;
pub mod weights;

use deepmate_board::{Geometry, Move, Position, hot};
use deepmate_model::Distance;

use self::{
    activity::Activity,
    features::{View, level},
    network::{Accumulator, Guess, Network},
};
use crate::cost::BIT;

/// Judges the moves of one position.
pub(crate) struct Judge<'a> {
    network: Option<Network<'a>>,
    parent: &'a Position,
    view: View,
    /// The sum over the parent's men, which most moves change in two or three places.
    men: Accumulator,
}

impl<'a> Judge<'a> {
    /// `depth` is the attacker's moves left after the move.
    #[inline(always)]
    pub fn new(
        network: Option<Network<'a>>,
        parent: &'a Position,
        attacks: bool,
        depth: Distance,
    ) -> Judge<'a> {
        let view = View::new(parent, attacks, depth);
        let mut men = Accumulator::ZERO;
        if let Some(network) = network {
            view.men(parent, |feature| men.add(network, feature));
        }
        Judge { network, parent, view, men }
    }

    /// `None` if the move leaves the other side without a move.
    #[inline(always)]
    pub fn guess<G: Geometry>(&self, m: Move, child: &Position) -> Option<Guess> {
        hot!(G, {
            let activity = Activity::of::<G>(child, self.view.attacks())?;
            Some(self.weigh::<G>(m, child, &activity))
        })
    }

    /// Like [`Judge::guess`], for a caller that has the child's activity already.
    #[inline(always)]
    pub fn weigh<G: Geometry>(&self, m: Move, child: &Position, activity: &Activity) -> Guess {
        let Some(network) = self.network else {
            return plain_guess(activity, self.view.attacks());
        };
        let mut sum = self.men;
        match self.view.changed_men(self.parent, m) {
            Some((arrives, leaves, captured)) => {
                sum.add_pair(network, arrives);
                sum.subtract_pair(network, leaves);
                if let Some(captured) = captured {
                    sum.subtract_pair(network, captured);
                }
            }
            None => {
                sum = Accumulator::ZERO;
                self.view.men(child, |feature| sum.add(network, feature));
            }
        }
        for feature in self.view.situation::<G>(self.parent, m, child, activity) {
            sum.add(network, feature);
        }
        network.guess(&sum, self.view.attacks())
    }
}

/// A guess without the network: few defences and few flights are good for the attacker.
#[inline(always)]
fn plain_guess(activity: &Activity, attacked_last: bool) -> Guess {
    let Activity { defender, is_check, threatens_mate, .. } = activity;
    let freedom = (level(defender.moves()) + defender.king_moves) as i32;
    let forcing =
        if attacked_last { 6 * i32::from(*threatens_mate) } else { -4 * i32::from(*is_check) };
    Guess { odds: (forcing - freedom) * BIT / 4, size: freedom * BIT / 4 }
}
