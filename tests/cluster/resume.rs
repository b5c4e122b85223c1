//! Mates that outlive their workers, and jobs that go on later.

use serde_json::Value;

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, START, assert_has, wait_until},
};

/// A long mate is found at once here, but not proven shortest.
const LONG_MATE: &str = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - -";
/// A mate in about 70 is soon found here.
const KINGS_WALK: &str = "k1b5/1p1p4/pP1Pp3/K2pPp2/1P1p1P2/3P1P2/5P2/8 w - -";

fn progress(cluster: &Cluster, job: usize) -> Value {
    cluster.jobs()[job - 1]["progress"].clone()
}

#[test]
fn an_announced_mate_and_its_proof_need_no_worker() {
    let mut cluster = Cluster::start(&[]);
    let workers = cluster.workers::<1>();
    let proof = cluster.path("proof");
    cluster.run(&["solve", LONG_MATE, "--detach", "--proof", &proof]);
    wait_until(|| progress(&cluster, 1)["mate"].is_u64());
    let announced = progress(&cluster, 1);
    drop(workers);
    cluster.restart(&[]);

    let holds = |answer: &Value| {
        let (mate, line) = (answer["mate"].as_u64().unwrap(), answer["pv"].as_array().unwrap());
        assert!(Some(mate) <= announced["mate"].as_u64() && line.len() as u64 == 2 * mate - 1);
        assert!(answer["at_least"].as_u64() >= announced["at_least"].as_u64(), "{answer}");
        let claim = run(&["verify", &proof, "--json"]).object();
        assert!(claim["mate"].as_u64().is_some_and(|proven| proven <= mate), "{claim}");
        std::fs::remove_file(&proof).unwrap();
    };
    let so_far = cluster.run(&["jobs", "result", "1", "--json", "--proof", &proof]);
    assert_eq!((so_far.status, &so_far.object()["finished"]), (1, &false.into()));
    holds(&so_far.object());
    assert_has(&cluster.get("/dashboard/jobs/1/positions/1", ""), "White mates in at most");

    cluster.run(&["jobs", "cancel", "1"]);
    cluster.run(&["jobs", "watch", "1"]);
    let last = cluster.run(&["jobs", "result", "1", "--json", "--proof", &proof]);
    assert_eq!((last.status, last.stderr.as_str()), (0, ""));
    holds(&last.object());

    assert_eq!(cluster.run(&["jobs", "resume", "1", "--json"]).object()["state"], "running");
    holds(&cluster.run(&["jobs", "result", "1", "--json", "--proof", &proof]).object());
}

#[test]
fn a_mate_beyond_the_limit_is_named_with_its_line_and_never_taken_back() {
    let mut cluster = Cluster::start(&[]);
    let workers = cluster.workers::<1>();
    cluster.run(&["solve", KINGS_WALK, "--mate", "50", "--detach"]);
    wait_until(|| progress(&cluster, 1)["longer_mate"].is_u64());
    let announced = progress(&cluster, 1)["longer_mate"].as_u64().unwrap();
    drop(workers);
    cluster.restart(&[]);

    let holds = |action| {
        let answer = cluster.run(&["jobs", action, "1", "--json"]).object();
        let longer = answer["longer_mate"].as_u64().expect(action);
        assert!((51..=announced).contains(&longer) && answer["mate"].is_null(), "{answer}");
        let notes = answer["notes"].to_string();
        assert_has(&notes, &format!("beyond the limit, White mates in at most {longer}: 1. "));
        assert_has(&notes, &format!(" {longer}. "));
    };
    holds("result");
    cluster.run(&["jobs", "cancel", "1"]);
    holds("watch");
    assert_has(&cluster.get("/dashboard/jobs/1/positions/1", ""), "beyond the limit");
    cluster.run(&["jobs", "resume", "1"]);
    holds("result");
}

#[test]
fn a_mate_beyond_the_limit_stays_beside_the_verdict_no_mate() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    let answer = cluster.run(&["solve", KINGS_WALK, "--mate", "23", "--json"]).object();
    assert!(answer["verdict"] == "no-mate" && answer["longer_mate"].is_u64(), "{answer}");
}

