//! The solver against a plain minimax that has no table and carries the whole history.

use deepmate_board::{Board, Color, Game, Move, Position, Rules};
use deepmate_model::{Answer, Distance, Goal, Method, Node, Problem, Strategy, Task, Verdict};
use deepmate_search::{NodeLimit, Solver, Unlimited};

/// Whether `attacker` mates within `depth`. Only the root's attacker need not claim a draw.
fn wins(game: &mut Game, rules: Rules, attacker: Color, depth: Distance, is_root: bool) -> bool {
    let position = *game.position();
    let attacks = position.turn() == attacker;
    if depth == 0 {
        return !attacks && position.is_checkmate();
    }
    let moves = position.legal_moves();
    if moves.is_empty() {
        return !attacks && position.is_check();
    }
    if rules == Rules::Game
        && !(is_root && attacks)
        && (position.counter() >= 100 || game.occurrences() >= 3)
    {
        return false;
    }
    let after = |&m: &Move| {
        game.push(m);
        let is_won = wins(game, rules, attacker, depth - Distance::from(attacks), false);
        game.pop();
        is_won
    };
    if attacks { moves.iter().any(after) } else { moves.iter().all(after) }
}

fn distance(
    game: &Game,
    rules: Rules,
    attacker: Color,
    limit: Distance,
    is_root: bool,
) -> Option<Distance> {
    (0..=limit).find(|&depth| wins(&mut game.clone(), rules, attacker, depth, is_root))
}

fn assert_line_mates(problem: &Problem, answer: &Answer) {
    let mut game = problem.game.clone();
    for &m in &answer.pv {
        assert!(game.position().legal_moves().contains(&m), "{problem:?}");
        game.push(m);
    }
    assert!(game.position().is_checkmate(), "{problem:?}");
    let plies =
        2 * usize::from(answer.mate().unwrap()) - usize::from(answer.verdict == Verdict::Mate);
    assert_eq!(answer.pv.len(), plies, "{problem:?}");
}

fn assert_strategy_mates(strategy: &Strategy, node: &Node, within: Distance) {
    assert!(!node.is_drawn());
    if node.attacker_to_move() {
        let (m, distance) = strategy.step(node).unwrap();
        assert!(distance <= within && node.position.legal_moves().contains(&m));
        assert_strategy_mates(strategy, &node.child(m), distance - 1);
    } else {
        assert!(!node.position.is_stalemate());
        for m in node.position.legal_moves() {
            assert_strategy_mates(strategy, &node.child(m), within);
        }
    }
}

/// Compares every part of the answer, and returns it.
fn check(solver: &Solver, problem: &Problem) -> Answer {
    let (game, rules, mover, limit) =
        (&problem.game, problem.rules, problem.mover(), problem.horizon());
    let answer = solver.solve(problem, &Unlimited);
    let expected = if game.ending(rules).is_some() {
        (Verdict::GameOver, None)
    } else if let Some(mate) = distance(game, rules, mover, limit, true) {
        (Verdict::Mate, Some(mate))
    } else if let Some(mate) = distance(game, rules, !mover, limit, true) {
        (Verdict::Mated, Some(mate))
    } else {
        (Verdict::NoMate, None)
    };
    assert_eq!((answer.verdict, answer.mate()), expected, "{problem:?}");
    if let Some(mate) = answer.mate() {
        assert!(answer.is_shortest());
        assert_line_mates(problem, &answer);
        let root = problem.root(if answer.verdict == Verdict::Mate { mover } else { !mover });
        assert_strategy_mates(&solver.strategy(&root, mate, &Unlimited).unwrap(), &root, mate);
    }
    if problem.goal == Goal::AllKeys && answer.verdict == Verdict::Mate {
        let key = |m: Move| {
            let mut next = game.clone();
            next.push(m);
            Some((m, 1 + distance(&next, rules, mover, limit - 1, false)?))
        };
        let mut expected: Vec<_> =
            game.position().legal_moves().into_iter().filter_map(key).collect();
        let mut keys: Vec<_> =
            answer.keys.iter().map(|key| (key.first, key.interval.at_most)).collect();
        expected.sort();
        keys.sort();
        assert_eq!((keys, answer.all_keys), (expected, true), "{problem:?}");
    }
    answer
}

