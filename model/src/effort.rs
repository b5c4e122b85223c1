//! How work is shared between the searches and between the sides, on one machine or on many.
//! Work is counted in the prover's nodes.

use crate::{
    interval::{Distance, Interval, MAX_MATE},
    problem::{Goal, Problem},
};

/// A node of the finder takes about this many times as long as one of the prover.
pub const FINDER_NODE_COST: u64 = 4;

/// A rough speed of one thread.
pub const NODES_PER_SECOND: f64 = 15e6;

/// While neither side has a mate, the opponent gets one node in this many, or as many as the mover
/// if it looks far nearer to one. It never gets more: a composed mate often looks like a lost game.
const OPPONENTS_PART: u64 = 24;

/// The graph search is for mates of this length and more.
pub const GRAPH_DEPTH: Distance = 10;

/// The graph search's part, in hundredths, of the time that it shares with the finder.
pub const GRAPHS_SHARE: u64 = 90;

/// A search that has had this much is not one of the easy ones.
const HARD: u64 = 2_000_000;

/// The graphs of one machine share its memory, so further threads help the finder.
pub const MOST_GRAPH_THREADS: usize = 8;

/// The prover is near its goal if it needs no more than this many times all work so far.
const NEAR: f64 = 16.0;
/// Past this, the other searches have had their chance: they find a mate far sooner or not at all.
const NEARER: f64 = 4.0;
const NEAREST: f64 = 2.5;
/// A limit this long is seldom ruled out, and a forecast over so many depths is often far too low.
const LONG: Distance = 15;

/// One side's attempt to mate.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub has_mate: bool,
    /// Whether a mate within the horizon, shorter than any known, is still possible.
    pub is_open: bool,
    pub spent: u64,
    pub proof_number: u64,
}

/// Of the mover (0) and the opponent (1): the side whose turn it is, and the one that may have idle
/// threads. There is none when the problem is answered.
pub fn next_sides(goal: Goal, sides: [Side; 2]) -> [Option<usize>; 2] {
    let open = |side: usize| Some(side).filter(|&side| sides[side].is_open);
    if let Some(winner) = sides.iter().position(|side| side.has_mate) {
        return [open(winner).filter(|_| goal != Goal::Any), None];
    }
    if !(sides[0].is_open && sides[1].is_open) {
        return [open(0).or(open(1)), None];
    }
    let [mover, opponent] = sides;
    let is_promising = opponent.proof_number.saturating_mul(4) < mover.proof_number;
    let due = if is_promising { mover.spent } else { mover.spent / OPPONENTS_PART };
    let next = usize::from(opponent.spent < due.saturating_sub(1000));
    [Some(next), Some(1 - next)]
}

/// The length within which the other keys must mate after their first move.
pub fn keys_horizon(problem: &Problem, mate: Distance) -> Distance {
    problem.limit.map_or(mate, |_| problem.horizon()) - 1
}

/// With no limit the finder wanders, so it gets one that widens as the work grows. It has seen no
/// way to a mate within `given_up`.
pub fn finders_horizon(
    target: Distance,
    known: Interval,
    spent: u64,
    given_up: Distance,
) -> Distance {
    let reach = match spent {
        ..64_000_000 => 24,
        64_000_000..1_000_000_000 => 128,
        _ => MAX_MATE,
    };
    let is_useful = reach > given_up && reach / 2 > known.at_least;
    if target == MAX_MATE && is_useful { reach } else { target }
}

/// Whether a limit, or the mate that is to be shortened, is one that the finder seldom reaches first.
pub fn is_very_long(target: Distance) -> bool {
    (21..MAX_MATE).contains(&target)
}

/// The graph search's part of what it shares with the finder, up to `most`. The finder is best at
/// what is short or easy, and gains little from more time.
pub fn graphs_share(most: u64, target: Distance, spent: u64) -> u64 {
    match target {
        ..GRAPH_DEPTH => 0,
        GRAPH_DEPTH..=15 => most / 5,
        16..=20 => most / 2,
        _ if is_very_long(target) => most,
        // With no limit, most mates are short.
        _ if spent < HARD => most * 2 / 3,
        _ => most * 8 / 9,
    }
}

/// In hundredths. The prover gets most when it will soon be done: `forecast` is all the work that it
/// needs, and `spent` what both searches have had.
pub fn provers_share(forecast: f64, spent: u64, target: Distance, known: Interval) -> u64 {
    match (forecast < spent as f64 * NEAR, known.mate()) {
        (true, None) if target >= LONG => 50,
        (true, _) if forecast < spent as f64 * NEAREST => 96,
        (true, Some(_)) => 90,
        (true, None) if forecast < spent as f64 * NEARER => 90,
        (true, None) => 50,
        (false, _) if (LONG..MAX_MATE).contains(&target) => 3,
        (false, _) if spent < HARD => 10,
        (false, _) => 6,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The work of the mover and of the opponent after 100,000 turns.
    fn shares(proof_numbers: [u64; 2]) -> [u64; 2] {
        let side = |proof_number| Side { has_mate: false, is_open: true, spent: 0, proof_number };
        let mut sides = proof_numbers.map(side);
        for _ in 0..100_000 {
            sides[next_sides(Goal::Any, sides)[0].unwrap()].spent += 1000;
        }
        sides.map(|side| (side.spent + 500_000) / 1_000_000)
    }

    #[test]
    fn the_mover_has_half_the_work_however_lost_it_looks() {
        assert_eq!(shares([100, 100]), [96, 4]);
        assert_eq!(shares([u64::MAX / 2, 1]), [50, 50]);
    }

    #[test]
    fn a_prover_that_seems_near_a_long_limit_has_only_half_the_work_until_there_is_a_mate() {
        let share = |target, known| provers_share(2e6, 1_000_000, target, known);
        assert_eq!([8, 18].map(|target| share(target, Interval::no_mate_within(7))), [96, 50]);
        assert_eq!(share(18, Interval::mate_within(19)), 96);
    }
}
