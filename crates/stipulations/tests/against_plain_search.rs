//! Every kind of stipulation against a search that has no table, no bound and no sieve.

use std::collections::BTreeSet;

use deepmate_board::{Board, Color, Move, Position, Role, Rules, Square};
use deepmate_model::{
    Answer, Control, NodeLimit, Problem, Unlimited,
    analysis::Analysis,
    stipulation::{Aim, Genre, Stipulation},
};
use deepmate_stipulations::Solver;

fn reaches(position: &Position, aim: Aim) -> bool {
    position.legal_moves().iter().any(|&m| aim.is_reached(&position.play(m)))
}

fn is_forced(position: &Position, aim: Aim) -> bool {
    let moves = position.legal_moves();
    !moves.is_empty() && moves.iter().all(|&m| aim.is_reached(&position.play(m)))
}

/// The lines of exactly `left` chosen moves. A forced last move comes on top.
fn lines(position: &Position, stipulation: Stipulation, left: usize) -> Vec<Vec<Move>> {
    let mut found = Vec::new();
    for m in position.legal_moves() {
        let mut next = position.play(m);
        if left == 1 {
            let ends = match stipulation.ends_by_force() {
                true => is_forced(&next, stipulation.aim()),
                false => stipulation.aim().is_reached(&next),
            };
            match stipulation.ends_by_force() {
                true if ends => {
                    found.extend(next.legal_moves().into_iter().map(|last| vec![m, last]))
                }
                _ => found.extend(ends.then(|| vec![m])),
            }
            continue;
        }
        if stipulation.is_series() && (left > 2 || stipulation.genre() != Genre::SeriesHelp) {
            if next.is_check() {
                continue;
            }
            next = next.pass();
        }
        let rests = lines(&next, stipulation, left - 1);
        found.extend(rests.into_iter().map(|rest| [vec![m], rest].concat()));
    }
    found
}

fn attack_wins(position: &Position, stipulation: Stipulation, moves: u16) -> bool {
    moves > 0 && position.legal_moves().iter().any(|&m| is_key(position, m, stipulation, moves))
}

fn is_key(position: &Position, m: Move, stipulation: Stipulation, moves: u16) -> bool {
    let (next, aim) = (position.play(m), stipulation.aim());
    let is_over = match stipulation.genre() {
        Genre::Direct => aim.is_reached(&next),
        Genre::SelfPlay => false,
        _ => reaches(&next, aim),
    };
    let wins = is_over
        || next.has_legal_move()
            && !next.legal_moves().iter().any(|&reply| refutes(&next, reply, stipulation, moves));
    wins && !(stipulation.genre() == Genre::Reflex && reaches(position, aim))
}

fn refutes(position: &Position, m: Move, stipulation: Stipulation, moves: u16) -> bool {
    let next = position.play(m);
    let gives_in = stipulation.genre() == Genre::SelfPlay && stipulation.aim().is_reached(&next);
    !gives_in && !attack_wins(&next, stipulation, moves - 1)
}

fn plain_solutions(position: &Position, stipulation: Stipulation) -> BTreeSet<Vec<Move>> {
    if stipulation.has_defence() {
        let moves = position.legal_moves().into_iter();
        let keys = moves.filter(|&m| is_key(position, m, stipulation, stipulation.moves()));
        return keys.map(|m| vec![m]).collect();
    }
    let most = stipulation.plies() - usize::from(stipulation.ends_by_force());
    let least = if stipulation.genre() == Genre::SeriesHelp { 2 } else { 1 };
    let lengths = (least..=most).rev().step_by(if stipulation.is_series() { 1 } else { 2 });
    lengths.flat_map(|left| lines(position, stipulation, left)).collect()
}

fn problem(position: Position, stipulation: Stipulation) -> Problem {
    Problem { stipulation: Some(stipulation), ..Problem::new(position, Rules::Problem) }
}

fn solve(problem: &Problem, threads: usize, control: &dyn Control) -> Answer {
    let solver = Solver::new(1);
    let mut answer = solver.solve(problem, &[], threads, control);
    if problem.test.has_tree {
        solver.review(problem, &mut answer, threads, control);
    }
    answer
}

fn run(problem: &Problem, threads: usize) -> Analysis {
    (*solve(problem, threads, &Unlimited).analysis.unwrap()).clone()
}

/// A random position, or for a rare ending one in which the defender has few moves.
fn position(rng: &mut fastrand::Rng, board: Board, most_men: usize, is_cramped: bool) -> Position {
    loop {
        let others = rng.usize(1..=most_men);
        let mut position = Position::random(board, others, &mut |n| rng.usize(..n));
        if rng.bool() && !position.is_check() {
            position = position.pass();
        }
        if !is_cramped || position.is_check() || position.pass().legal_moves().len() < 7 {
            return position;
        }
    }
}

