//! What the workers on a root show of their work, and what is kept of it.

use serde_json::Value;

use crate::{
    harness::Cluster,
    solve_support::{START, assert_has, wait_until},
};

/// Many later positions have a mate long before this one has.
const HARD: &str = "4Q3/4pp2/8/1p5P/1P1p2p1/K7/1p3P2/k7 w - -";

fn progress(cluster: &Cluster) -> Value {
    cluster.jobs()[0]["progress"].clone()
}

fn page(cluster: &Cluster) -> String {
    cluster.get("/dashboard/jobs/1/positions/1", "")
}

#[test]
fn the_graph_its_longest_side_line_and_the_busy_threads_are_shown_until_a_pause() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    cluster.run(&["solve", HARD, "--mate", "13", "--detach"]);
    wait_until(|| {
        let activity = &progress(&cluster)["activity"];
        activity["graph_positions"].as_u64() > Some(1000)
            && activity["longest_side_line"].as_u64() > Some(1)
            && activity["busy_threads"] == 1
    });
    assert_has(&cluster.run(&["jobs", "list"]).stdout, "of 1 thread busy; the graph holds");
    assert_has(&page(&cluster), "longest proven side line is a mate in");
    cluster.run(&["jobs", "pause", "1"]);
    assert_eq!(progress(&cluster)["activity"], Value::Null);
}

#[test]
fn one_thread_has_a_forecast_before_the_root_is_split() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    cluster.run(&["solve", START, "--mate", "9", "--detach"]);
    wait_until(|| progress(&cluster)["forecast"].is_object());
    assert_has(&page(&cluster), r#""first_moves":[]"#);
}
