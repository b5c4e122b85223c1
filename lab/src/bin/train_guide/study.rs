//! Searching one position with the finder or the graph search, for lessons.

use deepmate_lab::suite::KnownMate;
use deepmate_model::{Distance, MAX_MATE, Method, Node, Task};
use deepmate_search::{
    NodeLimit, Solver,
    lab::{self, OPEN_DEPTH},
};
use fastrand::Rng;

use crate::{failures::failures, lesson::Lesson, walk::Walker};

/// A position of a graph takes about this many nodes.
const POSITION_NODES: u64 = 20;
/// A graph that has not mated its root is still learned from, if it has a mate of this length.
const SIDE_LINE: Distance = 7;
const LEAST_FAILURES: usize = 10;

#[derive(Clone, Copy)]
pub struct Found {
    pub mate: Distance,
    pub nodes: u64,
}

pub struct Study<'a> {
    solver: &'a mut Solver,
    problem: usize,
    /// For each search.
    nodes: u64,
    rng: &'a mut Rng,
    pub lessons: Vec<Lesson>,
}

impl<'a> Study<'a> {
    pub fn new(solver: &'a mut Solver, problem: usize, nodes: u64, rng: &'a mut Rng) -> Self {
        Study { solver, problem, nodes, rng, lessons: Vec::new() }
    }

    /// With the finder, for a mate whose length is known.
    pub fn find(&mut self, known: &KnownMate) -> Option<Found> {
        self.solver.clear();
        let found = self.run_finder(known, self.nodes)?;
        self.walk_proof(&known.root(), found.mate, found.nodes);
        Some(found)
    }

    /// With the finder, for ever shorter mates.
    pub fn shorten(&mut self, mut known: KnownMate) -> Option<Found> {
        let (mut left, mut shortest) = (self.nodes, None);
        self.solver.clear();
        while let Some(found) = self.run_finder(&known, left).filter(|found| found.mate > 3) {
            if known.mate > OPEN_DEPTH {
                self.walk_proof(&known.root(), MAX_MATE, found.nodes);
            }
            (left, shortest) = (left.saturating_sub(found.nodes), Some(found));
            known.mate = found.mate - 1;
        }
        shortest.inspect(|found| self.walk_proof(&known.root(), found.mate, found.nodes))
    }

    /// With the graph search, which asks with no depth. Where its work came to nothing, it gives
    /// about as many lessons as its proof does.
    pub fn explore(&mut self, known: &KnownMate) -> Option<Found> {
        let (root, before) = (known.root(), self.lessons.len());
        let mate = lab::graph_alone(self.solver, &root, self.nodes).mate();
        let graph = lab::explored(self.solver, &root);
        let nodes = graph.len() as u64 * POSITION_NODES;
        let longest = graph.iter().max_by_key(|vertex| vertex.mate);
        if mate.is_some() {
            self.walk_proof(&root, MAX_MATE, nodes);
        } else if let Some(longest) = longest.filter(|vertex| vertex.mate >= Some(SIDE_LINE)) {
            self.walk_proof(&known.node(longest.position), MAX_MATE, 0);
        }
        let count = (self.lessons.len() - before).max(LEAST_FAILURES);
        let failures = failures(self.solver, self.problem, known, &graph, count, self.rng);
        self.lessons.extend(failures);
        mate.map(|mate| Found { mate, nodes })
    }

    fn run_finder(&self, known: &KnownMate, nodes: u64) -> Option<Found> {
        let task = Task { node: known.root(), depth: known.mate, method: Method::Find };
        let outcome = self.solver.run(&task, &NodeLimit(nodes));
        let mate = outcome.interval.at_most;
        (mate <= known.mate).then_some(Found { mate, nodes: outcome.nodes })
    }

    /// What took more nodes teaches more.
    fn walk_proof(&mut self, node: &Node, depth: Distance, nodes: u64) {
        let mut walker = Walker::new(self.solver, self.problem, self.rng);
        for _ in 0..3 * (nodes / 500 + 4).ilog2() {
            walker.walk_proof(node.clone(), depth);
        }
        self.lessons.extend(walker.lessons);
    }
}
