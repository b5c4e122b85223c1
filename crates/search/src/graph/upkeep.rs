//! What one thread does for all on a graph: a new root, more space, and the passes over all of it.

use std::{
    mem::take,
    sync::{RwLock, atomic::Ordering::Relaxed},
};

use deepmate_board::{Geometry, Position};
use deepmate_model::Distance;

use super::{
    backward::{Backward, update_useful},
    collect::collect,
    expand::Expansion,
    lower_bound::raise_lower_bounds,
    recost::recost,
    round::PASS_NODES,
    search::GraphSearch,
    set::VertexSet,
    values::Values,
};
use crate::{
    cost::HOPELESS,
    lock::{read, write},
    searcher::Searcher,
    tables::view::TableView,
};

/// So many of the latest roots outlive a full graph.
const MOST_ROOTS: usize = 600;
/// Space is reserved for at least so many vertices at a time.
const LEAST_SPACE: usize = 256;
/// What a vertex takes with its edges, or rather more.
const BYTES_WITH_EDGES: usize = 256;

struct WholePasses {
    set: VertexSet,
    /// Whether the open edges are costed again first.
    has_recost: bool,
}

impl GraphSearch {
    #[inline(always)]
    pub(super) fn is_upkeep_due(&self) -> bool {
        self.is_upkeep_due.load(Relaxed)
    }

    pub(super) fn call_for_upkeep(&self) {
        self.is_upkeep_due.store(true, Relaxed);
    }

    pub(super) fn count_expansions(&self, count: usize) {
        self.since_whole.fetch_add(count, Relaxed);
    }

    /// A round has found no leaf.
    pub(super) fn note_stuck(&self) {
        self.is_stuck.store(true, Relaxed);
    }

    pub(super) fn are_whole_passes_due(&self) -> bool {
        self.is_outdated
            || self.is_stuck.load(Relaxed)
            || self.is_full()
            || self.since_whole.load(Relaxed) * (100 + self.growth())
                >= self.graph.len() * self.growth()
    }

    /// In hundredths: the growth from one pass over the whole graph to the next. One thread makes
    /// that, and must be done before the others have grown so much.
    fn growth(&self) -> usize {
        (8 * self.threads).max(50)
    }

    fn is_full(&self) -> bool {
        !self.may_grow && self.bytes() > self.room
    }

    pub(super) fn is_aimed_at(&self, root: &Position, limit: Distance) -> bool {
        let is_root = |id| self.roots.last() == Some(&id);
        limit == self.limit && self.graph.find(&root.packed()).is_some_and(is_root)
    }

