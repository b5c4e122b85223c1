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

/// Goes once through the suite, from where the last run stopped.
pub fn harvest(
    suite: &[KnownMate],
    settings: &Settings,
    nodes: u64,
    variations: usize,
    lessons: &mut Lessons,
    rng: &mut Rng,
) -> Result<()> {
    let mut solver = Solver::new((nodes as usize >> 15).max(4), 1)?;
    lab::tune(&mut solver, settings.clone());
    let first = lessons.all.last().map_or(0, |lesson| lesson.problem + 1);
    let (mut solved, mut varied) = (0, 0);
    for (problem, known) in suite.iter().enumerate().cycle().skip(first).take(suite.len()) {
        let is_long = known.mate >= LONG;
        let found = find(&mut solver, known, nodes)
            .or_else(|| is_long.then(|| find_by_all_searches(&solver, known, nodes))?);
        let Some(found) = found else { continue };
        solved += 1;
        lessons.add(study(&solver, problem, known, found, rng))?;
        for _ in 0..variations * if is_long { 3 } else { 1 } {
            let mate = if rng.usize(..3) == 0 { MAX_MATE } else { known.mate + rng.u16(..4) };
            let variation = KnownMate { position: vary(&known.position, rng), mate, ..*known };
            let nodes = found.nodes.clamp(nodes / 16, nodes / 4);
            if let Some(found) = find(&mut solver, &variation, nodes) {
                varied += 1;
                lessons.add(study(&solver, problem, &variation, found, rng))?;
            }
        }
    }
    eprintln!("solved {solved} of {} problems, and {varied} variations", suite.len());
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
