//! Searching one position with the finder or the graph search, for examples.

use deepmate_lab::suite::KnownMate;
use deepmate_model::{Distance, MAX_MATE, Method, Node, Task, example::Example};
use deepmate_search::{
    NodeLimit, Solver,
    lab::{self, OPEN_DEPTH},
};
use fastrand::Rng;

#[derive(Clone, Copy)]
pub struct Found {
    pub mate: Distance,
    pub nodes: u64,
}

pub struct Attempt<'a> {
    solver: &'a mut Solver,
    /// For each search.
    nodes: u64,
    rng: &'a mut Rng,
    pub examples: Vec<Example>,
}

impl<'a> Attempt<'a> {
    pub fn new(solver: &'a mut Solver, nodes: u64, rng: &'a mut Rng) -> Self {
        Attempt { solver, nodes, rng, examples: Vec::new() }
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

    /// With the graph search, which asks with no depth.
    pub fn explore(&mut self, known: &KnownMate) -> Option<Found> {
        let (interval, nodes) = lab::graph_alone(self.solver, &known.root(), self.nodes);
        self.examples.extend(lab::graph_examples(self.solver, &known.root(), self.rng));
        interval.mate().map(|mate| Found { mate, nodes })
    }

    fn run_finder(&self, known: &KnownMate, nodes: u64) -> Option<Found> {
        let task = Task { node: known.root(), depth: known.mate, method: Method::Find };
        let outcome = self.solver.run(&task, &NodeLimit(nodes));
        let mate = outcome.interval.at_most;
        (mate <= known.mate).then_some(Found { mate, nodes: outcome.nodes })
    }

    /// What took more nodes teaches more.
    fn walk_proof(&mut self, node: &Node, depth: Distance, nodes: u64) {
        let walks = 3 * (nodes / 500 + 4).ilog2();
        self.examples.extend(lab::proof_examples(self.solver, node, depth, walks, self.rng));
    }
}
