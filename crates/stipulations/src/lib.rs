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
mod question;
mod routes;
mod table;

use std::{io, sync::Arc};

use budget::Budget;
use deepmate_board::{Geometry, Move, WithGeometry};
use deepmate_model::{Answer, Control, Problem, Review};
use question::Question;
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
        self.run(problem, Some(start), &mut answer, threads, control);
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
            self.run(problem, None, answer, threads, control);
        }
    }

    fn run(
        &self,
        problem: &Problem,
        start: Option<&[Move]>,
        answer: &mut Answer,
        threads: usize,
        control: &dyn Control,
    ) {
        let budget = Budget::new(control);
        let run = Run { solver: self, problem, start, answer, threads, budget: &budget };
        if let Err(cause) = problem.game.position().board().dispatch(run) {
            answer.warnings.push(format!("the system refused the search's memory: {cause}"));
            answer.review = Review::Done;
        }
        answer.nodes += budget.nodes();
    }
}

struct Run<'a> {
    solver: &'a Solver,
    problem: &'a Problem,
    /// `None` for the review.
    start: Option<&'a [Move]>,
    answer: &'a mut Answer,
    threads: usize,
    budget: &'a Budget<'a>,
}

impl WithGeometry for Run<'_> {
    type Output = io::Result<()>;

    fn run<G: Geometry>(self) -> io::Result<()> {
        let Run { solver, problem, start, answer, threads, budget } = self;
        let table = solver.table.as_ref().map_err(|cause| io::Error::other(cause.to_string()))?;
        let mut analysis = answer.analysis.clone().expect("the problem is no direct mate");
        let question = Question {
            problem,
            stipulation: analysis.stipulation,
            root: *analysis.root(),
            start: start.unwrap_or_default(),
            first_moves: &problem.first_moves,
            table,
            threads: threads.max(1),
            budget,
        };
        let has_defence = analysis.stipulation.has_defence();
        if start.is_none() {
            let tree = Arc::make_mut(&mut analysis);
            let is_done = match has_defence {
                true => duel::grow::<G>(&question, tree),
                false => help::set_play::<G>(&question, solver.hash_mb, tree)?,
            };
            answer.review = if is_done { Review::Done } else { Review::Test };
            answer.set_analysis(analysis);
            return Ok(());
        }
        *answer =
            if has_defence { duel::solve::<G>(&question) } else { help::solve::<G>(&question)? };
        answer.is_stopped =
            budget.is_stopped() && answer.stipulated().is_some_and(|it| !it.complete);
        Ok(())
    }
}
