//! One thread's round: the forward pass with all that it does at the leaves, and the backward passes.
//!
//! Threads run their rounds on one graph without waiting for each other. Each leaves to the others
//! the leaves that they have claimed, and so expands what would else have come in the next rounds.

use deepmate_board::{Geometry, Move, Position};
use deepmate_model::MAX_MATE;
use fastrand::Rng;

use super::{
    backward::Backward,
    edge::{Edge, EdgeCell},
    expand::Expansion,
    forward::{Forward, Step},
    recost::cost_of,
    search::GraphSearch,
    store::{Graph, NoSpace},
    values::Values,
    vertex::VertexId,
};
use crate::{
    cost::{Cost, scaled},
    guide::{Judge, weights::Purpose},
    prover::Prover,
    searcher::Searcher,
    tables::intervals::Entry,
};

/// A vertex in the passes takes about as long as this many moves in an expansion.
pub(super) const PASS_NODES: u64 = 2;
/// An expansion and its share of the passes take about as long as this many of the prover's nodes.
const EXPANSION_NODES: u64 = 400;
const SMALLEST_ROUND: i32 = 30;
/// Any number of threads may visit so many vertices at once.
const NARROW_ROUND: usize = 4096;
const MUCH_DEARER: Cost = 50;

/// Its memory serves one round after another.
#[derive(Default)]
pub(super) struct Round {
    forward: Forward,
    backward: Backward,
    expansion: Expansion,
    /// The leaves that it has come to, and those that it has expanded.
    leaves: usize,
    expansions: usize,
    /// Vertices whose mates the table has not been told.
    improved: Vec<VertexId>,
}

/// An edge with no child, which this thread has claimed.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    step: Step,
    source: VertexId,
    cell: &'a EdgeCell,
    edge: Edge,
}

impl Round {
    #[inline(always)]
    pub fn run<G: Geometry>(
        &mut self,
        search: &GraphSearch,
        prover: &mut Prover<G>,
        values: Values,
    ) {
        let graph = &search.graph;
        self.forward.rng = (search.threads > 1).then(Rng::new);
        self.forward.start(graph, values, search.root());
        (self.leaves, self.expansions) = (0, 0);
        // The memory is enough for one pass over much of the graph, but not for one on each thread.
        let (mut most, mut wide) = ((graph.capacity() / search.threads).max(NARROW_ROUND), None);
        while self.grow(search, prover, values, most)
            && let Ok(turn) = search.wide_round.try_lock()
        {
            (most, wide) = (usize::MAX, Some(turn));
        }
        let (searcher, visited) = (&mut prover.kernel.searcher, &self.forward.visited);
        if self.leaves > 0 {
            search.count_expansions(self.expansions.max(1));
        } else if visited.len() < most {
            search.note_stuck();
        }
        if search.are_whole_passes_due() {
            search.call_for_upkeep();
        } else {
            searcher.nodes += PASS_NODES * visited.len() as u64 + 1;
            self.backward.tally_edges(graph, visited, values);
            self.backward.update_mates(graph, visited, values, &mut self.improved);
            self.backward.update_costs(graph, visited, values);
        }
        search.export(searcher.known, self.improved.drain(..));
        if wide.is_some() {
            *self = Round::default();
        }
    }

    /// The forward pass. Says whether it has only stopped since it has visited `most` vertices.
    #[inline(always)]
    fn grow<G: Geometry>(
        &mut self,
        search: &GraphSearch,
        prover: &mut Prover<G>,
        values: Values,
        most: usize,
    ) -> bool {
        let graph = &search.graph;
        // What the other threads find meanwhile comes late, so more of them have shorter rounds.
        let shrunk = |size| (size as f32 / (search.threads as f32).sqrt()) as usize;
        let (smallest, growth) = (shrunk(SMALLEST_ROUND), shrunk(values.settings.graph_growth));
        while let Some(step) = self.forward.next_leaf(graph, values, most) {
            self.leaves += 1;
            if let Some(leaf) = self.claim(graph, step)
                && let Err(NoSpace) = self.follow(graph, prover, values, leaf)
            {
                leaf.cell.set(leaf.edge);
                search.call_for_upkeep();
            }
            let old = self.forward.visited.len().saturating_sub(self.expansions);
            if self.expansions >= smallest.max(old * growth / 100)
                || search.is_upkeep_due()
                || prover.kernel.searcher.poll().is_err()
            {
                return false;
            }
        }
        self.forward.visited.len() >= most
    }

