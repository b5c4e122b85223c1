//! `solve` with endgame tables.

mod solve_support;

use solve_support::{MORPHY, Run, assert_has, deepmate, solve};

const QUEEN_AND_ROOK: &str = "8/8/8/3rk3/8/8/8/KQ6 w - - 0 1";

#[test]
fn a_table_is_earned_once_and_gives_a_proof_that_needs_none() {
    let directory = tempfile::tempdir().unwrap();
    let (folder, proof) = (directory.path().join("tables"), directory.path().join("proof"));
    let flags = ["--json", "--threads", "1", "--tables", folder.to_str().unwrap()];
    assert_eq!(solve(&[&[MORPHY], &flags[..]].concat()).object()["mate"], 2);
    assert!(!folder.exists());

    let first = solve(&[&[QUEEN_AND_ROOK], &flags[..]].concat()).object();
    assert!(first["shortest"] == true && first["mate"].as_u64() > Some(20), "{first}");
    assert!(folder.join("KQvKR.dtm").exists());
    let again = solve(&[&[QUEEN_AND_ROOK], &flags[..]].concat()).object();
    assert!(again["mate"] == first["mate"] && again["nodes"].as_u64() < Some(1000), "{again}");

    let (rook, proof) = ("8/8/8/4k3/8/8/8/KR6 w - - 0 1", proof.to_str().unwrap());
    assert_eq!(solve(&[&[rook, "--proof", proof], &flags[..]].concat()).object()["nodes"], 0);
    assert_eq!(Run::of(deepmate(&["verify", proof])).status, 0);
}

#[test]
fn an_open_ending_of_five_men_names_its_table() {
    let directory = tempfile::tempdir().unwrap();
    let ending = ["8/8/8/3rk3/8/8/1P6/KR6 w - - 0 1", "--time", "50ms"];
    let run = solve(&[&ending[..], &["--tables", directory.path().to_str().unwrap()]].concat());
    assert_has(&run.stdout, "`deepmate tables build KRPvKR`");
    assert!(!solve(&ending).stdout.contains("tables build"));
}
