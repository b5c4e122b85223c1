//! What a vertex's edges say of its cost.

use std::hint::select_unpredictable;

use super::{
    store::{Beyond, Graph},
    values::Values,
    vertex::{Mate, Vertex, VertexId},
};
use crate::cost::{BIT, Cost, HOPELESS, exp, log, open, scaled};

/// Shares are counted in this cost's, which keeps them in the range of a float.
const UNIT: Cost = 100 * BIT;

/// The attacker's cheapest edge; or the dearest critical defence, and a part of the others.
#[derive(Clone, Copy)]
pub(super) struct Tally {
    shares: f32,
    /// The cheapest attack or the dearest defence so far.
    extreme: u16,
    /// The critical defences whose costs are still to come.
    awaited: u16,
    /// The length of the vertex's own mate.
    pub moves: u8,
    pub attacks: bool,
    toll: u8,
    pub is_final: bool,
}

impl Tally {
    #[inline(always)]
    pub fn new(vertex: &Vertex, moves: u8) -> Tally {
        let (attacks, toll) = (vertex.attacks(), vertex.toll());
        let extreme = if attacks { HOPELESS as u16 } else { 0 };
        Tally { shares: 0.0, extreme, awaited: 0, moves, attacks, toll, is_final: false }
    }

    /// The cost of a vertex by its children as they stand.
    #[inline(always)]
    pub fn cost_of(graph: &Graph, id: VertexId, values: Values) -> Cost {
        let mut tally = Tally::new(&graph[id], graph[id].mate().moves);
        for Beyond { mate, cost } in graph.edges(id).map(|edge| graph.beyond(edge)) {
            tally.add(mate.moves, cost, false, values);
        }
        if graph[id].is_open() { tally.cost(values) } else { HOPELESS }
    }

    /// Counts an edge with this mate and cost. If its cost `is_awaited`, [`Tally::receive`] brings that later.
    #[inline(always)]
    pub fn add(&mut self, moves: u8, cost: Cost, is_awaited: bool, values: Values) {
        if self.attacks {
            let cost = select_unpredictable(is_awaited, HOPELESS, cost);
            self.add_attack(moves, cost, values);
        } else {
            let is_critical = is_critical(self.moves, moves);
            self.awaited += u16::from(is_critical & is_awaited);
            self.add_defence(select_unpredictable(is_critical & !is_awaited, cost, 0));
        }
    }

    /// Whether this gives the vertex a cost, or a lower one.
    #[inline(always)]
    pub fn receive(&mut self, moves: u8, cost: Cost, values: Values) -> bool {
        if self.attacks {
            let old = self.extreme;
            self.add_attack(moves, cost, values);
            self.extreme < old
        } else if is_critical(self.moves, moves) {
            self.add_defence(cost);
            self.awaited -= 1;
            self.awaited == 0
        } else {
            false
        }
    }

    #[inline(always)]
    fn add_attack(&mut self, moves: u8, cost: Cost, values: Values) {
        self.extreme = self.extreme.min(attack_cost(self.moves, moves, cost, values) as u16);
    }

    /// A cost of 0 counts for nothing.
    #[inline(always)]
    fn add_defence(&mut self, cost: Cost) {
        self.extreme = self.extreme.max(cost as u16);
        self.shares += select_unpredictable(cost == 0, 0.0, exp(cost - UNIT));
    }

    #[inline(always)]
    pub fn cost(&self, values: Values) -> Cost {
        match Cost::from(self.extreme) {
            cheapest if self.attacks => cheapest,
            dearest @ 1..HOPELESS if self.awaited == 0 => {
                let others = (log(self.shares) + UNIT - dearest).max(0);
                open(dearest + scaled(others, values.phase.summing) + Cost::from(self.toll))
            }
            _ => HOPELESS,
        }
    }
}

/// Whether a defender's mate of `own` moves cannot improve unless one of `moves` below it does.
#[inline(always)]
pub(super) fn is_critical(own: u8, moves: u8) -> bool {
    moves >= own
}

/// What it costs to improve on an attacker's mate of `own` moves through an edge with this mate and cost.
#[inline(always)]
pub(super) fn attack_cost(own: u8, moves: u8, cost: Cost, values: Values) -> Cost {
    if own == Mate::NONE.moves {
        return cost;
    }
    let excess = values.phase.excess * (Cost::from(moves) + 1 - Cost::from(own)).max(0);
    let extra =
        select_unpredictable(moves == Mate::NONE.moves, values.settings.graph_novelty, excess);
    select_unpredictable(cost == HOPELESS, HOPELESS, open(cost + extra))
}
