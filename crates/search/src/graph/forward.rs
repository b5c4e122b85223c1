//! The forward pass: from the root, along the edges in the order of their summed regret.
//!
//! An attack's regret is what it costs more than the cheapest one. A defence's is a part of what it
//! costs less than the dearest, since every defence must be mated but the dearest fails soonest.
//!
//! Threads that share a graph would all crowd to the same leaves, and the last would get poor ones.
//! So each favours other defences: all of those are needed, unlike the second-best attacks.

use std::hint::select_unpredictable;

use fastrand::Rng;

use super::{
    queue::BucketQueue,
    set::VertexSet,
    store::{Beyond, Graph},
    tally::{attack_cost, is_critical},
    values::Values,
    vertex::{Mate, VertexId},
};
use crate::cost::{Cost, HOPELESS, scaled};

/// An edge that the pass has come to.
#[derive(Clone, Copy)]
pub(super) struct Step {
    regret: Cost,
    /// Of the vertex that the edge leaves.
    pub slot: u32,
    pub edge: u16,
    /// The cost beyond the edge that the regret allows for.
    expected: u16,
    /// `NO_CHILD` for a leaf.
    child: VertexId,
}

const NO_CHILD: VertexId = VertexId::MAX;

/// How the pass came to a vertex.
#[derive(Clone, Copy)]
struct Arrival {
    /// The slot that it came from.
    from: u32,
    wanted_below: u8,
    /// Its costs are out of date, so its other edges wait for the next round.
    is_left: bool,
}

#[derive(Default)]
pub(super) struct Forward {
    pub visited: VertexSet,
    /// On a shared graph, it draws the defences that this thread favours.
    pub rng: Option<Rng>,
    /// For each slot.
    trail: Vec<Arrival>,
    steps: BucketQueue<Step>,
}

impl Forward {
    pub fn start(&mut self, graph: &Graph, values: Values, root: VertexId) {
        self.visited.clear(graph);
        self.trail.clear();
        self.steps.clear();
        let step =
            Step { regret: 0, slot: u32::MAX, edge: 0, expected: HOPELESS as u16, child: root };
        self.visit(graph, values, step, root);
    }

    /// The next edge that has no child. It gives up when `most` vertices have been visited.
    #[inline(always)]
    pub fn next_leaf(&mut self, graph: &Graph, values: Values, most: usize) -> Option<Step> {
        while self.visited.len() < most {
            let (_, step) = self.steps.pop()?;
            match step.child {
                _ if self.trail[step.slot as usize].is_left => {}
                NO_CHILD => return Some(step),
                child => self.visit(graph, values, step, child),
            }
        }
        None
    }

    #[inline(always)]
    pub fn root(&self) -> VertexId {
        self.visited.ids[0]
    }

    #[inline(always)]
    pub fn source(&self, step: Step) -> VertexId {
        self.visited.ids[step.slot as usize]
    }

    #[inline(always)]
    pub fn visit(&mut self, graph: &Graph, values: Values, step: Step, id: VertexId) {
        if let Some(parent) = self.trail.get(step.slot as usize) {
            graph[id].raise_useful(parent.wanted_below);
        }
        if !self.visited.insert(id) {
            return;
        }
        let slot = self.trail.len() as u32;
        let wanted_below = graph[id].wanted_below();
        self.trail.push(Arrival { from: step.slot, wanted_below, is_left: false });
        let cost = graph[id].cost();
        if cost < HOPELESS {
            let overrun = (cost - Cost::from(step.expected)).max(0);
            let regret = step.regret + scaled(overrun, values.settings.graph_overrun);
            self.offer(graph, values, slot, regret, cost, 0);
        }
    }

    /// Puts a step back, whose leaf has become dearer.
    #[inline(always)]
    pub fn postpone(&mut self, step: Step, rise: Cost) {
        let expected = step.expected.saturating_add(rise as u16);
        let step = Step { regret: step.regret + rise, expected, ..step };
        self.steps.push(u16::try_from(step.regret).unwrap_or(u16::MAX), step);
    }

    /// Offers the attacks that have taken the place of the step's edge.
    #[inline(always)]
    pub fn resume(&mut self, graph: &Graph, values: Values, step: Step) {
        let own = graph[self.source(step)].mate().moves;
        let cost = attack_cost(own, Mate::NONE.moves, step.expected.into(), values);
        self.offer(graph, values, step.slot, step.regret, cost, step.edge);
    }

    #[inline(always)]
    fn offer(
        &mut self,
        graph: &Graph,
        values: Values,
        slot: u32,
        regret: Cost,
        own: Cost,
        first: u16,
    ) {
        let id = self.visited.ids[slot as usize];
        let (vertex, settings) = (&graph[id], values.settings);
        let (attacks, own_mate, toll) = (vertex.attacks(), vertex.mate(), vertex.toll());
        let rng = self.rng.as_mut().filter(|_| !attacks);
        let favourite = rng.and_then(|rng| draw_defence(graph, values, id, rng));
        for (index, cell) in (first..).zip(&graph.cells(id)[first.into()..]) {
            let edge = cell.get();
            let Beyond { mate, cost } = graph.beyond(edge);
            if (cost == HOPELESS) | self.visited.has(edge.target()) {
                continue;
            }
            let (slack, expected) = if attacks {
                let slack = attack_cost(own_mate.moves, mate.moves, cost, values) - own;
                (slack.max(0), cost - slack.min(0))
            } else if is_critical(own_mate.moves, mate.moves) {
                let slack = (own - Cost::from(toll) - cost).max(0);
                let is_aside = favourite.is_some_and(|favourite| favourite != index);
                (
                    scaled(slack, values.phase.easier)
                        + settings.graph_focus * Cost::from(is_aside),
                    cost,
                )
            } else if own_mate.is_proven() {
                (
                    settings.graph_shorter * i32::from(own_mate.within() - mate.within())
                        + scaled((cost - own).max(0), settings.graph_overrun),
                    cost,
                )
            } else {
                continue;
            };
            let (regret, child) = (regret + slack, edge.child().unwrap_or(NO_CHILD));
            graph.prefetch_edges(select_unpredictable(child == NO_CHILD, id, child));
            let step = Step { regret, slot, edge: index, expected: expected as u16, child };
            self.steps.push(u16::try_from(step.regret).unwrap_or(u16::MAX), step);
        }
    }

    /// Hands a new mate below the slot's vertex back along the way that the pass came.
    #[inline(always)]
    pub fn back_up(
        &mut self,
        graph: &Graph,
        values: Values,
        mut slot: usize,
        improved: &mut Vec<VertexId>,
    ) {
        while let Some(&id) = self.visited.ids.get(slot)
            && values.improve_mate(graph, id)
        {
            improved.push(id);
            slot = self.leave(slot);
        }
    }

    /// Follows no more of a vertex's edges in this round. Returns the slot that the pass came from.
    #[inline(always)]
    pub fn leave(&mut self, slot: usize) -> usize {
        self.trail[slot].is_left = true;
        self.trail[slot].from as usize
    }
}

/// The edge of a critical defence, as a rule a dear one.
#[inline(always)]
fn draw_defence(graph: &Graph, values: Values, id: VertexId, rng: &mut Rng) -> Option<u16> {
    let own = graph[id].mate().moves;
    let defences = (0..).zip(graph.edges(id).map(|edge| graph.beyond(edge)));
    let critical = defences.filter(|(_, beyond)| is_critical(own, beyond.mate.moves));
    let most = values.settings.graph_scatter;
    Some(critical.max_by_key(|(_, beyond)| beyond.cost + rng.i32(0..=most))?.0)
}
