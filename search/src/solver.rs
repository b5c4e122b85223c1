//! The solver: its memory, and all that it can be asked.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use deepmate_board::Move;
use deepmate_model::{
    Answer, Bound, Contradiction, Distance, Interval, Node, Outcome, Problem, Strategy, Task,
};

use crate::{
    control::Control,
    finder::{plans::Plans, record_key, records::Records},
    hunt::Hunt,
    memory::HashError,
    offers::Offers,
    prover::{Busy, FirstOrder},
    searcher::Knowledge,
    session::Session,
    settings::Settings,
    table::{Entry, Table},
};

pub const MAX_HASH_MB: usize = 1 << 18;
pub const MAX_THREADS: usize = 1024;
/// The stack that a thread needs to search.
pub const STACK_BYTES: usize = 16 << 20;

const STARTER_MB: usize = 4;
const PREFETCHED_BOUNDS: usize = 12;

pub(crate) struct Tables {
    pub intervals: Table,
    pub records: Records,
    pub plans: Plans,
    pub busy: Busy,
}

impl Tables {
    fn new(bytes: usize) -> Result<Tables, HashError> {
        Ok(Tables {
            intervals: Table::new(bytes / 2)?,
            records: Records::new(bytes / 2)?,
            plans: Plans::new(),
            busy: Busy::new(),
        })
    }

    fn clear(&mut self) {
        self.intervals.clear();
        self.records.clear();
        self.plans = Plans::new();
    }
}

/// Tables that outlive each question, and the threads to search with. Any number of callers may
/// ask one solver at once. With one thread and one caller, the same questions take the same nodes.
pub struct Solver {
    /// Easy problems never pay for the pages of the full tables. Once paid for, those stay in use.
    starter: Tables,
    full: Tables,
    has_grown: AtomicBool,
    pub(crate) offers: Offers,
    pub(crate) fortress_turn: Mutex<()>,
    threads: usize,
    pub(crate) settings: Settings,
}

impl Solver {
    pub fn new(hash_mb: usize, threads: usize) -> Result<Solver, HashError> {
        if !(1..=MAX_HASH_MB).contains(&hash_mb) {
            return Err(HashError::OutOfRange(hash_mb));
        }
        Ok(Solver {
            starter: Tables::new(STARTER_MB.min(hash_mb) << 20)?,
            full: Tables::new(hash_mb << 20)?,
            has_grown: AtomicBool::new(false),
            offers: Offers::new(),
            fortress_turn: Mutex::default(),
            threads: threads.clamp(1, MAX_THREADS),
            settings: Settings::default(),
        })
    }

    /// Forgets everything.
    pub fn clear(&mut self) {
        self.starter.clear();
        if *self.has_grown.get_mut() {
            self.full.clear();
        }
        self.take_costly_bounds();
    }

    /// Forgets everything, and pays now for the pages that a search would touch first.
    pub fn warm_up(&mut self) {
        self.grow();
        self.clear();
    }

    /// Lets what is stored give way to a new job. [`Solver::solve`] does this itself.
    pub fn age(&self) {
        self.tables().intervals.age();
    }

    /// Answers a problem, looking at both sides. When stopped, it returns the best answer so far.
    pub fn solve(&self, problem: &Problem, control: &dyn Control) -> Answer {
        self.age();
        Session::new(self, control).solve(problem)
    }

    /// Works on a task until it is decided, the finder gives up, or the control stops it.
    /// If the control's depth cap falls below the task's depth, the cap is decided instead.
    pub fn run(&self, task: &Task, control: &dyn Control) -> Outcome {
        Session::new(self, control).run(task)
    }

    /// The exact distance if it is at most `within`; else an interval that rules that out.
    /// `None` if stopped.
    pub fn distance(
        &self,
        node: &Node,
        within: Distance,
        control: &dyn Control,
    ) -> Option<Interval> {
        let mut session = Session::new(self, control);
        let mut hunt = Hunt::new(node.clone());
        while hunt.is_open(within) {
            hunt.advance(&mut session, within).ok()?;
        }
        Some(hunt.interval)
    }

    /// The main line of the mate that `known` holds, searching again where the table has lost it.
    /// If `known` is exact, both sides play best. If not, the line may prove a shorter mate than
    /// `known.at_most`: its length is the longest defence. `None` if stopped, or if `known` is false.
    pub fn line(&self, node: &Node, known: Interval, control: &dyn Control) -> Option<Vec<Move>> {
        Session::new(self, control).line(node, known).ok()
    }

    /// The attacker's moves of a whole proof of a mate within `within`, searching where the table
    /// has none. `None` if stopped, or if there is no such mate.
    pub fn strategy(
        &self,
        node: &Node,
        within: Distance,
        control: &dyn Control,
    ) -> Option<Strategy> {
        Session::new(self, control).strategy(node, within).ok()
    }

    /// The costly entries made since the last call, for other machines to [`Solver::learn`].
    pub fn take_costly_bounds(&self) -> Vec<Bound> {
        self.offers.take()
    }

    /// Trusts entries from a solver of the same version.
    pub fn learn(&self, bounds: &[Bound]) -> Result<(), Contradiction> {
        self.grow();
        let table = &self.full.intervals;
        bounds.iter().enumerate().try_for_each(|(index, &Bound { key, interval, best, work })| {
            bounds.get(index + PREFETCHED_BOUNDS).inspect(|later| table.prefetch(later.key));
            table.store(key, Entry { interval, best }, work)
        })
    }

    /// What the table and a glance say of a mate within `depth`, without a search.
    pub fn lookup(&self, node: &Node, depth: Distance) -> Interval {
        self.entry(node, depth).interval
    }

    /// The moves that the finder looked at from a node, the likeliest first, with the nodes spent on each.
    #[doc(hidden)]
    pub fn effort(&self, node: &Node, depth: Distance) -> Vec<(Move, f32)> {
        let known = Knowledge::new(self, node);
        let record = known.tables.records.load(record_key(known.key(&node.position), depth, 0));
        let edges = record.iter().flat_map(|record| record.edges());
        edges.filter_map(|edge| Some((edge.m()?, edge.work()))).collect()
    }

    /// The moves of a defender's node, the most promising first, without a search.
    #[doc(hidden)]
    pub fn defences(&self, node: &Node, depth: Distance) -> Vec<Move> {
        let (settings, position) = (&self.settings, &node.position);
        position.board().dispatch(FirstOrder { settings, position, depth })
    }

    pub(crate) fn entry(&self, node: &Node, depth: Distance) -> Entry {
        let glance = node.at_a_glance();
        if glance.is_exact() {
            return Entry { interval: glance, best: None };
        }
        let known = Knowledge::new(self, node);
        let entry = known.probe(&node.position, known.key(&node.position), depth);
        Entry { interval: crate::searcher::narrowed(entry.interval, glance), ..entry }
    }

    pub(crate) fn tables(&self) -> &Tables {
        if self.has_grown.load(Relaxed) { &self.full } else { &self.starter }
    }

    pub(crate) fn grow(&self) {
        self.has_grown.store(true, Relaxed);
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }
}
