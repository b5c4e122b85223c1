//! New first costs for the open edges, from a guide that has learned since they were made.

use deepmate_board::{Geometry, Move, MoveList, Position, hot};
use deepmate_model::MAX_MATE;

use super::{edge::Edge, first_cost::guessed_edge, set::VertexSet, store::Graph, values::Values};
use crate::{
    cost::Cost,
    guide::{Judge, weights::Purpose},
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
        Some(guessed_edge::<G>(values.settings, judge, attacks, m, &child)?.cost.into())
    })
}

pub(super) fn recost<G: Geometry>(
    graph: &Graph,
    searcher: &mut Searcher<G>,
    values: Values,
    set: &VertexSet,
) {
    hot!(G, {
        let network = values.settings.network(Purpose::Mates);
        for &id in &set.ids {
            // A mate from the table has one edge, whose cost is no guess of the guide's.
            let is_imported = graph.edges(id).next().is_some_and(|edge| edge.m().is_none());
            if is_imported || !graph[id].is_open() || !graph.edges(id).any(Edge::is_guess) {
                continue;
            }
            // A large graph takes seconds, and old costs do no harm.
            if searcher.poll().is_err() || searcher.slice.is_spent() {
                return;
            }
            let position = graph.position(id);
            let judge = Judge::new(network, &position, graph[id].attacks(), MAX_MATE);
            for cell in graph.cells(id) {
                let Some(edge) = cell.get().is_guess().then(|| cell.claim()).flatten() else {
                    continue;
                };
                let mut moves = MoveList::new();
                match edge.m() {
                    Some(m) => moves.push(m),
                    None => {
                        generate::<G>(&position, &mut moves);
                        moves.retain(|m| graph.edges(id).all(|edge| edge.m() != Some(*m)));
                    }
                }
                let costs =
                    moves.iter().filter_map(|&m| cost_of(searcher, values, &judge, &position, m));
                cell.set(costs.min().map_or(edge, |cost| edge.with_cost(cost)));
            }
        }
    })
}
