//! The scheduler under seeded faults must always give the local answer, and take nothing back.

use std::{collections::BTreeSet, time::Duration};

use deepmate_board::{Board, Game, Position, Rules};
use deepmate_lab::cluster::{Faults, Machine, Run, Setup, simulate, simulate_with};
use deepmate_model::{Answer, Distance, Goal, Interval, Node, Problem, Strategy, Verdict};
use deepmate_proto::examples::examples_from;
use deepmate_scheduler::{
    Assignment, Conclusion, Evidence, Report, Settings, TaskKind, TaskResult, Work,
};
use deepmate_search::{NodeLimit, Solver, Unlimited};
use fastrand::Rng;

const SCHEDULES: u64 = 1000;

fn random_problem(rng: &mut Rng) -> Problem {
    let (board, men, limit) = if rng.u8(..4) == 0 {
        (Board::Mini, rng.usize(2..6), 8)
    } else {
        (Board::Standard, rng.usize(3..10), 4)
    };
    let rules = if rng.bool() { Rules::Game } else { Rules::Problem };
    let start = Position::random(board, men, &mut |below| rng.usize(..below));
    let mut game = Game::from(start.with_counter(if rng.bool() { rng.u8(88..98) } else { 0 }));
    // Moves there and back, so that some positions have stood twice.
    for ply in 0..rng.usize(..8) {
        let moves = game.position().legal_moves();
        let back = moves.iter().find(|m| {
            ply >= 2
                && (m.from(), m.to()) == (game.moves()[ply - 2].to(), game.moves()[ply - 2].from())
        });
        let Some(&m) = back.or(rng.choice(moves.iter())) else { break };
        game.push(m);
    }
    let goal = [Goal::Shortest, Goal::Shortest, Goal::Any, Goal::AllKeys][rng.usize(..4)];
    let mut first_moves = game.position().legal_moves().to_vec();
    let is_restricted = rng.u8(..6) == 0;
    first_moves.retain(|_| is_restricted && rng.bool());
    Problem {
        first_moves,
        limit: Some(limit).filter(|_| board == Board::Standard || rng.bool()),
        goal,
        ..Problem::new(game, rules)
    }
}

/// Problems with their local answers: mostly mates that are long enough to split.
fn problems(count: usize) -> Vec<(Problem, Answer)> {
    let mut rng = Rng::with_seed(1);
    let solver = Solver::new(4, 1).unwrap();
    let mut solve = || {
        let problem = random_problem(&mut rng);
        let answer = solver.solve(&problem, &NodeLimit(40_000));
        let is_wanted = answer.mate().is_some_and(|mate| mate >= 3) || rng.u8(..40) == 0;
        (is_wanted && answer.nodes < 40_000).then_some((problem, answer))
    };
    std::iter::repeat_with(&mut solve).flatten().take(count).collect()
}

fn setup(workers: usize, smallest_grain: u64, faults: Faults) -> Setup {
    Setup {
        workers,
        hash_mb: 1,
        latency: Duration::from_millis(1),
        settings: Settings {
            lease: Duration::from_millis(20),
            smallest_grain,
            ..Settings::default()
        },
        patience: Duration::from_secs(60),
        faults: Some(faults),
    }
}

fn faulty_run(seed: u64, pool: &[(Problem, Answer)]) -> (Run, Vec<Vec<usize>>) {
    let mut rng = Rng::with_seed(seed);
    let picks: Vec<Vec<_>> = match rng.u8(..8) {
        0 => vec![
            vec![rng.usize(..pool.len()), rng.usize(..pool.len())],
            vec![rng.usize(..pool.len())],
        ],
        _ => vec![vec![rng.usize(..pool.len())]],
    };
    let jobs: Vec<Vec<_>> =
        picks.iter().map(|job| job.iter().map(|&pick| pool[pick].0.clone()).collect()).collect();
    let crash_gap = Duration::from_millis(rng.u64(3..40));
    let faults = Faults { seed, mishap: 0.15 * rng.f64(), crashes: rng.usize(..8), crash_gap };
    (simulate(&jobs, setup(rng.usize(1..11), 1 << rng.u8(5..12), faults)), picks)
}

