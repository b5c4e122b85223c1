//! What the forward pass does at a leaf: it adds a vertex, links one, waits, or has the prover decide.

use deepmate_board::{Geometry, Position};
use deepmate_model::MAX_MATE;

use super::{
    expand::{Expansion, Leaf},
    forward::Step,
    recost::cost_of,
    search::GraphSearch,
    store::VertexId,
    tally::Tally,
    values::Values,
};
use crate::{
    cost::{Cost, scaled},
    guide::{Judge, weights::Purpose},
    prover::Prover,
    searcher::Searcher,
    tables::intervals::Entry,
};

/// An expansion and its share of the passes take about as long as this many of the prover's nodes.
const EXPANSION_NODES: u64 = 400;
const MUCH_DEARER: Cost = 50;

impl GraphSearch {
    #[inline(always)]
    pub(super) fn add<G: Geometry>(
        &mut self,
        values: Values,
        position: &Position,
        useful: u8,
        expansion: &mut Expansion,
    ) -> VertexId {
        expansion.vertex.useful = useful;
        let id = self.graph.add(position.packed(), expansion.vertex);
        self.add_edges::<G>(id, 0, expansion);
        values.improve_mate(&mut self.graph, id);
        self.graph[id].cost = Tally::cost_of(&self.graph, id, values) as u16;
        id
    }

    #[inline(always)]
    fn add_edges<G: Geometry>(&mut self, id: VertexId, kept: usize, expansion: &mut Expansion) {
        let position = self.graph.position(id);
        self.graph.link_known(
            &mut expansion.edges,
            #[inline(always)]
            |m| position.play_on::<G>(m).packed(),
        );
        self.graph.extend_edges(id, kept, &expansion.edges);
    }

    /// Gives the step's edge its child, and lets the forward pass go on there.
    #[inline(always)]
    pub(super) fn link(&mut self, values: Values, step: Step, child: VertexId) {
        let edge = &mut self.graph.edges_mut(self.forward.source(step))[usize::from(step.edge)];
        let known = edge.leaf_mate();
        edge.link(child);
        if known.within() < self.graph[child].mate.within() {
            (self.graph[child].mate, self.graph[child].best) = (known, None);
        }
        self.has_grown = true;
        let is_news = self.graph[child].mate.within() < known.within();
        if is_news {
            self.forward.back_up(&mut self.graph, values, step.slot as usize, &mut self.improved);
        }
        if !is_news || self.graph[self.root()].mate.is_proven() {
            self.forward.visit(&mut self.graph, values, step, child);
        }
    }

    #[inline(always)]
    pub(super) fn accept<G: Geometry>(
        &mut self,
        values: Values,
        step: Step,
        leaf: &Leaf,
        expansion: &mut Expansion,
    ) {
        self.expansions += 1;
        if leaf.listed.is_some() {
            self.add_edges::<G>(self.forward.source(step), step.edge.into(), expansion);
            self.forward.resume(&self.graph, values, step);
            self.has_grown = true;
        } else {
            let source = self.forward.source(step);
            if self.graph[source].attacks {
                let [first, own] =
                    [0, step.edge.into()].map(|at| self.graph.edges(source)[at].cost);
                let toll = scaled(own.saturating_sub(first).into(), values.settings.graph_toll);
                expansion.vertex.toll = u8::try_from(toll).unwrap_or(u8::MAX);
            }
            let useful = self.graph[source].wanted_below();
            let child = self.add::<G>(values, &leaf.position, useful, expansion);
            self.link(values, step, child);
        }
    }

    /// Asks the guide again about an attack from `position` that is about to be followed. If it has
    /// become much dearer, the step waits.
    #[inline(always)]
    pub(super) fn postpones<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        step: Step,
        position: &Position,
    ) -> bool {
        let source = self.forward.source(step);
        let attacks = self.graph[source].attacks;
        let edge = &mut self.graph.edges_mut(source)[usize::from(step.edge)];
        let Some(m) = edge.m().filter(|_| attacks && edge.is_guess()) else { return false };
        let judge = Judge::new(values.settings.network(Purpose::Mates), position, true, MAX_MATE);
        let Some(cost) = cost_of(searcher, values, &judge, position, m) else { return false };
        let rise = cost - Cost::from(edge.cost);
        if rise > MUCH_DEARER {
            edge.cost = cost as u16;
            self.forward.postpone(step, rise);
            // A round must not seem stuck for this.
            self.has_grown = true;
        }
        rise > MUCH_DEARER
    }

    /// Near the mate every move looks good to the guide, and only the prover can tell that none is shorter.
    #[inline(always)]
    pub(super) fn decide<G: Geometry>(
        &mut self,
        prover: &mut Prover<G>,
        values: Values,
        step: Step,
    ) {
        let (id, start) = (self.forward.source(step), prover.kernel.searcher.nodes);
        let position = self.graph.position(id);
        let key = prover.kernel.searcher.known.key(&position);
        let Entry { interval, best } =
            prover.deepen(&position, key, self.graph[id].wanted().into());
        self.graph[id].raise(interval.at_least);
        self.graph[id].learn_mate(interval.at_most, best);
        let parent = self.forward.leave(step.slot as usize);
        self.forward.back_up(&mut self.graph, values, parent, &mut self.improved);
        self.expansions += 1 + ((prover.kernel.searcher.nodes - start) / EXPANSION_NODES) as usize;
        self.has_grown = true;
    }
}
