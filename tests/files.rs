//! `deepmate solve` on files: batches, audits, result formats and resuming.

mod solve_support;

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::Path,
};

use serde_json::json;
use solve_support::*;

const FORMATS: [&str; 4] = ["jsonl", "epd", "csv", "pgn"];

fn sample(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name))
        .unwrap()
}

fn scratch(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().into()
}

/// Nodes, seconds and the choice among equal lines may differ from run to run.
fn shape(text: &str) -> (usize, usize) {
    (text.lines().count(), text.matches("Morphy").count() + text.matches("castling").count())
}

#[test]
fn a_bad_record_is_reported_with_its_line_and_the_rest_are_solved() {
    let run = solve(&["problems.epd", "--json"]);
    assert_eq!(run.column("verdict"), json!(["mate", "mate", "error", "mated", "mate"]));
    assert_eq!(run.column("stated"), json!(["right", "wrong", null, "right", "right"]));
    assert_eq!(run.objects()[0]["fields"]["c0"], "zugzwang; the key threatens nothing");
    assert_has(&run.stderr, "error: problems.epd:3: Black has no king");
    assert_has(&run.stderr, "problems.epd:2: the stated mate in 3 is wrong: White mates in 2");
    assert_has(&run.stderr, "3 mate, 1 mated, 1 error\nStated mates: 3 right, 1 wrong");
    assert_eq!(run.status, 2);
}

#[test]
fn puzzles_are_audited_and_strict_fails_on_faults() {
    let run = solve(&["puzzles.csv", "--json"]);
    assert_eq!(run.column("audit"), json!(["sound", "cooked", "wrong", "sound"]));
    let cooked = json!({"move": "g2g7", "legal": true, "quickest": true, "only": false, "mate": 2, "other": "h1h7"});
    assert_eq!(run.objects()[1]["audit_moves"][0], cooked);
    assert_eq!(run.status, 0);
    let rows: Vec<_> = sample("puzzles.csv").lines().map(String::from).collect();
    let status = |row: &String| solve_stdin(format!("{}\n{row}\n", rows[0]), &["--strict"]).status;
    assert_eq!(rows[1..].iter().map(status).collect::<Vec<_>>(), [0, 3, 3, 0]);
    assert_eq!(solve_stdin("k7/8/8/8/8/8/6R1/4K2R w - - dm 2;", &["--strict"]).status, 3);
}

#[test]
fn mate_in_five_is_no_limit_and_other_puzzles_are_not_wrong() {
    let run = solve_stdin(
        "FEN,Themes\nKr1/2k/BNN w - -,mateIn5\nKr1/2k/BNN w - -,mateIn4\n",
        &["--board", "3x3", "--json"],
    );
    assert_eq!(
        (run.column("mate"), run.column("stated")),
        (json!([7, null]), json!(["right", "wrong"]))
    );
    let fork = format!("FEN,Moves,Themes\n{START},e2e4 e7e5 g1f3 b8c6,opening\n");
    let run = solve_stdin(fork, &["--mate", "1", "--strict", "--json"]);
    assert_eq!((run.status, run.column("audit")), (0, json!([null])));
}

#[test]
fn games_keep_their_history_and_problems_their_stipulation() {
    let run = solve(&["games.pgn", "--json"]);
    assert_eq!(run.column("mate"), json!([1, 2, 1]));
    assert_eq!(run.column("rules"), json!(["game", "problem", "problem"]));
    assert_eq!(run.column("audit"), json!([null, "sound", "sound"]));
    let run = solve(&["games.pgn", "--json", "--pgn-moves", "history"]);
    assert_eq!(run.column("verdict"), json!(["mate", "game-over", "game-over"]));
    let repeated = format!("[FEN \"{MORPHY}\"]\n\n1. Ra6 Bc7 2. Ra1 Bb8 3. Ra6 Bc7 4. Ra1 Bb8 *\n");
    assert_eq!(solve_stdin(repeated, &["--mate", "2", "--json"]).object()["verdict"], "no-mate");
    assert_eq!(
        solve(&["problems.inp", "--json"]).column("verdict"),
        json!(["mate", "mate", "no-mate"])
    );
}

