//! The guide that learns from the problem at hand. The hard problem is from matetrack.

use deepmate_board::{Board, Color, Position, Rules};
use deepmate_model::{Answer, Distance, Goal, Method, Problem, Task, effort::RootPart, hint::Hint};
use deepmate_search::{NodeLimit, ResumableSearch, Solver, Turn, Unlimited, lab};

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

/// One turn on the hard problem as one of five machines, of which the second and the last run
/// restarts. Returns the weights to pass on.
fn turn(solver: &Solver, copy: usize) -> Option<Vec<i16>> {
    let root = problem(HARD).root(Color::White);
    let part = RootPart { is_selective: true, copy, copies: 5 };
    let turn = Turn { horizon: HARD.1 - 1, at_least: 0, budget: 6_000_000, part, threads: 1 };
    solver.advance(&mut ResumableSearch::new(root.clone(), Hint::default()), turn, &Unlimited);
    assert!(!solver.examples(&root).is_empty());
    solver.take_new_weights(&root)
}

#[test]
fn only_the_trainer_fits_the_guide_and_a_new_one_goes_on_from_its_weights() {
    let root = problem(HARD).root(Color::White);
    assert_eq!(turn(&solver("seed", 0), 4), None);
    let trainer = solver("seed", 0);
    let changes = turn(&trainer, 1).unwrap();
    assert!(changes.iter().any(|&change| change != 0));
    assert_eq!(trainer.take_new_weights(&root), None);

    // No example has every feature, so some weights keep what they were given.
    let (heir, marked) = (solver("learning_rate", 1), vec![100; changes.len()]);
    heir.adopt_weights(&root, &marked);
    heir.adopt_weights(&root, &changes[1..]);
    let kept = turn(&heir, 1).unwrap().into_iter().filter(|change| (90..=100).contains(change));
    assert!(kept.count() > changes.len() / 2);
}

#[test]
fn each_machines_finder_takes_a_way_of_its_own_and_only_the_first_gives_its_proof_number() {
    let root = problem(HARD).root(Color::White);
    let outcomes = [0, 1, 2].map(|copy| {
        let part = RootPart { is_selective: true, copy, copies: 3 };
        let turn = Turn { horizon: 9, at_least: 0, budget: 1_000_000, part, threads: 1 };
        let mut search = ResumableSearch::new(root.clone(), Hint::default());
        let found = solver("seed", 0).advance(&mut search, turn, &Unlimited);
        assert_eq!((found.proving, found.given_up, found.graph.positions), (0, 0, 0));
        found.outcome
    });
    let [first, second, third] = outcomes.map(|outcome| outcome.nodes);
    assert!(first != second && second != third && third != first);
    assert_eq!(outcomes.map(|outcome| outcome.proof_number > 0), [false, false, true]);
}

#[test]
fn the_tasks_of_a_long_proof_learn_and_keep_their_verdicts() {
    let root = problem(HARD).root(Color::White);
    let (plain, learner) = (solver("seed", 0), solver("seed", 0));
    let mut nodes = [0; 2];
    for m in root.position.legal_moves() {
        let task = Task { node: root.child(m), depth: 7, method: Method::Prove };
        let outcomes =
            [plain.run(&task, &Unlimited), learner.run_learning(&task, root.key(), &Unlimited)];
        let [plain, learned] = outcomes.map(|outcome| outcome.interval.decides(task.depth));
        assert!(plain.is_some() && plain == learned, "{m:?}");
        nodes = [nodes[0] + outcomes[0].nodes, nodes[1] + outcomes[1].nodes];
    }
    assert_ne!(nodes[0], nodes[1]);
}

#[test]
fn a_prover_learns_from_the_trials_of_another_and_passes_on_only_its_own() {
    let root = Problem::new(Position::initial(), Rules::Problem).root(Color::White);
    let prove = |solver: &Solver, depth| {
        let task = Task { node: root.clone(), depth, method: Method::Prove };
        solver.run_learning(&task, root.key(), &Unlimited).nodes
    };
    let [first, second, untaught] = [0; 3].map(|seed| solver("seed", seed));
    prove(&first, 8);
    let trials = first.take_new_trials(root.key());
    assert!(trials.len() > 150, "{}", trials.len());
    assert_eq!(first.take_new_trials(root.key()), []);

    second.add_trials(root.key(), &root, trials.iter().map(|it| (**it).clone()).collect());
    assert_eq!(second.take_new_trials(root.key()), []);
    assert_ne!(prove(&second, 6), prove(&untaught, 6));
}
