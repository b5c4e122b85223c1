//! The graph search and hints, against the prover and against their own proofs.

use deepmate_board::{Board, Game, Move, Position, Rules};
use deepmate_model::{
    Distance, Goal, Interval, MAX_MATE, Method, NEVER, Node, Problem, Strategy, Task, hint::Hint,
};
use deepmate_search::{NodeLimit, Solver, Unlimited, lab};

/// White's king walks round the board twice to win a tempo, and the counter is reset on the way.
const KINGS_WALK: &str = "k1b5/1p1p4/pP1Pp3/K2pPp2/1P1p1P2/3P1P2/5P2/8 w - - 0 1";

fn position(fen: &str) -> Position {
    Position::from_fen(fen, Board::Standard).unwrap()
}

/// Plays the strategy against every defence.
fn assert_mates(strategy: &Strategy, root: &Node, within: Distance) {
    let mut seen = std::collections::HashSet::new();
    let mut nodes = vec![(root.clone(), within)];
    while let Some((node, within)) = nodes.pop() {
        assert!(!node.is_drawn() && !node.position.is_stalemate());
        if !node.attacker_to_move() {
            nodes.extend(node.position.legal_moves().iter().map(|&m| (node.child(m), within)));
            continue;
        }
        let (m, distance) = strategy.step(&node).unwrap();
        assert!(distance <= within && node.position.legal_moves().contains(&m));
        if seen.insert(node.key()) {
            nodes.push((node.child(m), distance - 1));
        }
    }
}

fn shuffled(rng: &mut fastrand::Rng, start: Position) -> Game {
    let mut game = Game::from(start);
    for _ in 0..rng.usize(..8) {
        let moves = game.position().legal_moves();
        let back = game.moves().iter().rev().nth(1).map(|m| Move::normal(m.to(), m.from()));
        let Some(m) = back.filter(|m| moves.contains(m)).or_else(|| rng.choice(moves)) else {
            break;
        };
        game.push(m);
    }
    game
}

#[test]
fn a_closed_graph_agrees_with_the_prover() {
    // No mate on the 3x3 board is longer.
    const LONGEST: Distance = 16;
    let mut rng = fastrand::Rng::with_seed(1);
    let reference = Solver::new(16, 1).unwrap();
    let mut solvers = [Solver::new(8, 1).unwrap(), Solver::new(8, 3).unwrap()];
    let (mut long, mut drawn) = (0, 0);
    for round in 0..3000 {
        let men = rng.usize(2..=5);
        let start = Position::random(Board::Mini, men, &mut |n| rng.usize(..n));
        let counter = if rng.bool() { 0 } else { rng.u8(80..100) };
        let game = shuffled(&mut rng, start.with_counter(counter));
        let rules = rng.choice([Rules::Problem, Rules::Game]).unwrap();
        let node = Node::root(&game, rules, game.position().turn() ^ rng.bool());
        let task = Task { node: node.clone(), depth: LONGEST, method: Method::Prove };
        let solver = &mut solvers[usize::from(round % 16 == 0)];
        // The prover would otherwise decide most of these small graphs.
        let mut settings = lab::Settings::default();
        *settings.by_name("graph_exact_depth").unwrap() *= i32::from(round % 3 == 0);
        lab::tune(solver, settings);
        let found = lab::graph_alone(solver, &node, 10_000_000).0;
        let deeper = |depth| reference.run(&Task { depth, ..task.clone() }, &Unlimited).interval;
        let mate = (0..=LONGEST).find(|&depth| deeper(depth).at_most <= depth);
        let truth = mate.map_or(Interval::no_mate_within(LONGEST), Interval::exactly);
        assert!(found.merge(truth).is_ok(), "{game:?} {rules}: {found}, but {truth}");
        // Near the fifty-move limit the graph may leave the answer to the other searches.
        assert!(found.is_exact() || rules == Rules::Game && counter > 0, "{game:?}: {found}");
        if let Some(mate) = found.mate().filter(|&mate| mate > 2) {
            assert_mates(&solver.strategy(&node, mate, &Unlimited).unwrap(), &node, mate);
            long += 1;
        }
        drawn += usize::from(found == Interval::NO_MATE && !node.at_a_glance().is_exact());
    }
    assert!(long > 100 && drawn > 300, "{long} {drawn}");
}

