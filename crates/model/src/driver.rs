//! From a problem to its answer, on one machine or on many: which searches come next, and what their
//! intervals add up to. It searches nothing itself; threads or workers carry each stage out.

use deepmate_board::Move;

use crate::{
    answer::{Answer, KeyMove, Verdict},
    interval::{Distance, Interval, MAX_MATE},
    node::Node,
    problem::{Goal, Problem},
};

/// The sides, as attackers.
pub const MOVER: usize = 0;
pub const OPPONENT: usize = 1;

/// While neither side has a mate, the opponent gets one node in this many, or as many as the mover
/// if it looks far nearer to one. It never gets more: a composed mate often looks like a lost game.
const OPPONENTS_PART: u64 = 24;

/// One side's attempt to mate.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub interval: Interval,
    /// Whether its search has more to do.
    pub is_open: bool,
    /// In the prover's nodes.
    pub spent: u64,
    pub proof_number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The side whose turn it is, and the one that may have idle threads.
    Sides(usize, Option<usize>),
    /// The position after each of the [`first_moves`], for a mate within this length.
    Keys(Distance),
    Done,
}

impl Stage {
    pub fn of(problem: &Problem, sides: [Side; 2]) -> Stage {
        let [mover, opponent] = sides;
        if let Some(winner) = winner(problem, sides.map(|side| side.interval)) {
            return match problem.goal {
                Goal::Any => Stage::Done,
                _ if sides[winner].is_open => Stage::Sides(winner, None),
                Goal::AllKeys if winner == MOVER => {
                    Stage::Keys(keys_horizon(problem, mover.interval.at_most))
                }
                _ => Stage::Done,
            };
        }
        if !(mover.is_open && opponent.is_open) {
            let open = sides.iter().position(|side| side.is_open);
            return open.map_or(Stage::Done, |side| Stage::Sides(side, None));
        }
        let is_promising = opponent.proof_number.saturating_mul(4) < mover.proof_number;
        let due = if is_promising { mover.spent } else { mover.spent / OPPONENTS_PART };
        let next = usize::from(opponent.spent < due.saturating_sub(1000));
        Stage::Sides(next, Some(1 - next))
    }
}

/// The side that has a mate within the problem's limit.
pub fn winner(problem: &Problem, sides: [Interval; 2]) -> Option<usize> {
    sides.iter().position(|side| side.at_most <= problem.horizon())
}

/// Whether a mate within `horizon`, shorter than any known, is still possible.
#[inline]
pub fn is_open(known: Interval, horizon: Distance) -> bool {
    !known.is_exact() && known.at_least <= horizon.min(MAX_MATE)
}

/// The interval of a node, from those of the positions after its moves.
pub fn backed_up(node: &Node, children: impl Iterator<Item = Interval>) -> Interval {
    let attacks = node.attacker_to_move();
    let pick = if attacks { Distance::min } else { Distance::max };
    let combined = children.reduce(|a, b| Interval {
        at_least: pick(a.at_least, b.at_least),
        at_most: pick(a.at_most, b.at_most),
    });
    combined.map_or(Interval::UNKNOWN, |all| if attacks { all.plus_one() } else { all })
}

/// The moves that may be keys.
pub fn first_moves(problem: &Problem) -> Vec<Move> {
    match problem.first_moves.as_slice() {
        [] => problem.game.position().legal_moves().to_vec(),
        chosen => chosen.to_vec(),
    }
}

/// Completes a shortest mate with what is known of the position after each first move.
pub fn add_keys(
    problem: &Problem,
    answer: &mut Answer,
    tried: impl Iterator<Item = (Move, Interval)>,
) {
    if answer.verdict != Verdict::Mate || !answer.is_shortest() {
        return;
    }
    let (main, within) = (answer.keys[0].first, keys_horizon(problem, answer.interval.at_most));
    answer.all_keys = true;
    for (first, below) in tried.filter(|&(first, _)| first != main) {
        answer.all_keys &= !is_open(below, within);
        if below.at_most <= within {
            answer.keys.push(KeyMove { first, interval: below.plus_one() });
        }
    }
    answer.keys.sort_by_key(|key| key.interval.at_most);
}

/// The length within which the other keys must mate after their first move.
fn keys_horizon(problem: &Problem, mate: Distance) -> Distance {
    problem.limit.map_or(mate, |_| problem.horizon()) - 1
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Position, Rules};

    use super::*;

    fn problem(goal: Goal, limit: Option<Distance>) -> Problem {
        Problem { goal, limit, ..Problem::new(Position::initial(), Rules::Problem) }
    }

    fn side(problem: &Problem, interval: Interval) -> Side {
        Side { interval, is_open: is_open(interval, problem.horizon()), spent: 0, proof_number: 1 }
    }

    /// The work of the mover and of the opponent after 100,000 turns.
    fn shares(proof_numbers: [u64; 2]) -> [u64; 2] {
        let problem = problem(Goal::Any, None);
        let unknown = side(&problem, Interval::UNKNOWN);
        let mut sides = proof_numbers.map(|proof_number| Side { proof_number, ..unknown });
        for _ in 0..100_000 {
            let Stage::Sides(next, _) = Stage::of(&problem, sides) else { panic!("both are open") };
            sides[next].spent += 1000;
        }
        sides.map(|side| (side.spent + 500_000) / 1_000_000)
    }

    #[test]
    fn the_mover_has_half_the_work_however_lost_it_looks() {
        assert_eq!(shares([100, 100]), [96, 4]);
        assert_eq!(shares([u64::MAX / 2, 1]), [50, 50]);
    }

    #[test]
    fn the_keys_follow_the_movers_shortest_mate() {
        let (unknown, some, exact) =
            (Interval::UNKNOWN, Interval::mate_within(5), Interval::exactly(5));
        for (goal, limit, intervals, stage) in [
            (Goal::Any, None, [some, unknown], Stage::Done),
            (Goal::AllKeys, None, [some, unknown], Stage::Sides(MOVER, None)),
            (Goal::AllKeys, None, [exact, unknown], Stage::Keys(4)),
            (Goal::AllKeys, Some(7), [exact, unknown], Stage::Keys(6)),
            (Goal::AllKeys, None, [unknown, exact], Stage::Done),
            (Goal::AllKeys, Some(4), [exact, unknown], Stage::Sides(OPPONENT, None)),
        ] {
            let problem = problem(goal, limit);
            assert_eq!(Stage::of(&problem, intervals.map(|known| side(&problem, known))), stage);
        }
    }

    #[test]
    fn the_keys_are_all_only_when_no_first_move_is_open() {
        let problem = problem(Goal::AllKeys, Some(7));
        let moves = first_moves(&problem);
        let keys = |last| {
            let mut answer =
                Answer::new(&problem, Interval::exactly(5), Interval::UNKNOWN, vec![moves[0]]);
            let below = [Interval::UNKNOWN, Interval::exactly(6), Interval::exactly(4), last];
            add_keys(&problem, &mut answer, moves.iter().copied().zip(below));
            (Vec::from_iter(answer.keys.iter().map(|key| key.first)), answer.all_keys)
        };
        let found = vec![moves[0], moves[2], moves[1]];
        assert_eq!(keys(Interval::no_mate_within(6)), (found.clone(), true));
        assert_eq!(keys(Interval::no_mate_within(5)), (found, false));
    }
}
