//! Jobs that are paused when their core time is spent.

use crate::{
    harness::{Cluster, run, spawn},
    solve_support::{MORPHY, START, assert_has, wait_until},
};

#[test]
fn a_spent_budget_pauses_a_job_until_it_gets_a_larger_one() {
    let mut cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<2>();
    let first = cluster.run(&["solve", START, "--json", "--budget", "0.001"]);
    assert_has(&first.stderr, "job 1 is paused, since it has used");
    assert_has(&first.stderr, "of a budget of 3.6 core-seconds");
    wait_until(|| cluster.metric("tasks") == 0);
    let (answer, paused) = (first.object(), cluster.jobs().remove(0));
    assert_eq!((&paused["state"], &paused["budget"]), (&"paused".into(), &0.001.into()));
    // Each second on two threads is two core-seconds.
    let seconds = paused["progress"]["seconds"].as_f64().unwrap();
    let used = paused["core_hours"].as_f64().unwrap() * 3600.0;
    assert!((3.59..used + 0.01).contains(&(2.0 * seconds)), "{paused}");
    assert_has(
        &cluster.get("/dashboard/jobs/1/positions/1", ""),
        "of a budget of 3.6 core-seconds",
    );

    let watcher = spawn(&cluster.directory, &["jobs", "watch", "1", "--cluster", &cluster.url]);
    wait_until(|| watcher.log().contains("the budget is spent; waiting for job 1"));

    cluster.restart(&[]);
    assert_eq!(cluster.jobs()[0]["core_hours"], paused["core_hours"]);
    for flags in [&[][..], &["--budget", "1s"]] {
        let refused = cluster.run(&[&["jobs", "resume", "1"], flags].concat());
        assert_has(&refused.stderr, "resume it with a larger --budget");
        assert_eq!(refused.status, 2);
    }
    let resumed = cluster.run(&["jobs", "resume", "1", "--json", "--budget", "0.01"]).object();
    assert_eq!((&resumed["state"], &resumed["budget"]), (&"running".into(), &0.01.into()));
    assert!(resumed["progress"]["at_least"].as_u64() >= answer["at_least"].as_u64());
    assert!(resumed["nodes"].as_u64() >= answer["nodes"].as_u64());
    let lifted = cluster.run(&["jobs", "resume", "1", "--json", "--budget", "none"]).object();
    assert!(lifted["budget"].is_null());
}

#[test]
fn a_budget_needs_a_cluster_and_a_number() {
    assert_has(&run(&["solve", MORPHY, "--budget", "1"]).stderr, "--hosts");
    for budget in ["0", "-1", "nan", "much"] {
        let run =
            run(&["solve", MORPHY, "--cluster", "127.0.0.1:1", &format!("--budget={budget}")]);
        assert_has(&run.stderr, "use core-hours above zero");
    }
}
