//! `--hint`, `--first`, and the audit of a long solution.

mod solve_support;

use serde_json::json;
use solve_support::{MORPHY, Run, START, assert_has, deepmate, solve};

#[test]
fn a_hint_with_variations_and_comments_changes_no_verdict() {
    for hint in ["1.Ra6! {zugzwang} bxa6 (1...Bc7 2.Rxa7#) 2.b7# 1-0", "1. Rb1 a5 2. Rb2", "a1a6"] {
        let answer = solve(&[MORPHY, "--json", "--hint", hint]).object();
        assert_eq!((&answer["mate"], &answer["keys"]), (&json!(2), &json!(["a1a6"])), "{hint}");
    }
}

#[test]
fn a_bad_hint_or_first_move_is_named() {
    for (flag, text, cause) in [
        ("--hint", "1.Ra6 bxa6 2.Ra8", "--hint: White's move 2: Ra8 is not a legal move"),
        ("--hint", "1.Ra6 bxa6 (1...Kb1)", "--hint: Black's move 1: Kb1 is not a legal move"),
        ("--hint", "1.Ra6 (1.Rb1", "a variation is not closed"),
        ("--hint", "1.Ra6)", "a stray )"),
        ("--hint", "", "it has no move"),
        ("--first", "Ra6 Qh5", "--first: White's move 1: Qh5 is not a legal move"),
    ] {
        let run = solve(&[MORPHY, flag, text]);
        assert_eq!(run.status, 2);
        assert_has(&run.stderr, cause);
    }
}

#[test]
fn an_open_root_says_how_far_the_hint_is_proven() {
    let hint = "1.e4 e5 2.Bc4 Nc6 3.Qh5 Nf6 4.Qxf7#";
    let answer = solve(&[START, "--json", "--mate", "4", "--hint", hint]).object();
    assert_eq!(answer["verdict"], "no-mate");
    assert_eq!((&answer["hint"]["proven_after"], &answer["hint"]["mate"]), (&json!(6), &json!(1)));
    let last = &answer["hint"]["open"][0];
    assert!(last["plies"] == 5 && last["defences"].as_array().unwrap().contains(&json!("g7g6")));
    assert_has(answer["notes"][0].as_str().unwrap(), "after 3... Nf6, White mates in at most 1");
}

#[test]
fn an_unknown_answer_does_not_read_like_a_verdict() {
    assert_has(&solve(&[START, "--time", "200ms"]).stdout, "No mate found yet");
}

#[test]
fn first_moves_are_named_in_the_answer_and_begin_its_proof() {
    let run = solve(&[MORPHY, "--mate", "2", "--first", "Rb1, Rc1"]);
    assert_has(&run.stdout, "White has no mate in 2 (first move Rb1 or Rc1)");

    let directory = tempfile::tempdir().unwrap();
    let proof = directory.path().join("slow.proof");
    let (fen, proof) = ("k7/8/1K6/8/8/8/8/7R w - - 0 1", proof.to_str().unwrap());
    let answer = solve(&[fen, "--json", "--first", "Rh7", "--proof", proof]).object();
    assert_eq!((&answer["mate"], &answer["first"]), (&json!(2), &json!(["h1h7"])));
    assert_eq!(Run::of(deepmate(&["verify", proof])).status, 0);
    assert_has(&std::fs::read_to_string(proof).unwrap(), "h1h7");
}

#[test]
fn the_last_moves_of_a_long_solution_are_judged_though_the_root_stays_open() {
    let line = "1.Nf3 Nf6 2.Ng1 Ng8 3.Nc3 Nc6 4.Nb1 Nb8 5.e4 e5 6.Bc4 Nc6 7.Qh5 Nf6 8.Qxf7#";
    let answer = solve(&[START, "--json", "--time", "1s", "--solution", line]).object();
    assert_eq!(answer["audit_moves"][14]["quickest"], true);
}
