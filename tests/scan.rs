//! `deepmate scan`. python/tests/test_scan.py holds it against a brute force.

mod solve_support;

use std::{fs, io::Write};

use serde_json::json;
use solve_support::*;

fn scan(args: &[&str]) -> Run {
    Run::of(deepmate(&[&["scan"], args].concat()))
}

fn scan_text(pgn: &str, args: &[&str]) -> Run {
    let mut child = deepmate(&[&["scan", "-"], args].concat());
    child.stdin.take().unwrap().write_all(pgn.as_bytes()).unwrap();
    Run::of(child)
}

#[test]
fn findings_name_the_player_the_move_and_the_mate() {
    let run = scan(&["scan.pgn", "--time=none"]);
    assert_eq!(run.status, 0, "{}", run.stderr);
    assert_has(&run.stderr, "5 games in ");
    for line in [
        "Game 1, line 1: Morphy, Paul - Duke Karl and Count Isouard\n",
        "    Duke Karl and Count Isouard: 15... Nxd7 allowed mate in 2: 16. Qb8+ Nxb8 17. Rd8#\n",
        "    Morphy, Paul: 16. Qb8+ had mate in 2: 16. Qb8+ Nxb8 17. Rd8#\n",
        "    Black: 2... Nc6 missed mate in 1: 2... Qh4#\n",
        "    Black: 3... (the game ends) had mate in 1: 3... Qh4#\n",
        "    White: 42. Rbb7 had mate in 1, and kept one in 2: 42. Rb8#\n",
    ] {
        assert_has(&run.stdout, line);
    }
    // Black had no other move, and in the last game he can claim a draw before a mate in 2.
    assert!(!run.stdout.contains("Nxb8 allowed") && !run.stdout.contains("80. Ra6"));
}

#[test]
fn missed_means_no_mate_within_the_limit() {
    let kind = |mate| {
        let objects = scan(&["scan.pgn", "--json", "--time=none", mate]).objects();
        let slower = objects.iter().find(|object| object["played_san"] == "Rbb7").unwrap();
        json!([slower["kind"], slower["mate"], slower["played_mate"], slower["move_number"]])
    };
    assert_eq!(kind("--mate=2"), json!(["had", 1, 2, 42]));
    assert_eq!(kind("--mate=1"), json!(["missed", 1, null, 42]));
}

#[test]
fn a_move_that_is_not_judged_is_not_called_missed() {
    let pgn = "[FEN \"7k/8/6K1/8/8/8/8/R7 w - - 0 1\"]\n\n1. Kf5 *";
    let run = scan_text(pgn, &["--mate=30", "--nodes=500", "--json"]);
    assert_eq!((run.column("kind"), run.column("played_mate")), (json!(["had"]), json!([null])));
    assert_has(&run.stderr, "reached their limit");
}

#[test]
fn the_annotated_games_scan_the_same_again() {
    let annotated = scan(&["scan.pgn", "--format=pgn", "--time=none"]).stdout;
    let flat = annotated.replace('\n', " ");
    assert_has(&flat, "[White \"White \\\"the first\\\"\"]");
    assert_has(&flat, "2... Nc6 $2 { Misses mate in 1. } ( 2... Qh4# ) 3. a3 $4");
    assert_has(&flat, "{ Black has a mate in 1: 3... Qh4# } 0-1");
    assert_has(&flat, " 40... Kg8 41. Ra7");
    let (first, again) = (scan(&["scan.pgn", "--json"]), scan_text(&annotated, &["--json"]));
    for field in ["game", "kind", "fen", "player"] {
        assert_eq!(first.column(field), again.column(field));
    }
}

#[test]
fn puzzles_pass_the_audit_and_replace_no_file_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("puzzles.csv");
    let name = path.to_str().unwrap();
    assert_eq!(scan(&["scan.pgn", "--time=none", "-o", name]).status, 0);
    let puzzles = fs::read_to_string(&path).unwrap();
    assert_has(&puzzles, ",f6d7 b3b8 d7b8 d1d8,,,,,mate mateIn2 short,,,\n");
    assert_has(&puzzles, "g2g4 d8h4,,,,,mate mateIn1 oneMove,https://lichess.org/aaaaaaaa#3,,\n");
    assert_eq!(puzzles.matches("\ng1p").count(), 1, "a mate is one puzzle, not one for each move");
    let audit = solve(&[name, "--strict", "--json"]);
    assert_eq!(audit.status, 0);
    assert!(audit.objects().iter().all(|object| object["audit"] == "sound"));

    assert_has(&scan(&["scan.pgn", "-o", name]).stderr, "give --overwrite");
    assert_eq!(fs::read_to_string(&path).unwrap(), puzzles);
    let games = folder.path().join("games.pgn");
    fs::write(&games, "1. e4 *").unwrap();
    let games = games.to_str().unwrap();
    assert_has(&scan(&[games, "-o", games, "--overwrite"]).stderr, "is the input");
}

#[test]
fn null_moves_and_what_cannot_be_played_are_kept_in_the_annotated_game() {
    let run = scan_text("1. f3 -- 2. -- e5 3. g4 Qh4# 4. Ke4 a6 *", &["--format=pgn"]);
    let flat = run.stdout.replace('\n', " ");
    assert_has(&flat, "1. f3 -- 2. -- e5 3. g4 $4");
    assert_has(&flat, "3... Qh4# { Mate in 1. } { Not playable: Ke4 a6 } 0-1");
    assert_has(&run.stderr, "White's move 4: Ke4 is not a legal move; scanned up to there");
}

#[test]
fn bad_input_is_named_and_costs_no_other_game() {
    let run = scan_text("1. e4 e4 *\n\n1. f3 e5 2. g4 Qh4# 0-1\n", &["--json"]);
    assert_eq!((run.status, run.column("game")), (2, json!([2, 2])));
    assert_has(&run.stderr, "error: stdin:1: Black's move 1: e4 is not a legal move");
    for (file, cause) in [("problems.epd", "expected PGN"), ("none.pgn", "cannot open")] {
        let run = scan(&[file]);
        assert_eq!(run.status, 2);
        assert_has(&run.stderr, cause);
    }
}
