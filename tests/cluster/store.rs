//! The job store: old formats, other users of it, and a full disk.

use std::fs;

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, assert_has, wait_until},
};

const FORMAT_1: &[u8] = include_bytes!("samples/format-1.sqlite");
/// Where SQLite's header keeps the last byte of the user's version.
const VERSION_BYTE: usize = 63;

fn directory_with(store: &[u8]) -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("state")).unwrap();
    fs::write(directory.path().join("state/jobs.sqlite"), store).unwrap();
    directory
}

#[test]
fn a_store_of_format_1_gives_its_results_and_finishes_its_job() {
    let cluster = Cluster::start_in(directory_with(FORMAT_1), &[]);
    let proof = cluster.path("proof");
    assert_eq!(
        cluster.run(&["jobs", "result", "1", "--json", "--proof", &proof]).object()["keys"][0],
        "a1a6"
    );
    assert_eq!(run(&["verify", &proof]).status, 0);
    assert_eq!(cluster.jobs()[1]["state"], "running");
    let _workers = cluster.workers::<1>();
    assert_eq!(cluster.run(&["jobs", "watch", "2", "--json"]).object()["verdict"], "no-mate");
}

#[test]
fn a_store_that_cannot_be_used_is_left_as_it_is() {
    let mut newer = FORMAT_1.to_vec();
    newer[VERSION_BYTE] = 2;
    for (bytes, cause) in [(newer, "upgrade deepmate"), (vec![b'x'; 5000], "not a database")] {
        let directory = directory_with(&bytes);
        let state = directory.path().join("state");
        let refused =
            run(&["coordinator", "--listen", "127.0.0.1:0", "--state", state.to_str().unwrap()]);
        assert_eq!(refused.status, 1);
        assert_has(&refused.stderr, cause);
        assert!(fs::read(state.join("jobs.sqlite")).unwrap() == bytes);
    }
}

#[test]
fn a_second_coordinator_is_kept_out() {
    let cluster = Cluster::start(&[]);
    let second =
        run(&["coordinator", "--listen", "127.0.0.1:0", "--state", &cluster.path("state")]);
    assert_has(&second.stderr, "another coordinator is using it");
}

#[test]
fn a_full_disk_is_a_clear_error_and_loses_nothing() {
    let mut cluster = Cluster::start(&["--state-limit", "1"]);
    for positions in [4000, 600, 100] {
        let file = cluster.file("many.fen", &format!("{MORPHY}\n").repeat(positions));
        let submit = || cluster.run(&["solve", &file, "--detach"]);
        let refusal = std::iter::repeat_with(submit).find(|run| run.status != 0).unwrap();
        assert_has(&refusal.stderr, "disk is full");
    }
    let jobs = cluster.jobs().len();

    let _workers = cluster.workers::<1>();
    wait_until(|| cluster.metric("store_failing") == 1);
    assert_has(&cluster.run(&["jobs", "result", &jobs.to_string()]).stderr, "cannot store results");

    let finished = |cluster: &Cluster| {
        cluster.jobs().iter().map(|job| job["finished"].as_u64()).sum::<Option<u64>>()
    };
    let before = finished(&cluster);
    cluster.restart(&[]);
    assert!(cluster.jobs().len() == jobs && finished(&cluster) >= before);
    let stored = cluster.jobs()[0]["finished"].as_u64();
    wait_until(|| cluster.jobs()[0]["finished"].as_u64() > stored);
    let answers = cluster.run(&["jobs", "result", "1", "--json"]).objects();
    assert!(!answers.is_empty() && answers.iter().all(|answer| answer["mate"] == 2));
}