fn mates(strategy: &Strategy, node: &Node, within: Distance) -> bool {
    let moves = node.position.legal_moves();
    if node.is_drawn() || moves.is_empty() {
        !node.attacker_to_move() && node.position.is_checkmate()
    } else if node.attacker_to_move() {
        let step = strategy.step(node).filter(|step| within > 0 && moves.contains(&step.0));
        step.is_some_and(|(m, _)| mates(strategy, &node.child(m), within - 1))
    } else {
        moves.iter().all(|&m| mates(strategy, &node.child(m), within))
    }
}

fn has_proof(problem: &Problem, answer: &Answer, evidence: &Evidence) -> bool {
    let (Evidence::Whole(strategy) | Evidence::Unseen(strategy), Some(mate)) =
        (evidence, answer.any_mate())
    else {
        return false;
    };
    let root = problem.root(problem.mover() ^ (answer.verdict == Verdict::Mated));
    if answer.verdict == Verdict::Mated && !problem.first_moves.is_empty() {
        return problem.first_moves.iter().all(|&m| mates(strategy, &root.child(m), mate));
    }
    mates(strategy, &root, mate)
}

fn assert_nothing_taken_back(run: &Run, seed: u64) {
    for shown in run.shown.values() {
        for [before, after] in shown.array_windows() {
            let is_other_side = before.mate().is_none() && after.verdict == Verdict::Mated;
            let is_narrower = before.interval.merge(after.interval) == Ok(after.interval);
            assert!(is_other_side || is_narrower, "seed {seed}: {before:?}, and then {after:?}");
        }
    }
    for Conclusion { problem, outcome, .. } in &run.mates {
        let (answer, evidence) = outcome.as_ref().unwrap();
        assert!(has_proof(problem, answer, evidence), "seed {seed}: {answer:?}");
    }
}

fn assert_same(conclusion: &Conclusion, local: &Answer, solver: &Solver, seed: u64) {
    let problem = &conclusion.problem;
    let context = format!(
        "seed {seed}: {problem:?}\nlocal {local:?}\n{:?}",
        conclusion.outcome.as_ref().map(|o| &o.0)
    );
    let (answer, evidence) = conclusion.outcome.as_ref().expect(&context);
    assert_eq!((answer.verdict, answer.all_keys), (local.verdict, local.all_keys), "{context}");
    let Some(mate) = answer.mate() else { return };
    let mut node = problem.root(problem.mover() ^ (answer.verdict == Verdict::Mated));
    assert!(has_proof(problem, answer, evidence), "{context}");
    if problem.goal == Goal::AllKeys {
        let keys = |answer: &Answer| {
            answer.keys.iter().map(|key| (key.first, key.interval)).collect::<BTreeSet<_>>()
        };
        assert_eq!(keys(answer), keys(local), "{context}");
    }
    let is_exact = problem.goal != Goal::Any;
    assert!(
        if is_exact { answer.interval == local.interval } else { mate <= problem.horizon() },
        "{context}"
    );
    let mut left = mate;
    for &m in &answer.pv {
        assert!(node.position.legal_moves().contains(&m), "{context}");
        (left, node) = (node.depth_below(left), node.child(m));
        let distance = || solver.distance(&node, left, &Unlimited).unwrap().at_most;
        assert!(!is_exact || distance() == left, "not best play: {context}");
    }
    assert!(left == 0 && node.position.is_checkmate(), "{context}");
}