#[test]
fn a_paused_job_frees_its_workers_and_stays_paused_through_a_restart() {
    let mut cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    cluster.run(&["solve", START, "--detach"]);
    wait_until(|| progress(&cluster, 1)["at_least"].as_u64() > Some(3));
    assert_eq!(cluster.run(&["jobs", "pause", "1", "--json"]).object()["state"], "paused");
    wait_until(|| cluster.metric("tasks") == 0);
    let paused = progress(&cluster, 1);
    assert_eq!(cluster.run(&["solve", MORPHY, "--json"]).object()["mate"], 2);
    assert_eq!(progress(&cluster, 1)["seconds"], paused["seconds"]);

    cluster.restart(&[]);
    assert_eq!(cluster.jobs()[0]["state"], "paused");
    assert!(progress(&cluster, 1)["at_least"].as_u64() >= paused["at_least"].as_u64());
    assert_has(&cluster.run(&["jobs", "list"]).stdout, "ruling out a mate in");
    cluster.run(&["jobs", "resume", "1", "--time", "100ms"]);
    let answer = cluster.run(&["jobs", "watch", "1", "--json"]).object();
    assert!(answer["seconds"].as_f64() > paused["seconds"].as_f64(), "{answer}");

    for (action, cause) in [("pause", "is not running"), ("resume", "has nothing left to search")] {
        let refused = cluster.run(&["jobs", action, "2"]);
        assert_eq!((refused.status, refused.stderr), (2, format!("error: job 2 {cause}\n")));
    }
}

#[test]
fn a_timed_out_job_goes_on_from_its_bounds_and_keeps_its_finished_positions() {
    let cluster = Cluster::start(&["--smallest-grain", "20000"]);
    let workers = cluster.workers::<2>();
    let file = cluster.file("two.fen", &format!("{START}\n{MORPHY}\n"));
    let first = cluster.run(&["solve", &file, "--json", "--time", "2s"]).objects();
    assert_eq!((&first[0]["verdict"], &first[1]["mate"]), (&"unknown".into(), &2.into()));
    drop(workers);

    let resumed = cluster.run(&["jobs", "resume", "1", "--json", "--time", "none"]).object();
    assert_eq!((&resumed["state"], &resumed["finished"]), (&"running".into(), &1.into()));
    assert_eq!(resumed["progress"]["at_least"], first[0]["at_least"]);
    cluster.run(&["jobs", "cancel", "1"]);
    assert_eq!(cluster.run(&["jobs", "resume", "1", "--json"]).object()["state"], "running");
    let _workers = cluster.workers::<1>();
    wait_until(|| cluster.jobs()[0]["nodes"].as_u64() > resumed["nodes"].as_u64());
}

#[test]
fn a_detached_files_results_keep_what_the_file_said() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    let board = MORPHY.strip_suffix(" 0 1").unwrap();
    let lines = [
        format!("{board} dm 2; id \"right\"; c0 \"Morphy\";"),
        "8/8/8/8/8/8/8/K7 w - - id \"no king\";".into(),
        format!("{board} dm 3; id \"too long\";"),
        "8/8 w - -".into(),
    ];
    let file = cluster.file("some.epd", &lines.join("\n"));
    assert_eq!(cluster.run(&["solve", &file, "--detach"]).status, 2);
    let local = run(&["solve", &file, "--json"]);
    for action in ["watch", "result"] {
        let remote = cluster.run(&["jobs", action, "1", "--json"]);
        for field in ["line", "id", "mate", "stated_mate", "stated", "notes", "error", "fields"] {
            assert_eq!(remote.column(field), local.column(field), "{action}: {field}");
        }
    }
    assert_eq!(local.column("stated"), serde_json::json!(["right", null, "wrong", null]));
    assert_has(&cluster.run(&["jobs", "result", "1"]).stdout, "line 3, too long:");
}
