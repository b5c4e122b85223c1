//! One call to the solver: its nodes, and its stretches of search on one or more threads.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use deepmate_board::{Geometry, Move, WithGeometry};
use deepmate_model::{
    Distance, Interval, MAX_MATE, Method, Node, Outcome, Task, effort::MOST_GRAPH_THREADS,
};

use super::{resources::Resources, threads::side_by_side};
use crate::{
    control::{Control, Stopped},
    finder::Finder,
    graph::{GraphLease, GraphSearch, explore},
    prover::Prover,
    searcher::{Searcher, Slice},
    settings::Settings,
    tables::{intervals::Entry, view::TableView},
};

/// A call moves to the full tables after this many nodes.
const EASY_NODES: u64 = 750_000;
/// So many of the prover's nodes count as one of those: it stores little.
const PROVER_NODES: u64 = 8;
/// A shorter stretch of search is not worth starting threads for.
const PARALLEL_NODES: u64 = 30_000;

pub(crate) struct Context<'a> {
    pub resources: &'a Resources,
    pub control: &'a dyn Control,
    pub nodes: u64,
    /// Of those, the prover's.
    proving: u64,
    pub most_threads: usize,
    /// Of the first thread's graph.
    pub first_variant: usize,
    /// A line that may be the mate. The prover tries its attacks first.
    pub expected: &'a [Move],
    /// Of each attacker that has needed any.
    graphs: Vec<GraphLease<'a>>,
}

/// A search, and the length within which it looks for a mate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Search {
    Prover(Distance),
    Finder(Distance),
    Graph(Distance),
}

/// What one thread found in one slice.
#[derive(Clone, Copy)]
pub(crate) struct SliceResult {
    pub search: Search,
    pub entry: Entry,
    /// `u64::MAX` if the search sees no way on.
    pub proof_number: u64,
    pub nodes: u64,
}

