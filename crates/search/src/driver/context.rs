//! One call to the solver: its nodes, and its stretches of search on one or more threads.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use deepmate_board::{Key, Move};
use deepmate_model::{
    Distance, Interval, MAX_MATE, Method, NEVER, Node, Outcome, Task, effort::RootPart,
};

use super::{
    resources::Resources,
    threads::side_by_side,
    work::{Search, SliceResult, Work},
};
use crate::{
    control::{Control, Stopped},
    graph::{GraphLease, GraphSearch},
    learning::learner::Learner,
    lock::read,
    searcher::Slice,
    tables::intervals::Entry,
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
    /// Whether the prover learns from its first node on.
    is_long_proof: bool,
    pub part: RootPart,
    /// A line that may be the mate. The prover tries its attacks first.
    pub expected: &'a [Move],
    /// Of each attacker that has needed any.
    graphs: Vec<GraphLease<'a>>,
    learners: Vec<Arc<Learner>>,
}

impl<'a> Context<'a> {
    pub fn new(resources: &'a Resources, control: &'a dyn Control) -> Context<'a> {
        Context {
            resources,
            control,
            nodes: 0,
            proving: 0,
            most_threads: resources.threads,
            is_long_proof: false,
            part: RootPart::default(),
            expected: &[],
            graphs: Vec::new(),
            learners: Vec::new(),
        }
    }

    /// Goes on with the graph of an earlier call that holds the node, and with what was learned of it.
    pub fn resume(&mut self, node: &Node) {
        if self.graph(node).is_none() {
            self.graphs.extend(self.resources.graphs.holding(node));
        }
        if self.learner(node).is_none() {
            self.learners.extend(self.resources.learners.find(node.key()));
        }
    }

    pub fn graph(&self, node: &Node) -> Option<&RwLock<GraphSearch>> {
        self.graphs.iter().find(|lease| lease.salt == node.salt()).map(|lease| &lease.graph)
    }

    fn prepare_graph(&mut self, node: &Node, threads: usize) -> &mut GraphSearch {
        self.resume(node);
        let place = self.graphs.iter().position(|lease| lease.salt == node.salt());
        let place = place.unwrap_or_else(|| {
            self.graphs.push(self.resources.graphs.empty(node));
            self.graphs.len() - 1
        });
        self.graphs[place].make_room(threads);
        self.graphs[place].get()
    }

    pub fn learner(&self, node: &Node) -> Option<&Arc<Learner>> {
        self.learners.iter().find(|learner| learner.salt == node.salt())
    }

    /// From now on, all searches for the node's attacker have a guide that learns.
    pub fn begin_learning(&mut self, node: &Node) {
        if self.learner(node).is_none() {
            let seed = self.resources.settings.seed as usize;
            self.learners.push(self.resources.learners.begin(node.key(), node.salt(), seed));
        }
    }

    /// The prover goes on with what it has learned at other nodes below a root.
    pub fn join_long_proof(&mut self, root: Key, node: &Node) {
        self.learners.push(self.resources.learners.begin(root, node.salt(), 0));
        self.is_long_proof = true;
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
        let entry = self.resources.probe(node, depth);
        let graphs = self.graphs.iter().filter(|lease| lease.salt == node.salt());
        graphs.fold(entry, |entry, lease| entry.narrowed(read(&lease.graph).entry(node)))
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
    /// first to finish ends the slice. Graph searches come last.
    pub fn slice(&mut self, node: &Node, searches: &[Search], budget: u64) -> Vec<SliceResult> {
        if self.nodes - self.proving + self.proving / PROVER_NODES >= EASY_NODES {
            self.resources.grow();
        }
        let count = |is_meant: fn(&&Search) -> bool| searches.iter().filter(is_meant).count();
        let graphs = count(|search| matches!(search, Search::Graph(_)));
        let restarts = count(|search| matches!(search, Search::Restarts(_)));
        if graphs > 0 {
            self.prepare_graph(node, graphs);
        }
        let is_long_proof = self.is_long_proof
            || self.proving >= 1000 * self.resources.settings.trials_start as u64;
        if is_long_proof && matches!(searches[0], Search::Prover(_)) {
            self.begin_learning(node);
        }
        let (mut mate, mut room) = (NEVER, 0);
        if restarts > 0 {
            self.begin_learning(node);
            mate = self.peek(node, MAX_MATE).interval.at_most;
            let spare = if self.part.copy > 0 { self.resources.graphs.bytes() * 3 / 4 } else { 0 };
            room = self.resources.learners.room(spare) / self.most_threads;
        }
        let slice = Slice {
            nodes: AtomicU64::new(self.nodes),
            ends_at: self.nodes.saturating_add(budget),
            depth_cap: searches[0].depth().min(self.control.depth_cap()),
            is_parallel: searches.len() - graphs - restarts > 1,
            ..Slice::new(self.control)
        };
        let proofs = Mutex::default();
        let work = Work {
            known: self.resources.view(node),
            settings: &self.resources.settings,
            learner: self.learner(node).map(Arc::as_ref),
            graph: self.graph(node),
            examines: false,
            slice: &slice,
            node,
            search: searches[0],
            expected: self.expected,
            part: self.part,
            is_long_proof,
            mate,
            room,
            proofs: &proofs,
        };
        let found = side_by_side(searches.len(), |index| {
            let (search, examines) = (searches[index], index + 1 == searches.len());
            let found = node.position.board().dispatch(Work { search, examines, ..work });
            slice.is_over.store(true, Relaxed);
            found
        });
        for proof in proofs.into_inner().expect("no holder of this lock panics") {
            self.prepare_graph(node, 1).graft(&proof, &node.position);
        }
        let nodes = slice.nodes.into_inner();
        if let Search::Prover(_) = searches[0] {
            self.proving += nodes - self.nodes;
        }
        self.nodes = nodes;
        found
    }
}