#[test]
fn threads_that_share_a_graph_close_it_as_one_does() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (mut one, mut many) = (Solver::new(64, 1).unwrap(), Solver::new(64, 4).unwrap());
    let (mut mates, mut draws) = (0, 0);
    while mates < 5 || draws < 5 {
        let start = Position::random(Board::Mini, rng.usize(5..=7), &mut |n| rng.usize(..n));
        let rules = rng.choice([Rules::Problem, Rules::Game]).unwrap();
        let node = Node::root(&start.into(), rules, start.turn());
        let (truth, nodes) = lab::graph_alone(&mut one, &node, 500_000);
        // In a smaller graph the threads hardly meet.
        if truth.is_exact() && nodes > 20_000 {
            many.clear();
            // No mate is shorter, so the search goes on until it has shown that.
            let depth = MAX_MATE.min(truth.at_most - 1);
            let found = lab::graph_within(&many, &node, depth, &NodeLimit(1_000_000_000)).0;
            assert!(found.merge(truth).is_ok(), "{start:?} {rules}: {found}, but {truth}");
            assert_eq!(found.decides(depth), Some(false), "{start:?} {rules}: {found}");
            if let Some(mate) = found.mate() {
                assert_mates(&many.strategy(&node, mate, &Unlimited).unwrap(), &node, mate);
            }
            mates += usize::from(found.mate().is_some());
            draws += usize::from(found == Interval::NO_MATE);
        }
    }
}

/// The last rounds visit all of it, which only one thread at a time may do.
#[test]
fn many_threads_close_a_large_fortress() {
    let wall = position("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4KB2 w - - 0 1");
    let (node, solver) =
        (Node::root(&wall.into(), Rules::Problem, wall.turn()), Solver::new(64, 8).unwrap());
    let found = lab::graph_within(&solver, &node, MAX_MATE, &NodeLimit(1_000_000_000)).0;
    assert_eq!(found, Interval::NO_MATE);
}

#[test]
fn a_graph_with_the_proofs_of_restarts_in_it_agrees_with_the_prover() {
    const LONGEST: Distance = 16;
    let mut rng = fastrand::Rng::with_seed(3);
    let (reference, mut solver) = (Solver::new(16, 1).unwrap(), Solver::new(4, 1).unwrap());
    let mut settings = lab::Settings::default();
    *settings.by_name("graph_exact_depth").unwrap() = 0;
    lab::tune(&mut solver, settings);
    let mut long = 0;
    while long < 150 {
        let start = Position::random(Board::Mini, rng.usize(4..=7), &mut |n| rng.usize(..n));
        let counter = if rng.bool() { 0 } else { rng.u8(80..100) };
        let game = shuffled(&mut rng, start.with_counter(counter));
        let rules = rng.choice([Rules::Problem, Rules::Game]).unwrap();
        let node = Node::root(&game, rules, game.position().turn() ^ rng.bool());
        let deeper = |depth| {
            reference
                .run(&Task { node: node.clone(), depth, method: Method::Prove }, &Unlimited)
                .interval
        };
        let mate = (0..=LONGEST).find(|&depth| deeper(depth).at_most <= depth);
        if mate.is_none_or(|mate| mate < 4) && rng.u8(..50) > 0 {
            continue;
        }
        let found = lab::restarts_and_graph(&mut solver, &node, 300_000);
        let truth = mate.map_or(Interval::no_mate_within(LONGEST), Interval::exactly);
        assert!(found.merge(truth).is_ok(), "{game:?} {rules}: {found}, but {truth}");
        if let Some(mate) = found.mate().filter(|&mate| mate > 3) {
            assert_mates(&solver.strategy(&node, mate, &Unlimited).unwrap(), &node, mate);
            long += 1;
        }
    }
}

#[test]
fn no_mate_at_all_is_shown_though_the_table_already_rules_out_every_length() {
    let mut rng = fastrand::Rng::with_seed(4);
    let mut closed = 0;
    while closed < 20 {
        let position = Position::random(Board::Mini, 4, &mut |n| rng.usize(..n));
        let node = Node::root(&position.into(), Rules::Problem, position.turn());
        let distance = |solver: &Solver| solver.distance(&node, MAX_MATE, &Unlimited);
        if node.at_a_glance().is_exact()
            || distance(&Solver::new(4, 1).unwrap()) != Some(Interval::NO_MATE)
        {
            continue;
        }
        let solver = Solver::new(4, 1).unwrap();
        solver.restore(&[], &node, MAX_MATE + 1, &Strategy::default()).unwrap();
        assert_eq!(distance(&solver), Some(Interval::NO_MATE), "{position:?}");
        closed += 1;
    }
}

/// The prover adds its own moves to the table's bounds, and so gets beyond the longest mate.
#[test]
fn no_mate_at_all_is_shown_though_the_prover_rules_out_more_than_every_length() {
    let wall = position("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - -");
    let root = Node::root(&wall.into(), Rules::Problem, wall.turn());
    let children = |node: Node| node.position.legal_moves().into_iter().map(move |m| node.child(m));
    let solver = || {
        let solver = Solver::new(4, 1).unwrap();
        for node in children(root.clone()).flat_map(children).flat_map(children) {
            solver.restore(&[], &node, MAX_MATE + 1, &Strategy::default()).unwrap();
        }
        solver
    };
    let nodes = [root.clone()];
    assert_eq!(solver().refute(&nodes, NEVER, &Unlimited).find_map(Result::err), None);
    assert_eq!(solver().distance(&root, MAX_MATE, &Unlimited), Some(Interval::NO_MATE));
}

