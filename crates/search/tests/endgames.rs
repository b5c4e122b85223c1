//! The searches with endgame tables, against the same searches without.

use std::{ops::ControlFlow, sync::Arc};

use deepmate_board::{Board, Game, Position, Rules};
use deepmate_endgames::Tables;
use deepmate_model::{Goal, Interval, Problem, Verdict};
use deepmate_search::{NodeLimit, Solver, Unlimited};

fn with_tables(materials: &[&str]) -> Solver {
    let tables = Tables::new(None);
    for material in materials {
        tables.build(material.parse().unwrap(), 1, &|_| ControlFlow::Continue(())).unwrap();
    }
    Solver::with_endgames(16, 1, Some(Arc::new(tables))).unwrap()
}

fn position(fen: &str) -> Position {
    Position::from_fen(fen, Board::Standard).unwrap()
}

#[test]
fn tables_change_no_answer_near_the_fifty_move_limit_or_after_repetitions() {
    let (mut rng, plain) = (fastrand::Rng::with_seed(1), Solver::new(16, 1).unwrap());
    let solver = with_tables(&["KQvKR", "KRvKP", "KQvKP", "KRRvK"]);
    let mut spoiled = 0;
    for fen in ["k7/8/2K5/8/8/8/6r1/3Q4 w", "k7/7p/2K5/8/8/8/8/3R4 w", "1k6/8/8/2K5/8/8/8/3RR3 w"] {
        for _ in 0..150 {
            let counter = if rng.bool() { 0 } else { rng.u8(86..96) };
            let mut game = Game::from(position(fen).with_counter(counter));
            for _ in 0..2 * rng.usize(..4) {
                let moves = game.position().legal_moves();
                let earlier = game.moves().iter().rev().nth(1).filter(|_| rng.usize(..4) > 0);
                let back = moves
                    .iter()
                    .find(|m| earlier.is_some_and(|e| (m.from(), m.to()) == (e.to(), e.from())));
                back.copied().or_else(|| rng.choice(moves)).into_iter().for_each(|m| game.push(m));
            }
            let [as_problem, in_game] = [Rules::Problem, Rules::Game].map(|rules| {
                let problem = Problem {
                    limit: Some(4),
                    goal: Goal::AllKeys,
                    ..Problem::new(game.clone(), rules)
                };
                let [found, truth] = [&solver, &plain].map(|solver| {
                    let answer = solver.solve(&problem, &Unlimited);
                    let mut keys: Vec<_> =
                        answer.keys.iter().map(|key| (key.first, key.interval)).collect();
                    keys.sort();
                    let mate = answer.mate().filter(|&mate| mate <= 4);
                    (answer.verdict, mate, keys, answer.pv.len())
                });
                assert_eq!(found, truth, "{problem:?}");
                found
            });
            spoiled += usize::from(as_problem != in_game);
        }
    }
    assert!(spoiled > 10, "{spoiled}");
}

#[test]
fn a_hard_ending_earns_its_table() {
    let solver = with_tables(&[]);
    let problem = Problem::new(position("8/8/8/4k3/8/8/8/KBN5 w"), Rules::Problem);
    let answer = solver.solve(&problem, &NodeLimit(50_000_000));
    assert_eq!(answer.interval, Interval::exactly(30));
    assert_eq!(answer.pv.len(), 59);
}

#[test]
fn the_counter_ends_an_ending_that_cannot_reset_it() {
    let start = position("8/8/8/3k4/8/8/8/R3K3 w - - 88 90");
    for solver in [with_tables(&["KRvK"]), Solver::new(16, 1).unwrap()] {
        let answer = solver.solve(&Problem::new(start, Rules::Game), &NodeLimit(5_000_000));
        assert_eq!((answer.verdict, answer.interval), (Verdict::NoMate, Interval::NO_MATE));
        // What was learned of that counter says nothing of another.
        let fresh = Problem { goal: Goal::Any, ..Problem::new(start.with_counter(0), Rules::Game) };
        assert_eq!(solver.solve(&fresh, &NodeLimit(100_000_000)).verdict, Verdict::Mate);
    }
}
