//! New first costs for the open edges, from a guide that has learned since they were made.

use deepmate_board::{Geometry, Move, MoveList, Position, hot};
use deepmate_model::MAX_MATE;

use super::{
    first_cost::first_cost, forward::Step, search::GraphSearch, set::VertexSet, store::Graph,
    values::Values,
};
use crate::{
    cost::Cost,
    guide::{Judge, activity::Activity, weights::Purpose},
    searcher::{Searcher, generate},
};

const MUCH_DEARER: Cost = 50;

/// `None` if the move ends the game.
#[inline(always)]
fn cost_of<G: Geometry>(
    searcher: &mut Searcher<G>,
    values: Values,
    judge: &Judge,
    position: &Position,
    m: Move,
) -> Option<Cost> {
    hot!(G, {
        let (child, attacks) =
            (searcher.play(position, m), position.turn() == searcher.known.attacker);
        let activity = Activity::of::<G>(&child, attacks)?;
        let guess = judge.weigh::<G>(m, &child, &activity);
        Some(first_cost(values.settings, attacks, guess, &activity))
    })
}

pub(super) fn recost<G: Geometry>(
    graph: &mut Graph,
    searcher: &mut Searcher<G>,
    values: Values,
    set: &VertexSet,
) {
    hot!(G, {
        let network = values.settings.network(Purpose::Mates);
        for &id in &set.ids {
            let edges = graph.edges(id);
            // A mate from the table has one edge, whose cost is no guess of the guide's.
            let is_imported = edges.first().is_some_and(|edge| edge.m().is_none());
            if is_imported
                || !Values::is_open(&graph[id])
                || !edges.iter().any(|edge| edge.is_guess())
            {
                continue;
            }
            // A large graph takes seconds, and old costs do no harm.
            if searcher.poll().is_err() {
                return;
            }
            let position = graph.position(id);
            let judge = Judge::new(network, &position, graph[id].attacks, MAX_MATE);
            let edges = graph.edges_mut(id);
            for index in 0..edges.len() {
                let mut moves = MoveList::new();
                match edges[index].m() {
                    _ if !edges[index].is_guess() => continue,
                    Some(m) => moves.push(m),
                    None => {
                        generate::<G>(&position, &mut moves);
                        moves.retain(|m| edges.iter().all(|edge| edge.m() != Some(*m)));
                    }
                }
                let costs =
                    moves.iter().filter_map(|&m| cost_of(searcher, values, &judge, &position, m));
                edges[index].cost = costs.min().map_or(edges[index].cost, |cost| cost as u16);
            }
        }
    })
}

impl GraphSearch {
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
}
