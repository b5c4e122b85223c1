//! The forward pass: from the root, along the edges in the order of their summed regret.
//!
//! An attack's regret is what it costs more than the cheapest one. A defence's is a part of what it
//! costs less than the dearest, since every defence must be mated but the dearest fails soonest.

use super::{
    queue::BucketQueue,
    store::{Graph, Mate, VertexId, VertexSet},
    values::Values,
};
use crate::cost::{Cost, HOPELESS, scaled};

/// An edge that the pass has come to.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub regret: Cost,
    /// Of the vertex that the edge leaves.
    pub slot: u32,
    pub edge: u16,
    /// The cost beyond the edge that the regret allows for.
    expected: u16,
}

#[derive(Default)]
pub(super) struct Forward {
    pub visited: VertexSet,
    /// For each slot, the one that the pass came from, and whether its mate has improved since.
    trail: Vec<(u32, bool)>,
    steps: BucketQueue<Step>,
}

impl Forward {
    pub fn start(&mut self, graph: &mut Graph, values: Values, root: VertexId) {
        self.visited.0.clear();
        self.trail.clear();
        self.steps.clear();
        let step = Step { regret: 0, slot: u32::MAX, edge: 0, expected: HOPELESS as u16 };
        self.visit(graph, values, step, root);
    }

    /// The next edge that has no child. It gives up when `most` vertices have been visited.
    #[inline(always)]
    pub fn next_leaf(&mut self, graph: &mut Graph, values: Values, most: usize) -> Option<Step> {
        while self.visited.0.len() < most {
            let (_, step) = self.steps.pop()?;
            if self.trail[step.slot as usize].1 {
                continue;
            }
            match graph
                .edges(self.source(step))
                .get(usize::from(step.edge))
                .map(|edge| edge.child())
            {
                Some(Some(child)) => self.visit(graph, values, step, child),
                Some(None) => return Some(step),
                None => {}
            }
        }
        None
    }

    #[inline(always)]
    pub fn source(&self, step: Step) -> VertexId {
        self.visited.0[step.slot as usize]
    }

    #[inline(always)]
    pub fn visit(&mut self, graph: &mut Graph, values: Values, step: Step, id: VertexId) {
        if let Some(&parent) = self.visited.0.get(step.slot as usize) {
            graph[id].useful = graph[id].useful.max(graph[parent].wanted_below());
        }
        if !self.visited.insert(graph, id) {
            return;
        }
        self.trail.push((step.slot, false));
        let cost = Cost::from(graph[id].cost);
        if cost < HOPELESS {
            let overrun = (cost - Cost::from(step.expected)).max(0);
            let regret = step.regret + scaled(overrun, values.settings.graph_overrun);
            self.offer(graph, values, graph[id].slot, regret, cost, 0);
        }
    }

    /// Offers the attacks that have taken the place of the step's edge.
    #[inline(always)]
    pub fn resume(&mut self, graph: &Graph, values: Values, step: Step) {
        let vertex = &graph[self.source(step)];
        let cost = values.attack_cost(vertex, (Mate::NONE, step.expected.into()));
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
        let id = self.visited.0[slot as usize];
        let (vertex, settings) = (&graph[id], values.settings);
        for (index, &edge) in (first..).zip(&graph.edges(id)[first.into()..]) {
            let (mate, cost) = graph.beyond(edge);
            if cost == HOPELESS {
                continue;
            }
            if let Some(child) = edge.child()
                && self.visited.slot(graph, child).is_some()
            {
                continue;
            }
            let (slack, expected) = if vertex.attacks {
                let slack = values.attack_cost(vertex, (mate, cost)) - own;
                (slack.max(0), cost - slack.min(0))
            } else if Values::is_critical(vertex, mate) {
                let slack = (own - cost).max(0);
                (scaled(slack, settings.graph_easier), cost)
            } else if vertex.mate.is_proven() {
                (
                    settings.graph_shorter * i32::from(vertex.mate.within() - mate.within())
                        + scaled((cost - own).max(0), settings.graph_overrun),
                    cost,
                )
            } else {
                continue;
            };
            let step =
                Step { regret: regret + slack, slot, edge: index, expected: expected as u16 };
            self.steps.push(u16::try_from(step.regret).unwrap_or(u16::MAX), step);
        }
    }

    /// Hands a new mate beyond the step's edge back along the way that the pass came.
    #[inline(always)]
    pub fn back_up(
        &mut self,
        graph: &mut Graph,
        values: Values,
        step: Step,
        improved: &mut Vec<VertexId>,
    ) {
        let mut slot = step.slot as usize;
        while let Some(&id) = self.visited.0.get(slot)
            && values.improve_mate(graph, id)
        {
            improved.push(id);
            self.trail[slot].1 = true;
            slot = self.trail[slot].0 as usize;
        }
    }
}
