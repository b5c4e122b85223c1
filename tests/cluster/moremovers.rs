//! The test of a problem whose verdict is out of reach.

use serde_json::Value;

use crate::{
    harness::{Cluster, run},
    solve_support::wait_until,
};

const FLAGS: [&str; 2] = ["--smallest-grain", "20000"];
const SOLVE: [&str; 6] = [
    "solve",
    "3K1B2/1p6/pp6/rk2N3/b1p5/1pP5/1P2P3/8 w - -",
    "--mate",
    "20",
    "--all-keys",
    "--json",
];

/// The moves at the end of the main line that are not open.
fn decided(answer: &Value) -> usize {
    let moves = answer["composer"]["main_line"].as_array().into_iter().flatten();
    moves.rev().take_while(|it| it["status"] != "open").count()
}

#[test]
fn the_test_runs_beside_the_search_and_outlives_a_restart_and_a_stop() {
    let mut cluster = Cluster::start(&FLAGS);
    let so_far = |cluster: &Cluster| {
        cluster.run(&["jobs", "result", "1", "--json"]).objects().pop().unwrap_or_default()
    };
    let workers = cluster.workers::<2>();
    cluster.run(&[&SOLVE[..], &["--detach"]].concat());
    wait_until(|| decided(&so_far(&cluster)) >= 5);
    drop(workers);
    cluster.restart(&FLAGS);
    let kept = decided(&so_far(&cluster));
    assert!(kept >= 5);

    cluster.run(&["jobs", "cancel", "1"]);
    let stopped = cluster.run(&["jobs", "watch", "1", "--json"]).object();
    assert_eq!((decided(&stopped), &stopped["mate"]), (kept, &20.into()));
    assert_eq!(stopped["composer"]["main_line"].as_array().unwrap().len(), 20);

    cluster.run(&["jobs", "resume", "1"]);
    let _workers = cluster.workers::<1>();
    wait_until(|| decided(&so_far(&cluster)) >= 7);
}

#[test]
fn a_checkpoint_takes_its_test_to_a_cluster() {
    let cluster = Cluster::start(&FLAGS);
    let path = cluster.path("test");
    let args = [&SOLVE[..], &["--checkpoint", &path, "--threads", "1", "--hash", "32"]].concat();
    let local = decided(&run(&[&args[..], &["--nodes", "8M"]].concat()).object());
    let _workers = cluster.workers::<1>();
    let remote = decided(&cluster.run(&[&args[..], &["--time", "10ms"]].concat()).object());
    assert!(local >= 6 && remote >= local, "{local} {remote}");
}
