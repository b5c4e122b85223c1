//! The rounds of one graph.

use deepmate_board::{Geometry, Key, Position, Rules, hot};
use deepmate_model::{Distance, GraphProgress, Interval, NEVER, Node};

use super::{
    backward::{Backward, update_useful},
    collect::collect,
    expand::{Expansion, Leaf},
    forward::{Forward, Step},
    lower_bound::raise_lower_bounds,
    recost::recost,
    set::VertexSet,
    store::{Graph, VertexId},
    values::{Phase, Values},
};
use crate::{
    prover::Prover,
    searcher::Searcher,
    settings::Settings,
    tables::{intervals::Entry, view::TableView},
};

/// So many of the latest roots outlive a full graph.
const MOST_ROOTS: usize = 600;
const SMALLEST_ROUND: usize = 30;
/// A vertex in the passes takes about as long as this many moves in an expansion.
const PASS_NODES: u64 = 2;

/// The graph of one attacker under one set of draws. Its vertices do not depend on the root.
#[derive(Default)]
pub(crate) struct GraphSearch {
    pub(super) salt: Key,
    /// Whether its mates are kept from the table.
    is_private: bool,
    /// The bytes that it may fill, and whether another slice could get more.
    pub(super) room: usize,
    pub(super) may_grow: bool,
    pub(super) graph: Graph,
    /// The last is the present one.
    roots: Vec<VertexId>,
    limit: Distance,
    pub(super) forward: Forward,
    backward: Backward,
    /// The leaves that this round has expanded.
    pub(super) expansions: usize,
    /// Whether this round has added a vertex or an edge.
    pub(super) has_grown: bool,
    /// The expansions since the last passes over the whole graph; `None` if those are due.
    pub(super) since_whole: Option<usize>,
    /// The expansions until all open edges are costed again, if the guide learns.
    until_recost: usize,
    /// The vertices before this one have given their examples.
    pub(super) examined: usize,
    /// Vertices whose mates the table has not been told.
    pub(super) improved: Vec<VertexId>,
    /// The longest mate below the root, noted by passes that are made anyway.
    longest_side_line: Distance,
    is_exhausted: bool,
    /// Of the present [`Phase`].
    is_narrow: bool,
}

enum Task {
    Expand(Step, Leaf),
    /// The mate that the step's source wants is short enough for the prover.
    Decide(Step),
    NewRound,
    Finished,
}

impl GraphSearch {
    pub(super) fn new(salt: Key) -> GraphSearch {
        GraphSearch { salt, ..GraphSearch::default() }
    }

    /// A graph outside the pool, which may fill `room` bytes.
    pub fn within(room: usize, is_private: bool) -> GraphSearch {
        GraphSearch { room, is_private, ..GraphSearch::default() }
    }

    pub fn positions(&self) -> usize {
        self.graph.len()
    }

    pub fn progress(&self) -> GraphProgress {
        GraphProgress {
            positions: self.graph.len() as u64,
            longest_side_line: self.longest_side_line,
        }
    }