fn random(rng: &mut fastrand::Rng, board: Board, most_men: usize) -> Position {
    let others = rng.usize(1..=most_men);
    let position = Position::random(board, others, &mut |n| rng.usize(..n));
    match rng.choice(position.legal_moves()) {
        Some(m) if rng.usize(..4) == 0 => position.play(m),
        _ => position,
    }
}

#[test]
fn problems_agree_with_minimax() {
    let mut rng = fastrand::Rng::with_seed(1);
    // One small table for all, so that entries are lost and meet other jobs'.
    let solver = Solver::new(1, 1).unwrap();
    let mut verdicts = Vec::new();
    for (board, most_men, limit, count) in
        [(Board::Standard, 14, 2, 2000), (Board::Standard, 6, 3, 300), (Board::Mini, 4, 5, 1500)]
    {
        for _ in 0..count {
            let goal = if rng.usize(..4) == 0 { Goal::AllKeys } else { Goal::Shortest };
            let problem = Problem::new(random(&mut rng, board, most_men), Rules::Problem);
            verdicts.push(check(&solver, &Problem { limit: Some(limit), goal, ..problem }).verdict);
        }
    }
    for verdict in [Verdict::Mate, Verdict::Mated, Verdict::NoMate] {
        assert!(verdicts.iter().filter(|&&seen| seen == verdict).count() > 100, "{verdict:?}");
    }
}

/// The minimax is slow this deep, so it gets the positions where a bound is most easily wrong: those
/// that the solver mates in exactly the limit, or in one move more.
#[test]
fn mates_in_four_and_five_agree_with_minimax_on_sparse_boards() {
    let mut rng = fastrand::Rng::with_seed(5);
    let (scout, solver) = (Solver::new(8, 1).unwrap(), Solver::new(1, 1).unwrap());
    for (mate, limit, count) in [(4, 4, 40), (5, 4, 20), (5, 5, 10), (6, 5, 2)] {
        let problems = std::iter::repeat_with(|| {
            Problem::new(random(&mut rng, Board::Standard, 4), Rules::Problem)
        });
        let has_the_length = |problem: &Problem| {
            let node = problem.root(problem.mover());
            let task = Task { node, depth: mate, method: Method::Prove };
            problem.game.position().legal_moves().len() <= 22
                && scout.run(&task, &Unlimited).interval.at_most == mate
        };
        for problem in problems.filter(has_the_length).take(count) {
            let answer = check(&solver, &Problem { limit: Some(limit), ..problem });
            assert_eq!(answer.mate(), (mate == limit).then_some(mate));
        }
    }
}

/// Plays moves that are mostly taken back, so that positions repeat.
fn shuffle(rng: &mut fastrand::Rng, game: &mut Game) {
    for _ in 0..rng.usize(..10) {
        let moves = game.position().legal_moves();
        let back = game.moves().iter().rev().nth(1).map(|m| Move::normal(m.to(), m.from()));
        let back = back.filter(|m| moves.contains(m) && rng.usize(..8) > 0);
        let quiet = moves.into_iter().filter(|&m| game.position().play(m).counter() > 0);
        match back.or_else(|| rng.choice(quiet.collect::<Vec<_>>())) {
            Some(m) => game.push(m),
            None => break,
        }
    }
}