#[test]
fn a_thousand_fault_schedules_give_the_local_answer() {
    let (pool, solver) = (problems(150), Solver::new(4, 1).unwrap());
    let (mut tasks, mut lost_tasks, mut restarts, mut early_mates) = (0, 0, 0, 0);
    for seed in 0..SCHEDULES {
        let (run, picks) = faulty_run(seed, &pool);
        assert!(run.faults.is_empty(), "seed {seed} blames an honest worker: {:?}", run.faults);
        assert_nothing_taken_back(&run, seed);
        early_mates += run.mates.len() as u64;
        assert_eq!(run.conclusions.len(), picks.concat().len(), "seed {seed} is stuck");
        for (_, conclusion) in &run.conclusions {
            let pick = picks[conclusion.id.job as usize][conclusion.id.index as usize];
            assert_same(conclusion, &pool[pick].1, &solver, seed);
        }
        (tasks, lost_tasks, restarts) =
            (tasks + run.tasks, lost_tasks + run.lost_tasks, restarts + run.restarts);
    }
    println!("{tasks} tasks, {lost_tasks} lost, {restarts} restarts, {early_mates} early mates");
    assert!(early_mates > SCHEDULES / 10, "too few mates came before their answers");
    assert!(
        tasks > 20 * SCHEDULES && lost_tasks > SCHEDULES && restarts > SCHEDULES / 4,
        "too mild"
    );
}

#[test]
fn a_long_mate_that_several_workers_look_for_survives_faults() {
    let position = Position::from_fen("1r5r/8/8/8/8/p7/p5Q1/k2K4 w - -", Board::Standard).unwrap();
    let problem = Problem { goal: Goal::Any, ..Problem::new(position, Rules::Problem) };
    for seed in 0..12 {
        let faults = Faults { seed, mishap: 0.05, crashes: 4, crash_gap: Duration::from_millis(8) };
        let setup = Setup { hash_mb: 8, ..setup(3 + seed as usize, 2000, faults) };
        let run = simulate(&[vec![problem.clone()]], setup);
        assert_nothing_taken_back(&run, seed);
        assert!(
            run.faults.is_empty() && run.conclusions.len() == 1,
            "seed {seed}: {:?}",
            run.faults
        );
        let (answer, evidence) = run.conclusions[0].1.outcome.as_ref().unwrap();
        assert!(has_proof(&problem, answer, evidence), "seed {seed}: {answer:?}");
    }
}

/// Whether the machine's guide has the last of a task's examples, if there are any.
fn has_given_example(machine: &Machine, task: &Assignment) -> Option<bool> {
    let Work::Root { node, learned, .. } = &task.work else { return None };
    let given = examples_from(&learned.examples, node.position.board()).pop()?;
    Some(machine.executor.solver.examples(node).iter().any(|example| **example == given))
}

#[test]
fn workers_learn_from_each_other_under_faults() {
    let fen = "4Q3/4pp2/8/1p5P/1P1p2p1/K7/1p3P2/k7 w - -";
    let position = Position::from_fen(fen, Board::Standard).unwrap();
    // Its mate is not proven shortest in this time, so the workers go on learning.
    let problem = Problem { limit: Some(14), ..Problem::new(position, Rules::Problem) };
    let (mut lost_tasks, mut restarts) = (0, 0);
    for seed in 0..2 {
        let faults =
            Faults { seed, mishap: 0.05, crashes: 6, crash_gap: Duration::from_millis(250) };
        let setup =
            Setup { hash_mb: 32, patience: Duration::from_secs(2), ..setup(4, 200_000, faults) };
        // The turns in which the trainer took in an example that it had not found, and those in
        // which a worker was given another's weights.
        let (mut taught_turns, mut guided_turns) = (0, 0);
        let run = simulate_with(&[vec![problem.clone()]], setup, &mut |machine, task, signal| {
            let lacked = has_given_example(machine, task) == Some(false);
            let report = machine.executor.execute(task, signal);
            taught_turns += u64::from(lacked && has_given_example(machine, task) == Some(true));
            if let Work::Root { learned, .. } = &task.work {
                guided_turns += u64::from(!learned.weights.is_empty());
            }
            report
        });
        assert_nothing_taken_back(&run, seed);
        assert!(run.faults.is_empty(), "seed {seed}: {:?}", run.faults);
        println!("seed {seed}: {taught_turns} taught turns, {} mates", run.mates.len());
        assert!(taught_turns > 0, "seed {seed}: no example has passed");
        assert!(guided_turns > 0, "seed {seed}: no weights have passed");
        (lost_tasks, restarts) = (lost_tasks + run.lost_tasks, restarts + run.restarts);
    }
    assert!(lost_tasks > 0 && restarts > 0, "too mild");
}

