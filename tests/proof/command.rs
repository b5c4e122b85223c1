//! `solve --proof` and `verify` as a user runs them.

use std::{
    fs,
    path::Path,
    process::{Command, Output},
};

use serde_json::Value;

use crate::MORPHY;

const FEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";

/// The exit status, stdout and stderr.
fn run(directory: &Path, args: &[&str]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deepmate"));
    command.env("DEEPMATE_TABLES", "none");
    let Output { status, stdout, stderr } =
        command.current_dir(directory).args(args).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}

#[test]
fn verify_says_what_was_checked_or_where_it_failed() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    fs::write(here.join("good.proof"), MORPHY).unwrap();
    fs::write(here.join("holed.proof"), MORPHY.replace(" b8e5:5", "")).unwrap();
    let (status, said, _) = run(here, &["verify", "good.proof"]);
    assert!(status == 0 && said.contains("mate within 2 moves") && said.contains("Not checked"));
    let (status, said, error) = run(here, &["verify", "holed.proof"]);
    assert!(status == 2 && said.is_empty() && error.contains("line 7") && error.contains("b8e5"));
    assert_eq!(run(here, &["verify", "absent.proof"]).0, 2);
    let (status, said, _) = run(here, &["verify", ".", "--json"]);
    let verified = |line| serde_json::from_str::<Value>(line).unwrap()["verified"] == true;
    assert_eq!((status, said.lines().map(verified).collect()), (2, vec![true, false]));
}

#[test]
fn solve_replaces_only_a_proof_and_only_with_a_proof() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    let read = |name| fs::read_to_string(here.join(name)).unwrap();
    fs::write(here.join("notes.txt"), "mine").unwrap();
    assert_eq!(run(here, &["solve", FEN, "--proof", "notes.txt"]).0, 2);
    assert_eq!(run(here, &["solve", FEN, "--proof", "absent/a.proof"]).0, 2);
    assert_eq!(read("notes.txt"), "mine");

    fs::write(here.join("a.proof"), MORPHY).unwrap();
    let (status, _, warning) = run(here, &["solve", FEN, "--mate", "1", "--proof", "a.proof"]);
    assert!(status == 0 && warning.contains("left as it was"), "{warning}");
    let (status, said, error) =
        run(here, &["solve", FEN, "--proof", "a.proof", "--proof-time", "0s"]);
    assert!(status == 1 && said.contains("Ra6") && error.contains("--proof-time"), "{error}");
    assert_eq!(read("a.proof"), MORPHY);

    assert_eq!(run(here, &["solve", FEN, "--moves", "Ra6", "--proof", "a.proof"]).0, 0);
    assert!(run(here, &["verify", "a.proof"]).1.contains("Black, to move, is mated within 1 move"));
    assert_eq!(fs::read_dir(here).unwrap().count(), 2);
}

#[test]
fn a_file_of_positions_gets_a_directory_of_proofs_and_exports() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    let positions = format!("{FEN}\n7k/8/8/8/8/8/8/KR6 w - -\n7k/8/5K2/8/8/8/8/R7 w - -\n");
    fs::write(here.join("three.epd"), positions).unwrap();
    let flags = "solve three.epd --mate 2 --all-keys --json --proof out --pgn out --html out";
    let (status, said, error) = run(here, &flags.split(' ').collect::<Vec<_>>());
    assert_eq!(status, 0, "{error}");
    let results: Vec<Value> = said.lines().map(|line| line.parse().unwrap()).collect();
    for (result, soundness) in results.iter().zip(["sound", "no-solution", "cooked"]) {
        assert_eq!(result["composer"]["soundness"], soundness);
        let is_written = |kind| result[kind].as_str().is_some_and(|name| here.join(name).is_file());
        assert_eq!(
            ["proof", "pgn", "html"].map(is_written),
            [soundness != "no-solution", true, true]
        );
    }
    assert!(run(here, &["verify", "out"]).1.contains("2 verified, 0 refused"));
}
