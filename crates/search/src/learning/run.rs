//! One thread's part in a search that learns: restarts, and the examples of each graph.

use std::sync::{RwLock, atomic::Ordering::Relaxed};

use deepmate_board::Geometry;
use deepmate_model::{Distance, MAX_MATE, Node, effort::RootPart, example::Example};
use fastrand::Rng;

use super::{
    learner::Learner,
    restart::{Restart, Subject},
    walk::{Walker, size_of_mate},
};
use crate::{
    finder::Finder,
    graph::{GraphSearch, explore},
    lock::{into_inner, read},
    searcher::{Searcher, Slice},
    settings::Settings,
    tables::view::TableView,
};

/// What a restart costs before its first node.
const START_NODES: u64 = 1000;
/// Fewer new positions of the first graph are not worth a pass over all of it.
const LEAST_POSITIONS: usize = 5000;
/// So many positions are passed over in the time of a node.
const POSITIONS_PER_NODE: u64 = 4;
/// What a graph of the problem gives each time that it is examined.
const WALKS: usize = 20;
const FAILURES: usize = 450;
const SIDE_LINES: usize = 8;
const FINDER_WALKS: usize = 4;
/// A variation that has failed still gives this many examples.
const LEAST_FAILURES: usize = 10;

pub(crate) struct Learning<'a> {
    pub learner: &'a Learner,
    pub known: TableView<'a>,
    pub slice: &'a Slice<'a>,
    /// With the built-in weights.
    pub settings: &'a Settings,
    pub part: RootPart,
    pub nodes: u64,
}

impl Learning<'_> {
    /// Runs restarts until the slice ends or the root has a better mate than `known`. If a graph
    /// has found that, it is returned.
    pub fn restart<G: Geometry>(
        &mut self,
        root: &Node,
        limit: Distance,
        mut known: Distance,
        room: usize,
    ) -> Option<GraphSearch> {
        let in_table = |this: &Self| {
            this.known.probe(&root.position, this.known.key(&root.position), limit).interval
        };
        known = known.min(in_table(self).at_most);
        loop {
            let settings = self.learner.settings(self.settings);
            let mut restart =
                self.learner.restarts().next(root, limit, known, settings, room, self.part);
            if !self.advance::<G>(&mut restart) {
                self.learner.restarts().pause(restart);
                return None;
            }
            self.learner.restarts().end(&restart);
            self.examine_restart::<G>(&mut restart);
            let graph = restart.graph.map(into_inner).filter(|graph| {
                let interval = graph.entry(root).interval;
                restart.subject == Subject::Graph
                    && (interval.at_most < known || interval.decides(limit).is_some())
            });
            let interval = in_table(self);
            if graph.is_some()
                || interval.at_most < known
                || interval.decides(limit).is_some()
                || self.slice.has_ended()
            {
                return graph;
            }
        }
    }

    /// Says whether the restart is over.
    fn advance<G: Geometry>(&mut self, restart: &mut Restart) -> bool {
        let mut searcher = Searcher::<G>::new(self.known, self.slice);
        searcher.most_nodes = restart.nodes_left;
        let Restart { node, limit, settings, graph, salt, .. } = restart;
        let (nodes, is_decided) = match graph {
            Some(graph) => {
                let nodes = explore(graph, searcher, settings, node, *limit);
                let graph = read(graph);
                let is_decided = graph.entry(node).interval.decides(*limit).is_some();
                (nodes, is_decided || graph.is_exhausted())
            }
            None => {
                let mut finder = Finder::new(searcher, settings);
                finder.salt = *salt;
                let (_, proof_number) = finder.find(&node.position, *limit);
                (finder.nodes(), proof_number == u64::MAX)
            }
        };
        self.nodes += nodes;
        self.spend(START_NODES);
        restart.nodes_left = restart.nodes_left.saturating_sub(nodes + START_NODES);
        is_decided || restart.nodes_left == 0
    }

    fn spend(&mut self, nodes: u64) {
        self.nodes += nodes;
        self.slice.nodes.fetch_add(nodes, Relaxed);
    }

    fn examine_restart<G: Geometry>(&mut self, restart: &mut Restart) {
        let Restart { node, limit, rng, .. } = restart;
        let examples = match restart.graph.as_ref().map(read).as_deref() {
            Some(graph) if restart.subject == Subject::Graph => {
                self.examples_of_problem(graph, node, rng)
            }
            Some(graph) => {
                let (examples, nodes) = examples_of_variation(self.known, graph, node, rng);
                self.spend(nodes);
                examples
            }
            None => {
                let mut walker = Walker::new(self.known, None, rng);
                walker.salt = restart.salt;
                (0..FINDER_WALKS).for_each(|_| _ = walker.walk_proof(node.clone(), *limit));
                self.spend(walker.nodes);
                walker.examples
            }
        };
        self.learn::<G>(examples);
    }

    /// Learns from what the first graph has done since it was last examined.
    pub fn examine<G: Geometry>(&mut self, graph: &RwLock<GraphSearch>, root: &Node) {
        // The passes over a large graph would hold a stop up for seconds.
        let is_stopped = || self.slice.control.should_stop(self.slice.nodes.load(Relaxed));
        if read(graph).unexamined() >= LEAST_POSITIONS && !is_stopped() {
            let mut rng = self.learner.restarts().rng();
            let examples = self.examples_of_problem(&read(graph), root, &mut rng);
            self.learn::<G>(examples);
        }
    }

    fn examples_of_problem(
        &mut self,
        graph: &GraphSearch,
        root: &Node,
        rng: &mut Rng,
    ) -> Vec<Example> {
        let (mut examples, nodes) = walk_proofs(self.known, graph, root, WALKS, rng);
        let work = graph.take_recent_work();
        examples.extend(work.failures(FAILURES, size_of_mate, rng));
        self.learner.restarts().add_side_lines(work.side_lines(SIDE_LINES, rng));
        self.spend(nodes);
        examples
    }

    fn learn<G: Geometry>(&mut self, examples: Vec<Example>) {
        self.learner.mates.add(examples, true);
        self.fit::<G>();
    }

    pub fn fit<G: Geometry>(&mut self) {
        if self.part.is_trainer() {
            self.spend(self.learner.mates.fit::<G>(self.settings, &self.slice.is_over));
        }
    }
}

/// With the work in nodes, as the next.
fn walk_proofs(
    known: TableView,
    graph: &GraphSearch,
    root: &Node,
    walks: usize,
    rng: &mut Rng,
) -> (Vec<Example>, u64) {
    let starts = graph.draw_mates(walks, rng);
    let mut walker = Walker::new(known, Some(graph), rng);
    for position in starts {
        walker.walk_proof(root.at(position), MAX_MATE);
    }
    (walker.examples, walker.nodes + graph.positions() as u64 / POSITIONS_PER_NODE)
}

/// A variation's failures may be due to its change, so it gives about as many as its proofs give examples.
pub(crate) fn examples_of_variation(
    known: TableView,
    graph: &GraphSearch,
    root: &Node,
    rng: &mut Rng,
) -> (Vec<Example>, u64) {
    let walks = if graph.entry(root).interval.mate().is_some() {
        2 * (graph.positions() / 25 + 2).ilog2() as usize
    } else {
        4
    };
    let (mut examples, nodes) = walk_proofs(known, graph, root, walks, rng);
    let count = examples.len().max(LEAST_FAILURES);
    examples.extend(graph.take_recent_work().failures(count, size_of_mate, rng));
    (examples, nodes)
}
