//! One call to the solver: its nodes, and its stretches of search on one or more threads.

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
};

use deepmate_board::{Geometry, WithGeometry};
use deepmate_model::{Distance, MAX_MATE, Method, Node, Outcome, Task};

use super::resources::{Resources, STACK_BYTES};
use crate::{
    control::{Control, Stopped},
    finder::Finder,
    prover::Prover,
    searcher::{Searcher, Slice},
    settings::Settings,
    tables::{
        intervals::Entry,
        view::{TableView, narrowed},
    },
};

/// A call moves to the full tables after this many nodes.
const EASY_NODES: u64 = 1_000_000;
/// A shorter stretch of search is not worth starting threads for.
const PARALLEL_NODES: u64 = 100_000;

pub(crate) struct Context<'a> {
    pub resources: &'a Resources,
    pub control: &'a dyn Control,
    pub nodes: u64,
}

impl<'a> Context<'a> {
    pub fn new(resources: &'a Resources, control: &'a dyn Control) -> Context<'a> {
        Context { resources, control, nodes: 0 }
    }

    pub fn check(&self) -> Result<(), Stopped> {
        if self.control.should_stop(self.nodes) { Err(Stopped) } else { Ok(()) }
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

    /// Searches for about `budget` nodes, or until decided or stopped.
    pub fn search(&mut self, node: &Node, depth: Distance, method: Method, budget: u64) -> Outcome {
        let depth = depth.min(MAX_MATE);
        let start = self.nodes;
        if start >= EASY_NODES {
            self.resources.grow();
        }
        let mut known = self.resources.entry(node, depth);
        let mut proof_number = 1;
        if known.interval.decides(depth).is_none() {
            let threads =
                if budget >= PARALLEL_NODES && depth > 2 { self.resources.threads } else { 1 };
            let slice = Slice {
                control: self.control,
                nodes: AtomicU64::new(start),
                ends_at: start.saturating_add(budget),
                depth_cap: depth.min(self.control.depth_cap()),
                is_over: AtomicBool::new(false),
                is_parallel: threads > 1,
            };
            let work = Work {
                known: self.resources.view(node),
                settings: &self.resources.settings,
                slice: &slice,
                node,
                depth,
                method,
            };
            for (found, guess) in work.on_threads(threads) {
                let best = if found.interval.at_most <= known.interval.at_most {
                    found.best
                } else {
                    None
                };
                known = Entry {
                    interval: narrowed(known.interval, found.interval),
                    best: best.or(known.best),
                };
                proof_number = proof_number.max(guess);
            }
            self.nodes = slice.nodes.into_inner();
        }
        let proof_number = match known.interval.decides(depth) {
            Some(true) => 0,
            Some(false) => u64::MAX,
            None => proof_number,
        };
        Outcome {
            interval: known.interval,
            best: known.best,
            proof_number,
            nodes: self.nodes - start,
        }
    }
}

#[derive(Clone, Copy)]
struct Work<'a> {
    known: TableView<'a>,
    settings: &'a Settings,
    slice: &'a Slice<'a>,
    node: &'a Node,
    depth: Distance,
    method: Method,
}

impl Work<'_> {
    /// All threads search the same node; the first to finish ends the slice.
    fn on_threads(self, threads: usize) -> Vec<(Entry, u64)> {
        let search = move || {
            let found = self.node.position.board().dispatch(self);
            self.slice.is_over.store(true, Relaxed);
            found
        };
        if threads == 1 {
            return vec![search()];
        }
        thread::scope(|scope| {
            // A thread that the system refuses only leaves more for the others.
            let spawn =
                |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, search).ok();
            let helpers: Vec<_> = (1..threads).map_while(spawn).collect();
            let mut found = vec![search()];
            for helper in helpers {
                found.push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            found
        })
    }
}

impl WithGeometry for Work<'_> {
    /// What was found, and the proof number.
    type Output = (Entry, u64);

    fn run<G: Geometry>(self) -> (Entry, u64) {
        let (position, key) = (&self.node.position, self.known.key(&self.node.position));
        let searcher = Searcher::<G>::new(self.known, self.slice);
        let stored = || self.known.probe(position, key, self.depth);
        if self.method == Method::Find && self.depth > 2 {
            let (promising, proof_number) =
                Finder::new(searcher, self.settings).find(position, self.depth);
            let entry = stored();
            let best =
                if entry.interval.mate().is_some() { entry.best } else { promising.or(entry.best) };
            return (Entry { best, ..entry }, proof_number);
        }
        let mut prover = Prover::new(searcher, self.settings);
        let found = prover.deepen(position, key, self.depth);
        prover.kernel.searcher.report();
        (found.unwrap_or_else(|Stopped| stored()), 1)
    }
}
