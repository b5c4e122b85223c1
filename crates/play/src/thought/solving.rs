//! The solver's part in a request.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use deepmate_board::{Board, Move};
use deepmate_model::{Answer, Distance, Goal, MAX_MATE, NEVER, Problem, Verdict};
use deepmate_search::Control;

use super::{Thought, lock};
use crate::request::Approach;

/// The part of the limits that is left to the playing search by [`Approach::MateFirst`], and
/// the part that is given to the solver by [`Approach::Play`]: one in this many.
const PLAYING_SHARE: u32 = 64;
const LOOK_SHARE: u32 = 24;
const LONGEST_LOOK_NODES: u64 = 3_000_000;
/// Under a limit on depth: the nodes to look for a mate, and to shorten one.
const LOOK_NODES: u64 = 30_000;
const SHORTENING_NODES: u64 = 1_000_000;
/// With several lines, each gets this many nodes in the first round and twice that in the next.
const FIRST_ROUND_NODES: u64 = 200_000;
const LONGEST_MINI_MATE: Distance = 16;

/// A point in the whole search.
#[derive(Clone, Copy)]
struct Mark {
    nodes: u64,
    time: Duration,
}

impl Mark {
    const NEVER: Mark = Mark { nodes: u64::MAX, time: Duration::MAX };
}

/// One call to the solver.
struct Call<'a> {
    thought: &'a Thought<'a>,
    moves: &'a [Move],
    most_nodes: u64,
    /// Where to make way for the playing search, if that has lines to fill.
    patience: Mark,
    has_all_lines: AtomicBool,
    was_stopped: AtomicBool,
}

impl Thought<'_> {
    /// Looks for a mate for each line that is wanted, and shortens those that it finds.
    pub(super) fn solve_lines(&self) {
        let (request, patience) = (self.request, self.patience());
        let goal = if request.mate.is_some() { Goal::Any } else { Goal::Shortest };
        let mut round_nodes = if self.wanted() == 1 { u64::MAX } else { FIRST_ROUND_NODES };
        loop {
            let mut rest = self.moves.to_vec();
            let mut is_settled = true;
            for _ in 0..self.wanted() {
                let (answer, is_final) =
                    self.ask(&rest, self.horizon(), goal, round_nodes, patience);
                is_settled &= is_final;
                let Some(first) = answer.pv.first() else { break };
                rest.retain(|m| m != first);
            }
            if is_settled || self.is_solver_done(self.nodes(), self.has_all_lines(), patience) {
                return;
            }
            round_nodes = round_nodes.saturating_mul(2);
        }
    }

    /// Tries to prove a mate that the playing search sees, for either side, among `moves`.
    pub(super) fn confirm(&self, moves: &[Move], within: Distance) {
        let nodes = LOOK_NODES + 4 * self.playing_nodes.load(Relaxed);
        self.ask(moves, Some(within.min(MAX_MATE)), Goal::Any, nodes, Mark::NEVER);
    }

    /// Whether the move is proven to lose. The 3x3 board is small enough to ask of every move.
    pub(super) fn loses_on_mini(&self, m: Move) -> bool {
        let problem = self.problem(&[m], Some(LONGEST_MINI_MATE), Goal::Any);
        let call = Call::new(self, &[], u64::MAX, self.patience());
        let answer = self.solver.solve(&problem, &call);
        self.solver_nodes.fetch_add(answer.nodes, Relaxed);
        answer.verdict == Verdict::Mated
    }

    fn horizon(&self) -> Option<Distance> {
        let request = self.request;
        let is_mini = request.game.position().board() == Board::Mini;
        let other = if request.approach == Approach::Solve {
            request.depth.map(|plies| plies.div_ceil(2).min(MAX_MATE.into()) as Distance)
        } else {
            is_mini.then_some(LONGEST_MINI_MATE)
        };
        request.mate.into_iter().chain(other).min().map(|moves| moves.min(MAX_MATE))
    }

    fn patience(&self) -> Mark {
        let request = self.request;
        let (nodes, time) = (request.nodes.unwrap_or(u64::MAX), request.time.enough);
        let share = |parts: u32| Mark { nodes: nodes / u64::from(parts), time: time / parts };
        match request.approach {
            Approach::Solve => Mark::NEVER,
            Approach::MateFirst => {
                let left = share(PLAYING_SHARE);
                Mark { nodes: nodes - left.nodes, time: time - left.time }
            }
            Approach::Play if request.game.position().board() == Board::Mini => share(2),
            Approach::Play => {
                let look = share(LOOK_SHARE);
                let most = if request.depth.is_some() { LOOK_NODES } else { LONGEST_LOOK_NODES };
                Mark { nodes: look.nodes.min(most), ..look }
            }
        }
    }

    fn is_solver_done(&self, nodes: u64, has_all_lines: bool, patience: Mark) -> bool {
        let request = self.request;
        if self.is_out(nodes) {
            true
        } else if !has_all_lines {
            nodes >= patience.nodes || self.started.elapsed() >= patience.time
        } else {
            let is_by_depth = request.approach != Approach::Solve && request.depth.is_some();
            self.time_used() >= request.time.enough
                || is_by_depth && nodes >= SHORTENING_NODES + 8 * self.playing_nodes.load(Relaxed)
        }
    }

    fn problem(&self, moves: &[Move], limit: Option<Distance>, goal: Goal) -> Problem {
        let game = self.request.game;
        let is_choice = moves.len() < game.position().legal_moves().len();
        let first_moves = if is_choice { moves.to_vec() } else { Vec::new() };
        Problem { limit, goal, first_moves, ..Problem::new(game.clone(), self.request.rules) }
    }

    /// The answer, and whether the solver came to its end.
    fn ask(
        &self,
        moves: &[Move],
        limit: Option<Distance>,
        goal: Goal,
        most_nodes: u64,
        patience: Mark,
    ) -> (Answer, bool) {
        let call = Call::new(self, moves, most_nodes, patience);
        let answer = self.solver.solve(&self.problem(moves, limit, goal), &call);
        call.report(&answer);
        self.solver_nodes.fetch_add(answer.nodes, Relaxed);
        (answer, !call.was_stopped.into_inner())
    }
}

