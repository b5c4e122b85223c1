//! Special moves, draw rules and bad input, against the answers of a table-free minimax.

mod solve_support;

use serde_json::Value;
use solve_support::solve;

#[test]
fn every_case_gets_its_exact_answer() {
    for line in include_str!("cases.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name: &str| case[name].as_str().unwrap();
        let (name, limit) = (text("name"), case["max"].to_string());
        let mut args = vec![text("fen"), "--json", "--rules", text("rules")];
        if !text("moves").is_empty() {
            args.extend(["--moves", text("moves")]);
        }
        if !case["max"].is_null() {
            args.extend(["--mate", &limit]);
        }
        let run = solve(&args);
        let answer = run.object();
        assert_eq!(
            (&answer["verdict"], &answer["mate"]),
            (&case["verdict"], &case["mate"]),
            "{name}"
        );
        assert_eq!(run.status, if case["verdict"] == "error" { 2 } else { 0 }, "{name}");
        assert_eq!(answer["shortest"], !case["mate"].is_null(), "{name}");
        let Some(keys) = case["keys"].as_array() else { continue };
        assert!(keys.contains(&answer["keys"][0]) && answer["keys"][1].is_null(), "{name}");

        let mate = case["mate"].to_string();
        *args.last_mut().unwrap() = &mate;
        args.push("--all-keys");
        let mut found = solve(&args).object()["keys"].as_array().unwrap().clone();
        found.sort_by_key(Value::to_string);
        assert_eq!(&found, keys, "{name}");
    }
}

#[test]
fn positions_that_differ_in_one_man_do_not_share_a_result() {
    let men = "BBQBBQ1R/R1BR1K1B/B1BRQRBB/BRB1BQ1B/Q1Brbq1b/QQqrr1br/Q2brrk1/bbb1q1r";
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("pair.fen");
    std::fs::write(&file, format!("{men}r w - - 0 1\n{men}R w - - 0 1\n")).unwrap();
    let run = solve(&[file.to_str().unwrap(), "--json", "--threads", "1", "--mate", "2"]);
    assert_eq!(run.objects()[1]["mate"], 1);
}
