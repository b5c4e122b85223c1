//! The memory and the threads that all calls to one solver share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use deepmate_model::{Distance, Node};

use crate::{
    graph::GraphPool,
    learning::learner::Learners,
    settings::Settings,
    tables::{
        endgames::Endgames,
        export_queue::ExportQueue,
        intervals::{Entry, narrowed},
        memory::{HashError, MAX_HASH_MB},
        set::Tables,
        view::TableView,
    },
};

pub const MAX_THREADS: usize = 1024;
/// The stack that a thread needs to search.
pub const STACK_BYTES: usize = 16 << 20;

const STARTER_MB: usize = 8;
/// With so many, the restarts need more of the memory.
const MANY_THREADS: usize = 6;

pub(crate) struct Resources {
    /// Easy problems never pay for the pages of the full tables. Once paid for, those stay in use.
    starter: Tables,
    full: Tables,
    has_grown: AtomicBool,
    pub exports: ExportQueue,
    pub graphs: GraphPool,
    pub learners: Learners,
    pub endgames: Option<Endgames>,
    pub threads: usize,
    pub settings: Settings,
}

impl Resources {
    pub fn new(hash_mb: usize, threads: usize) -> Result<Resources, HashError> {
        if !(1..=MAX_HASH_MB).contains(&hash_mb) {
            return Err(HashError::OutOfRange(hash_mb));
        }
        let eighth = (hash_mb << 20) / 8;
        let for_restarts = if threads < MANY_THREADS { eighth } else { 2 * eighth };
        Ok(Resources {
            starter: Tables::new(STARTER_MB.min(hash_mb) << 20)?,
            full: Tables::new(4 * eighth)?,
            has_grown: AtomicBool::new(false),
            exports: ExportQueue::new(),
            endgames: None,
            graphs: GraphPool::new(4 * eighth - for_restarts),
            learners: Learners::new(for_restarts),
            threads: threads.clamp(1, MAX_THREADS),
            settings: Settings::default(),
        })
    }

    pub fn clear(&mut self) {
        self.starter.clear();
        if *self.has_grown.get_mut() {
            self.full.clear();
        }
        self.graphs.clear();
        self.learners.forget_idle();
        self.exports.take();
    }

    pub fn tables(&self) -> &Tables {
        if self.has_grown.load(Relaxed) { &self.full } else { &self.starter }
    }

    /// Moves to the full tables, with the costliest entries so far.
    pub fn grow(&self) {
        if self.has_grown.load(Relaxed) {
            return;
        }
        if let Err(contradiction) = self.full.intervals.store_all(&self.exports.bounds()) {
            panic!("{contradiction}");
        }
        self.has_grown.store(true, Relaxed);
    }

    pub fn view<'a>(&'a self, node: &'a Node) -> TableView<'a> {
        TableView::new(self.tables(), &self.exports, self.endgames.as_ref(), node)
    }

    /// What the table and a glance say of a mate within `depth`.
    pub fn entry(&self, node: &Node, depth: Distance) -> Entry {
        let glance = node.at_a_glance();
        if glance.is_exact() {
            return Entry { interval: glance, best: None };
        }
        let entry = self.probe(node, depth);
        Entry { interval: narrowed(entry.interval, glance), ..entry }
    }

    /// What the table alone says of it.
    pub fn probe(&self, node: &Node, depth: Distance) -> Entry {
        let known = self.view(node);
        known.probe(&node.position, known.key(&node.position), depth)
    }

    pub fn store(&self, node: &Node, depth: Distance, entry: Entry, work: u64) {
        let known = self.view(node);
        known.store(&node.position, known.key(&node.position), depth, entry, work);
    }
}