impl<'a> Call<'a> {
    /// With no `moves`, nothing is recorded.
    fn new(thought: &'a Thought, moves: &'a [Move], most_nodes: u64, patience: Mark) -> Call<'a> {
        let has_all_lines = thought.has_all_lines().into();
        Call { thought, moves, most_nodes, patience, has_all_lines, was_stopped: false.into() }
    }
}

impl Control for Call<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        let (thought, has_all_lines) = (self.thought, self.has_all_lines.load(Relaxed));
        let is_done = nodes >= self.most_nodes
            || thought.is_solver_done(thought.nodes() + nodes, has_all_lines, self.patience);
        if is_done {
            self.was_stopped.store(true, Relaxed);
        }
        is_done
    }

    fn report(&self, answer: &Answer) {
        let thought = self.thought;
        if self.moves.is_empty() || matches!(answer.verdict, Verdict::GameOver) {
            return;
        }
        if self.moves.len() == thought.moves.len() {
            let ruled_out = match (answer.verdict, answer.interval.at_least) {
                (Verdict::Mated, _) | (_, NEVER) => NEVER,
                (_, at_least) => at_least.saturating_sub(1),
            };
            thought.no_mate_within.fetch_max(ruled_out, Relaxed);
            if ruled_out != NEVER && thought.request.approach != Approach::Play {
                thought.depth.fetch_max((2 * u32::from(ruled_out)).saturating_sub(1), Relaxed);
            }
        }
        if answer.any_mate().is_some() {
            lock(&thought.ranking).record(answer, self.moves);
            self.has_all_lines.store(thought.has_all_lines(), Relaxed);
            let lines = thought.best_lines();
            if lines != *lock(&thought.shown) {
                thought.report(&lines, thought.nodes() + answer.nodes);
            }
        }
    }
}