#[test]
fn results_keep_the_input_order_behind_a_slow_position() {
    let easy: String = (2..=1000).map(|id| format!("{MORPHY} id {id};\n")).collect();
    let run = solve_stdin(
        format!("{START} id 1;\n{easy}"),
        &["--json", "--threads", "8", "--time", "300ms"],
    );
    assert_eq!(run.column("id"), json!((1..=1000).map(|id| id.to_string()).collect::<Vec<_>>()));
    assert_eq!(run.objects()[0]["verdict"], "unknown");
}

#[test]
fn each_answer_comes_before_the_next_line_is_sent() {
    let mut child = start(&["-", "--json"]);
    let mut stdin = child.stdin.take().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..4 {
        writeln!(stdin, "{MORPHY}").unwrap();
        assert_has(&stdout.next().unwrap().unwrap(), "\"mate\":2");
    }
    drop(stdin);
    assert_eq!(Run::of(child).status, 0);
}

#[test]
fn result_files_can_be_read_again() {
    for format in ["epd", "csv", "pgn"] {
        let written = solve(&["puzzles.csv", "--format", format]).stdout;
        let run = solve_stdin(written, &["--json"]);
        assert_eq!(run.column("mate"), json!([2, 2, 1, 1]), "{format}");
        assert_eq!(run.column("id"), json!(["sound", "cooked", "slow", "two mates"]), "{format}");
    }
}

#[test]
fn a_users_text_stays_text() {
    let input = format!("id,FEN,note\n=1+1,{MORPHY},\"a \"\"b\"\"]; c\nd\"\n");
    let written = |format| solve_stdin(input.as_str(), &["--format", format]).stdout;
    assert_has(&written("csv"), &format!("\n'=1+1,{MORPHY},\"a \"\"b\"\"]; c\nd\","));
    assert_has(&written("epd"), " note \"a \\\"b\\\"]; c d\";\n");
    assert_has(&written("epd"), " verdict \"mate\"; at_least 2; shortest \"true\"; keys \"a1a6\";");
    assert_has(&written("pgn"), "[note \"a \\\"b\\\"]; c d\"]\n");
}

#[test]
fn results_of_version_1_resume_from_wherever_they_are_torn() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(6);
    for format in FORMATS {
        let (whole, path) =
            (sample(&format!("results-v1.{format}")), scratch(&folder, &format!("out.{format}")));
        let ends = [0, 3, whole.len() - 2, whole.len() - 1, whole.len()];
        for end in ends.into_iter().chain((0..10).map(|_| rng.usize(..whole.len()))) {
            fs::write(&path, &whole[..end]).unwrap();
            let run = solve(&["problems.epd", "--output", &path, "--resume"]);
            assert_eq!(run.status, 2, "{format} torn at {end}: {}", run.stderr);
            assert_has(&run.stderr, "3 mate, 1 mated, 1 error\nStated mates: 3 right, 1 wrong");
            let resumed = fs::read_to_string(&path).unwrap();
            assert_eq!(shape(&resumed), shape(&whole), "{format} torn at {end}");
            assert!(end < whole.len() || resumed == whole);
            assert_has(
                &solve(&["problems.epd", "--output", &path, "--resume"]).stderr,
                "(5 from before)",
            );
        }
    }
}

#[test]
fn no_file_is_lost_by_mistake() {
    let folder = tempfile::tempdir().unwrap();
    let refused = |name: &str, content: &str, args: &[&str], cause: &str| {
        let path = scratch(&folder, name);
        fs::write(&path, content).unwrap();
        let run = solve(&[&["--output", &path], args].concat());
        assert_has(&run.stderr, cause);
        assert_eq!((run.status, fs::read_to_string(&path).unwrap().as_str()), (2, content));
    };
    refused("a.csv", "precious", &["puzzles.csv"], "add --resume");
    refused("b.epd", MORPHY, &[&scratch(&folder, "b.epd"), "--overwrite"], "is the input");
    for format in FORMATS {
        let name = format!("c.{format}");
        refused(&name, "precious", &["puzzles.csv", "--resume"], "cannot resume");
        refused(
            &name,
            &sample(&format!("results-v1.{format}")),
            &["puzzles.csv", "--resume"],
            "cannot resume",
        );
    }
    refused(
        "d.pgn",
        "[Event \"Mine\"]\n\n1. e4 *\n",
        &["puzzles.csv", "--resume"],
        "cannot resume",
    );
    let future = sample("results-v1.jsonl").replace("\"version\":1", "\"version\":2");
    refused("e.jsonl", &future, &["problems.epd", "--resume"], "cannot resume");
}