/// The position after a random move of either side, with the same side to move.
fn changed(position: &Position, rng: &mut fastrand::Rng) -> Option<Position> {
    let mut next = if rng.bool() || position.is_check() { *position } else { position.pass() };
    next = next.play(rng.choice(next.legal_moves())?);
    if next.turn() == position.turn() {
        Some(next)
    } else {
        (!next.is_check()).then(|| next.pass())
    }
}

/// Returns how many of the problems had a solution.
fn compare(text: &str, board: Board, most_men: usize, count: usize) -> usize {
    let stipulation: Stipulation = text.parse().unwrap();
    let mut rng = fastrand::Rng::with_seed(text.bytes().map(u64::from).sum());
    let scale = std::env::var("PROPERTY_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (mut solved, mut last_solved) = (0, None);
    for index in 0..count * scale {
        // Solutions are rare in random positions, and common near a position that has one.
        let near = last_solved.filter(|_| index % 4 != 0).and_then(|it| changed(&it, &mut rng));
        let position = near.unwrap_or_else(|| {
            let is_cramped = index % 8 == 0 && (text.contains('=') || text.contains("s#"));
            let mut random = || position(&mut rng, board, most_men, is_cramped);
            let is_solved = |it: &Position| run(&problem(*it, stipulation), 1).count() > 0;
            let tries = if last_solved.is_none() && board == Board::Standard { 50 } else { 0 };
            (0..tries).map(|_| random()).find(is_solved).unwrap_or_else(random)
        });
        let report = run(&problem(position, stipulation), if index % 8 == 0 { 3 } else { 1 });
        let found = BTreeSet::from_iter(report.solutions());
        assert!(report.complete);
        assert_eq!(found.len(), report.count(), "{text} {position:?}: a line comes twice");
        assert_eq!(found, plain_solutions(&position, stipulation), "{text} {position:?}");
        if !found.is_empty() {
            (solved, last_solved) = (solved + 1, Some(position));
        }
    }
    solved
}

/// Each case is a stipulation, the most men beside the kings, and the number of problems.
fn check(cases: &[(&str, usize, usize)]) {
    for &(text, most_men, count) in cases {
        let solved = compare(text, Board::Standard, most_men, count);
        assert!(solved >= 3, "{text}: only {solved} had a solution");
        compare(text, Board::Mini, 5, 60);
    }
}

#[test]
fn helpmates() {
    check(&[("h#0.5", 24, 3000), ("h#1", 24, 1000), ("h#1.5", 16, 120), ("h#2", 9, 30)]);
    check(&[("h#2.5", 3, 10)]);
}

/// A mate by a lone minor piece has a bound of its own.
#[test]
fn helpmates_by_a_lone_piece() {
    let (mut rng, mut solved) = (fastrand::Rng::with_seed(3), 0);
    let near_corner = |square: &Square| square.distance(Square::A1) < 4;
    while solved < 40 {
        let mut squares: Vec<_> = Square::ALL.into_iter().filter(near_corner).collect();
        rng.shuffle(&mut squares);
        let (winner, mut men) = (Color::from_white(rng.bool()), Vec::new());
        men.extend([winner.king(), (!winner).king(), Role::ALL[rng.usize(1..3)].of(winner)]);
        men.extend((0..rng.usize(1..5)).map(|_| Role::ALL[rng.usize(..5)].of(!winner)));
        let men: Vec<_> = squares.into_iter().zip(men).collect();
        let Ok(position) = Position::from_men(&men, !winner, Board::Standard) else { continue };
        let stipulation = ["h#2", "ser-h#3"][rng.usize(..2)].parse().unwrap();
        let found = BTreeSet::from_iter(run(&problem(position, stipulation), 1).lines);
        assert_eq!(found, plain_solutions(&position, stipulation), "{stipulation} {position:?}");
        solved += usize::from(!found.is_empty());
    }
}

/// These are long enough for threads to join and to put off each other's subtrees.
#[test]
fn many_threads_find_the_lines_of_one() {
    let (mut rng, mut solved) = (fastrand::Rng::with_seed(5), 0);
    while solved < 9 {
        let stipulation = ["h#3.5", "h#4", "ser-h#8"][solved % 3].parse().unwrap();
        let mut asked = problem(position(&mut rng, Board::Standard, 3, false), stipulation);
        asked.test.most_solutions = 2000;
        let alone = run(&asked, 1);
        let together = run(&asked, 5);
        assert_eq!((together.complete, together.count()), (alone.complete, alone.count()));
        if alone.complete {
            assert_eq!(together.lines, alone.lines, "{stipulation} {:?}", asked.game.fen());
            solved += usize::from(alone.count() > 0);
        }
    }
}

#[test]
fn helpstalemates() {
    check(&[("h=0.5", 12, 3000), ("h=1", 10, 1000), ("h=1.5", 8, 100), ("h=2", 4, 30)]);
}

/// These are long enough for their pictures to be listed. Popeye gives as many solutions.
#[test]
fn long_helpstalemates_whole_and_in_parts() {
    for (fen, text, count) in [
        ("7K/4r3/6q1/1p3pP1/3BP3/8/8/3R1kR1 b - -", "h=4", 1),
        ("3K4/8/b7/8/P1Pb4/3N4/5p2/1k6 b - -", "h=5", 4),
        ("1b6/p7/8/6K1/6N1/7b/3P4/3k4 b - -", "h=6", 8),
        ("8/7p/5q2/2K3b1/8/8/Pk6/8 b - -", "h=7", 3),
    ] {
        let position = Position::from_fen(fen, Board::Standard).unwrap();
        let asked = problem(position, text.parse().unwrap());
        let whole = solve(&asked, 1, &NodeLimit(2_000_000)).analysis.unwrap();
        assert_eq!((whole.complete, whole.count()), (true, count), "{fen}");
        assert_eq!(run(&asked, 3).lines, whole.lines, "{fen}");
        for given in 1..4 {
            let start = &whole.lines[0][..given];
            let part = Solver::new(1).solve(&asked, start, 1, &Unlimited).analysis.unwrap();
            let expected = whole.lines.iter().filter(|line| line.starts_with(start));
            assert_eq!(part.lines, Vec::from_iter(expected.cloned()), "{fen}");
        }
    }
}

/// With no obstacles, these men could end in countless stalemates.
#[test]
fn a_locked_position_does_not_wait_for_its_pictures() {
    let position = Position::from_fen("kb6/8/8/p1p1p1p1/P1P1P1P1/8/8/KB6 b - -", Board::Standard);
    let asked = problem(position.unwrap(), "h=12".parse().unwrap());
    let answer = Solver::new(64).solve(&asked, &[], 1, &NodeLimit(10_000_000)).analysis.unwrap();
    assert_eq!((answer.complete, answer.count()), (true, 0));
}

#[test]
fn selfmates() {
    check(&[("s#1", 20, 8000), ("s#2", 16, 1500), ("s#3", 12, 150)]);
    check(&[("s=1", 6, 3000), ("s=2", 5, 1000)]);
}

#[test]
fn reflexmates() {
    check(&[("r#1", 14, 500), ("r#2", 10, 80), ("semi-r#2", 10, 80)]);
    check(&[("r=2", 4, 150), ("semi-r=2", 4, 150)]);
}

#[test]
fn direct_play() {
    check(&[("=1", 10, 2000), ("=2", 6, 300), ("=3", 4, 40), ("#2", 12, 200)]);
}

#[test]
fn helpselfmates() {
    check(&[("hs#1.5", 14, 600), ("hs#2", 12, 120), ("hs=2", 5, 200)]);
}

#[test]
fn series_movers() {
    check(&[("ser-#3", 10, 150), ("ser-=3", 6, 100), ("ser-h#3", 8, 80), ("ser-h=3", 5, 80)]);
    check(&[("ser-#5", 2, 20), ("ser-h#5", 2, 20), ("ser-s#3", 12, 100)]);
}

#[test]
fn set_play_is_the_problem_with_the_other_side_to_move() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut lines = 0;
    for _ in 0..40 {
        let position = position(&mut rng, Board::Standard, 8, false);
        let mut asked = problem(position, "h#2".parse().unwrap());
        asked.test.has_tree = true;
        let report = run(&asked, 1);
        let expected = match position.is_check() {
            true => BTreeSet::new(),
            false => plain_solutions(&position.pass(), "h#1.5".parse().unwrap()),
        };
        lines += expected.len();
        assert_eq!(report.cut, None);
        assert_eq!(BTreeSet::from_iter(report.set_lines), expected, "{position:?}");
    }
    assert!(lines > 0);
}

#[test]
fn a_stopped_search_gives_only_true_solutions_and_says_that_some_may_be_missing() {
    let position = Position::from_fen("7k/8/8/8/8/8/1Q6/K5R1 b - -", Board::Standard).unwrap();
    let mut asked = problem(position, "h#3".parse().unwrap());
    let nodes = solve(&asked, 1, &Unlimited).nodes;
    let (all, part) = (run(&asked, 1), solve(&asked, 1, &NodeLimit(nodes / 2)).analysis.unwrap());
    assert!(all.complete && !part.complete && part.count() > 0);
    assert!(part.lines.iter().all(|line| all.lines.contains(line)));
    asked.test.most_solutions = 5;
    assert_eq!((run(&asked, 1).count(), run(&asked, 1).complete), (5, false));

    for text in ["s#9", "hs#9"] {
        let asked = problem(Position::initial(), text.parse().unwrap());
        assert!(!solve(&asked, 1, &NodeLimit(10_000)).analysis.unwrap().complete);
    }
}