fn deny_mates(report: &mut Report) {
    if let TaskResult::Searched(searched) = &mut report.result
        && searched.interval.at_most <= report.id.depth
    {
        (searched.interval, searched.children) =
            (Interval::no_mate_within(report.id.depth), Vec::new());
    }
}

fn invent_mates(report: &mut Report) {
    if let TaskResult::Searched(searched) = &mut report.result
        && searched.interval.at_least > report.id.depth.max(1)
    {
        (searched.interval, searched.children) = (Interval::mate_within(1), Vec::new());
    }
}

fn cut_proofs_short(report: &mut Report) {
    if let (TaskResult::Proof(steps), TaskKind::Proof) = (&mut report.result, report.id.kind) {
        steps.clear();
    }
}

#[test]
fn a_lying_worker_is_named_and_changes_no_answer() {
    let (pool, solver) = (problems(60), Solver::new(4, 1).unwrap());
    for spoil in [deny_mates, invent_mates, cut_proofs_short] {
        let mut named = 0;
        for (seed, (problem, local)) in (0..).zip(&pool) {
            let calm = Faults { seed, mishap: 0.0, crashes: 0, crash_gap: Duration::ZERO };
            let mut setup = setup(2 + seed as usize % 4, 1 << (5 + seed % 7), calm);
            setup.settings.lease = Duration::from_millis(500);
            setup.settings.recheck_one_in = 1;
            let (mut liar, mut lies) = (None, 0);
            let run =
                simulate_with(&[vec![problem.clone()]], setup, &mut |machine, task, signal| {
                    let mut report = machine.executor.execute(task, signal);
                    if machine.number == 0 {
                        let true_report = report.clone();
                        spoil(&mut report);
                        (liar, lies) = (Some(machine.id), lies + u64::from(report != true_report));
                    }
                    report
                });
            assert_eq!(run.conclusions.len(), 1, "seed {seed} is stuck");
            assert_same(&run.conclusions[0].1, local, &solver, seed);
            for &worker in run.faults.iter().flat_map(|fault| &fault.workers) {
                assert!(Some(worker) == liar && lies > 0, "seed {seed}: {:?}", run.faults);
                named += 1;
            }
        }
        assert!(named >= pool.len() / 6, "the liar was named {named} times");
    }
}

#[test]
fn a_seed_replays() {
    let pool = problems(5);
    let trace = |seed| {
        let (run, _) = faulty_run(seed, &pool);
        (run.time, run.busy, run.tasks, run.lost_tasks)
    };
    assert!((0..10).all(|seed| trace(seed) == trace(seed)));
}

#[test]
fn a_small_job_is_not_starved_by_a_large_one() {
    let endless = Problem::new(Position::initial(), Rules::Problem);
    let small = Problem { limit: Some(4), ..endless.clone() };
    let calm = Faults { seed: 0, mishap: 0.0, crashes: 0, crash_gap: Duration::ZERO };
    let mut setup = setup(2, 20_000, calm);
    setup.settings.lease = Duration::from_secs(10);
    let alone = simulate(&[vec![small.clone()]], setup).time;
    let shared =
        simulate(&[vec![endless; 20], vec![small]], Setup { patience: 4 * alone, ..setup });
    let concluded: Vec<_> =
        shared.conclusions.iter().map(|(_, conclusion)| conclusion.id.job).collect();
    assert_eq!(concluded, [1]);
}
