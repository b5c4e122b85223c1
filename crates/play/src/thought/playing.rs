//! The playing search's part in a request.

use std::sync::atomic::Ordering::Relaxed;

use deepmate_board::{Board, Move, Rules};

use super::{Thought, lock};
use crate::{
    clock::Time,
    lines::{Line, Score},
    request::{Approach, Request},
    search::{Guess, Guide, Query, Searcher},
};

/// The nodes for a move to go with an answer that has no mate.
const GLANCE_NODES: u64 = 5_000;

impl Thought<'_> {
    /// Gives every line a first guess, since GUIs drop a report that has too few.
    pub(super) fn fill_lines(&self, searcher: &mut Searcher) {
        if self.wanted() > 1 {
            let nodes = self.request.nodes.map_or(GLANCE_NODES, |most| GLANCE_NODES.min(most / 8));
            self.guess(searcher, self.moves, self.wanted(), nodes, &self.playing_nodes);
        }
    }

    /// Fills the lines that have no mate.
    pub(super) fn play(&self, searcher: &mut Searcher) {
        if self.has_all_lines() {
            return;
        }
        let request = self.request;
        let lines = self.wanted() - lock(&self.ranking).wins();
        let moves = self.candidates(lines);
        let mut nodes = request.nodes.map_or(u64::MAX, |most| most.saturating_sub(self.nodes()));
        if self.is_glance() {
            nodes = nodes.min(GLANCE_NODES);
        }
        self.guess(searcher, &moves, lines, nodes, self);
        if self.has_all_lines() {
            self.solve_lines();
        }
    }

    fn guess(
        &self,
        searcher: &mut Searcher,
        moves: &[Move],
        lines: usize,
        nodes: u64,
        guide: &dyn Guide,
    ) {
        let request = self.request;
        let bare = request.game.position().with_counter(0).into();
        let game = if request.rules == Rules::Game { request.game } else { &bare };
        let depth = request.depth.unwrap_or(u32::MAX);
        self.note(&searcher.search(&Query { game, moves, lines, depth, nodes }, guide));
    }

    /// Whether the limits are all the solver's. With none, the playing search goes on after it.
    fn is_glance(&self) -> bool {
        let Request { approach, mate, depth, nodes, time, .. } = *self.request;
        let has_limit =
            mate.is_some() || depth.is_some() || nodes.is_some() || time != Time::UNLIMITED;
        approach == Approach::Solve && has_limit
    }

    fn candidates(&self, lines: usize) -> Vec<Move> {
        let open = lock(&self.ranking).undecided(self.moves);
        let request = self.request;
        if request.game.position().board() == Board::Mini && request.approach != Approach::Solve {
            let safe: Vec<Move> =
                open.iter().copied().filter(|&m| !self.loses_on_mini(m)).collect();
            if safe.len() >= lines {
                return safe;
            }
        }
        open
    }

    fn note(&self, guesses: &[Guess]) {
        let line = |guess: &Guess| Line {
            score: Score::Centipawns(guess.centipawns()),
            moves: guess.moves.clone(),
        };
        lock(&self.ranking).guesses = guesses.iter().map(line).collect();
    }
}

impl Guide for Thought<'_> {
    fn count(&self, nodes: u64) {
        self.playing_nodes.fetch_add(nodes, Relaxed);
    }

    fn should_stop(&self) -> bool {
        self.is_out(self.nodes())
    }

    fn goes_deeper(&self, depth: u32, guesses: &[Guess], doubt: f64) -> bool {
        let request = self.request;
        self.depth.store(depth, Relaxed);
        self.note(guesses);
        let mut rest = lock(&self.ranking).undecided(self.moves);
        // Who asks for a mate in N is told of no longer one.
        for guess in guesses.iter().filter(|_| request.mate.is_none()) {
            let first = guess.moves[0];
            if let Some(within) = guess.mate().filter(|_| !lock(&self.ranking).is_decided(first)) {
                self.confirm(if guess.value > 0 { &guess.moves[..1] } else { &rest }, within);
            }
            rest.retain(|&m| m != first);
        }
        if !self.is_glance() && !self.watcher.should_stop() {
            self.show(&self.best_lines());
        }
        let is_on_clock = request.time.enough < request.time.most;
        let is_forced = self.moves.len() == 1 && is_on_clock && depth >= 4;
        // A move with no serious rival takes nearly all the nodes, and needs less time.
        let pace = if is_on_clock && depth > 4 { 0.55 + 1.4 * doubt } else { 1.0 };
        let has_time = self.time_used().div_f64(pace) < request.time.enough;
        !is_forced && !self.has_all_lines() && has_time
    }
}
