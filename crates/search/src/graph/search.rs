//! One graph and its root, on which one or more threads run their rounds.

use std::{
    sync::{
        Mutex, RwLock,
        atomic::{AtomicBool, AtomicU16, AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use deepmate_board::{Geometry, Key, Position, Rules, hot};
use deepmate_model::{Distance, GraphProgress, Interval, NEVER, Node};

use super::{round::Round, store::Graph, values::Values, vertex::VertexId};
use crate::{
    lock::{read, write},
    prover::Prover,
    searcher::Searcher,
    settings::Settings,
    tables::{intervals::Entry, view::TableView},
};

/// For each vertex and each further thread: its stamps, and the working memory that the allocator
/// keeps for it.
const THREAD_BYTES: usize = 16;

/// The graph of one attacker under one set of draws. Its vertices do not depend on the root.
#[derive(Default)]
pub(crate) struct GraphSearch {
    pub(super) salt: Key,
    /// Whether its mates are kept from the table.
    is_private: bool,
    /// The bytes that it may fill, and whether another slice could get more.
    pub(super) room: usize,
    pub(super) may_grow: bool,
    /// Those that run rounds in the present slice.
    pub(super) threads: usize,
    pub(super) graph: Graph,
    /// The last is the present one.
    pub(super) roots: Vec<VertexId>,
    pub(super) limit: Distance,
    /// Held by the one round that may visit more than its thread's part of the graph.
    pub(super) wide_round: Mutex<()>,
    /// Whether all rounds must end, so that one thread can have the graph to itself.
    pub(super) is_upkeep_due: AtomicBool,
    /// Whether a thread has taken that on.
    pub(super) has_keeper: AtomicBool,
    /// Whether a new root or a graft calls for passes over the whole graph.
    pub(super) is_outdated: bool,
    /// The expansions since the last such passes, and whether a round since has found no leaf.
    pub(super) since_whole: AtomicUsize,
    pub(super) is_stuck: AtomicBool,
    /// The expansions until all open edges are costed again, if the guide learns.
    pub(super) until_recost: usize,
    /// The vertices before this one have given their examples.
    pub(super) examined: AtomicUsize,
    /// The longest mate below the root, noted by passes that are made anyway.
    pub(super) longest_side_line: AtomicU16,
    pub(super) is_exhausted: bool,
    /// Of the present [`Phase`](super::values::Phase).
    pub(super) is_narrow: AtomicBool,
}

impl GraphSearch {
    pub(super) fn new(salt: Key) -> GraphSearch {
        GraphSearch { salt, ..GraphSearch::default() }
    }

    /// A graph outside the pool, which one thread may fill up to `room` bytes.
    pub fn within(room: usize, is_private: bool) -> GraphSearch {
        GraphSearch { room, is_private, threads: 1, ..GraphSearch::default() }
    }

    pub fn positions(&self) -> usize {
        self.graph.len()
    }

    pub fn progress(&self) -> GraphProgress {
        GraphProgress {
            positions: self.graph.len() as u64,
            longest_side_line: self.longest_side_line.load(Relaxed),
        }
    }

    pub(super) fn note_side_line(&self, id: VertexId) {
        let (vertex, longest) = (&self.graph[id], self.longest_side_line.load(Relaxed));
        let within = vertex.mate().within();
        if vertex.attacks() && (longest + 1..NEVER).contains(&within) && id != self.root() {
            self.longest_side_line.fetch_max(within, Relaxed);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.graph.bytes() + THREAD_BYTES * self.threads.saturating_sub(1) * self.graph.len()
    }

    pub(super) fn contains(&self, position: &Position) -> bool {
        self.graph.find(&position.packed()).is_some()
    }

    pub(super) fn root(&self) -> VertexId {
        self.roots[self.roots.len() - 1]
    }

    /// Whether the last root has no edge left that is worth following.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted
    }

    /// What the graph knows of a node that is not drawn.
    pub fn entry(&self, node: &Node) -> Entry {
        let Some(id) = self.graph.find(&node.position.packed()) else { return Entry::UNKNOWN };
        let (vertex, game_rules) = (&self.graph[id], node.draws.rules() == Rules::Game);
        let (mate, best) = vertex.mate_and_best();
        let holds = Values::holds(game_rules, mate, node.position.counter())
            && (best.is_some() || !vertex.attacks());
        let at_most = if holds { mate.within() } else { NEVER };
        let at_least = vertex.at_least();
        Entry { interval: Interval { at_least, at_most }, best: best.filter(|_| holds) }
    }

    /// Tells the table of these vertices' mates.
    pub(super) fn export(&self, known: TableView, improved: impl Iterator<Item = VertexId>) {
        for id in improved.inspect(|&id| self.note_side_line(id)).filter(|_| !self.is_private) {
            let (vertex, position) = (&self.graph[id], self.graph.position(id));
            let (mate, best) = vertex.mate_and_best();
            let within = mate.within();
            let entry = Entry { interval: Interval::mate_within(within), best };
            known.store(&position, known.key(&position), within, entry, 32 << within.min(8));
            if let Some(m) = best.filter(|_| vertex.attacks()) {
                known.tables.killers.set(&position, m);
            }
        }
    }

    fn is_over(&self, root: &Node) -> bool {
        let interval = self.entry(root).interval;
        self.is_exhausted || interval.is_exact() || interval.at_most <= self.limit
    }

    /// Whether it needs a new slice, in which it gets more room.
    fn awaits_room(&self) -> bool {
        self.may_grow && self.bytes() > self.room
    }
}

/// Works on the graph until the slice ends, the graph is exhausted or it has decided whether `root`
/// is mated within `limit`. Other threads may do the same meanwhile.
#[inline(always)]
pub(crate) fn explore<G: Geometry>(
    shared: &RwLock<GraphSearch>,
    searcher: Searcher<G>,
    settings: &Settings,
    root: &Node,
    limit: Distance,
) -> u64 {
    hot!(G, {
        let values = Values::new(settings, root.draws.rules() == Rules::Game, limit);
        let (mut prover, mut round) = (Prover::new(searcher, settings), Round::default());
        let position = root.position.with_counter(0);
        if !read(shared).is_aimed_at(&position, limit) {
            write(shared).aim(&mut prover.kernel.searcher, values, &position);
        }
        let mut has_run = false;
        loop {
            let search = read(shared);
            if search.is_upkeep_due() {
                // One hold must not follow another for ever.
                if search.threads > 1 && prover.kernel.searcher.slice.is_spent() {
                    break;
                }
                // A second thread that waited to write would keep all rounds from going on.
                let is_first = !search.has_keeper.swap(true, Relaxed);
                drop(search);
                // The working memory of a round and of the whole passes is too large to hold at once.
                round = Round::default();
                if is_first {
                    GraphSearch::keep_up(shared, &mut prover.kernel.searcher, values);
                } else {
                    thread::yield_now();
                }
            } else if has_run && search.is_over(root)
                || search.awaits_room()
                || prover.kernel.searcher.poll().is_err()
            {
                break;
            } else {
                round.run(&search, &mut prover, values.in_phase(search.is_narrow.load(Relaxed)));
                has_run = true;
            }
        }
        prover.kernel.searcher.report();
        prover.kernel.searcher.nodes
    })
}
