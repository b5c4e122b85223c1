//! A cluster's answers are the local ones.

use deepmate_board::{Board, Position};
use serde_json::Value;

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, Run, START, assert_has, interrupt, wait_until},
};

/// So small that even these problems are split.
const FINE_GRAIN: [&str; 2] = ["--smallest-grain", "50"];

fn sorted(keys: &Value) -> Vec<String> {
    let mut keys: Vec<_> = keys.as_array().into_iter().flatten().map(Value::to_string).collect();
    keys.sort();
    keys
}

#[test]
fn every_case_gets_its_exact_answer() {
    let cluster = Cluster::start(&FINE_GRAIN);
    let _workers = cluster.workers::<2>();
    let mut mates = 0;
    for line in include_str!("../cases.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let text = |name: &str| case[name].as_str().unwrap();
        let solve = |limit: &Value, flags: &[&str]| {
            let mut args =
                vec!["solve", text("fen"), "--json", "--threads", "1", "--rules", text("rules")];
            let number = limit.to_string();
            args.extend(["--moves", text("moves")].iter().filter(|_| !text("moves").is_empty()));
            args.extend(["--mate", &number].iter().filter(|_| !limit.is_null()));
            cluster.run(&[&args, flags].concat()).object()
        };
        let answer = solve(&case["max"], &[]);
        assert_eq!(
            (&answer["verdict"], &answer["mate"]),
            (&case["verdict"], &case["mate"]),
            "{line}"
        );
        assert_eq!(answer["shortest"], !case["mate"].is_null(), "{line}");
        mates += u64::from(!case["mate"].is_null());
        if !case["keys"].is_null() {
            assert_eq!(
                sorted(&solve(&case["mate"], &["--all-keys"])["keys"]),
                sorted(&case["keys"]),
                "{line}"
            );
            mates += 1;
        }
    }
    assert_eq!(cluster.metric("proofs_checked_total"), mates);
}

#[test]
fn random_positions_get_the_local_answers() {
    let cluster = Cluster::start(&FINE_GRAIN);
    let _workers = cluster.workers::<3>();
    let mut rng = fastrand::Rng::with_seed(2);
    let kinds = [
        (Board::Standard, 9, "3", "problem"),
        (Board::Standard, 7, "3", "game"),
        (Board::Mini, 5, "6", "game"),
    ];
    for (board, men, limit, rules) in kinds {
        let fen = |_| {
            let position = Position::random(board, men, &mut |below| rng.usize(..below));
            position.with_counter(rng.u8(90..100)).fen() + "\n"
        };
        let (file, board) =
            (cluster.file("random.fen", &(0..100).map(fen).collect::<String>()), board.to_string());
        let args = [
            "solve",
            &file,
            "--json",
            "--all-keys",
            "--time",
            "100s",
            "--mate",
            limit,
            "--rules",
            rules,
            "--board",
            &board,
        ];
        let (local, remote) = (run(&args).objects(), cluster.run(&args).objects());
        assert_eq!((local.len(), remote.len()), (100, 100), "{}", cluster.coordinator.log());
        assert!(local.iter().filter(|answer| !answer["mate"].is_null()).count() >= 5);
        for (local, remote) in local.iter().zip(&remote) {
            let facts = |answer: &Value| {
                let fields =
                    ["fen", "verdict", "mate", "shortest"].map(|name| answer[name].clone());
                (fields, sorted(&answer["keys"]), sorted(&answer["pv"]).len())
            };
            assert_eq!(facts(local), facts(remote));
        }
    }
}

#[test]
fn the_longest_mate_on_the_small_board_comes_with_a_proof() {
    let cluster = Cluster::start(&["--smallest-grain", "2000"]);
    let _workers = cluster.workers::<2>();
    let (fen, proof) = ("KrN/Pnn/PPk w - -", cluster.path("proof"));
    let answer =
        cluster.run(&["solve", fen, "--board", "3x3", "--json", "--proof", &proof]).object();
    assert_eq!((&answer["mate"], &answer["shortest"]), (&16.into(), &true.into()));
    let verified = run(&["verify", &proof]);
    assert_eq!(verified.status, 0, "{}", verified.stderr);
    assert_has(&verified.stdout, "16");

    let again = cluster.path("again");
    assert_eq!(cluster.run(&["jobs", "result", "1", "--proof", &again]).status, 0);
    assert_eq!(std::fs::read(again).unwrap(), std::fs::read(proof).unwrap());
}

