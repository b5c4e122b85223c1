//! Telling when the draw rules change the answer.

use deepmate_board::{Ending, FIFTY_MOVES, Rules};
use deepmate_formats::facts::side_name;
use deepmate_model::{Answer, Distance, Goal, Node, Problem, Verdict};
use deepmate_search::{Control, Solver};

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

/// A mate that holds as a problem but is proven not to hold in the game, and the sentence for it.
pub(crate) fn spoiled_mate(
    solver: &Solver,
    problem: &Problem,
    answer: &Answer,
    control: &dyn Control,
) -> Option<(Distance, String)> {
    let game = &problem.game;
    let longest = answer.mate().unwrap_or(answer.interval.at_least.min(problem.horizon()));
    let is_drawn = matches!(
        answer.verdict,
        Verdict::GameOver(Ending::SeventyFiveMoves | Ending::FivefoldRepetition)
    );
    let is_draw_in_reach = u16::from(game.position().counter()) + 2 * longest > FIFTY_MOVES.into()
        || game.moves().len() >= 4 && !game.draws(Rules::Game).seen_twice().is_empty();
    if !is_draw_in_reach || matches!(answer.verdict, Verdict::GameOver(_)) && !is_drawn {
        return None;
    }
    let allowance = Allowance { control, most_nodes: answer.nodes.saturating_add(SPARE_NODES) };
    let as_problem = match problem.rules {
        Rules::Problem => answer,
        Rules::Game => {
            let limit = answer.mate().or(problem.limit);
            let relaxed =
                Problem { rules: Rules::Problem, goal: Goal::Shortest, limit, ..problem.clone() };
            &solver.solve(&relaxed, &allowance)
        }
    };
    let mate = as_problem.mate()?;
    let attacker = problem.mover() ^ (as_problem.verdict == Verdict::Mated);
    let obstacle = match game.ending(Rules::Game) {
        Some(ending) => format!("the game is over: {ending}"),
        None => {
            let is_settled = problem.rules == Rules::Game && answer.verdict == as_problem.verdict;
            let known =
                Some(answer.interval).filter(|known| is_settled && known.decides(mate).is_some());
            let in_game = Node::root(game, Rules::Game, attacker);
            if known.or_else(|| solver.distance(&in_game, mate, &allowance))?.at_most <= mate {
                return None;
            }
            format!("{} can claim a draw first", side_name(!attacker))
        }
    };
    let bound = if as_problem.is_shortest() { "" } else { "at most " };
    Some((
        mate,
        format!("{} in {bound}{mate} as a problem, but {obstacle}", as_problem.verdict.name()),
    ))
}
