//! The 3x3 board against an independent retrograde solver.

mod retrograde;

use std::collections::HashMap;

use deepmate_board::{Board, Game, Position, Rules};
use deepmate_model::{Distance, Problem, Verdict};
use deepmate_play::{Engine, Request, Unwatched};
use deepmate_search::{Solver, Unlimited};
use retrograde::State;

const LONGEST_MATE: Distance = 16;

fn position(state: &State) -> Position {
    Position::from_fen(&state.fen(), Board::Mini).unwrap()
}

/// Checks the verdict, the distance, and that both sides play best all along the line.
fn check(solver: &Solver, state: &State, truth: &HashMap<State, usize>, limit: Option<Distance>) {
    let (mut position, fen) = (position(state), state.fen());
    assert_eq!(position.legal_moves().len(), state.successors().len(), "{fen}");
    let problem = Problem { limit, ..Problem::new(position, Rules::Problem) };
    let answer = solver.solve(&problem, &Unlimited);
    if state.successors().is_empty() {
        return assert!(matches!(answer.verdict, Verdict::GameOver), "{fen}");
    }
    let Some(&plies) = truth.get(state) else {
        return assert_eq!(answer.verdict, Verdict::NoMate, "{fen}");
    };
    let verdict = if plies % 2 == 1 { Verdict::Mate } else { Verdict::Mated };
    let moves = plies.div_ceil(2) as Distance;
    assert_eq!((answer.verdict, answer.mate()), (verdict, Some(moves)), "{fen}");
    assert!(answer.is_shortest(), "{fen}");
    assert_eq!(answer.pv.len(), plies, "{fen}");
    for (&m, left) in answer.pv.iter().zip((0..plies).rev()) {
        position = position.play(m);
        assert_eq!(truth.get(&State::parse(&position.epd())), Some(&left), "{fen}");
    }
}

fn check_sets(sets: &[&str]) {
    let solver = Solver::new(16, 1).unwrap();
    for men in sets {
        let states = State::all(men);
        let truth = retrograde::solve(&states);
        let decided = states.iter().filter(|state| truth.contains_key(state)).count();
        println!("{men}: {} positions, {decided} decided", states.len());
        assert!(0 < decided && decided < states.len());
        states.iter().for_each(|state| check(&solver, state, &truth, Some(LONGEST_MATE)));
    }
}

#[test]
fn every_position_of_three_and_four_men() {
    check_sets(&["KkQ", "KkR", "KkP", "Kkp", "KkPp", "KkQr", "KkRn", "KkRb", "KkBN", "KkPn"]);
}

#[test]
fn every_position_of_some_sets_of_five_men() {
    check_sets(&["KkBNb", "KkPPp", "KkNNp"]);
}

#[test]
fn the_longest_mates_are_found_with_no_limit() {
    for line in include_str!("mini.epd").lines() {
        let (fen, mate) = line.trim_end_matches(';').split_once(" bm #").unwrap();
        let state = State::parse(fen);
        let truth = retrograde::solve(&[state]);
        assert_eq!(truth[&state].div_ceil(2).to_string(), mate, "{fen}");
        check(&Solver::new(16, 1).unwrap(), &state, &truth, None);
    }
}

#[test]
fn the_engine_plays_perfectly() {
    let states = State::all("KkRPnb");
    let mut random = fastrand::Rng::with_seed(1);
    let sample = random.choose_multiple(states, 150);
    let truth = retrograde::solve(&sample);
    let mut engine = Engine::new(1, 1, 1, None).unwrap();
    for state in sample.iter().filter(|state| !state.successors().is_empty()) {
        let game = Game::from(position(state));
        let request = Request { depth: Some(2), ..Request::new(&game, Rules::Problem) };
        let m = engine.think(&request, &Unwatched).line.moves[0];
        let after = truth.get(&State::parse(&game.position().play(m).epd()));
        assert_eq!(after.map(|plies| plies + 1), truth.get(state).copied(), "{}", state.fen());
    }
}
