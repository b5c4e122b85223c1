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

#[test]
fn a_certificate_shows_what_the_answer_rules_out() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    let certified = |fen: &str, flags: &str| {
        let flags = flags.split_whitespace();
        let args = Vec::from_iter(["solve", fen, "--proof", "a.proof"].into_iter().chain(flags));
        let (status, _, error) = run(here, &args);
        assert_eq!(status, 0, "{error}");
        let json: Value = run(here, &["verify", "a.proof", "--json"]).1.parse().unwrap();
        let fields = ["verdict", "mate", "at_least", "shortest", "only_key"];
        fields.map(|name| json[name].to_string()).join(" ")
    };
    let (rook, fortress) = ("7k/8/5K2/8/8/8/8/1R6 b - - 0 1", "k7/8/8/8/8/8/P7/K7 w - - 0 1");
    assert_eq!(certified(FEN, ""), r#""mate" 2 1 false false"#);
    assert_eq!(certified(FEN, "--certify"), r#""mate" 2 2 true false"#);
    assert_eq!(certified(FEN, "--certify --mate 1"), r#""no-mate" null 2 false false"#);
    assert_eq!(certified(rook, "--certify"), r#""mated" 2 2 true false"#);
    assert_eq!(certified(fortress, "--certify --mate 9"), r#""no-mate" null 10 false false"#);
    let wall = "4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 1";
    assert_eq!(certified(wall, "--certify"), r#""no-mate" null null false false"#);
    assert_eq!(certified(FEN, "--certify --all-keys"), r#""mate" 2 2 true true"#);
    let said = run(here, &["verify", "a.proof"]).1;
    assert!(
        said.contains("and no sooner; no first move but a1a6") && !said.contains("Not checked")
    );
    assert_eq!(run(here, &["solve", FEN, "--certify"]).0, 2);
}

#[test]
fn resuming_with_certify_replaces_plain_proofs() {
    let directory = tempfile::tempdir().unwrap();
    let here = directory.path();
    fs::write(here.join("two.epd"), format!("{FEN}\n7k/8/8/8/8/8/8/KR6 w - -\n")).unwrap();
    let solve = "solve two.epd --mate 2 --output results.jsonl --proof out";
    for flags in [solve.to_owned(), format!("{solve} --resume --certify")] {
        assert_eq!(run(here, &Vec::from_iter(flags.split(' '))).0, 0);
    }
    let said = run(here, &["verify", "out"]).1;
    assert!(said.contains("and no sooner") && said.contains("has no mate within 2"), "{said}");
}
