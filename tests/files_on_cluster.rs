//! A file gives the same results through a cluster as on this machine.

mod solve_support;

use std::{
    io::{BufRead, BufReader},
    process::Child,
};

use solve_support::*;

struct Killed(Child);

impl Drop for Killed {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn errors_audits_and_order_survive_the_trip() {
    let state = tempfile::tempdir().unwrap();
    let state = state.path().to_str().unwrap();
    let mut coordinator =
        Killed(deepmate(&["coordinator", "--listen", "127.0.0.1:0", "--state", state]));
    let mut log = BufReader::new(coordinator.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let url = log
        .find_map(|line| {
            Some(line.split_once("listening on ")?.1.split_whitespace().next()?.to_string())
        })
        .unwrap();
    let _worker =
        Killed(deepmate(&["worker", "--coordinator", &url, "--threads", "1", "--hash", "16"]));

    for file in ["problems.epd", "puzzles.csv.zst", "games.pgn", "problems.inp", "lichess.csv"] {
        let local = solve(&[file, "--json", "--strict"]);
        let remote = solve(&[file, "--json", "--strict", "--cluster", &url]);
        assert_eq!(remote.status, local.status, "{file}: {}", remote.stderr);
        for field in ["line", "id", "fen", "verdict", "mate", "stated", "audit", "error"] {
            assert_eq!(remote.column(field), local.column(field), "{file}: {field}");
        }
    }
    let job = solve(&[MORPHY, "--cluster", &url, "--detach"]).stdout;
    let jobs = |action, more: &[&str]| {
        Run::of(deepmate(&[&["jobs", action, job.trim(), "--cluster", &url], more].concat()))
    };
    jobs("watch", &[]);
    assert_eq!(jobs("result", &["--json"]).object()["mate"], 2);
    assert_eq!(jobs("result", &["--magazine"]).unused_flags(), ["--magazine"]);

    let detach = |args: &[&str]| solve(&[args, &["--cluster", &url, "--detach"]].concat());
    let unused = ["--threads=1", "--hash=16", "--tables=a", "--proof-time=1s", "--format=epd"];
    let run = detach(&[&[MORPHY, "--proof", "a.proof"], &unused[..]].concat());
    assert_eq!(run.unused_flags(), unused.map(|flag| flag.split_once('=').unwrap().0));
    let puzzles = detach(&["lichess.csv"]);
    assert!(puzzles.unused_flags().is_empty());
    let job = puzzles.stdout.trim();
    let answers = Run::of(deepmate(&["jobs", "watch", job, "--json", "--cluster", &url]));
    for field in ["id", "verdict", "searched", "audit"] {
        assert_eq!(answers.column(field), solve(&["lichess.csv", "--json"]).column(field));
    }
}
