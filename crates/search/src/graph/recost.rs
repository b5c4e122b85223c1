//! New first costs for the open edges, from a guide that has learned since they were made.

use deepmate_board::{Geometry, Move, MoveList, Position, hot};
use deepmate_model::MAX_MATE;

use super::{first_cost::first_cost, set::VertexSet, store::Graph, values::Values};
use crate::{
    cost::Cost,
    guide::{Judge, activity::Activity, weights::Purpose},
    searcher::{Searcher, generate},
};

/// `None` if the move ends the game.
#[inline(always)]
pub(super) fn cost_of<G: Geometry>(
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
