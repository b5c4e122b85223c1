//! Workers that leave by themselves, and workers that must not come back.

use crate::{
    harness::Cluster,
    solve_support::{START, assert_has, wait_until},
};

#[test]
fn a_worker_leaves_once_it_has_had_no_work() {
    let cluster = Cluster::start(&[]);
    cluster.run(&["solve", START, "--detach", "--time", "5s"]);
    let mut worker = cluster.worker(&["--idle-exit", "3s"]);
    assert_eq!(worker.status(), Some(0));
    assert_has(&worker.log(), "has had no work");
    assert_eq!(cluster.jobs()[0]["state"], "done");

    cluster.coordinator.signal("KILL");
    assert_eq!(cluster.worker(&["--idle-exit", "100ms"]).status(), Some(0));
}

#[test]
fn a_worker_that_is_turned_away_has_a_status_of_its_own_or_waits() {
    let folder = tempfile::tempdir().unwrap();
    let token = folder.path().join("token");
    std::fs::write(&token, "secret").unwrap();
    let cluster = Cluster::start(&["--token-file", token.to_str().unwrap()]);
    let mut waiting = cluster.worker(&["--stay-away"]);
    wait_until(|| waiting.log().contains("stays away"));
    assert_eq!(cluster.worker(&[]).status(), Some(4));
    assert!(waiting.is_running());
    waiting.signal("TERM");
    assert_eq!(waiting.status(), Some(4));
}
