//! `solve --checkpoint`.

mod solve_support;

use std::fs;

use solve_support::*;

const LONG_MATE: &str = "1r5r/8/8/8/8/p7/p5Q1/k2K4 w - -";
const NO_MATE: &str = "r3k3/1pp5/8/8/8/8/1PPQ4/4K1N1 w - - 0 1";
const FORMAT_1: &[u8] = include_bytes!("files/v1.checkpoint");
const SAMPLES_POSITION: [&str; 3] = ["KrN/Pnn/PPk w - -", "--board", "3x3"];

fn place() -> (tempfile::TempDir, String) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("search").to_str().unwrap().to_owned();
    (directory, path)
}

fn solve_with(path: &str, args: &[&str]) -> Run {
    solve(&[args, &["--checkpoint", path, "--json", "--threads", "1", "--hash", "32"]].concat())
}

#[test]
fn a_second_run_does_not_repeat_the_first() {
    let ((_directory, path), problem) = (place(), [NO_MATE, "--mate", "7"]);
    let whole =
        solve(&[&problem[..], &["--json", "--threads", "1", "--hash", "32"]].concat()).object();
    let nodes = whole["nodes"].as_u64().unwrap();
    let most = (nodes * 3 / 4).to_string();
    let first = solve_with(&path, &[&problem[..], &["--nodes", &most]].concat()).object();
    assert!(first["at_least"].as_u64() <= whole["at_least"].as_u64());
    let second = solve_with(&path, &problem);
    assert_has(&second.stderr, "Going on from");
    assert_eq!(second.object()["at_least"], whole["at_least"]);
    assert!(second.object()["nodes"].as_u64() < Some(nodes * 2 / 3), "{}", second.stdout);
}

#[test]
fn a_mate_outlives_a_signal_and_a_kill() {
    for name in ["INT", "TERM", "KILL"] {
        let ((_directory, path), (_other, copy)) = (place(), place());
        let mut child =
            start(&[LONG_MATE, "--checkpoint", &path, "--threads", "1", "--hash", "32"]);
        // Too few nodes to find a mate.
        let mate =
            |path| solve_with(path, &[LONG_MATE, "--nodes", "1000"]).object()["mate"].as_u64();
        wait_until(|| fs::copy(&path, &copy).is_ok() && mate(&copy).is_some());
        signal(&child, name);
        child.wait().unwrap();
        assert!(mate(&path).is_some_and(|length| Some(length) <= mate(&copy)), "{name}");
    }
}

#[test]
fn a_checkpoint_of_format_1_gives_its_mate_at_once() {
    let (_directory, path) = place();
    fs::write(&path, FORMAT_1).unwrap();
    let answer = solve_with(&path, &[&SAMPLES_POSITION[..], &["--any", "--nodes", "100"]].concat());
    assert_eq!(answer.object()["mate"], 16);
}

#[test]
fn what_is_saved_is_shown_without_the_tables_that_it_came_from() {
    const ENDING: &str = "8/8/8/4k3/8/8/8/KR6 w - -";
    let (directory, path) = place();
    let tables = directory.path().join("tables");
    let tables = tables.to_str().unwrap();
    assert_eq!(Run::of(deepmate(&["tables", "build", "KRvK", "--tables", tables])).status, 0);
    let first = solve_with(&path, &[ENDING, "--tables", tables]).object();
    for flags in [&[][..], &["--any"], &["--all-keys"], &["--mate", "40"]] {
        let again = solve_with(&path, &[&[ENDING, "--nodes", "100"], flags].concat()).object();
        assert_eq!((&again["shortest"], &again["pv"]), (&true.into(), &first["pv"]), "{flags:?}");
    }
    let lower = solve_with(&path, &[ENDING, "--nodes", "100", "--mate", "9"]).object();
    assert_eq!((&lower["verdict"], &lower["at_least"]), (&"no-mate".into(), &first["mate"]));
}

#[test]
fn a_checkpoint_of_format_1_needs_no_search_for_its_line() {
    let (_directory, path) = place();
    fs::write(&path, FORMAT_1).unwrap();
    let answer = solve_with(&path, &[&SAMPLES_POSITION[..], &["--nodes", "1"]].concat()).object();
    assert_eq!((&answer["mate"], answer["san"].as_array().unwrap().len()), (&16.into(), 31));
    assert!(answer["san"][30].as_str().unwrap().ends_with('#'));
}

#[test]
fn a_second_run_is_kept_out_and_a_kill_leaves_nothing_else() {
    let (directory, path) = place();
    let mut first = start(&[START, "--checkpoint", &path, "--threads", "1", "--hash", "32"]);
    // By then the file has been replaced more than once.
    wait_until(|| fs::metadata(&path).is_ok_and(|file| file.len() > 200));
    let second = solve_with(&path, &[START, "--mate", "1"]);
    first.kill().and_then(|()| first.wait()).unwrap();
    assert_has(&second.stderr, "another process is writing");
    assert_eq!(solve_with(&path, &[START, "--mate", "1"]).status, 0);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn no_two_flags_write_to_one_file() {
    let (directory, path) = place();
    let link = directory.path().join("link");
    std::os::unix::fs::symlink("search", &link).unwrap();
    let (link, detour) = (link.to_str().unwrap(), path.replace("search", "./search"));
    let flags = ["--output", "--checkpoint", "--proof", "--pgn", "--html"];
    for (index, one) in flags.into_iter().enumerate() {
        for (other, name) in flags[..index].iter().zip([&path, link, &detour, link]) {
            let run = solve(&[MORPHY, one, &path, other, name]);
            assert_has(&run.stderr, "is named twice");
            assert_eq!((run.status, fs::exists(&path).unwrap()), (2, false));
        }
    }
    let many = solve(&["problems.epd", "--proof", &path, "--output", &path]);
    assert_eq!((many.status, fs::exists(&path).unwrap()), (2, false));
}

#[test]
fn a_file_that_cannot_be_used_is_left_as_it_is() {
    let changed = |place: usize, byte: u8| {
        let mut bytes = FORMAT_1.to_vec();
        bytes[place] = byte;
        bytes
    };
    let (middle, version) = (FORMAT_1.len() / 2, "deepmate-checkpoint ".len());
    for (bytes, position, cause) in [
        (changed(middle, !FORMAT_1[middle]), &SAMPLES_POSITION[..], "it is damaged"),
        (FORMAT_1[..middle].to_vec(), &SAMPLES_POSITION, "it is damaged"),
        (changed(version, b'9'), &SAMPLES_POSITION, "upgrade deepmate"),
        (b"my notes\n".to_vec(), &SAMPLES_POSITION, "it is not a checkpoint"),
        (FORMAT_1.to_vec(), &[MORPHY], "it is of KrN/Pnn/PPk"),
        (FORMAT_1.to_vec(), &["problems.epd"], "--checkpoint is for one position"),
    ] {
        let (_directory, path) = place();
        fs::write(&path, &bytes).unwrap();
        let refused = solve_with(&path, position);
        assert_eq!(refused.status, 2, "{}", refused.stderr);
        assert_has(&refused.stderr, cause);
        assert!(fs::read(&path).unwrap() == bytes);
    }
}
