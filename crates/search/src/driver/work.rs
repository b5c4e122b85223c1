//! What one thread does in one slice.

use std::sync::{Mutex, RwLock};

use deepmate_board::{Geometry, Move, WithGeometry};
use deepmate_model::{Distance, Node, effort::RootPart};
use fastrand::Rng;

use crate::{
    finder::Finder,
    graph::{GraphSearch, explore},
    learning::{learner::Learner, run::Learning},
    lock::{lock, read},
    prover::Prover,
    searcher::{Searcher, Slice},
    settings::Settings,
    tables::{intervals::Entry, view::TableView},
};

/// A search, and the length within which it looks for a mate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Search {
    Prover(Distance),
    Finder(Distance),
    Graph(Distance),
    Restarts(Distance),
}

impl Search {
    pub fn depth(self) -> Distance {
        let (Search::Prover(depth)
        | Search::Finder(depth)
        | Search::Graph(depth)
        | Search::Restarts(depth)) = self;
        depth
    }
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

#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub known: TableView<'a>,
    /// With the built-in weights.
    pub settings: &'a Settings,
    pub learner: Option<&'a Learner>,
    pub graph: Option<&'a RwLock<GraphSearch>>,
    /// Whether this is the thread that draws the graph's examples, at the end of the slice.
    pub examines: bool,
    pub slice: &'a Slice<'a>,
    pub node: &'a Node,
    pub search: Search,
    pub expected: &'a [Move],
    pub part: RootPart,
    /// Whether the prover has had enough work to learn from it.
    pub is_long_proof: bool,
    /// For restarts: the length of the best mate so far, the bytes for a graph, and a place for the
    /// graphs that have a better mate.
    pub mate: Distance,
    pub room: usize,
    pub proofs: &'a Mutex<Vec<GraphSearch>>,
}

impl WithGeometry for Work<'_> {
    type Output = SliceResult;

    fn run<G: Geometry>(self) -> SliceResult {
        let Work { known, slice, node, search, .. } = self;
        let (position, key) = (&node.position, known.key(&node.position));
        let mut searcher = Searcher::<G>::new(known, slice);
        let mut learning = self.learner.map(|learner| Learning {
            learner,
            known,
            slice,
            settings: self.settings,
            part: self.part,
            nodes: 0,
        });
        // Examples may have come from elsewhere.
        learning.iter_mut().for_each(|learning| learning.fit::<G>());
        let learned = self.learner.map(|learner| learner.settings(self.settings));
        let settings = learned.as_ref().unwrap_or(self.settings);
        let (entry, proof_number, nodes) = match (search, self.graph, learning) {
            (Search::Graph(limit), Some(graph), learning) => {
                let learning = learning.filter(|_| self.examines);
                let _hold = learning.is_some().then(|| slice.hold());
                searcher.ignores_holds = learning.is_some();
                let mut nodes = explore(graph, searcher, settings, node, limit);
                let entry = read(graph).entry(node);
                if let Some(mut learning) =
                    learning.filter(|_| entry.interval.decides(limit).is_none())
                {
                    learning.examine::<G>(graph, node);
                    nodes += learning.nodes;
                }
                (entry, if read(graph).is_exhausted() { u64::MAX } else { 1 }, nodes)
            }
            (Search::Restarts(limit), _, Some(mut learning)) => {
                let proof = learning.restart::<G>(node, limit, self.mate, self.room);
                let entry = known.probe(position, key, limit);
                let entry = proof.as_ref().map_or(entry, |proof| entry.narrowed(proof.entry(node)));
                lock(self.proofs).extend(proof);
                (entry, 1, learning.nodes)
            }
            (Search::Finder(depth @ 3..), ..) => {
                // The first finder's records hold the built-in guide's costs. Those of other machines
                // must not repeat it, so each has the learned guide and weights of its own.
                let rank = self.part.finders_rank() as u64;
                let mut rng = Rng::with_seed(key.with(rank).0 as u64);
                let drawn = (rank > 0).then(|| settings.clone().drawn(&mut rng));
                let mut finder = Finder::new(searcher, drawn.as_ref().unwrap_or(self.settings));
                let (promising, proof_number) = finder.find(position, depth);
                let entry = known.probe(position, key, depth);
                let best = if entry.interval.mate().is_some() {
                    entry.best
                } else {
                    promising.or(entry.best)
                };
                (Entry { best, ..entry }, proof_number, finder.nodes())
            }
            _ => {
                let learner = self.learner.filter(|_| self.is_long_proof);
                let teach = |examples| {
                    let network = &learner?.refutations;
                    network.add(examples, true);
                    network.fit::<G>(self.settings, &slice.is_over);
                    network.weights()
                };
                let mut prover = Prover::new(searcher, settings);
                if let Some(learner) = learner {
                    let (rng, schedule) = (learner.restarts().rng(), *lock(&learner.schedule));
                    prover.learn_with(&teach, rng, schedule, learner.refutations.example_count());
                }
                prover.kernel.replies.expect(self.expected);
                let entry = prover.deepen(position, key, search.depth());
                prover.kernel.searcher.report();
                learner.inspect(|learner| *lock(&learner.schedule) = prover.next_schedule());
                (entry, 1, prover.kernel.searcher.nodes)
            }
        };
        SliceResult { search, entry, proof_number, nodes }
    }
}