    #[inline(always)]
    fn claim<'a>(&self, graph: &'a Graph, step: Step) -> Option<Leaf<'a>> {
        let source = self.forward.source(step);
        // The edge for all other attacks may have made way for none.
        let cell = graph.cells(source).get(usize::from(step.edge))?;
        Some(Leaf { step, source, cell, edge: cell.claim()? })
    }

    /// Ends the claim, unless it fails.
    #[inline(always)]
    fn follow<G: Geometry>(
        &mut self,
        graph: &Graph,
        prover: &mut Prover<G>,
        values: Values,
        leaf: Leaf,
    ) -> Result<(), NoSpace> {
        let (source, position) = (&graph[leaf.source], graph.position(leaf.source));
        if source.attacks() && i32::from(source.wanted()) <= values.settings.graph_exact_depth {
            self.decide(graph, prover, values, leaf, &position);
            return Ok(());
        }
        let searcher = &mut prover.kernel.searcher;
        let Some(m) = leaf.edge.m() else {
            return self.add_attacks(graph, searcher, values, leaf, &position);
        };
        let after = position.play_on::<G>(m).with_counter(0);
        searcher.known.tables.intervals.prefetch(searcher.known.key(&after));
        let child = match graph.find(&after.packed()) {
            Some(child) => child,
            None if source.attacks() && self.postpones(searcher, values, leaf, &position, m) => {
                return Ok(());
            }
            None => self.add_child(graph, searcher, values, leaf, &after)?,
        };
        self.link(graph, values, leaf, child);
        Ok(())
    }

    #[inline(always)]
    fn add_child<G: Geometry>(
        &mut self,
        graph: &Graph,
        searcher: &mut Searcher<G>,
        values: Values,
        leaf: Leaf,
        position: &Position,
    ) -> Result<VertexId, NoSpace> {
        let source = &graph[leaf.source];
        let cheapest = graph.cells(leaf.source)[0].get().cost;
        let rarity = if source.attacks() { leaf.edge.cost.saturating_sub(cheapest) } else { 0 };
        let toll = scaled(rarity.into(), values.settings.graph_toll);
        self.count_expansion(searcher);
        self.expansion.fill(searcher, values, position, u8::try_from(toll).unwrap_or(u8::MAX));
        self.expansion.vertex.set_useful(source.wanted_below());
        self.expansion.add_to::<G>(graph, values, position)
    }

    /// Replaces the edge for all other attacks. It stays claimed in its old place.
    #[inline(always)]
    fn add_attacks<G: Geometry>(
        &mut self,
        graph: &Graph,
        searcher: &mut Searcher<G>,
        values: Values,
        leaf: Leaf,
        position: &Position,
    ) -> Result<(), NoSpace> {
        let listed: Vec<Move> = graph.edges(leaf.source).filter_map(Edge::m).collect();
        self.count_expansion(searcher);
        self.expansion.list_attacks(searcher, values, position, &listed);
        self.expansion.link_known::<G>(graph, position);
        graph.extend_edges(leaf.source, listed.len(), &self.expansion.edges)?;
        self.forward.resume(graph, values, leaf.step);
        Ok(())
    }

    #[inline(always)]
    fn count_expansion<G: Geometry>(&mut self, searcher: &mut Searcher<G>) {
        searcher.nodes += 2 * PASS_NODES;
        self.expansions += 1;
    }

    /// Gives the edge its child, and lets the forward pass go on there.
    #[inline(always)]
    fn link(&mut self, graph: &Graph, values: Values, leaf: Leaf, child: VertexId) {
        let (known, mate) = (leaf.edge.leaf_mate(), graph[child].mate());
        if known.within() < mate.within() {
            graph[child].improve(known, None);
        }
        leaf.cell.set(leaf.edge.linked(child));
        let is_news = mate.within() < known.within();
        if is_news {
            self.forward.back_up(graph, values, leaf.step.slot as usize, &mut self.improved);
        }
        if !is_news || graph[self.forward.root()].mate().is_proven() {
            self.forward.visit(graph, values, leaf.step, child);
        }
    }

    /// Asks a guide that learns again about an attack from `position` that is about to be followed.
    /// If it has become much dearer, the step waits.
    #[inline(always)]
    fn postpones<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        Leaf { step, cell, edge, .. }: Leaf,
        position: &Position,
        m: Move,
    ) -> bool {
        if values.settings.graph_recost == 0 || !edge.is_guess() {
            return false;
        }
        let judge = Judge::new(values.settings.network(Purpose::Mates), position, true, MAX_MATE);
        let Some(cost) = cost_of(searcher, values, &judge, position, m) else { return false };
        let rise = cost - Cost::from(edge.cost);
        if rise > MUCH_DEARER {
            cell.set(edge.with_cost(cost));
            self.forward.postpone(step, rise);
        }
        rise > MUCH_DEARER
    }

    /// Near the mate every move looks good to the guide, and only the prover can tell that none is shorter.
    #[inline(always)]
    fn decide<G: Geometry>(
        &mut self,
        graph: &Graph,
        prover: &mut Prover<G>,
        values: Values,
        leaf: Leaf,
        position: &Position,
    ) {
        let (vertex, start) = (&graph[leaf.source], prover.kernel.searcher.nodes);
        let key = prover.kernel.searcher.known.key(position);
        let Entry { interval, best } = prover.deepen(position, key, vertex.wanted().into());
        vertex.raise(interval.at_least);
        vertex.learn_mate(interval.at_most, best);
        leaf.cell.set(leaf.edge);
        let parent = self.forward.leave(leaf.step.slot as usize);
        self.forward.back_up(graph, values, parent, &mut self.improved);
        self.expansions += 1 + ((prover.kernel.searcher.nodes - start) / EXPANSION_NODES) as usize;
    }
}
