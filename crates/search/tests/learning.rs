//! The guide that learns from the problem at hand. The hard problem is from matetrack.

use deepmate_board::{Board, Position, Rules};
use deepmate_model::{Answer, Distance, Goal, Problem};
use deepmate_search::{NodeLimit, Solver, Unlimited, lab};

const HARD: (&str, Distance) = ("4Q3/4pp2/8/1p5P/1P1p2p1/K7/1p3P2/k7 w - -", 14);
const NODES: u64 = 30_000_000;

fn problem((fen, limit): (&str, Distance)) -> Problem {
    let position = Position::from_fen(fen, Board::Standard).unwrap();
    Problem { goal: Goal::Any, limit: Some(limit), ..Problem::new(position, Rules::Problem) }
}

fn solver(name: &str, value: i32) -> Solver {
    let (mut solver, mut settings) = (Solver::new(256, 1).unwrap(), lab::Settings::default());
    *settings.by_name(name).unwrap() = value;
    lab::tune(&mut solver, settings);
    solver
}

#[test]
fn learning_finds_a_mate_that_more_work_without_it_does_not_and_does_so_repeatably() {
    let solve =
        |solver: Solver, nodes| -> Answer { solver.solve(&problem(HARD), &NodeLimit(nodes)) };
    let learned = solve(solver("seed", 0), NODES);
    assert_eq!(learned.mate(), Some(HARD.1));
    assert_eq!(solve(solver("seed", 0), NODES), learned);
    assert_eq!(solve(solver("learning_start", i32::MAX), 2 * learned.nodes).mate(), None);
}

#[test]
fn only_a_hard_problem_is_learned_from_and_the_next_begins_afresh() {
    let (solver, hard) = (solver("seed", 0), problem(HARD));
    let examples = || solver.examples(&hard.root(hard.mover())).len();
    solver.solve(&hard, &NodeLimit(300_000));
    assert_eq!(examples(), 0);
    solver.solve(&hard, &NodeLimit(NODES));
    assert!(examples() > 100);
    solver.solve(&problem(("kbK5/pp6/1P6/8/8/8/8/R7 w - -", 2)), &Unlimited);
    assert_eq!(examples(), 0);
}

#[test]
fn the_provers_trials_change_no_verdict() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut learner, reference) = (solver("trials_start", 0), Solver::new(16, 1).unwrap());
    let mut long = 0;
    while long < 25 {
        let position = Position::random(Board::Standard, rng.usize(5..10), &mut |n| rng.usize(..n));
        let problem = Problem { limit: Some(6), ..Problem::new(position, Rules::Problem) };
        let truth = reference.solve(&problem, &NodeLimit(3_000_000));
        if (300_000..3_000_000).contains(&truth.nodes) {
            learner.clear();
            let answer = learner.solve(&problem, &Unlimited);
            assert_eq!(
                (answer.verdict, answer.mate()),
                (truth.verdict, truth.mate()),
                "{position:?}"
            );
            long += 1;
        }
    }
}