    /// Makes `root` the root, unless it is.
    pub(super) fn aim<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        root: &Position,
    ) {
        let id = self.graph.find(&root.packed()).unwrap_or_else(|| {
            let mut expansion = Expansion::default();
            expansion.fill(searcher, values, root, 0);
            self.graph.reserve(1);
            expansion.add_to::<G>(&self.graph, values, root).expect("there is space for one")
        });
        if self.roots.last() != Some(&id) || values.limit > self.limit {
            self.roots.retain(|&root| root != id);
            self.roots.drain(..self.roots.len().saturating_sub(MOST_ROOTS));
            self.roots.push(id);
            self.is_exhausted = false;
            self.outdate();
        }
        self.limit = values.limit;
    }

    pub(super) fn outdate(&mut self) {
        (self.is_outdated, self.is_stuck) = (true, false.into());
        self.call_for_upkeep();
    }

    /// Does what is due. Other threads' rounds go on beside the passes over the whole graph, unless
    /// they have no costs to go by or no room.
    pub(super) fn keep_up<G: Geometry>(
        shared: &RwLock<GraphSearch>,
        searcher: &mut Searcher<G>,
        values: Values,
    ) {
        let _hold = searcher.slice.hold();
        let mut search = write(shared);
        let is_alone = search.threads == 1
            || *search.is_stuck.get_mut()
            || search.graph[search.root()].cost() == HOPELESS
            || search.is_full();
        let mut passes = search.are_whole_passes_due().then(|| search.begin_passes(values));
        if let Some(passes) = passes.take_if(|_| is_alone) {
            search.pass_over_all(searcher, values, passes);
            search.collect_if_full(values);
        }
        search.reserve();
        search.is_upkeep_due = false.into();
        // Downgrading the lock may leave readers waiting. Only the keeper writes, so this is as good.
        drop(search);
        let search = read(shared);
        search.has_keeper.store(false, Relaxed);
        if let Some(passes) = passes {
            // A round that finds no leaf meanwhile must not count as the end.
            search.count_expansions(1);
            search.pass_over_all(searcher, values, passes);
        }
    }

    fn begin_passes(&mut self, values: Values) -> WholePasses {
        let expansions = take(self.since_whole.get_mut());
        if take(self.is_stuck.get_mut()) && expansions == 0 {
            raise_lower_bounds(&self.graph);
            self.is_exhausted = true;
        }
        self.is_outdated = false;
        self.until_recost = self.until_recost.saturating_sub(expansions);
        let (set, growth) = (self.reached(), values.settings.graph_recost as usize);
        let has_recost = growth > 0 && self.until_recost == 0;
        if has_recost {
            self.until_recost = set.len() * growth / 100;
        }
        WholePasses { set, has_recost }
    }

    fn collect_if_full(&mut self, values: Values) {
        if self.is_full() {
            collect(&mut self.graph, values.in_phase(*self.is_narrow.get_mut()), &mut self.roots);
            self.examined = self.graph.len().into();
        }
    }

    /// Up to the next passes over the whole graph.
    fn reserve(&mut self) {
        let fitting = self.room.saturating_sub(self.bytes()) / BYTES_WITH_EDGES;
        self.graph.reserve(fitting.min(self.graph.len() * self.growth() / 100).max(LEAST_SPACE));
    }

    fn pass_over_all<G: Geometry>(
        &self,
        searcher: &mut Searcher<G>,
        values: Values,
        WholePasses { set, has_recost }: WholePasses,
    ) {
        let is_narrow = !self.is_narrow.load(Relaxed);
        let (graph, values) = (&self.graph, values.in_phase(is_narrow));
        self.import(searcher.known, values, &set);
        if has_recost {
            recost(graph, searcher, values, &set);
        }
        searcher.nodes += PASS_NODES * set.len() as u64 + 1;
        let (mut backward, mut improved) = (Backward::default(), Vec::new());
        backward.tally_edges(graph, &set, values);
        backward.update_mates(graph, &set, values, &mut improved);
        update_useful(graph, &set, self.root(), values);
        self.is_narrow.store(is_narrow, Relaxed);
        backward.update_costs(graph, &set, values);
        self.export(searcher.known, improved.into_iter());
    }

    /// Takes in what the other searches have put in the table.
    fn import(&self, known: TableView, values: Values, set: &VertexSet) {
        const AHEAD: usize = 8;
        self.longest_side_line.store(0, Relaxed);
        for (slot, &id) in set.ids.iter().enumerate() {
            if let Some(&later) = set.ids.get(slot + AHEAD) {
                known.tables.intervals.prefetch(known.key(&self.graph.position(later)));
            }
            self.graph[id].look_up(known, values, &self.graph.position(id));
            self.note_side_line(id);
        }
    }

    /// All that the root reaches, in the order of the ids, which is that of the memory.
    fn reached(&self) -> VertexSet {
        let graph = &self.graph;
        if self.roots.len() == 1 {
            return VertexSet::of(graph, graph.ids());
        }
        let (mut set, mut next) = (VertexSet::of(graph, [self.root()]), 0);
        while let Some(&id) = set.ids.get(next) {
            graph.children(id).for_each(|child| _ = set.insert(child));
            next += 1;
        }
        set.ids.sort_unstable();
        VertexSet::of(graph, set.ids)
    }
}
