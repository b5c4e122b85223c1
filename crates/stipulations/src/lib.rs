//! Helpmates, selfmates, reflexmates, stalemates and series movers, with orthodox men.
//!
//! ```
//! use deepmate_board::{Board, Position, Rules};
//! use deepmate_model::{Problem, Unlimited};
//! use deepmate_stipulations::Solver;
//!
//! let position = Position::from_fen("k7/8/1K6/8/8/8/8/2R5 b - -", Board::Standard)?;
//! let problem = Problem { stipulation: Some("h#2".parse()?), ..Problem::new(position, Rules::Problem) };
//! let answer = Solver::new(16).solve(&problem, &[], 1, &Unlimited);
//! assert_eq!(position.uci(answer.pv[0]), "a8b8");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every search is exhaustive, and has no draw rules, as in problem chess.

mod budget;
mod duel;
mod help;
mod kernels;
mod mating_net;
mod memory;

mod pictures;
mod routes;
mod table;

use std::{io, sync::Arc};

use budget::Budget;
use deepmate_board::{Geometry, Move, WithGeometry};
use deepmate_model::{Answer, Control, Problem, Review};
use table::BoundsTable;

/// The table of one problem, which any number of its searches may share.
pub struct Solver {
    table: io::Result<BoundsTable>,
    hash_mb: usize,
}

impl Solver {
    /// The table starts small, and may grow to this size or to what the system grants.
    pub fn new(hash_mb: usize) -> Solver {
        match BoundsTable::new(hash_mb) {
            Err(_) if hash_mb > 1 => Solver::new(hash_mb / 2),
            table => Solver { table, hash_mb },
        }
    }

    /// Finds every solution that agrees with the moves of `start`. Against a defence, that is at
    /// most a key. The problem must have a stipulation.
    pub fn solve(
        &self,
        problem: &Problem,
        start: &[Move],
        threads: usize,
        control: &dyn Control,
    ) -> Answer {
        let mut answer = Answer::unsearched(problem);
        self.run(problem, Task::Solve(start), &mut answer, threads, control);
        answer
    }

    /// Goes on with the variations, the tries and the set play, as far as they are wanted.
    pub fn review(
        &self,
        problem: &Problem,
        answer: &mut Answer,
        threads: usize,
        control: &dyn Control,
    ) {
        if answer.review != Review::Done {
            self.run(problem, Task::Review, answer, threads, control);
        }
    }

    fn run(
        &self,
        problem: &Problem,
        task: Task,
        answer: &mut Answer,
        threads: usize,
        control: &dyn Control,
    ) {
        let budget = Budget::new(control);
        let run = Run { solver: self, problem, task, answer, threads, budget: &budget };
        if let Err(cause) = problem.game.position().board().dispatch(run) {
            answer.warnings.push(format!("the system refused the search's memory: {cause}"));
            answer.review = Review::Done;
        }
        answer.nodes += budget.nodes();
    }
}

enum Task<'a> {
    Solve(&'a [Move]),
    Review,
}

struct Run<'a> {
    solver: &'a Solver,
    problem: &'a Problem,
    task: Task<'a>,
    answer: &'a mut Answer,
    threads: usize,
    budget: &'a Budget<'a>,
}

impl WithGeometry for Run<'_> {
    type Output = io::Result<()>;

    fn run<G: Geometry>(self) -> io::Result<()> {
        let Run { solver, problem, task, answer, threads, budget } = self;
        let table = solver.table.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?;
        let mut analysis = answer.analysis.clone().expect("the problem is no direct mate");
        let (root, stipulation) = (*analysis.root(), analysis.stipulation);
        let Task::Solve(start) = task else {
            let tree = Arc::make_mut(&mut analysis);
            let is_done = match stipulation.has_defence() {
                true => duel::grow::<G>(problem, tree, table, budget),
                false => {
                    // The other side is to move there, which the table's keys do not always tell.
                    let table = &BoundsTable::new(solver.hash_mb)?;
                    help::Search { problem, stipulation, table, threads, budget }
                        .set_play::<G>(tree)?
                }
            };
            answer.review = if is_done { Review::Done } else { Review::Test };
            answer.set_analysis(analysis);
            return Ok(());
        };
        let allows = |ply: usize, m: Move| {
            start.get(ply).is_none_or(|&own| own == m) && (ply > 0 || problem.allows(m))
        };
        *answer = if stipulation.has_defence() {
            let allows = |m| allows(0, m) && !problem.test.is_key_played;
            let (keys, complete) =
                duel::keys::<G>(problem, stipulation, &allows, table, threads, budget);
            Answer::of_solutions(problem, keys, Vec::new(), complete)
        } else {
            let search = help::Search { problem, stipulation, table, threads, budget };
            let (lines, complete) = search.solutions::<G>(root, start.len(), &allows)?;
            Answer::of_solutions(problem, Vec::new(), lines, complete)
        };
        answer.is_stopped =
            budget.is_stopped() && answer.stipulated().is_some_and(|it| !it.complete);
        Ok(())
    }
}
