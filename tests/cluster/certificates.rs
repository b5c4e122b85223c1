//! Certificates that workers gather and the coordinator checks.

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, wait_until},
};

const ROOK: &str = "8/8/8/8/8/1k6/8/K1R5 w - - 0 1";

fn verified(file: &str) -> String {
    let object = run(&["verify", file, "--json"]).object();
    ["verdict", "at_least", "only_key"].map(|name| object[name].to_string()).join(" ")
}

#[test]
fn a_cluster_certifies_what_one_computer_does() {
    let cluster = Cluster::start(&[]);
    let (_workers, file) = (cluster.workers::<2>(), cluster.path("a.proof"));
    for (fen, flags, expected) in [
        (MORPHY, "--all-keys", r#""mate" 2 true"#),
        (
            "1Kb4r/1p1p4/1R1P4/1pR5/1PP2Ppk/6p1/6P1/8 w - -",
            "--mate 6 --all-keys",
            r#""mate" 6 false"#,
        ),
        (ROOK, "--mate 8", r#""no-mate" 9 false"#),
        ("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - - 0 1", "", r#""no-mate" null false"#),
    ] {
        let mut args = vec!["solve", fen, "--certify", "--proof", &file];
        args.extend(flags.split_whitespace());
        for solved in [&run as &dyn Fn(&[&str]) -> _, &|args| cluster.run(args)] {
            let solved = solved(&args);
            assert_eq!(solved.status, 0, "{}", solved.stderr);
            assert_eq!(verified(&file), expected);
            std::fs::remove_file(&file).unwrap();
        }
    }
}

#[test]
fn a_detached_job_keeps_its_certificate() {
    let mut cluster = Cluster::start(&[]);
    let file = cluster.path("a.proof");
    cluster.run(&["solve", ROOK, "--mate", "8", "--certify", "--proof", &file, "--detach"]);
    let _worker = cluster.worker(&[]);
    wait_until(|| cluster.metric("positions_finished_total") == 1);
    cluster.restart(&[]);
    assert_eq!(cluster.run(&["jobs", "result", "1", "--proof", &file]).status, 0);
    assert_eq!(verified(&file), r#""no-mate" 9 false"#);
}
