//! Makes hard mates from the problems of a suite that the search is slow to solve.
//!
//! A variation is a later position of the solution, or the diagram with one man changed. Its length
//! is from a long run that has the solution as a hint, and the guide that was fitted to the problem.
//! It is hard if a search without learning misses that length.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use deepmate_board::{Move, Position};
use deepmate_lab::suite::{self, KnownMate};
use deepmate_model::{Answer, Distance, Goal, Problem, hint::Hint};
use deepmate_search::{
    NodeLimit, Solver,
    lab::{self, Settings, vary},
};
use fastrand::Rng;

const LEAST_MATE: Distance = 11;
const LATER_PLIES: [usize; 3] = [2, 4, 6];
const HASH_MB: usize = 128;

#[derive(Parser)]
struct Args {
    suite: PathBuf,
    /// For the variations of the suite's even problems.
    tuning: PathBuf,
    /// For those of the odd ones.
    judging: PathBuf,
    /// A mate is hard if it takes more nodes than this. A long run has four times as many.
    #[arg(long, default_value_t = 3_000_000)]
    nodes: u64,
    /// The changed diagrams that are tried for each problem. Most have no mate, or an easy one.
    #[arg(long, default_value_t = 14)]
    changes: usize,
}

struct Maker {
    guided: Solver,
    plain: Solver,
    nodes: u64,
}

impl Maker {
    /// The variation with its length, if that is hard to find.
    fn harden(&mut self, variation: KnownMate, line: &[Move]) -> Option<KnownMate> {
        let hinted = |goal, limit| Problem {
            hint: Hint { lines: vec![line.to_vec()] },
            ..variation.problem(goal, Some(limit))
        };
        let mut is_hard = |mate| {
            let problem = variation.problem(Goal::Any, Some(mate));
            mate >= LEAST_MATE && solve(&mut self.plain, &problem, self.nodes).mate().is_none()
        };
        let first = solve(&mut self.guided, &hinted(Goal::Any, variation.mate), self.nodes);
        let limit = first.mate().filter(|&mate| is_hard(mate))?;
        let mate =
            solve(&mut self.guided, &hinted(Goal::Shortest, limit), 4 * self.nodes).mate()?;
        (mate == limit || is_hard(mate)).then_some(KnownMate { mate, ..variation })
    }
}

fn main() -> Result<()> {
    let Args { suite, tuning, judging, nodes, changes } = Args::parse();
    let new_solver = || Solver::new(HASH_MB, 1);
    let (mut solver, mut settings) = (new_solver()?, Settings::default());
    let mut maker = Maker { guided: new_solver()?, plain: new_solver()?, nodes };
    *settings.by_name("learning_start").context("no such setting")? = i32::MAX;
    lab::tune(&mut maker.plain, settings);
    let (mut halves, mut rng) = ([Vec::new(), Vec::new()], Rng::with_seed(1));
    let suite = suite::read(&suite)?.into_iter().enumerate();
    for (index, known) in suite.filter(|(_, known)| known.mate >= LEAST_MATE) {
        let answer = solve(&mut solver, &known.problem(Goal::Any, Some(known.mate)), 10 * nodes);
        if answer.mate().is_none() || answer.nodes < nodes / 2 {
            continue;
        }
        lab::tune(&mut maker.guided, lab::learned(&solver, &known.root()));
        let later = LATER_PLIES.into_iter().filter_map(|plies| {
            let (played, line) = answer.pv.split_at_checked(plies)?;
            let position = play(known.position, played)?.with_counter(0);
            Some((KnownMate { position, mate: known.mate - plies as Distance / 2, ..known }, line))
        });
        let changed = std::iter::repeat_with(|| vary(&known.position, &mut rng))
            .take(20 * changes)
            .filter_map(|position| position.filter(|&it| play(it, &answer.pv).is_some()))
            .take(changes)
            .map(|position| {
                (KnownMate { position, mate: known.mate + 1, ..known }, &answer.pv[..])
            });
        let half: &mut Vec<KnownMate> = &mut halves[index % 2];
        for (variation, line) in later.chain(changed) {
            if half.iter().all(|other| other.position != variation.position) {
                half.extend(maker.harden(variation, line));
            }
        }
        suite::write([&tuning, &judging][index % 2], half)?;
    }
    Ok(())
}

fn solve(solver: &mut Solver, problem: &Problem, nodes: u64) -> Answer {
    solver.clear();
    solver.solve(problem, &NodeLimit(nodes))
}

/// `None` if a move is illegal.
fn play(start: Position, line: &[Move]) -> Option<Position> {
    line.iter().try_fold(start, |it, m| it.legal_moves().contains(m).then(|| it.play(*m)))
}