#[cfg(unix)]
#[test]
fn an_interrupted_position_is_solved_again_on_resuming() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (scratch(&folder, "in.fen"), scratch(&folder, "out.jsonl"));
    fs::write(&input, [MORPHY, START, MORPHY, MORPHY].join("\n")).unwrap();
    let results = || fs::read_to_string(&output).unwrap_or_default();
    let child = start(&[&input, "--output", &output, "--time", "none", "--threads", "2"]);
    wait_until(|| results().ends_with('\n'));
    interrupt(&child);
    let run = Run::of(child);
    assert_has(&run.stderr, "--resume");
    assert_eq!((run.status, results().lines().count()), (1, 1));

    assert_eq!(solve(&[&input, "--output", &output, "--resume", "--mate", "2"]).status, 0);
    let resumed = Run { stdout: results(), ..run };
    assert_eq!(resumed.column("verdict"), json!(["mate", "no-mate", "mate", "mate"]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_failure() {
    let run = solve(&["puzzles.csv", "--output", "/dev/full"]);
    assert_has(&run.stderr, "cannot write to /dev/full");
    assert_eq!(run.status, 1);
}

#[test]
fn a_second_run_cannot_write_to_the_same_file() {
    let folder = tempfile::tempdir().unwrap();
    let output = scratch(&folder, "out.jsonl");
    let mut first = start(&["-", "--output", &output]);
    writeln!(first.stdin.as_mut().unwrap(), "{MORPHY}").unwrap();
    wait_until(|| fs::metadata(&output).is_ok_and(|file| file.len() > 0));
    let second = solve(&[MORPHY, "--output", &output, "--overwrite"]);
    assert_has(&second.stderr, "another process is writing");
    assert_eq!((second.status, Run::of(first).status), (1, 0));
}

#[test]
fn higher_limits_solve_the_open_results_again_in_their_places() {
    const SLOW: &str = "8/8/8/8/2k5/8/1Q6/K7 w - - 0 1";
    let folder = tempfile::tempdir().unwrap();
    let input = scratch(&folder, "in.fen");
    for format in FORMATS {
        let output = scratch(&folder, &format!("out.{format}"));
        let resume = |limit: &[&str]| {
            let run = solve(&[&[&input, "-o", &output, "--resume", "--threads=1"], limit].concat());
            (run.stderr, fs::read_to_string(&output).unwrap())
        };
        fs::write(&input, [MORPHY, SLOW, START, MORPHY].join("\n")).unwrap();
        let (said, first) = resume(&["--nodes", "200"]);
        assert_has(&said, "2 mate, 2 unknown");
        let (said, same) = resume(&["--nodes", "200"]);
        assert!(said.contains("(4 from before)") && same == first, "{said}");

        fs::write(&input, [MORPHY, SLOW, START, MORPHY, MORPHY].join("\n")).unwrap();
        let (said, second) = resume(&["--nodes", "300k", "--any"]);
        assert!(said.contains("(2 from before)") && said.contains("4 mate, 1 unknown"), "{said}");
        let (said, same) = resume(&["--nodes", "300k", "--any"]);
        assert!(said.contains("(5 from before)") && same == second, "{said}");
        assert_eq!(second.lines().next(), first.lines().next());
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1 + FORMATS.len());
}

#[test]
fn a_longer_time_retries_and_a_worse_result_replaces_none() {
    let folder = tempfile::tempdir().unwrap();
    let output = scratch(&folder, "out.jsonl");
    let resume = |stored: serde_json::Value, time| {
        let mut object = json!({"fen": START, "verdict": "unknown", "at_least": 1, "version": 1});
        object.as_object_mut().unwrap().extend(stored.as_object().unwrap().clone());
        fs::write(&output, format!("{object}\n")).unwrap();
        let run = solve(&[START, "--output", &output, "--resume", "--time", time]);
        Run { stdout: fs::read_to_string(&output).unwrap(), ..run }.object() != object
    };
    assert!(resume(json!({"seconds": 0.01}), "50ms"));
    assert!(!resume(json!({"seconds": 0.05}), "50ms"));
    assert!(!resume(json!({"seconds": 0.01, "at_least": 40}), "50ms"));
    assert!(!resume(json!({"seconds": 0.01, "verdict": "mate", "mate": 90}), "50ms"));
}

#[cfg(unix)]
#[test]
fn a_fen_that_was_interrupted_is_stored_and_solved_again() {
    let folder = tempfile::tempdir().unwrap();
    let output = scratch(&folder, "out.jsonl");
    let stored = |run| Run { stdout: fs::read_to_string(&output).unwrap(), ..run }.object();
    let mut child = start(&[START, "--output", &output, "--resume", "--threads", "1"]);
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_has(&stderr.next().unwrap().unwrap(), "Ctrl-C");
    interrupt(&child);
    assert_eq!(stored(Run::of(child))["verdict"], "unknown");
    let run = solve(&[START, "--output", &output, "--resume", "--mate", "1"]);
    assert_eq!(stored(run)["verdict"], "no-mate");
}

#[test]
fn a_flag_names_the_language_of_all_moves() {
    let file = format!("FEN,Solution\n{MORPHY},1.Ta6 Lh2 2.T:a7#\n{MORPHY},1.Ta6\n");
    let run = solve_stdin(file.as_str(), &["--json", "--strict"]);
    assert_has(&run.stderr, "--language");
    assert_eq!((run.status, run.column("audit")), (2, json!([null, null])));
    let run = solve_stdin(file, &["--json", "--strict", "--language", "de"]);
    assert_eq!((run.status, run.column("audit")), (0, json!(["sound", "sound"])));
    let cut = solve(&[&format!("{MORPHY} dm 2; pv Ta6 Lh2;"), "--strict", "--language", "de"]);
    assert_eq!(cut.status, 0);
    let flags = ["--moves", "Ta2 Fh2 Ta1 Fb8", "--first", "Ta6", "--hint", "Ta6", "--json"];
    assert_eq!(
        solve(&[&[MORPHY, "--language", "French"], &flags[..]].concat()).object()["mate"],
        2
    );
    assert_has(&solve(&[MORPHY, "--language", "xx"]).stderr, "use one of en, fr");
}

#[test]
fn skipped_fens_are_named_and_a_book_of_keys_is_named_once() {
    let run = solve_stdin(format!("{MORPHY}\n{MORPHY}\n# {MORPHY}\n"), &[]);
    assert_has(&run.stderr, "warning: stdin:3: skipped a comment that holds a FEN");
    let book = format!("[Event \"?\"]\n[FEN \"{MORPHY}\"]\n\n1. Ra6 *\n\n").repeat(9);
    let run = solve_stdin(book, &[]);
    assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
    assert_has(&run.stderr, "--pgn-moves solution");
}

#[test]
fn a_game_without_tags_may_begin_in_another_language() {
    let game = "1.Cf3 Cc6 2.Cg1 Cb8 3.f3 e5 4.g4 *";
    assert_eq!(solve_stdin(game, &["--language", "fr", "--json"]).object()["mate"], 1);
    assert_has(&solve_stdin(game, &[]).stderr, "--language");
}

#[test]
fn a_flood_of_bad_records_is_counted_on_stderr_and_named_in_the_results() {
    let run = solve_stdin("8/8/8/8/8/8/8/K7 w - -\n".repeat(500), &["--json"]);
    assert_has(&run.stderr, "480 more bad records");
    assert_eq!((run.status, run.stderr.lines().count(), run.objects().len()), (2, 22, 500));
}
