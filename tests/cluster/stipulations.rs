//! Other stipulations than direct mate.

use serde_json::json;

use crate::{harness::*, solve_support::*};

const COLUMN: &str = "\
7k/8/8/8/8/8/1Q6/K5R1 b - - stip \"h#2\";
kbK5/pp6/1P6/8/8/8/8/R7 w - - dm 2;
KB3N2/P1P1p1P1/5P1k/4P2p/7P/8/6B1/7b w - - stip \"s#3\";
8/8/8/8/8/1K6/7R/2k5 b - - stip \"ser-h#3\";
8/6P1/8/8/8/8/2R5/K6k b - - stip \"h#1\";
";

#[test]
fn a_cluster_finds_the_solutions_and_trees_that_one_machine_does() {
    let cluster = Cluster::start(&[]);
    let (_workers, file) = (cluster.workers::<2>(), cluster.file("column.epd", COLUMN));
    let args = ["solve", &file, "--all-keys", "--json"];
    let (remote, local) = (cluster.run(&args), run(&args));
    let verdicts = json!(["solved", "mate", "solved", "solved", "no-solution"]);
    assert_eq!(remote.column("verdict"), verdicts, "{}", remote.stderr);
    for field in ["solutions", "complete", "set_play", "composer"] {
        assert_eq!(remote.column(field), local.column(field), "{field}");
    }
}

#[test]
fn a_problem_waits_for_a_worker_and_stops_at_its_time() {
    let cluster = Cluster::start(&[]);
    let waiting = cluster.client(&["solve", "8/6P1/8/8/8/8/2R5/K6k b", "--stip", "h#2", "--json"]);
    let _worker = cluster.worker(&[]);
    assert_eq!(Run::of(waiting).object()["solutions"], json!([["h1g1", "g7g8q", "g1h1", "g8g2"]]));
    let stopped =
        cluster.run(&["solve", START, "--stip", "s#20", "--time", "200ms", "--json"]).object();
    assert_eq!((&stopped["verdict"], &stopped["complete"]), (&json!("unknown"), &json!(false)));
}
