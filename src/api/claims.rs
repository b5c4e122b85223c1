//! Telling when the draw rules change the answer.

use deepmate_board::{Ending, FIFTY_MOVES, Game, Rules};
use deepmate_formats::facts::side_name;
use deepmate_model::{Answer, Distance, Goal, Node, Problem, Verdict};
use deepmate_search::{Control, Solver};

/// The second opinion may take this many nodes even when the time is up,
const GRACE_NODES: u64 = 100_000;
/// and this many more than the answer did when it is not.
const SPARE_NODES: u64 = 10_000_000;

/// A line whose counter stays below this has room to spare.
const SAFE_COUNTER: u8 = 60;

struct Allowance<'a> {
    control: &'a dyn Control,
    most_nodes: u64,
}

impl Control for Allowance<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        nodes > GRACE_NODES && (nodes > self.most_nodes || self.control.should_stop(nodes))
    }
}

/// Whether only its length brings a mate within reach of the fifty-move rule. A second search would
/// take as long as the first, and could hardly prove a draw.
fn is_far_from_claim(game: &Game, answer: &Answer) -> bool {
    let mut position = *game.position();
    let stays_low = |&m| {
        position = position.play(m);
        position.counter() < SAFE_COUNTER
    };
    answer.pv.len() > FIFTY_MOVES.into()
        && game.position().counter() == 0
        && answer.pv.iter().all(stays_low)
}

/// Whether the rules could matter to a mate of up to this length.
pub(super) fn is_draw_in_reach(game: &Game, longest: Distance) -> bool {
    u16::from(game.position().counter()) + 2 * longest > FIFTY_MOVES.into()
        || game.moves().len() >= 4 && !game.draws(Rules::Game).seen_twice().is_empty()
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
    if !is_draw_in_reach(game, longest)
        || matches!(answer.verdict, Verdict::GameOver(_)) && !is_drawn
    {
        return None;
    }
    if is_far_from_claim(game, answer) {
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

#[cfg(test)]
mod tests {
    use deepmate_board::Position;
    use deepmate_model::Interval;

    use super::*;

    /// Of a line that has, four times over, so many rounds of the knights and a move of two pawns.
    fn is_far(rounds: usize) -> bool {
        let problem = Problem::new(Position::initial(), Rules::Problem);
        let mut game = problem.game.clone();
        for pawns in [["a3", "a6"], ["b3", "b6"], ["c3", "c6"], ["d3", "d6"]] {
            let knights = ["Nf3", "Nf6", "Ng1", "Ng8"].repeat(rounds);
            knights.iter().chain(&pawns).for_each(|text| _ = game.push_text(text).unwrap());
        }
        let (mate, line) = (Interval::mate_within(200), game.moves().to_vec());
        is_far_from_claim(&problem.game, &Answer::new(&problem, mate, Interval::UNKNOWN, line))
    }

    #[test]
    fn only_a_long_line_that_often_resets_the_counter_goes_without_a_second_search() {
        assert_eq!([5, 6, 14, 15].map(is_far), [false, true, true, false]);
    }
}
