//! A checkpoint on its way up to a cluster and back.

use serde_json::Value;

use crate::{
    harness::{Cluster, run},
    solve_support::{Run, interrupt, wait_until},
};

/// A long mate is found at once here, but not proven shortest.
const LONG_MATE: &str = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - -";

fn bounds(answer: &Value) -> [u64; 2] {
    ["at_least", "mate"].map(|name| answer[name].as_u64().unwrap_or_else(|| panic!("{answer}")))
}

#[test]
fn a_cluster_with_no_worker_has_the_bound_and_the_checked_mate_of_a_checkpoint() {
    let cluster = Cluster::start(&[]);
    let (checkpoint, proof) = (cluster.path("search"), cluster.path("proof"));
    let args = ["solve", LONG_MATE, "--json", "--checkpoint", &checkpoint];
    let local = run(&[&args[..], &["--threads", "1", "--nodes", "5M"]].concat()).object();
    let client = cluster.client(&[&args[..], &["--proof", &proof]].concat());
    wait_until(|| !cluster.jobs().is_empty());
    interrupt(&client);
    assert_eq!(bounds(&Run::of(client).object()), bounds(&local));
    assert_eq!(run(&["verify", &proof, "--json"]).object()["mate"], local["mate"]);
}

#[test]
fn what_a_cluster_has_found_goes_on_through_the_checkpoint() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    let checkpoint = cluster.path("search");
    let args = ["solve", LONG_MATE, "--json", "--checkpoint", &checkpoint];
    let client = cluster.client(&args);
    wait_until(|| cluster.jobs().first().is_some_and(|job| job["progress"]["mate"].is_u64()));
    interrupt(&client);
    let remote = Run::of(client);
    assert!(!remote.stderr.contains("only a part"), "{}", remote.stderr);
    let local = run(&[&args[..], &["--nodes", "1"]].concat()).object();
    assert_eq!(bounds(&local), bounds(&remote.object()));

    // Only a mate whose proof came back is taken by another coordinator.
    let other = Cluster::start(&[]);
    let client = other.client(&args);
    wait_until(|| !other.jobs().is_empty());
    interrupt(&client);
    assert_eq!(bounds(&Run::of(client).object()), bounds(&local));
}
