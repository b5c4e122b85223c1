//! Processes die, freeze and leave in the middle of a job.

use std::collections::HashSet;

use serde_json::Value;

use crate::{
    harness::{Cluster, Process, run},
    solve_support::{MORPHY, Run, assert_has, wait_until},
};

const FLAGS: [&str; 6] = ["--log", "debug", "--lease", "2", "--smallest-grain", "20000"];
/// Ruling out a mate in 8 here takes seconds, so that a fault strikes in time on a busy machine too.
const JOB: [&str; 5] =
    ["solve", "r3k3/1pp5/8/8/8/8/1PPQ4/4K1N1 w - - 0 1", "--json", "--mate", "8"];

fn task(line: &str) -> Option<&str> {
    line.split_once(" task=")?.1.split(' ').next().filter(|task| task.contains("/Prove/"))
}

fn finished_task(line: &str) -> Option<&str> {
    task(line).filter(|_| line.contains("decided=true"))
}

/// Runs the job on two workers, and lets `fault` strike in the middle. That returns the log of a
/// coordinator that it has killed.
fn survive(fault: impl FnOnce(&mut Cluster, &mut [Process; 2]) -> String) -> Cluster {
    let mut cluster = Cluster::start(&FLAGS);
    let mut workers = cluster.workers();
    let client = cluster.client(&JOB);
    let finished = |log: String| log.lines().filter_map(finished_task).count();
    wait_until(|| finished(cluster.coordinator.log()) >= 30);
    let log = fault(&mut cluster, &mut workers);
    let answer = Run::of(client).object();
    assert_eq!((&answer["verdict"], &answer["at_least"]), (&"no-mate".into(), &9.into()));

    let log = log + &cluster.coordinator.log();
    let mut done = HashSet::new();
    for line in log.lines() {
        let is_repeated =
            line.contains("assigned") && task(line).is_some_and(|task| done.contains(task));
        assert!(!is_repeated, "a finished subtree is searched again: {line}");
        done.extend(finished_task(line));
    }
    cluster
}

/// Checks that the job went on after a line of the log.
fn assert_work_after(cluster: &Cluster, event: &str) {
    let log = cluster.coordinator.log();
    assert_has(log.split_once(event).expect(event).1, "assigned");
}

#[test]
fn a_killed_worker_loses_only_its_running_tasks() {
    let cluster = survive(|_, workers| {
        workers[0].signal("KILL");
        String::new()
    });
    assert_work_after(&cluster, "left:");
}

#[test]
fn a_frozen_workers_tasks_go_to_another_and_it_comes_back() {
    survive(|cluster, workers| {
        workers[0].signal("STOP");
        wait_until(|| cluster.metric("tasks_lost_total") > 0);
        // A task's lease can run out before the worker's own.
        wait_until(|| cluster.coordinator.log().contains("fell silent"));
        workers[0].signal("CONT");
        wait_until(|| workers[0].log().matches("working for").count() > 1);
        // The job may have ended meanwhile, so a new one shows that the worker is of use again.
        workers[1].signal("KILL");
        assert_eq!(cluster.run(&["solve", MORPHY, "--json"]).object()["mate"], 2);
        String::new()
    });
}

#[test]
fn a_killed_coordinator_resumes_and_all_reconnect() {
    let cluster = survive(|cluster, _| cluster.restart(&FLAGS));
    assert_work_after(&cluster, "resumed");
}

#[test]
fn the_store_alone_carries_a_job_to_new_workers() {
    let mut newcomers = Vec::new();
    let cluster = survive(|cluster, workers| {
        workers.iter().for_each(|worker| worker.signal("KILL"));
        wait_until(|| cluster.metric("workers") == 0);
        // What a client has been shown is stored.
        assert_has(&cluster.run(&["jobs", "result", "1"]).stderr, "so far");
        let log = cluster.restart(&FLAGS);
        newcomers.extend(cluster.workers::<1>());
        log
    });
    assert_work_after(&cluster, "resumed");
}

#[test]
fn sigterm_drains_a_worker() {
    let cluster = survive(|_, workers| {
        workers[0].signal("TERM");
        assert_eq!(workers[0].status(), Some(0));
        assert_has(&workers[0].log(), "drained");
        String::new()
    });
    assert_work_after(&cluster, "left: it hung up");
}

/// Kills the only worker and then the coordinator, each while a task of this kind is out.
fn survive_detached(problem: &[&str], task: &str) -> (Value, Value) {
    let mut cluster = Cluster::start(&FLAGS);
    let args = [&["solve", "--json"], problem].concat();
    cluster.run(&[&args[..], &["--detach"]].concat());
    let assigned = |cluster: &Cluster| {
        let log = cluster.coordinator.log();
        log.lines().filter(|line| line.contains("assigned") && line.contains(task)).count()
    };
    let [first] = cluster.workers();
    wait_until(|| assigned(&cluster) >= 3);
    first.signal("KILL");
    assert_eq!(cluster.jobs()[0]["state"], "running");

    let (before, _second) = (assigned(&cluster), cluster.worker(&[]));
    wait_until(|| assigned(&cluster) >= before + 2);
    cluster.restart(&FLAGS);
    assert_has(&cluster.coordinator.log(), "resumed job=1");
    (cluster.run(&["jobs", "watch", "1", "--json"]).object(), run(&args).object())
}

#[test]
fn a_detached_helpmate_survives_its_worker_and_its_coordinator() {
    let problem = ["8/Bn6/2r5/r4q2/1Pn2k1b/2K1p2p/8/8 b - -", "--stip", "h#5"];
    let (remote, local) = survive_detached(&problem, "/Solve/");
    assert_eq!(
        (remote["solutions"].as_array().unwrap().len(), &remote["complete"]),
        (19_057, &true.into())
    );
    assert!(remote["solutions"] == local["solutions"]);
}

#[test]
fn a_detached_composers_test_survives_its_worker_and_its_coordinator() {
    let problem =
        ["1N3B2/5p2/2R2p2/1p1kpp2/1P2rp2/2P1pB2/2P1P1K1/8 w - -", "--mate", "9", "--all-keys"];
    let (remote, local) = survive_detached(&problem, "/Review/");
    assert_eq!(
        (&remote["soundness"], remote["keys"].as_array().unwrap().len()),
        (&"cooked".into(), 12)
    );
    assert!(remote["composer"] == local["composer"]);
}