    fn note_side_line(&mut self, id: VertexId) {
        let vertex = &self.graph[id];
        if vertex.attacks && vertex.mate.is_proven() && id != self.root() {
            self.longest_side_line = self.longest_side_line.max(vertex.mate.within());
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.graph.bytes()
    }

    pub(super) fn contains(&self, position: &Position) -> bool {
        self.graph.find(&position.packed()).is_some()
    }

    /// Whether the last root has no edge left that is worth following.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// What the graph knows of a node that is not drawn.
    pub fn entry(&self, node: &Node) -> Entry {
        let Some(id) = self.graph.find(&node.position.packed()) else { return Entry::UNKNOWN };
        let (vertex, game_rules) = (&self.graph[id], node.draws.rules() == Rules::Game);
        let holds = Values::holds(game_rules, vertex.mate, node.position.counter())
            && (vertex.best.is_some() || !vertex.attacks);
        let at_most = if holds { vertex.mate.within() } else { NEVER };
        let at_least = vertex.at_least();
        Entry { interval: Interval { at_least, at_most }, best: vertex.best.filter(|_| holds) }
    }

    /// Makes `root` the root, unless it is.
    fn aim<G: Geometry>(&mut self, searcher: &mut Searcher<G>, values: Values, root: &Position) {
        let id = self.graph.find(&root.packed()).unwrap_or_else(|| {
            let mut expansion = Expansion::new();
            expansion.fill(searcher, values, &Leaf { position: *root, listed: None });
            self.add::<G>(values, root, 0, &mut expansion)
        });
        if self.roots.last() != Some(&id) || values.limit > self.limit {
            self.roots.retain(|&root| root != id);
            self.roots.drain(..self.roots.len().saturating_sub(MOST_ROOTS));
            self.roots.push(id);
            (self.since_whole, self.is_exhausted) = (None, false);
        }
        if self.since_whole.is_none() {
            self.end_round(searcher, values);
        }
        self.limit = values.limit;
    }

    pub(super) fn root(&self) -> VertexId {
        self.roots[self.roots.len() - 1]
    }

    #[inline(always)]
    fn next_task<G: Geometry>(
        &mut self,
        searcher: &mut Searcher<G>,
        values: Values,
        root: &Node,
    ) -> Task {
        let settings = values.settings;
        loop {
            if self.may_grow && self.bytes() > self.room {
                return Task::Finished;
            }
            let old = self.forward.visited.len().saturating_sub(self.expansions);
            let round = SMALLEST_ROUND.max(old * settings.graph_growth as usize / 100);
            let is_due = self.expansions >= round || self.bytes() > self.room;
            let step = if is_due {
                None
            } else {
                self.forward.next_leaf(&mut self.graph, values, usize::MAX)
            };
            let Some(step) = step else {
                self.end_round(searcher, values);
                let interval = self.entry(root).interval;
                let is_over =
                    self.is_exhausted || interval.is_exact() || interval.at_most <= values.limit;
                return if is_over { Task::Finished } else { Task::NewRound };
            };
            let source = self.forward.source(step);
            let vertex = &self.graph[source];
            if vertex.attacks && i32::from(vertex.wanted()) <= settings.graph_exact_depth {
                return Task::Decide(step);
            }
            let (position, edges) = (self.graph.position(source), self.graph.edges(source));
            let leaf = match edges[usize::from(step.edge)].m() {
                Some(m) => {
                    Leaf { position: position.play_on::<G>(m).with_counter(0), listed: None }
                }
                None => Leaf {
                    position,
                    listed: Some(edges.iter().filter_map(|edge| edge.m()).collect()),
                },
            };
            searcher.known.tables.intervals.prefetch(searcher.known.key(&leaf.position));
            match self.graph.find(&leaf.position.packed()).filter(|_| leaf.listed.is_none()) {
                Some(child) => self.link(values, step, child),
                None if settings.graph_recost > 0
                    && self.postpones::<G>(searcher, values, step, &position) => {}
                None => return Task::Expand(step, leaf),
            }
        }
    }

    /// The backward passes: over what the forward pass visited, and now and then over everything.
    fn end_round<G: Geometry>(&mut self, searcher: &mut Searcher<G>, mut values: Values) {
        let is_stuck = !self.has_grown;
        let is_full = self.bytes() > self.room && !self.may_grow;
        self.until_recost = self.until_recost.saturating_sub(self.expansions);
        let was_whole = self.since_whole == Some(0);
        let since_whole = self.since_whole.map(|count| count + self.expansions.max(1));
        self.since_whole =
            since_whole.filter(|&count| !is_stuck && !is_full && 3 * count < self.graph.len());
        let set = match self.since_whole {
            Some(_) => std::mem::take(&mut self.forward.visited),
            None => {
                if is_stuck && was_whole {
                    raise_lower_bounds(&mut self.graph);
                    self.is_exhausted = true;
                }
                (self.since_whole, self.is_narrow) = (Some(0), !self.is_narrow);
                values.phase = Phase::new(values.settings, self.is_narrow);
                // The two directions' working memory is too large to hold at once.
                self.forward = Forward::default();
                let set = self.reached();
                self.import(searcher.known, values, &set);
                if values.settings.graph_recost > 0 && self.until_recost == 0 {
                    recost(&mut self.graph, searcher, values, &set);
                    self.until_recost = set.len() * values.settings.graph_recost as usize / 100;
                }
                set
            }
        };
        searcher.nodes += PASS_NODES * set.len() as u64 + 1;
        self.backward.tally_edges(&self.graph, &set, values);
        self.backward.update_mates(&mut self.graph, &set, values, &mut self.improved);
        if self.since_whole == Some(0) {
            let root = self.root();
            update_useful(&mut self.graph, &set, root, values);
        }
        self.backward.update_costs(&mut self.graph, &set, values);
        self.forward.visited = set;
        self.export(searcher.known);
        if self.since_whole == Some(0) {
            self.backward = Backward::default();
        }
        if is_full {
            collect(&mut self.graph, &mut self.forward, values, &mut self.roots);
            self.examined = self.graph.len();
        }
        let root = self.root();
        self.forward.start(&mut self.graph, values, root);
        (self.expansions, self.has_grown) = (0, false);
    }

    /// Takes in what the other searches have put in the table.
    fn import(&mut self, known: TableView, values: Values, set: &VertexSet) {
        const AHEAD: usize = 8;
        self.longest_side_line = 0;
        for (slot, &id) in set.ids.iter().enumerate() {
            if let Some(&later) = set.ids.get(slot + AHEAD) {
                known.tables.intervals.prefetch(known.key(&self.graph.position(later)));
            }
            let position = self.graph.position(id);
            self.graph[id].look_up(known, values, &position);
            self.note_side_line(id);
        }
    }

    fn export(&mut self, known: TableView) {
        (0..self.improved.len()).for_each(|place| self.note_side_line(self.improved[place]));
        for id in self.improved.drain(..).filter(|_| !self.is_private) {
            let (vertex, position) = (&self.graph[id], self.graph.position(id));
            let within = vertex.mate.within();
            let entry = Entry { interval: Interval::mate_within(within), best: vertex.best };
            known.store(&position, known.key(&position), within, entry, 32 << within.min(8));
            if let Some(m) = vertex.best.filter(|_| vertex.attacks) {
                known.tables.killers.set(&position, m);
            }
        }
    }

    /// All that the root reaches, in the order of the ids, which is that of the memory.
    fn reached(&mut self) -> VertexSet {
        let (root, graph) = (self.root(), &mut self.graph);
        if self.roots.len() == 1 {
            return VertexSet::of(graph, graph.ids());
        }
        let (mut set, mut next) = (VertexSet::of(graph, [root]), 0);
        while let Some(&id) = set.ids.get(next) {
            for index in 0..graph.edges(id).len() {
                graph.edges(id)[index].child().inspect(|&child| _ = set.insert(graph, child));
            }
            next += 1;
        }
        set.ids.sort_unstable();
        VertexSet::of(graph, set.ids)
    }
}

/// Works on the graph until the slice ends, the graph is exhausted or it has decided whether `root`
/// is mated within `limit`.
#[inline(always)]
pub(crate) fn explore<G: Geometry>(
    graph: &mut GraphSearch,
    searcher: Searcher<G>,
    settings: &Settings,
    root: &Node,
    limit: Distance,
) -> u64 {
    hot!(G, {
        let game_rules = root.draws.rules() == Rules::Game;
        let phases = [false, true].map(|is_narrow| Phase::new(settings, is_narrow));
        let values_of = |graph: &GraphSearch| {
            let phase = phases[usize::from(graph.is_narrow)];
            Values { settings, phase, game_rules, limit }
        };
        let mut expansion = Expansion::new();
        let mut prover = Prover::new(searcher, settings);
        graph.aim(&mut prover.kernel.searcher, values_of(graph), &root.position.with_counter(0));
        while prover.kernel.searcher.poll().is_ok() {
            let (searcher, values) = (&mut prover.kernel.searcher, values_of(graph));
            match graph.next_task(searcher, values, root) {
                Task::Expand(step, leaf) => {
                    expansion.fill(searcher, values, &leaf);
                    searcher.nodes += 2 * PASS_NODES;
                    graph.accept::<G>(values, step, &leaf, &mut expansion);
                }
                Task::Decide(step) => graph.decide(&mut prover, values, step),
                Task::NewRound => {}
                Task::Finished => break,
            }
        }
        prover.kernel.searcher.report();
        prover.kernel.searcher.nodes
    })
}
