//! What is too deep for a plain minimax: fortresses, long mates, stops and narrowing.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use deepmate_board::{Board, Position, Rules};
use deepmate_model::{Distance, Goal, Interval, Method, Problem, Task, Verdict};
use deepmate_search::{Control, NodeLimit, Solver, Unlimited};

fn problem(fen: &str, rules: Rules) -> Problem {
    Problem::new(Position::from_fen(fen, Board::Standard).unwrap(), rules)
}

#[test]
fn a_fortress_is_no_mate_at_all() {
    let solver = Solver::new(16, 1).unwrap();
    for fen in [
        "8/8/4k3/8/8/4K3/8/8 w - - 0 1",
        "k7/8/8/P7/8/8/8/K7 w - - 0 1",
        "k7/8/P7/8/8/8/8/K7 w - - 0 1",
        "4k3/8/8/1p1p1p1p/1P1P1P1P/8/8/4K3 b - - 0 1",
    ] {
        let answer = solver.solve(&problem(fen, Rules::Problem), &NodeLimit(200_000_000));
        assert_eq!(
            (answer.verdict, answer.interval),
            (Verdict::NoMate, Interval::NO_MATE),
            "{fen}"
        );
    }
}

#[test]
fn a_long_mate_survives_a_table_that_is_too_small_for_it() {
    for (rules, counter, threads) in
        [(Rules::Problem, 0, 1), (Rules::Game, 30, 1), (Rules::Problem, 0, 3)]
    {
        let fen = format!("8/8/8/4k3/8/8/8/KQ6 w - - {counter} 1");
        let problem = Problem { goal: Goal::Any, ..problem(&fen, rules) };
        let answer = Solver::new(1, threads).unwrap().solve(&problem, &NodeLimit(500_000_000));
        let mut game = problem.game.clone();
        for &m in &answer.pv {
            assert!(game.position().legal_moves().contains(&m));
            game.push(m);
            assert_eq!(game.occurrences(), 1);
        }
        assert!(game.position().is_checkmate(), "{fen}: {answer:?}");
        assert_eq!(answer.pv.len(), 2 * usize::from(answer.mate().unwrap()) - 1);
    }
}

#[test]
fn a_stopped_search_claims_only_what_it_finished() {
    let problem = problem("7k/8/8/4K3/8/8/8/R7 w - - 0 1", Rules::Problem);
    let truth = Solver::new(8, 1).unwrap().solve(&problem, &Unlimited).interval;
    assert!(truth.is_exact());
    for nodes in [0, 10, 1000, 3000, 30_000] {
        let answer = Solver::new(8, 1).unwrap().solve(&problem, &NodeLimit(nodes));
        assert_eq!(answer.interval.merge(truth), Ok(truth));
        assert_eq!(answer.verdict == Verdict::Mate, !answer.pv.is_empty());
    }
}

/// Lowers its cap at the first poll, as a better bound from another machine would.
struct Narrowing(AtomicU16);

impl Control for Narrowing {
    fn should_stop(&self, _: u64) -> bool {
        self.0.store(3, Relaxed);
        false
    }

    fn depth_cap(&self) -> Distance {
        self.0.load(Relaxed)
    }
}

#[test]
fn a_running_task_narrows_to_a_better_bound() {
    let problem = Problem::new(Position::initial(), Rules::Problem);
    let task = Task { node: problem.root(problem.mover()), depth: 40, method: Method::Prove };
    let outcome = Solver::new(8, 1).unwrap().run(&task, &Narrowing(AtomicU16::new(40)));
    assert_eq!(outcome.interval, Interval::no_mate_within(3));
}
