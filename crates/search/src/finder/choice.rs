//! Which move to follow from a record, and for how long.

use crate::{
    cost::{Cost, HOPELESS, PROVEN, exp, log, open, scaled},
    settings::Settings,
    tables::proof_numbers::{Edge, Record},
};

/// A visit ends when its cost leaves `floor..=ceiling`.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub floor: Cost,
    pub ceiling: Cost,
}

pub(super) struct Choice {
    pub index: usize,
    pub edge: Edge,
    /// Of the whole position.
    pub cost: Cost,
    /// How much better the edge is than the runner-up.
    lead: Cost,
}

impl Choice {
    /// The attacker's cheapest edge or the defender's dearest. `busy` has a bit for each edge that
    /// another thread is following. `None` if the record is empty, or all its defences are mated.
    #[inline(always)]
    pub fn of(record: &Record, attacks: bool, busy: u32, settings: &Settings) -> Option<Choice> {
        let edges = record.edges();
        let (mut index, mut best, mut second) = (usize::MAX, Cost::MAX, 4 * HOPELESS);
        for (place, edge) in edges.iter().enumerate() {
            let crowding = (busy >> place & 1) as Cost * settings.crowding;
            let rank = match edge.cost() {
                HOPELESS => {
                    if attacks {
                        2 * HOPELESS
                    } else {
                        -2 * HOPELESS
                    }
                }
                cost if attacks => crowding + cost,
                // The defences that did not fit get their turn when the record is made again.
                cost if cost == PROVEN || edge.m().is_none() => continue,
                cost => crowding - cost,
            };
            second = second.min(rank.max(best));
            if rank < best {
                (index, best) = (place, rank);
            }
        }
        let edge = *edges.get(index)?;
        let cost =
            if attacks || edge.cost() == HOPELESS { edge.cost() } else { sum(edges, settings) };
        Some(Choice { index, edge, cost, lead: second - best })
    }

    /// The window below the edge: within the position's own, and not far past the runner-up.
    #[inline(always)]
    pub fn narrow(&self, window: Window, attacks: bool, settings: &Settings) -> Window {
        let (mut rise, mut fall) = (window.ceiling - self.cost, self.cost - window.floor);
        if attacks {
            rise = rise.min(self.lead + settings.margin);
        } else {
            fall = fall.min(self.lead + settings.defence_margin);
        }
        let below = open(self.edge.cost() - self.edge.toll());
        Window { floor: below - fall, ceiling: (below + rise).min(HOPELESS - 1) }
    }
}

/// The cost of mating every defence.
#[inline(always)]
fn sum(edges: &[Edge], settings: &Settings) -> Cost {
    let dearest = edges.iter().fold(PROVEN, |dearest, edge| dearest.max(edge.cost()));
    let mut shares = 0.0;
    for edge in edges {
        shares += if edge.cost() == PROVEN { 0.0 } else { exp(edge.cost() - dearest) };
    }
    open(dearest + scaled(log(shares), settings.summing))
}