#[test]
fn a_mate_of_more_than_fifty_moves_holds_in_a_game_only_with_a_low_counter() {
    for (rules, counter, holds) in
        [(Rules::Problem, 90, true), (Rules::Game, 0, true), (Rules::Game, 90, false)]
    {
        let start = position(KINGS_WALK).with_counter(counter);
        let node = Node::root(&start.into(), rules, start.turn());
        let mut solver = Solver::new(32, 1).unwrap();
        let found = lab::graph_alone(&mut solver, &node, 3_000_000).0;
        assert_eq!(found.mate().is_some(), holds, "{rules} {counter}");
        if let Some(mate) = found.mate() {
            assert!(mate > 50);
            assert_mates(&solver.strategy(&node, mate, &Unlimited).unwrap(), &node, mate);
        }
    }
}

#[test]
fn a_full_graph_goes_on_to_the_mate() {
    // The search meets about twice as many positions as fit in the graph.
    let start = position("8/8/8/1p6/6k1/1p2Q3/p1p1p3/rbrbK3 w - - 0 1");
    let node = Node::root(&start.into(), Rules::Problem, start.turn());
    for threads in [1, 3] {
        let mut solver = Solver::new(4 * threads, threads).unwrap();
        let mate =
            lab::graph_alone(&mut solver, &node, 100_000_000 * threads as u64).0.mate().unwrap();
        let line =
            solver.line(&node, Interval::mate_within(mate), &NodeLimit(200_000_000)).unwrap();
        assert!(line.iter().fold(start, |position, &m| position.play(m)).is_checkmate());
    }
}

#[test]
fn a_random_hint_never_changes_a_verdict() {
    let mut rng = fastrand::Rng::with_seed(2);
    let (reference, mut solver) = (Solver::new(4, 1).unwrap(), Solver::new(1, 1).unwrap());
    let mut mates = 0;
    for _ in 0..600 {
        let start = Position::random(Board::Mini, 4, &mut |n| rng.usize(..n));
        let rules = rng.choice([Rules::Problem, Rules::Game]).unwrap();
        let start = start.with_counter(rng.u8(80..96));
        let game = shuffled(&mut rng, start);
        let problem = Problem { limit: Some(6), ..Problem::new(game, rules) };
        let truth = reference.solve(&problem, &Unlimited);
        let mut lines: Vec<_> =
            (0..3).map(|_| shuffled(&mut rng, *problem.game.position()).moves().to_vec()).collect();
        lines.insert(rng.usize(..2), truth.pv.clone());
        solver.clear();
        let answer = solver.solve(&Problem { hint: Hint { lines }, ..problem.clone() }, &Unlimited);
        assert_eq!((answer.verdict, answer.mate()), (truth.verdict, truth.mate()), "{problem:?}");
        mates += usize::from(answer.mate() > Some(1));
    }
    assert!(mates > 50, "{mates}");
}

#[test]
fn a_hint_gives_a_long_mate_that_the_same_work_alone_does_not() {
    let problem = Problem { goal: Goal::Any, ..Problem::new(position(KINGS_WALK), Rules::Problem) };
    let line = Solver::new(32, 1).unwrap().solve(&problem, &NodeLimit(50_000_000)).pv;
    // The graph search needs no hint for this one.
    let mut settings = lab::Settings::default();
    *settings.by_name("graph_share").unwrap() = 0;
    let mut solver = Solver::new(32, 1).unwrap();
    lab::tune(&mut solver, settings);
    let hint = Hint { lines: vec![line] };
    let hinted = solver.solve(&Problem { hint, ..problem.clone() }, &NodeLimit(20_000_000));
    assert!(hinted.mate() > Some(50), "{hinted:?}");
    solver.clear();
    assert_eq!(
        solver.solve(&problem, &NodeLimit(2 * hinted.nodes)).mate(),
        None,
        "{}",
        hinted.nodes
    );
}

/// Whether one thread finds a mate of this length within so many nodes.
fn finds(fen: &str, mate: Distance, nodes: u64) -> bool {
    let problem = Problem::new(position(fen), Rules::Problem);
    let problem = Problem { goal: Goal::Any, limit: Some(mate), ..problem };
    Solver::new(32, 1).unwrap().solve(&problem, &NodeLimit(nodes)).mate().is_some()
}

// These two problems are from matetrack.
#[test]
fn a_mate_is_found_soon_though_the_attacker_looks_lost() {
    assert!(finds("8/pp4p1/4p3/8/6p1/Np2p1P1/kp2P2K/bN1B1b2 w - - 0 1", 34, 3_000_000));
}

#[test]
fn a_repetition_on_one_path_hides_no_move_from_another() {
    assert!(finds("n7/R1p1rN2/2p2p2/2pk1P2/2p2pP1/2B1pP2/1KP1P3/8 w - - 0 1", 10, 500_000));
}
