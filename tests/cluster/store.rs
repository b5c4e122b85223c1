//! The job store: old formats, other users of it, and a full disk.

use std::fs;

use serde_json::json;

use crate::{
    harness::{Cluster, run},
    solve_support::{MORPHY, assert_has, wait_until},
};

const FORMAT_1: &[u8] = include_bytes!("samples/format-1.sqlite");
const FORMAT_2: &[u8] = include_bytes!("samples/format-2.sqlite");
const FORMAT_3: &[u8] = include_bytes!("samples/format-3.sqlite");
/// Of format 2, as a release that left its jobs in the log was killed.
const KILLED: &[u8] = include_bytes!("samples/format-2-killed.sqlite");
const KILLED_LOG: &[u8] = include_bytes!("samples/format-2-killed.sqlite-wal");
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
fn a_store_of_format_2_keeps_its_mate_its_pause_and_its_records() {
    let cluster = Cluster::start_in(directory_with(FORMAT_2), &[]);
    let file = cluster.run(&["jobs", "result", "1", "--json"]);
    assert_eq!(file.column("id"), json!(["Morphy", "no king"]));
    assert_eq!(file.column("stated"), json!(["right", null]));
    assert_eq!(cluster.jobs()[1]["state"], "paused");
    let proof = cluster.path("proof");
    let paused = cluster.run(&["jobs", "result", "2", "--json", "--proof", &proof]).object();
    assert!(paused["mate"].is_u64() && paused["first"].is_array(), "{paused}");
    assert_eq!(run(&["verify", &proof]).status, 0);
}

#[test]
fn a_store_of_format_3_keeps_its_test_and_goes_on_with_its_helpmates() {
    let cluster = Cluster::start_in(directory_with(FORMAT_3), &[]);
    let tested = cluster.run(&["jobs", "result", "1", "--magazine", "--strict"]);
    assert_eq!(tested.status, 0);
    assert_has(&tested.stdout, "Audit: sound");
    assert_has(&tested.stdout, "1.Ra6! (zugzwang)");
    assert_eq!(cluster.run(&["jobs", "resume", "2", "--json"]).object()["nodes"], 596_020);
    let _workers = cluster.workers::<1>();
    for (job, verdict) in [("2", "no-solution"), ("3", "solved")] {
        assert_eq!(cluster.run(&["jobs", "watch", job, "--json"]).object()["verdict"], verdict);
    }
}

/// With another first byte of every copy of `text`.
fn changed(store: &[u8], text: &[u8]) -> Vec<u8> {
    let places = store.windows(text.len()).enumerate().filter(|(_, found)| *found == text);
    let mut store = store.to_vec();
    places.for_each(|(place, _)| store[place] ^= 1);
    store
}

#[test]
fn a_store_that_cannot_be_used_is_left_as_it_is() {
    let mut newer = FORMAT_2.to_vec();
    newer[VERSION_BYTE] = 4;
    let mut with_a_hole = FORMAT_1.to_vec();
    with_a_hole[FORMAT_1.len() - 4096..].fill(0);
    for (bytes, cause) in [
        (newer, "upgrade deepmate"),
        (vec![b'x'; 5000], "not a database"),
        (with_a_hole, "it is damaged"),
        (FORMAT_2[..FORMAT_2.len() / 2].to_vec(), "it is damaged"),
        (changed(FORMAT_1, b"a1a6"), "position 1 of job 1"),
        (changed(FORMAT_2, b"a1a6"), "the result of position 1 of job 1 has changed"),
        (changed(FORMAT_2, b"claim mate"), "the proof of position 1 of job 2 has changed"),
    ] {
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
fn after_a_kill_the_stores_own_file_has_every_finished_job_with_its_proof() {
    let cluster = Cluster::start(&[]);
    let _workers = cluster.workers::<1>();
    assert_eq!(cluster.run(&["solve", MORPHY]).status, 0);
    cluster.coordinator.signal("KILL");
    let copy = fs::read(cluster.path("state/jobs.sqlite")).unwrap();
    let restored = Cluster::start_in(directory_with(&copy), &[]);
    let proof = restored.path("proof");
    let result = restored.run(&["jobs", "result", "1", "--json", "--proof", &proof]);
    assert_eq!((result.object()["mate"].as_u64(), run(&["verify", &proof]).status), (Some(2), 0));
    assert!(!restored.coordinator.log().contains("warning"));

    let notes = restored.file("notes", "precious");
    assert_has(&restored.run(&["jobs", "result", "1", "--proof", &notes]).stderr, "file exists");
}

#[test]
fn a_store_that_was_killed_with_its_jobs_in_the_log_opens_whole_or_says_what_is_lost() {
    let with_log = |store: &[u8], log: &[u8]| {
        let directory = directory_with(store);
        fs::write(directory.path().join("state/jobs.sqlite-wal"), log).unwrap();
        directory
    };
    let flipped = |place: usize| {
        let mut log = KILLED_LOG.to_vec();
        log[place] ^= 1;
        log
    };
    let whole = Cluster::start_in(with_log(KILLED, KILLED_LOG), &[]);
    assert_eq!(whole.run(&["jobs", "result", "1", "--json"]).object()["mate"], 2);
    assert!(!whole.coordinator.log().contains("warning"));

    let late = Cluster::start_in(with_log(KILLED, &flipped(KILLED_LOG.len() - 9)), &[]);
    assert_has(&late.coordinator.log(), "the store's log is damaged");
    assert_has(&Cluster::start_in(directory_with(&[]), &[]).coordinator.log(), "was empty");

    for (store, log) in
        [(KILLED, vec![]), (KILLED, flipped(17)), (KILLED, flipped(99)), (&[], KILLED_LOG.into())]
    {
        let directory = with_log(store, &log);
        let state = directory.path().join("state");
        let refused =
            run(&["coordinator", "--listen", "127.0.0.1:0", "--state", state.to_str().unwrap()]);
        assert_eq!(refused.status, 1);
        assert_has(&refused.stderr, "it is damaged");
        assert!(fs::read(state.join("jobs.sqlite-wal")).unwrap() == log);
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
