//! Telling when the draw rules change the answer.

use deepmate_board::Rules;
use deepmate_model::{Answer, Node, Problem, Spoiled, Verdict};

use crate::{control::Control, solver::Solver};

/// The second opinion may take this many nodes even when the time is up,
const GRACE_NODES: u64 = 100_000;
/// and this many more than the answer did when it is not.
const SPARE_NODES: u64 = 10_000_000;

struct Allowance<'a> {
    control: &'a dyn Control,
    most_nodes: u64,
}

impl Control for Allowance<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        nodes > GRACE_NODES && (nodes > self.most_nodes || self.control.should_stop(nodes))
    }
}

/// A mate that holds as a problem, but is proven not to hold in the game.
pub(crate) fn spoiled_mate(
    solver: &Solver,
    problem: &Problem,
    answer: &Answer,
    control: &dyn Control,
) -> Option<Spoiled> {
    let allowance = Allowance { control, most_nodes: answer.nodes.saturating_add(SPARE_NODES) };
    let as_problem = match problem.rules {
        Rules::Problem => answer,
        Rules::Game => {
            let (limit, first_moves) =
                (answer.mate().or(problem.limit), problem.first_moves.clone());
            let bare = Problem::new(problem.game.clone(), Rules::Problem);
            &solver.solve_without_ageing(&Problem { limit, first_moves, ..bare }, &allowance)
        }
    };
    let mate = as_problem.mate()?;
    if problem.game.ending(Rules::Game).is_none() {
        let is_settled = problem.rules == Rules::Game && answer.verdict == as_problem.verdict;
        let known = Some(answer.interval).filter(|it| is_settled && it.decides(mate).is_some());
        let in_game = Node::root(&problem.game, Rules::Game, as_problem.attacker(problem));
        if known.or_else(|| solver.distance(&in_game, mate, &allowance))?.at_most <= mate {
            return None;
        }
    }
    let is_mated = as_problem.verdict == Verdict::Mated;
    Some(Spoiled { mate, is_shortest: as_problem.is_shortest(), is_mated })
}
