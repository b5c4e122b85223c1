//! `deepmate play`, with a script in the person's place.

use std::{
    fs,
    io::Write,
    process::{Command, Output, Stdio},
};

use deepmate_board::{Game, Position};

/// White has a queen more, and Black's king has few squares.
const QUEEN_UP: &str = "7k/8/8/p7/8/8/1P6/K2Q4";

fn run(args: &[&str], typed: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
    command.env("DEEPMATE_TABLES", "none");
    command.args(["play", "--time", "60s", "--depth", "3", "--hash", "1"]).args(args);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut process = command.spawn().unwrap();
    // A game that is refused or soon over reads nothing.
    let _ = process.stdin.take().unwrap().write_all(typed.as_bytes());
    process.wait_with_output().unwrap()
}

fn expect(args: &[&str], typed: &str, phrases: &[&str]) {
    let output = run(args, typed);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut rest = text.as_str();
    for phrase in phrases {
        rest = rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?} in:\n{text}")).1;
    }
}

#[test]
fn whole_games_are_added_to_the_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("games.pgn");
    let name = path.to_str().unwrap();
    expect(&["--self", "--pgn", name], "", &["Saved in"]);
    let first = fs::read_to_string(&path).unwrap();
    let (moves, end) = first.split_once("\n\n").unwrap().1.split_once('{').unwrap();
    let mut game = Game::from(Position::initial());
    for word in moves.split_whitespace().filter(|word| !word.ends_with('.')) {
        game.push_text(word).unwrap();
    }
    assert_eq!(game.position().is_checkmate(), !end.contains("1/2-1/2"), "{first}");

    expect(&["--pgn", name], "e4\nundo\nd4\nresign\n", &["0-1: White resigns"]);
    let second = fs::read_to_string(&path).unwrap().strip_prefix(&first).unwrap().to_owned();
    assert!(second.contains("1. d4 ") && second.ends_with("{White resigns} 0-1\n"), "{second}");
}

#[test]
fn it_takes_the_quickest_mate_and_resists_longest() {
    let phrases = ["1. ", "White mates in 16", "15... ", "White mates in 1\n", "16. ", "1-0"];
    expect(&["KrN/Pnn/PPk w - -", "--board", "3x3", "--self"], "", &phrases);
    expect(&["--board", "3x3", "--self"], "", &["1/2-1/2", "[Board \"3x3\"]"]);
}

#[test]
fn the_engine_claims_in_both_ways() {
    let late = |counter| format!("{QUEEN_UP} b - - {counter} 90");
    expect(&[&late(100), "--self"], "", &["1/2-1/2: Black claims a draw by the fifty-move rule."]);
    expect(&[&late(99), "--self"], "", &["fifty-move rule, announcing K"]);
}

#[test]
fn the_person_claims_in_both_ways() {
    let shuffle = "Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1";
    let claimed = "Black claims a draw by threefold repetition, announcing Ng8.";
    expect(&["--moves", shuffle], "claim Ng8\n", &[claimed, "4. Ng1 Ng8"]);
    let claimed = "White claims a draw by threefold repetition.";
    expect(&["--moves", &format!("{shuffle} Ng8")], "claim\n", &[claimed]);
}

#[test]
fn a_wrong_claim_binds_its_move_and_offers_a_draw() {
    let refused = "refused: the position occurs once and not three times";
    let losing = format!("{QUEEN_UP} b - - 10 90");
    let phrases = ["not a legal move", refused, "is 11 and not 100", "Kg7, is played", "declines"];
    expect(&[&losing], "claim Ka1\nclaim Kg7\n", &phrases);
    let winning = format!("{QUEEN_UP} w - - 10 90");
    expect(&[&winning], "claim\nQd2\n", &[refused, "accepts", "1/2-1/2: draw by agreement"]);
}

#[test]
fn typing_errors_lose_nothing() {
    let typed = format!("e5\nhello\n\n{}\nundo\nmoves\ne4\n", "x".repeat(9000));
    let phrases =
        ["not a legal move", "not a move", "Try help", "no move", "Nf3", "\n1. e4 ", " *\n"];
    expect(&[], &typed, &phrases);
}

#[test]
fn bad_arguments_are_named() {
    for (args, cause) in [
        (&["8/8/8/8/8/8/8/K7 w - -"][..], "Black has no king"),
        (&["--moves", "e4 e4"], "move 2 of --moves"),
        (&["--side", "red"], "white, black"),
        (&["--pgn", "no/such/folder/games.pgn"], "cannot save to no/such/folder"),
    ] {
        let output = run(args, "");
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