impl<'a> Context<'a> {
    pub fn new(resources: &'a Resources, control: &'a dyn Control) -> Context<'a> {
        let (most_threads, first_variant) =
            (resources.threads, resources.settings.graph_variant as usize);
        Context {
            resources,
            control,
            nodes: 0,
            proving: 0,
            most_threads,
            first_variant,
            expected: &[],
            graphs: Vec::new(),
        }
    }

    /// Goes on with the graphs of earlier calls that hold the node.
    pub fn resume_graphs(&mut self, node: &Node) {
        let lacking = (0..MOST_GRAPH_THREADS).filter(|&thread| self.graph(node, thread).is_none());
        let held = self.resources.graphs.holding(node, lacking);
        self.graphs.extend(held);
    }

    pub fn graph(&self, node: &Node, thread: usize) -> Option<&Mutex<GraphSearch>> {
        let is_wanted = |lease: &&GraphLease| (lease.salt, lease.thread) == (node.salt(), thread);
        self.graphs.iter().find(is_wanted).map(|lease| &lease.graph)
    }

    fn prepare_graph(&mut self, node: &Node, thread: usize) {
        self.resume_graphs(node);
        if self.graph(node, thread).is_none() {
            self.graphs.push(self.resources.graphs.empty(
                node,
                thread,
                self.first_variant + thread,
            ));
        }
        let is_own = |lease: &&mut GraphLease| (lease.salt, lease.thread) == (node.salt(), thread);
        self.graphs.iter_mut().filter(is_own).for_each(GraphLease::make_room);
    }

    /// Builds an endgame table, if a search from the node has earned one with this much work.
    pub fn build_earned_table(&self, node: &Node, spent: u64) -> Result<(), Stopped> {
        let Some(endgames) = &self.resources.endgames else { return Ok(()) };
        let Some(material) = endgames.earned(&node.position, spent) else { return Ok(()) };
        let (control, nodes) = (self.control, self.nodes);
        let poll = |_| if control.should_stop(nodes) { Break(()) } else { Continue(()) };
        // A table that cannot be built only leaves more to search.
        let _ = endgames.tables.build(material, self.most_threads, &poll);
        self.check()
    }

    pub fn check(&self) -> Result<(), Stopped> {
        if self.control.should_stop(self.nodes) { Err(Stopped) } else { Ok(()) }
    }

    /// What the table and the graphs say of a mate within `depth`, without a search.
    pub fn peek(&self, node: &Node, depth: Distance) -> Entry {
        if node.is_drawn() {
            return Entry { interval: Interval::NO_MATE, best: None };
        }
        let known = self.resources.view(node);
        let entry = known.probe(&node.position, known.key(&node.position), depth);
        let graphs = self.graphs.iter().filter(|lease| lease.salt == node.salt());
        graphs
            .fold(entry, |entry, lease| entry.narrowed(GraphSearch::lock(&lease.graph).entry(node)))
    }

    pub fn run(&mut self, task: &Task) -> Outcome {
        // A task is part of something large.
        self.resources.grow();
        loop {
            let cap = self.control.depth_cap();
            let outcome = self.search(&task.node, task.depth.min(cap), task.method, u64::MAX);
            let was_narrowed = self.control.depth_cap() < cap.min(task.depth);
            if !was_narrowed || self.check().is_err() {
                return Outcome { nodes: self.nodes, ..outcome };
            }
        }
    }

    /// Runs one method on all threads for about `budget` nodes, or until decided or stopped.
    pub fn search(&mut self, node: &Node, depth: Distance, method: Method, budget: u64) -> Outcome {
        let (depth, start) = (depth.min(MAX_MATE), self.nodes);
        let (mut known, mut proof_number) = (self.resources.entry(node, depth), 1);
        if known.interval.decides(depth).is_none() {
            let search =
                if method == Method::Find { Search::Finder(depth) } else { Search::Prover(depth) };
            for found in self.slice(node, &vec![search; self.threads(budget, depth)], budget) {
                known = known.narrowed(found.entry);
                proof_number = proof_number.max(found.proof_number);
            }
        }
        let proof_number = match known.interval.decides(depth) {
            Some(true) => 0,
            Some(false) => u64::MAX,
            None => proof_number,
        };
        let Entry { interval, best } = known;
        Outcome { interval, best, proof_number, nodes: self.nodes - start }
    }

    /// How many threads a slice is worth.
    pub fn threads(&self, budget: u64, depth: Distance) -> usize {
        if budget >= PARALLEL_NODES && depth > 2 { self.most_threads } else { 1 }
    }

    /// Runs each search on a thread of its own, from a node that a glance does not decide. The
    /// first to finish ends the slice. Graph searches stand last, and each has a graph of its own.
    pub fn slice(&mut self, node: &Node, searches: &[Search], budget: u64) -> Vec<SliceResult> {
        if self.nodes - self.proving + self.proving / PROVER_NODES >= EASY_NODES {
            self.resources.grow();
        }
        let tree_threads =
            searches.iter().take_while(|search| !matches!(search, Search::Graph(_))).count();
        (0..searches.len() - tree_threads).for_each(|thread| self.prepare_graph(node, thread));
        let (Search::Prover(depth) | Search::Finder(depth) | Search::Graph(depth)) = searches[0];
        let slice = Slice {
            control: self.control,
            nodes: AtomicU64::new(self.nodes),
            ends_at: self.nodes.saturating_add(budget),
            depth_cap: depth.min(self.control.depth_cap()),
            is_over: AtomicBool::new(false),
            is_parallel: tree_threads > 1,
        };
        let (known, settings) = (self.resources.view(node), &self.resources.settings);
        let expected = self.expected;
        let run = |index: usize| {
            let graph = index.checked_sub(tree_threads).and_then(|thread| self.graph(node, thread));
            let search = searches[index];
            let work = Work { known, settings, graph, slice: &slice, node, search, expected };
            let found = node.position.board().dispatch(work);
            slice.is_over.store(true, Relaxed);
            found
        };
        let found = side_by_side(searches.len(), run);
        let nodes = slice.nodes.into_inner();
        if let Search::Prover(_) = searches[0] {
            self.proving += nodes - self.nodes;
        }
        self.nodes = nodes;
        found
    }
}

struct Work<'a> {
    known: TableView<'a>,
    settings: &'a Settings,
    graph: Option<&'a Mutex<GraphSearch>>,
    slice: &'a Slice<'a>,
    node: &'a Node,
    search: Search,
    expected: &'a [Move],
}

impl WithGeometry for Work<'_> {
    type Output = SliceResult;

    fn run<G: Geometry>(self) -> SliceResult {
        let Work { known, settings, node, search, .. } = self;
        let (position, key) = (&node.position, known.key(&node.position));
        let searcher = Searcher::<G>::new(known, self.slice);
        let (entry, proof_number, nodes) = match (search, self.graph) {
            (Search::Graph(limit), Some(graph)) => {
                let mut graph = GraphSearch::lock(graph);
                let nodes = explore(&mut graph, searcher, settings, node, limit);
                (graph.entry(node), if graph.is_exhausted() { u64::MAX } else { 1 }, nodes)
            }
            (Search::Finder(depth @ 3..), _) => {
                let mut finder = Finder::new(searcher, settings);
                let (promising, proof_number) = finder.find(position, depth);
                let entry = known.probe(position, key, depth);
                let best = if entry.interval.mate().is_some() {
                    entry.best
                } else {
                    promising.or(entry.best)
                };
                (Entry { best, ..entry }, proof_number, finder.nodes())
            }
            (Search::Prover(depth) | Search::Finder(depth) | Search::Graph(depth), _) => {
                let mut prover = Prover::new(searcher, settings);
                prover.kernel.replies.expect(self.expected);
                let entry = prover.deepen(position, key, depth);
                prover.kernel.searcher.report();
                (entry, 1, prover.kernel.searcher.nodes)
            }
        };
        SliceResult { search, entry, proof_number, nodes }
    }
}
