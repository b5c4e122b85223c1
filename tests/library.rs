//! The library as a program that imports it sees it.

mod solve_support;

use std::{
    panic::{self, AssertUnwindSafe},
    path::Path,
    thread,
    time::Duration,
};

use deepmate::*;
use serde_json::Value;
use solve_support::{MORPHY, START, solve};

/// Mate in 14, which takes far more nodes than a first try has.
const ROOK_ENDING: &str = "8/8/2k5/8/8/4K3/8/7R w - - 0 1";

fn solver(threads: usize) -> Solver {
    Solver::builder().threads(threads).hash_mb(16).tables(Tables::None).build().unwrap()
}

fn without_effort(mut object: Value) -> Value {
    object.as_object_mut().unwrap().retain(|name, _| name != "seconds" && name != "nodes");
    object
}

#[test]
fn files_get_the_answers_of_the_command_line() {
    for name in ["problems.epd", "puzzles.csv.zst", "games.pgn"] {
        let mut printed = solve(&[name, "--json", "--threads=1", "--nodes=200k"]).objects();
        printed.retain(|object| object["verdict"] != "error");
        let reader = Reader::open(Path::new("tests/files").join(name), &Options::new()).unwrap();
        let answers = solver(1).solve_many(reader, &Limits::none().nodes(200_000)).unwrap();
        let json = |answer: Answer| serde_json::from_str(&answer.to_json()).unwrap();
        let ours: Vec<_> = answers.flatten().map(json).map(without_effort).collect();
        assert!(ours.len() > 1);
        assert_eq!(ours, printed.into_iter().map(without_effort).collect::<Vec<_>>(), "{name}");
    }
}

#[test]
fn a_caller_needs_no_large_stack() {
    let work = || {
        let (solver, mini) = (solver(2), Options::new().board(Board::Mini));
        let problem = Problem::with("KrN/Pnn/PPk w - -", &mini).unwrap();
        let answer = solver.solve(&problem, &Limits::none()).unwrap();
        assert_eq!(answer.mate, Some(16));
        let proof = solver.prove(&answer, &Limits::none()).unwrap();
        assert_eq!(verify(proof.as_bytes()).unwrap().mate, 16);
        let limits = Limits::none().nodes(300_000);
        assert!(solver.solve(&Problem::new(ROOK_ENDING).unwrap(), &limits).unwrap().stopped);
    };
    thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn a_first_try_that_is_cut_short_is_not_the_answer() {
    let problem = Problem::with(START, &Options::new().mate(5)).unwrap();
    let answer = solver(1).solve(&problem, &Limits::none()).unwrap();
    assert_eq!((answer.verdict, answer.at_least), (Verdict::NoMate, Some(6)));
    assert!(answer.nodes > 20_000 && !answer.stopped && answer.notes.is_empty());
}

#[test]
fn a_panic_of_the_callback_ends_the_search_and_spares_the_solver() {
    let (solver, endless) = (solver(2), Problem::new(START).unwrap());
    let run = || solver.solve_with_progress(&endless, &Limits::none(), |_| panic!("enough"));
    assert!(panic::catch_unwind(AssertUnwindSafe(run)).is_err());
    let answer = solver.solve(&Problem::new(MORPHY).unwrap(), &Limits::none()).unwrap();
    assert_eq!(answer.mate, Some(2));
}

#[test]
fn a_cancelled_stream_answers_what_it_has_read_and_ends() {
    let (cancel, endless) = (Cancel::new(), Problem::new(START).unwrap());
    let limits = Limits::none().cancel(&cancel);
    let mut answers = solver(2).solve_many(std::iter::repeat(endless), &limits).unwrap();
    assert!(answers.next_within(Duration::from_millis(20)).is_pending());
    cancel.cancel();
    let rest: Vec<_> = answers.map(Result::unwrap).collect();
    assert!(!rest.is_empty() && rest.iter().all(|answer| answer.stopped));
}

#[test]
fn an_option_that_only_the_test_obeys_starts_it() {
    let two = || Options::new().stipulation("#2").unwrap();
    let has_test = |options| Problem::with(MORPHY, &options).unwrap().has_test();
    let of_tree = [two().refutations(2), two().tree_limit(9), two().all_defences(true)];
    assert!(of_tree.into_iter().chain([two().intended(2), two().post_key(true)]).all(has_test));
    assert!(!has_test(two()) && !has_test(two().stipulation("h#2").unwrap().intended(2)));
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    let options = Options::new;
    for (position, options, cause) in [
        ("", options(), "FEN"),
        ("8/8/8/8/8/8/8/K7 w - -", options(), "Black has no king"),
        (MORPHY, options().mate(0), "mate is 0, but must be from 1 to 250"),
        (MORPHY, options().mate(251), "mate is 251"),
        (MORPHY, options().hint("1. Rb8"), "hint: White's move 1: Rb8 is not a legal move"),
        (MORPHY, options().first(""), "first: it has no move"),
        (MORPHY, options().first("Ra6").solution("Ra6"), "solution cannot be used with first"),
        (MORPHY, options().goal(Goal::Any).test(true), "test cannot be used with the goal"),
        (MORPHY, options().goal(Goal::Any).intended(2), "intended cannot be used with the goal"),
    ] {
        let error = Problem::with(position, &options).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadInput);
        solve_support::assert_has(&error.to_string(), cause);
    }
    assert!(Solver::builder().hash_mb(usize::MAX).threads(1024).build().is_err());
    let solver = solver(1);
    let open = solver.solve(&Problem::new(START).unwrap(), &Limits::none().nodes(1)).unwrap();
    assert_eq!(solver.prove(&open, &Limits::none()).unwrap_err().kind(), ErrorKind::BadInput);
    assert_eq!(solver.tree(&open, &Limits::none()).unwrap_err().kind(), ErrorKind::BadInput);
}
