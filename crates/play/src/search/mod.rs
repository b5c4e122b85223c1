//! The playing search: iterative-deepening alpha-beta, with threads on one table.

mod exchange;
mod frame;
mod history;
mod ordering;
mod table;
mod tree;
mod worker;

use std::{
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread,
};

use deepmate_board::{Game, Geometry, Move, WithGeometry};
use deepmate_model::Distance;
use deepmate_search::STACK_BYTES;

use self::{
    history::History,
    table::Transpositions,
    worker::{Shared, Worker},
};
use crate::eval::{self, Weights};

const MAX_PLY: usize = 128;
const MATE: i32 = 30_000;
const MATE_IN_SIGHT: i32 = MATE - 1000;
/// Each thread has a megabyte of history, and more than these gain little.
const MOST_THREADS: usize = 8;

pub(crate) struct Query<'a> {
    pub game: &'a Game,
    /// The legal first moves to choose from; at least one.
    pub moves: &'a [Move],
    pub lines: usize,
    pub depth: u32,
    /// For each thread.
    pub nodes: u64,
}

/// A line, and what the search thinks of it.
pub(crate) struct Guess {
    pub value: i32,
    pub moves: Vec<Move>,
}

impl Guess {
    /// The moves of the mate that the search sees, for either side. It is not proven.
    pub fn mate(&self) -> Option<Distance> {
        (self.value.abs() >= MATE_IN_SIGHT).then(|| (MATE - self.value.abs() + 1) as Distance / 2)
    }

    /// An unproven mate counts as a little more than any evaluation.
    pub fn centipawns(&self) -> i32 {
        let lowered = self.value.signum() * (MATE_IN_SIGHT - eval::MOST);
        if self.mate().is_some() { self.value - lowered } else { self.value }
    }
}

/// Limits and watches a search.
pub(crate) trait Guide: Sync {
    /// Is told of new nodes.
    fn count(&self, nodes: u64);

    fn should_stop(&self) -> bool {
        false
    }

    /// Is told of each finished iteration, and of the part of its nodes that the best move did not take.
    fn goes_deeper(&self, _depth: u32, _guesses: &[Guess], _doubt: f64) -> bool {
        true
    }
}

/// Only counts the nodes.
impl Guide for AtomicU64 {
    fn count(&self, nodes: u64) {
        self.fetch_add(nodes, Relaxed);
    }
}

/// The playing search and what it remembers from move to move.
pub struct Searcher {
    weights: Weights,
    table: Transpositions,
    /// One for each thread.
    histories: Vec<History>,
    is_used: bool,
}

impl Searcher {
    pub fn new(weights: Weights, table_mb: usize, threads: usize) -> Searcher {
        let histories = (0..threads.clamp(1, MOST_THREADS)).map(|_| History::new()).collect();
        Searcher { weights, table: Transpositions::new(table_mb), histories, is_used: false }
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.is_used) {
            self.table.clear();
            self.histories.fill_with(History::new);
        }
    }

    /// The best move after so many nodes, and its worth in centipawns. There must be a legal move.
    pub fn choose(&mut self, game: &Game, nodes: u64) -> (Move, i32) {
        let moves = &game.position().legal_moves();
        let query = Query { game, moves, lines: 1, depth: u32::MAX, nodes };
        let best = self.search(&query, &AtomicU64::new(0));
        (best[0].moves[0], best[0].centipawns())
    }

    /// As many lines as the query wants and has moves for.
    pub(crate) fn search(&mut self, query: &Query, guide: &dyn Guide) -> Vec<Guess> {
        self.is_used = true;
        self.table.age();
        let is_over = &AtomicBool::new(false);
        let shared = Shared { query, guide, table: &self.table, weights: &self.weights, is_over };
        let board = query.game.position().board();
        let (history, others) = self.histories.split_first_mut().expect("there is a thread");
        thread::scope(|scope| {
            for history in others {
                let help = move || board.dispatch(Deepening { shared, history, leads: false });
                // A thread that the system refuses is only help that is missing.
                let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, help);
            }
            let guesses = board.dispatch(Deepening { shared, history, leads: true });
            is_over.store(true, Relaxed);
            guesses
        })
    }
}

struct Deepening<'a> {
    shared: Shared<'a>,
    history: &'a mut History,
    leads: bool,
}

impl WithGeometry for Deepening<'_> {
    type Output = Vec<Guess>;

    fn run<G: Geometry>(self) -> Vec<Guess> {
        Worker::<G>::new(self.shared, self.history).deepen(self.leads)
    }
}
