//! Solving the suite and variations of it, for lessons.

use std::collections::HashSet;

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

/// From this length on, a problem has the graph search too, and twice the variations.
const LONG: Distance = 15;
/// A variation gets this part of a problem's nodes.
const VARIATIONS_PART: u64 = 8;
/// A mate that is found in fewer nodes is too plain to take its problem's place.
const PLAIN_NODES: u64 = 10_000;

pub struct Harvest<'a> {
    pub suite: &'a [KnownMate],
    /// For each problem, the last variation that was about as long and no plain one. The next are
    /// made from that, so they drift ever further from the suite, towards what the guide finds hard.
    pub latest: Vec<KnownMate>,
    pub nodes: u64,
    pub variations: usize,
}

impl Harvest<'_> {
    /// Goes once through the suite, from where the last run stopped.
    pub fn round(
        &mut self,
        settings: &Settings,
        lessons: &mut Lessons,
        rng: &mut Rng,
    ) -> Result<()> {
        let new_solver = |nodes: u64| -> Result<Solver> {
            let mut solver = Solver::new((nodes as usize >> 15).max(4), 1)?;
            lab::tune(&mut solver, settings.clone());
            Ok(solver)
        };
        let (suite, nodes) = (self.suite, self.nodes);
        let (mut large, mut small) = (new_solver(nodes)?, new_solver(nodes / VARIATIONS_PART)?);
        let first = lessons.all.last().map_or(0, |lesson| lesson.problem + 1);
        let taught: HashSet<usize> = lessons.all.iter().map(|lesson| lesson.problem).collect();
        let (mut solved, mut varied, mut kept) = (0, 0, 0);
        for (problem, known) in suite.iter().enumerate().cycle().skip(first).take(suite.len()) {
            let is_long = known.mate >= LONG;
            let find = if is_long { find_by_all_searches } else { find };
            if !taught.contains(&problem) {
                large.clear();
                if let Some(found) = find(&large, known, nodes) {
                    solved += 1;
                    lessons.add(study(&large, problem, known, found, rng))?;
                }
            }
            let latest = &mut self.latest[problem];
            for _ in 0..self.variations << usize::from(is_long) {
                let position = (0..rng.usize(1..=3)).fold(latest.position, |it, _| vary(&it, rng));
                let mate = if rng.usize(..3) == 0 { MAX_MATE } else { latest.mate + rng.u16(2..8) };
                let mut variation = KnownMate { position, mate: mate.min(MAX_MATE), ..*known };
                let (mut left, mut shortest) = (nodes / VARIATIONS_PART, None);
                small.clear();
                while let Some(found) = find(&small, &variation, left).filter(|it| it.mate > 3) {
                    if variation.mate == MAX_MATE {
                        lessons.add(study(&small, problem, &variation, found, rng))?;
                    }
                    (left, shortest) = (left.saturating_sub(found.nodes), Some(found));
                    variation.mate = found.mate - 1;
                }
                let Some(found) = shortest else { continue };
                variation.mate = found.mate;
                varied += 1;
                lessons.add(study(&small, problem, &variation, found, rng))?;
                let lengths = (2 * known.mate / 3).min(LONG)..=known.mate + 6;
                if found.nodes >= PLAIN_NODES && lengths.contains(&found.mate) {
                    (*latest, kept) = (variation, kept + 1);
                }
            }
        }
        eprintln!("solved {solved} problems and {varied} variations, of which {kept} were kept");
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Found {
    mate: Distance,
    nodes: u64,
}

fn find(solver: &Solver, known: &KnownMate, nodes: u64) -> Option<Found> {
    let task = Task { node: known.root(), depth: known.mate, method: Method::Find };
    let outcome = solver.run(&task, &NodeLimit(nodes));
    let mate = outcome.interval.at_most;
    (mate <= known.mate).then_some(Found { mate, nodes: outcome.nodes })
}

fn find_by_all_searches(solver: &Solver, known: &KnownMate, nodes: u64) -> Option<Found> {
    let plain = Problem::new(known.position, Rules::Problem);
    let problem = Problem { goal: Goal::Any, limit: Some(known.mate), ..plain };
    // The prover's nodes are cheap, and the graph search counts its passes as nodes.
    const TIMES: u64 = 3;
    let nodes = solver.solve(&problem, &NodeLimit(TIMES * nodes)).nodes / TIMES;
    let mate = solver.lookup(&known.root(), known.mate).at_most;
    (mate <= known.mate).then_some(Found { mate, nodes })
}

fn study(
    solver: &Solver,
    problem: usize,
    known: &KnownMate,
    found: Found,
    rng: &mut Rng,
) -> Vec<Lesson> {
    // The graph search asks with no depth.
    let is_open = known.mate > OPEN_DEPTH || known.mate >= LONG && rng.bool();
    let depth = if is_open { MAX_MATE } else { found.mate };
    let mut walker = Walker::new(solver, problem, rng);
    // What was hard teaches more.
    for _ in 0..3 * (found.nodes / 500 + 4).ilog2() {
        walker.walk_proof(known.root(), depth);
    }
    walker.lessons
}
