//! A composer's test of a direct mate, and the tree of variations for any problem with a defence.

mod grow;
mod questions;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use deepmate_model::{
    Answer, Distance, Interval, Node, Problem, Verdict,
    analysis::{Analysis, Attack, Halt, Oracle, Play},
    solution::Solution,
    stipulation::Stipulation,
};
pub use grow::{Plan, grow};

use crate::{control::Control, solver::Solver};

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The tree stops growing when it has this many moves.
    pub most_moves: usize,
    /// Follow a defence that parries no threat to the mate, not only to its continuations.
    pub all_defences: bool,
}

/// Builds on the answer to a problem whose goal was [`AllKeys`](deepmate_model::Goal::AllKeys).
/// `None` if there is nothing to test: neither a mate by the side to move nor a stipulation.
pub fn analyse(
    solver: &Solver,
    problem: &Problem,
    answer: &Answer,
    Options { most_moves, all_defences }: Options,
    control: &dyn Control,
) -> Option<Solution> {
    let mut analysis = keys(problem, answer)?;
    let plan = Plan { most_moves, all_defences, ..Plan::default() };
    test(solver, problem, answer, &mut analysis, &plan, control, &|_| {});
    Some(analysis.to_solution())
}

/// What an answer says of the problem of the side to move.
pub fn keys(problem: &Problem, answer: &Answer) -> Option<Analysis> {
    let stipulated = problem.limit.map(|_| problem.horizon());
    let (within, complete) = match answer.verdict {
        Verdict::Mate => (
            stipulated.unwrap_or(answer.interval.at_most),
            answer.all_keys && answer.keys.iter().all(|key| key.interval.is_exact()),
        ),
        Verdict::NoMate | Verdict::Mated => (stipulated?, true),
        Verdict::Unknown => (stipulated?, false),
        Verdict::GameOver(_) => return None,
    };
    let keys =
        answer.keys.iter().map(|key| Attack { m: key.first, distance: key.interval, play: None });
    let analysis = Analysis::new(problem.game.clone(), Stipulation::direct_mate(within));
    Some(Analysis { keys: keys.collect(), complete, ..analysis })
}

/// For a position with the defender to move, who is to be mated within `moves`.
pub fn post_key(problem: &Problem, moves: Distance, is_key_played: bool) -> Analysis {
    let analysis = Analysis::new(problem.game.clone(), Stipulation::direct_mate(moves + 1));
    Analysis { post_key: Some(Play::default()), is_key_played, complete: true, ..analysis }
}

/// Grows the tree of a direct mate. See [`grow`] for `observer`.
pub fn test(
    solver: &Solver,
    problem: &Problem,
    answer: &Answer,
    analysis: &mut Analysis,
    plan: &Plan,
    control: &dyn Control,
    observer: &dyn Fn(&Analysis),
) {
    let root = problem.root(problem.mover() ^ analysis.post_key.is_some());
    let is_of_this_side = (answer.verdict == Verdict::Mated) == analysis.post_key.is_some();
    let line = if answer.is_shortest() && is_of_this_side { &answer.pv[..] } else { &[] };
    let (before, latest, is_over_budget) = Default::default();
    let control = Tally { control, before, latest, budget: u64::MAX, is_over_budget };
    let plan = Plan { first_moves: problem.first_moves.clone(), ..plan.clone() };
    grow(&mut MateOracle { solver, control }, &root, line, analysis, &plan, observer);
}

/// Shows a control the nodes of many searches as one rising count, and holds each to a budget.
struct Tally<'a> {
    control: &'a dyn Control,
    before: AtomicU64,
    latest: AtomicU64,
    budget: u64,
    is_over_budget: AtomicBool,
}

impl Control for Tally<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.latest.fetch_max(nodes, Relaxed);
        let is_stopped = self.control.should_stop(self.before.load(Relaxed) + nodes);
        if !is_stopped && nodes > self.budget {
            self.is_over_budget.store(true, Relaxed);
        }
        is_stopped || nodes > self.budget
    }
}

struct MateOracle<'a> {
    solver: &'a Solver,
    control: Tally<'a>,
}

impl Oracle for MateOracle<'_> {
    fn length(&mut self, node: &Node, within: Distance) -> Result<Option<Distance>, Halt> {
        if within == 0 {
            return Ok((!node.attacker_to_move() && node.position.is_checkmate()).then_some(0));
        }
        self.control.before.fetch_add(self.control.latest.swap(0, Relaxed) + 1, Relaxed);
        self.control.is_over_budget.store(false, Relaxed);
        match self.solver.distance(node, within, &self.control) {
            Some(interval) => Ok(interval.mate().filter(|&mate| mate <= within)),
            None if self.control.is_over_budget.load(Relaxed) => Err(Halt::OverBudget),
            None => Err(Halt::Stopped),
        }
    }

    fn succeeds(&mut self, node: &Node, length: Distance) -> Result<bool, Halt> {
        if length > 1 && self.known(node, length - 1).at_most < length {
            return Ok(true);
        }
        Ok(self.length(node, length - 1)?.is_some())
    }

    fn known(&self, node: &Node, within: Distance) -> Interval {
        self.solver.lookup(node, within)
    }

    fn set_budget(&mut self, nodes: u64) {
        self.control.budget = nodes;
    }
}