#[test]
fn games_agree_with_minimax_near_the_fifty_move_limit_and_after_repetitions() {
    let mut rng = fastrand::Rng::with_seed(2);
    let solver = Solver::new(1, 1).unwrap();
    let (mut changed_by_counter, mut changed_by_history) = (0, 0);
    for (board, most_men, limit, count) in [(Board::Standard, 6, 2, 600), (Board::Mini, 3, 4, 1500)]
    {
        for _ in 0..count {
            let start = random(&mut rng, board, most_men);
            let ask = |game: Game, rules| {
                let goal = if game.moves().len() % 2 == 1 { Goal::AllKeys } else { Goal::Shortest };
                let answer = check(
                    &solver,
                    &Problem { limit: Some(limit), goal, ..Problem::new(game, rules) },
                );
                (answer.mate(), answer.keys.len())
            };
            // The same men under several counters, so that a bound carried wrongly would show.
            let answers = [rng.u8(90..=100), 0, rng.u8(94..=100), rng.u8(90..=100)]
                .map(|counter| ask(start.with_counter(counter).into(), Rules::Game));
            changed_by_counter += usize::from(answers[1] != answers[2]);
            let mut game =
                Game::from(start.with_counter(if rng.bool() { 0 } else { rng.u8(85..95) }));
            shuffle(&mut rng, &mut game);
            let is_early = game.position().counter() < 50;
            changed_by_history += usize::from(
                ask(game.clone(), Rules::Game) != ask(game, Rules::Problem) && is_early,
            );
        }
    }
    assert!(
        changed_by_counter > 100 && changed_by_history > 10,
        "{changed_by_counter} {changed_by_history}"
    );
}

#[test]
fn the_finder_and_the_threads_agree_with_the_prover() {
    let mut rng = fastrand::Rng::with_seed(3);
    let (reference, mut other) = (Solver::new(8, 1).unwrap(), Solver::new(1, 3).unwrap());
    let mut found = 0;
    for _ in 0..400 {
        let rules = if rng.bool() { Rules::Game } else { Rules::Problem };
        let problem =
            Problem::new(random(&mut rng, Board::Standard, 6).with_counter(rng.u8(88..98)), rules);
        let task = Task { node: problem.root(problem.mover()), depth: 4, method: Method::Prove };
        let truth = reference.run(&task, &Unlimited).interval;
        assert!(truth.decides(4).is_some());
        other.clear();
        let guess =
            other.run(&Task { method: Method::Find, ..task.clone() }, &NodeLimit(30_000)).interval;
        assert!(guess.merge(truth).is_ok(), "{problem:?}: {guess} but {truth}");
        if let Some(mate) = guess.mate().filter(|&mate| mate > 2) {
            assert_strategy_mates(
                &other.strategy(&task.node, mate, &Unlimited).unwrap(),
                &task.node,
                mate,
            );
            found += 1;
        }
        assert_eq!(
            other.run(&task, &Unlimited).interval.decides(4),
            truth.decides(4),
            "{problem:?}"
        );
    }
    assert!(found > 20, "{found}");
}

#[test]
fn chosen_first_moves_have_their_own_answers() {
    let mut rng = fastrand::Rng::with_seed(4);
    let solver = Solver::new(1, 1).unwrap();
    for _ in 0..1500 {
        let position = random(&mut rng, Board::Mini, 4);
        let mut first_moves = position.legal_moves().to_vec();
        rng.shuffle(&mut first_moves);
        first_moves.truncate(2);
        if first_moves.is_empty() {
            continue;
        }
        let mover = position.turn();
        let after = |attacker, limit| -> Vec<_> {
            let below = |&m: &Move| {
                distance(&position.play(m).into(), Rules::Problem, attacker, limit, false)
            };
            first_moves.iter().map(below).collect()
        };
        let mate = after(mover, 3).into_iter().flatten().min().map(|rest| rest + 1);
        let mated = after(!mover, 4)
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .and_then(|all| all.into_iter().max());
        let problem =
            Problem { limit: Some(4), first_moves, ..Problem::new(position, Rules::Problem) };
        let answer = solver.solve(&problem, &Unlimited);
        assert_eq!(answer.mate(), mate.or(mated), "{problem:?}");
        if answer.mate().is_some() {
            assert_line_mates(&problem, &answer);
            assert!(problem.first_moves.contains(&answer.pv[0]));
        }
    }
}