#[test]
fn first_moves_and_hints_give_the_local_answers() {
    let cluster = Cluster::start(&FINE_GRAIN);
    let _workers = cluster.workers::<2>();
    let lost = "kbK5/pp6/RP6/8/8/8/8/8 b - -";
    for args in [
        &[MORPHY, "--mate", "3", "--first", "Ra6 Rb1"][..],
        &[MORPHY, "--mate", "3", "--first", "Rb1 Rh1"],
        &[lost, "--mate", "3", "--first", "bxa6"],
        &[MORPHY, "--hint", "1.Rh1 a5 (1...a6 2.Rh8) 2.Rh8"],
        &[MORPHY, "--first", "Ra6 Ra5", "--hint", "1.Ra6 bxa6 2.b7#"],
        &[lost, "--hint", "1...bxa6 2.b7#"],
    ] {
        let args = [&["solve", "--json"], args].concat();
        let (local, remote) = (run(&args).object(), cluster.run(&args).object());
        for field in ["verdict", "mate", "shortest", "first"] {
            assert_eq!(remote[field], local[field], "{args:?}: {field}");
        }
    }
    assert_has(&cluster.run(&["jobs", "result", "2"]).stdout, "(first move Rb1 or Rh1)");
}

#[test]
fn a_fortress_has_no_mate_at_any_depth() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    let answer =
        cluster.run(&["solve", "4k3/8/8/1p1p1p1p/1P1P1P1P/8/8/4K3 w - -", "--json"]).object();
    assert_eq!((&answer["verdict"], &answer["at_least"]), (&"no-mate".into(), &Value::Null));
}

#[test]
fn a_time_limit_and_ctrl_c_give_the_best_answer_so_far() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    assert_eq!(
        cluster.run(&["solve", START, "--json", "--time", "100ms"]).object()["verdict"],
        "unknown"
    );

    let client = cluster.client(&["solve", START, "--json"]);
    wait_until(|| cluster.jobs().get(1).is_some_and(|job| job["nodes"] != 0));
    interrupt(&client);
    let answer = Run::of(client).object();
    assert!(answer["verdict"] == "unknown" && answer["at_least"].as_u64() > Some(1), "{answer}");
    assert_eq!(cluster.jobs()[1]["state"], "cancelled");
    wait_until(|| cluster.metric("tasks") == 0);
}

#[test]
fn a_job_outlives_its_client() {
    let cluster = Cluster::start(&[]);
    for fen in [MORPHY, START] {
        assert_eq!(cluster.run(&["solve", fen, "--detach"]).status, 0);
    }
    let early = cluster.run(&["jobs", "result", "1"]);
    assert_eq!(early.status, 1);
    assert_has(&early.stderr, "answers for 0 of its 1 positions");
    assert_has(&cluster.run(&["jobs", "delete", "2"]).stderr, "cancel it first");

    let _worker = cluster.worker(&["--name", "late comer"]);
    assert_has(&cluster.run(&["jobs", "watch", "1"]).stdout, "White mates in 2, proven shortest");
    assert_eq!(cluster.run(&["jobs", "result", "1", "--json"]).object()["keys"][0], "a1a6");
    assert_has(&cluster.run(&["jobs", "list"]).stdout, "late comer");
    cluster.run(&["jobs", "cancel", "2"]);
    assert_eq!(cluster.run(&["jobs", "watch", "2", "--json"]).object()["verdict"], "unknown");

    cluster.run(&["jobs", "delete", "1"]);
    let gone = cluster.run(&["jobs", "watch", "1"]);
    assert_eq!((gone.status, gone.stderr.as_str()), (2, "error: there is no job 1\n"));
}
