//! One request, shared between the solver and the playing search.

mod playing;
mod solving;

use std::{
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use deepmate_board::Move;
use deepmate_model::Distance;
use deepmate_search::Solver;

use crate::{
    lines::{Line, Ranking},
    request::{Info, Request, Watcher},
    search::Searcher,
};

pub(crate) struct Thought<'a> {
    request: &'a Request<'a>,
    watcher: &'a dyn Watcher,
    solver: &'a Solver,
    /// The first moves to choose from; at least one.
    moves: &'a [Move],
    started: Instant,
    ranking: Mutex<Ranking>,
    shown: Mutex<Vec<Line>>,
    /// Of the solver's finished calls.
    solver_nodes: AtomicU64,
    playing_nodes: AtomicU64,
    depth: AtomicU32,
    no_mate_within: AtomicU16,
    seconds_shown: AtomicU64,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no holder of this lock panics")
}

impl<'a> Thought<'a> {
    pub fn new(
        request: &'a Request,
        watcher: &'a dyn Watcher,
        solver: &'a Solver,
        moves: &'a [Move],
    ) -> Thought<'a> {
        Thought {
            request,
            watcher,
            solver,
            moves,
            started: Instant::now(),
            ranking: Mutex::default(),
            shown: Mutex::default(),
            solver_nodes: 0.into(),
            playing_nodes: 0.into(),
            depth: 0.into(),
            no_mate_within: 0.into(),
            seconds_shown: 0.into(),
        }
    }

    /// Returns the best line.
    pub fn run(&self, searcher: &mut Searcher) -> Line {
        self.fill_lines(searcher);
        self.solve_lines();
        self.play(searcher);
        let mut lines = self.best_lines();
        self.show(&lines);
        lines.swap_remove(0)
    }

    pub fn no_mate_within(&self) -> Distance {
        self.no_mate_within.load(Relaxed)
    }

    pub fn show(&self, lines: &[Line]) {
        self.report(lines, self.nodes());
    }

    fn report(&self, lines: &[Line], nodes: u64) {
        if !lines.is_empty() {
            *lock(&self.shown) = lines.to_vec();
        }
        self.watcher.report(&Info { depth: self.depth.load(Relaxed), nodes, lines });
    }

    fn wanted(&self) -> usize {
        self.request.lines.clamp(1, self.moves.len())
    }

    fn best_lines(&self) -> Vec<Line> {
        lock(&self.ranking).best(self.wanted())
    }

    /// Whether the solver has left no line for the playing search to fill.
    fn has_all_lines(&self) -> bool {
        let ranking = lock(&self.ranking);
        ranking.wins() >= self.wanted() || self.moves.iter().all(|&m| ranking.is_decided(m))
    }

    fn nodes(&self) -> u64 {
        self.solver_nodes.load(Relaxed) + self.playing_nodes.load(Relaxed)
    }

    fn time_used(&self) -> Duration {
        self.watcher.time_used(self.started.elapsed())
    }

    /// Whether the whole search must end now. It also gives a sign of life once a second.
    fn is_out(&self, nodes: u64) -> bool {
        let thinking = self.started.elapsed();
        let seconds = thinking.as_secs();
        if seconds > self.seconds_shown.load(Relaxed)
            && seconds > self.seconds_shown.fetch_max(seconds, Relaxed)
        {
            self.report(&[], nodes);
        }
        self.watcher.should_stop()
            || self.request.nodes.is_some_and(|most| nodes >= most)
            || self.watcher.time_used(thinking) >= self.request.time.most
    }
}
