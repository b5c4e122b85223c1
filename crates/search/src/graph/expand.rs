//! The first look at a position: its mates in one, and a guessed cost for each other move.

use arrayvec::ArrayVec;
use deepmate_board::{Geometry, MOST_MOVES, Move, MoveList, Position, hot};
use deepmate_model::{Distance, MAX_MATE, NEVER};

use super::{
    first_cost::first_cost,
    store::{Edge, Mate, Vertex},
    values::Values,
};
use crate::{
    guide::{Judge, activity::Activity, weights::Purpose},
    kernels::mate_in_one::mate_in_one,
    searcher::{Searcher, generate},
    tables::{intervals::Entry, view::TableView},
};

/// Up to this length, the table's bounds are those of every fifty-move counter that allows them.
const TABLE_DEPTH: Distance = 50;

/// A position to expand, with its counter at zero.
pub(super) struct Leaf {
    pub position: Position,
    /// If the position has a vertex: the attacks that have an edge, and need no other.
    pub listed: Option<Vec<Move>>,
}

pub(super) struct Expansion {
    pub vertex: Vertex,
    pub edges: ArrayVec<Edge, MOST_MOVES>,
}

impl Expansion {
    pub fn new() -> Expansion {
        Expansion { vertex: Vertex::new(true), edges: ArrayVec::new() }
    }

    #[inline(always)]
    pub fn fill<G: Geometry>(&mut self, searcher: &mut Searcher<G>, values: Values, leaf: &Leaf) {
        let position = &leaf.position;
        self.vertex = Vertex::new(position.turn() == searcher.known.attacker);
        self.edges.clear();
        let is_lost = position.cannot_mate(searcher.known.attacker)
            || match self.vertex.attacks {
                true => self.add_attacks(searcher, values, leaf).is_none(),
                false => self.add_defences(searcher, values, position).is_none(),
            };
        if is_lost {
            self.edges.clear();
            self.vertex.raise(NEVER);
        }
    }

    #[inline(always)]
    fn add_attacks<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        leaf: &Leaf,
    ) -> Option<()> {
        hot!(G, {
            let (known, settings, position) = (searcher.known, values.settings, &leaf.position);
            if leaf.listed.is_none() {
                if let Some(m) = mate_in_one::<G>(position) {
                    self.vertex.learn_mate(1, Some(m));
                    self.vertex.raise(1);
                    return Some(());
                }
                self.vertex.raise(2);
                self.vertex.look_up(known, values, position);
                if self.vertex.mate.is_proven() {
                    self.edges.push(Edge::new(None, false, settings.graph_imported, Mate::NONE));
                    return Some(());
                }
            }
            let listed = leaf.listed.as_deref().unwrap_or_default();
            let mut moves = MoveList::new();
            generate::<G>(position, &mut moves);
            let judge = Judge::new(settings.network(Purpose::Mates), position, true, MAX_MATE);
            for &m in moves.iter().filter(|m| !listed.contains(m)) {
                let child = searcher.play(position, m);
                // With no mate in one here, a defender without a move is stalemated.
                let Some(activity) = Activity::of::<G>(&child, true) else { continue };
                if !known.is_drawn(&child) {
                    self.add_edge::<G>(&judge, values, m, &child, &activity);
                }
            }
            self.edges.sort_unstable_by_key(|edge| edge.cost);
            // Most attacks are never followed, so the dearer ones share one edge until they are.
            let kept = (4 * listed.len()).max(settings.graph_edges as usize);
            if self.edges.len() > kept + 1 {
                self.edges[kept] = Edge::new(None, false, self.edges[kept].cost.into(), Mate::NONE);
                self.edges.truncate(kept + 1);
            }
            Some(())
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
                    let activity = Activity::of::<G>(&child, false)?;
                    self.add_edge::<G>(&judge, values, m, &child, &activity);
                }
            }
            self.vertex.look_up(known, values, position);
            if self.edges.is_empty() {
                self.vertex.learn_mate((!moves.is_empty()).into(), None);
            }
            Some(())
        })
    }

    #[inline(always)]
    fn add_edge<G: Geometry>(
        &mut self,
        judge: &Judge,
        values: Values,
        m: Move,
        child: &Position,
        activity: &Activity,
    ) {
        let guess = judge.weigh::<G>(m, child, activity);
        let cost = first_cost(values.settings, self.vertex.attacks, guess, activity);
        self.edges.push(Edge::new(Some(m), child.counter() == 0, cost, Mate::NONE));
    }
}

impl Vertex {
    /// Takes in what the table knows.
    #[inline(always)]
    pub fn look_up(&mut self, known: TableView, values: Values, position: &Position) {
        let depth = if values.game_rules { TABLE_DEPTH } else { MAX_MATE };
        let Entry { interval, best } = known.probe(position, known.key(position), depth);
        self.raise(interval.at_least);
        if interval.at_most <= depth.min(values.settings.graph_longest_import as Distance) {
            self.learn_mate(interval.at_most, best);
        }
    }

    #[inline(always)]
    pub fn learn_mate(&mut self, within: Distance, best: Option<Move>) {
        if within < self.mate.within() {
            (self.mate, self.best) = (Mate::of_length(within, self.attacks), best);
        }
    }
}
