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

/// While neither side has a mate, the less promising one gets one node in this many.
const UNDERDOG_SHARE: u64 = 24;

/// The graph search is for mates of this length and more.
pub const GRAPH_DEPTH: Distance = 10;

/// The graph search's part, in hundredths, of the time that it shares with the finder.
pub const GRAPHS_SHARE: u64 = 80;

/// A search that has had this much is not one of the easy ones.
const HARD: u64 = 2_000_000;

/// The graphs of one machine share its memory, so further threads help the finder.
pub const MOST_GRAPH_THREADS: usize = 8;

/// The prover is near its goal if it needs no more than this many times all work so far.
const NEAR: f64 = 16.0;
/// Past this, the other searches have had their chance: they find a mate far sooner or not at all.
const NEARER: f64 = 4.0;
const NEAREST: f64 = 2.5;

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
    let favourite = usize::from(sides[1].proof_number.saturating_mul(4) < sides[0].proof_number);
    let underdogs_due = (sides[favourite].spent / UNDERDOG_SHARE).saturating_sub(1000);
    let next = if sides[1 - favourite].spent < underdogs_due { 1 - favourite } else { favourite };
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
        ..16_000_000 => 40,
        16_000_000..1_000_000_000 => 128,
        _ => MAX_MATE,
    };
    let is_useful = reach > given_up && reach / 2 > known.at_least;
    if target == MAX_MATE && is_useful { reach } else { target }
}

/// The graph search's part of what it shares with the finder, up to `most`. The finder is best at
/// what is short or easy, and gains little from more time.
pub fn graphs_share(most: u64, target: Distance, spent: u64) -> u64 {
    match target {
        ..GRAPH_DEPTH => 0,
        GRAPH_DEPTH..=15 => most / 5,
        16..=20 => most / 2,
        _ if spent < HARD => most * 3 / 4,
        _ => most,
    }
}

/// In hundredths. The prover gets most when it will soon be done: `forecast` is all the work that it
/// needs, and `spent` what both searches have had.
pub fn provers_share(forecast: f64, spent: u64, known: Interval) -> u64 {
    match (forecast < spent as f64 * NEAR, known.mate()) {
        (true, _) if forecast < spent as f64 * NEAREST => 96,
        (true, Some(_)) => 90,
        (true, None) if forecast < spent as f64 * NEARER => 90,
        (true, None) => 50,
        (false, _) if spent < HARD => 10,
        (false, _) => 6,
    }
}
