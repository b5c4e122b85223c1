//! Solving the suite and variations of it, for lessons.

use anyhow::Result;
use deepmate_board::Rules;
use deepmate_lab::suite::KnownMate;
use deepmate_model::{Distance, Goal, MAX_MATE, Method, Problem, Task};
use deepmate_search::{
    NodeLimit, Solver,
    lab::{self, OPEN_DEPTH, Settings},
};
use fastrand::Rng;

use crate::{
    lesson::{Lesson, Lessons},
    variations::vary,
    walk::Walker,
};

/// From this length on, the graph search takes over a problem that the finder has failed, and a
/// problem gets three times the variations.
const LONG: Distance = 15;
/// A mate that is found in fewer nodes is too plain to be varied further.
const PLAIN_NODES: u64 = 8_000;

/// Goes once through the suite, from where the last run stopped. Each problem makes way for a
/// variation that is nearly as long and no plain one, so the suite drifts ever further from its start.
pub fn harvest(
    suite: &[KnownMate],
    drifted: &mut Vec<Option<KnownMate>>,
    settings: &Settings,
    (nodes, variations): (u64, usize),
    lessons: &mut Lessons,
    rng: &mut Rng,
) -> Result<()> {
    let new_solver = |nodes: u64| -> Result<Solver> {
        let mut solver = Solver::new((nodes as usize >> 15).max(4), 1)?;
        lab::tune(&mut solver, settings.clone());
        Ok(solver)
    };
    let (mut large, mut small) = (new_solver(nodes)?, new_solver(nodes / 8)?);
    let first = lessons.all.last().map_or(0, |lesson| lesson.problem + 1);
    let (mut solved, mut varied, mut kept) = (0, 0, 0);
    drifted.resize(suite.len(), None);
    for (problem, known) in suite.iter().enumerate().cycle().skip(first).take(suite.len()) {
        let is_long = known.mate >= LONG;
        if drifted[problem].is_none() {
            let found = find(&mut large, known, nodes)
                .or_else(|| is_long.then(|| find_by_all_searches(&large, known, nodes))?);
            if let Some(found) = found {
                solved += 1;
                lessons.add(study(&large, problem, known, found, rng))?;
            }
        }
        let latest = drifted[problem].get_or_insert(*known);
        for _ in 0..variations * if is_long { 3 } else { 1 } {
            let mate = if rng.usize(..4) == 0 { MAX_MATE } else { latest.mate + rng.u16(..4) };
            let position = (0..rng.usize(1..=2)).fold(latest.position, |it, _| vary(&it, rng));
            let variation = KnownMate { position, mate: mate.min(MAX_MATE), ..*known };
            let Some(found) = find(&mut small, &variation, nodes / 6) else { continue };
            varied += 1;
            lessons.add(study(&small, problem, &variation, found, rng))?;
            if found.nodes >= PLAIN_NODES && 3 * found.mate >= 2 * known.mate.min(2 * LONG) {
                *latest = KnownMate { mate: found.mate.min(known.mate + 4), ..variation };
                kept += 1;
            }
        }
    }
    eprintln!("solved {solved} problems and {varied} variations, of which {kept} were kept");
    Ok(())
}

#[derive(Clone, Copy)]
struct Found {
    mate: Distance,
    nodes: u64,
}

fn find(solver: &mut Solver, known: &KnownMate, nodes: u64) -> Option<Found> {
    solver.clear();
    let task = Task { node: known.root(), depth: known.mate, method: Method::Find };
    let outcome = solver.run(&task, &NodeLimit(nodes));
    let mate = outcome.interval.at_most;
    (mate <= known.mate).then_some(Found { mate, nodes: outcome.nodes })
}

fn find_by_all_searches(solver: &Solver, known: &KnownMate, nodes: u64) -> Option<Found> {
    let plain = Problem::new(known.position, Rules::Problem);
    let problem = Problem { goal: Goal::Any, limit: Some(known.mate), ..plain };
    let answer = solver.solve(&problem, &NodeLimit(3 * nodes));
    answer.mate().map(|_| Found { mate: answer.interval.at_most, nodes })
}

fn study(
    solver: &Solver,
    problem: usize,
    known: &KnownMate,
    found: Found,
    rng: &mut Rng,
) -> Vec<Lesson> {
    let mut walker = Walker::new(solver, problem, rng);
    let depth = if known.mate > OPEN_DEPTH { MAX_MATE } else { found.mate };
    // What was hard teaches more.
    for _ in 0..(found.nodes / 500 + 4).ilog2() {
        walker.walk_proof(known.root(), depth);
    }
    walker.lessons
}
