//! The first look at a position: its mates in one, and a guessed cost for each other move.

use arrayvec::ArrayVec;
use deepmate_board::{Geometry, MOST_MOVES, Move, MoveList, Position, hot};
use deepmate_model::{Distance, MAX_MATE, NEVER};

use super::{
    edge::Edge,
    first_cost::guessed_edge,
    store::{Graph, NoSpace},
    tally::Tally,
    values::Values,
    vertex::{Vertex, VertexId},
};
use crate::{
    guide::{Judge, weights::Purpose},
    kernels::mate_in_one::mate_in_one,
    searcher::{Searcher, generate},
    tables::{intervals::Entry, view::TableView},
};

/// Up to this length, the table's bounds are those of every fifty-move counter that allows them.
const TABLE_DEPTH: Distance = 50;

#[derive(Default)]
pub(super) struct Expansion {
    pub vertex: Vertex,
    pub edges: ArrayVec<Edge, MOST_MOVES>,
}

impl Expansion {
    /// Looks at a position whose counter is at zero.
    #[inline(always)]
    pub fn fill<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        position: &Position,
        toll: u8,
    ) {
        self.vertex = Vertex::new(position.turn() == searcher.known.attacker, toll);
        self.edges.clear();
        let is_lost = position.cannot_mate(searcher.known.attacker)
            || !self.vertex.attacks() && self.add_defences(searcher, values, position).is_none();
        if is_lost {
            self.edges.clear();
            self.vertex.raise(NEVER);
        } else if self.vertex.attacks() {
            self.add_attacks(searcher, values, position);
        }
    }

    /// The position's vertex, which another thread may have added first.
    #[inline(always)]
    pub fn add_to<G: Geometry>(
        &mut self,
        graph: &Graph,
        values: Values,
        position: &Position,
    ) -> Result<VertexId, NoSpace> {
        self.link_known::<G>(graph, position);
        graph.add(
            position.packed(),
            &self.vertex,
            &self.edges,
            #[inline(always)]
            |id| {
                values.improve_mate(graph, id);
                graph[id].set_cost(Tally::cost_of(graph, id, values));
            },
        )
    }

    #[inline(always)]
    pub fn link_known<G: Geometry>(&mut self, graph: &Graph, position: &Position) {
        graph.link_known(
            &mut self.edges,
            #[inline(always)]
            |m| position.play_on::<G>(m).packed(),
        );
    }

    #[inline(always)]
    fn add_attacks<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        position: &Position,
    ) {
        if let Some(m) = mate_in_one::<G>(position) {
            self.vertex.learn_mate(1, Some(m));
            self.vertex.raise(1);
            return;
        }
        self.vertex.raise(2);
        self.vertex.look_up(searcher.known, values, position);
        if self.vertex.mate().is_proven() {
            self.edges.push(Edge::new(None, false, values.settings.graph_imported));
        } else {
            self.list_attacks(searcher, values, position, &[]);
        }
    }

    /// The edges that follow those of the `listed` attacks.
    #[inline(always)]
    pub fn list_attacks<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        position: &Position,
        listed: &[Move],
    ) {
        hot!(G, {
            let (known, settings) = (searcher.known, values.settings);
            self.edges.clear();
            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            let judge = Judge::new(settings.network(Purpose::Mates), position, true, MAX_MATE);
            for &m in moves.iter().filter(|m| !listed.contains(m)) {
                let child = searcher.play(position, m);
                if !known.is_drawn(&child) {
                    // With no mate in one here, a defender without a move is stalemated.
                    self.edges.extend(guessed_edge::<G>(settings, &judge, true, m, &child));
                }
            }
            self.edges.sort_unstable_by_key(|edge| edge.cost);
            // Most attacks are never followed, so the dearer ones share one edge until they are.
            let kept = (4 * listed.len()).max(settings.graph_edges as usize);
            if self.edges.len() > kept + 1 {
                self.edges[kept] = Edge::new(None, false, self.edges[kept].cost.into());
                self.edges.truncate(kept + 1);
            }
        })
    }

    /// `None` if the defender escapes for good.
    #[inline(always)]
    fn add_defences<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        position: &Position,
    ) -> Option<()> {
        hot!(G, {
            let (known, settings) = (searcher.known, values.settings);
            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            if moves.is_empty() && !position.is_check() {
                return None;
            }
            let judge = Judge::new(settings.network(Purpose::Mates), position, false, MAX_MATE);
            for &m in &moves {
                let child = searcher.play(position, m);
                if known.is_drawn(&child) {
                    return None;
                }
                if mate_in_one::<G>(&child).is_some() {
                    self.vertex.raise(1);
                } else {
                    self.edges.push(guessed_edge::<G>(settings, &judge, false, m, &child)?);
                }
            }
            self.vertex.look_up(known, values, position);
            if self.edges.is_empty() {
                self.vertex.learn_mate((!moves.is_empty()).into(), None);
            }
            Some(())
        })
    }
}

impl Vertex {
    /// Takes in what the table knows.
    #[inline(always)]
    pub fn look_up(&self, known: TableView, values: Values, position: &Position) {
        let depth = if values.game_rules { TABLE_DEPTH } else { MAX_MATE };
        let Entry { interval, best } = known.probe(position, known.key(position), depth);
        self.raise(interval.at_least);
        if interval.at_most <= depth.min(values.settings.graph_longest_import as Distance) {
            self.learn_mate(interval.at_most, best);
        }
    }
}
