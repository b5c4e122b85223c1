//! `deepmate solve` on one position, and the command line around it.

mod solve_support;

use std::io::{BufRead, BufReader, Write};

use serde_json::json;
use solve_support::*;

#[test]
fn a_person_gets_the_diagram_the_key_and_the_line() {
    let run = solve(&["8/5P1k/5K2/8/8/8/8/8 w - - 0 7"]);
    assert_has(&run.stdout, " 7  . . . . . P . k\n");
    assert_has(
        &run.stdout,
        "White mates in 2, proven shortest.\nKey:  f8=R\nLine: 7. f8=R Kh6 8. Rh8#\n",
    );
    assert_eq!(run.status, 0);
}

#[test]
fn a_program_gets_the_fields_of_the_contract() {
    let fen = "8/5P1k/5K2/8/8/8/8/8 w - - 0 1";
    let answer = solve(&[fen, "--json"]).object();
    let expected = json!({"fen": fen, "verdict": "mate", "mate": 2, "at_least": 2, "shortest": true,
        "keys": ["f7f8r"], "pv": ["f7f8r", "h7h6", "f8h8"], "san": ["f8=R", "Kh6", "Rh8#"]});
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&answer[name], value, "{name}");
    }
    assert!(answer["nodes"].is_u64() && answer["seconds"].is_f64());
}

#[test]
fn a_position_may_be_unquoted_a_url_or_an_epd_line() {
    let unquoted: Vec<_> = MORPHY.split(' ').chain(["--json"]).collect();
    assert_eq!(solve(&unquoted).object()["fen"], MORPHY);
    let url = "https://lichess.org/analysis/standard/kbK5/pp6/1P6/8/8/8/8/R7_w_-_-_0_1?color=white";
    assert_eq!(solve(&[url, "--json"]).object()["fen"], MORPHY);
    assert_eq!(
        solve(&["kbK5/pp6/1P6/8/8/8/8/R7 w - - bm #1;", "--json"]).object()["stated"],
        "wrong"
    );
}

#[test]
fn bad_input_names_its_cause() {
    let cases: [(&[&str], &str); 11] = [
        (&["8/8/8/8/8/8/8/K6R w - - 0 1"], "Black has no king"),
        (&["k7/8/8/8/8/8/K7 w - - 0 1"], "7 ranks"),
        (&["kqN/1R1/2K w - -"], "--board 3x3"),
        (&["k7/8/8/8/8/8/8/7K w - - 0 1 extra"], "unexpected \"extra\""),
        (&[MORPHY, "--moves", "Ra6 Kb7"], "Black's move 1: Kb7 is not a legal move"),
        (&["https://lichess.org/training/00008"], "fetches nothing"),
        (&["missing.epd"], "cannot be opened"),
        (&[" "], "there is no FEN"),
        (&[MORPHY, "--time", "soon"], "such as 500ms"),
        (&[MORPHY, "--mate", "251"], "1..=250"),
        (&[MORPHY, "--any", "--intended", "2"], "cannot be used with '--intended"),
    ];
    for (args, cause) in cases {
        let run = solve(args);
        assert_has(&run.stderr, cause);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{args:?}");
    }
}

#[test]
fn the_intended_solutions_are_counted() {
    let run = solve(&[MORPHY, "--mate", "2", "--intended", "2", "--strict", "--json"]);
    assert_eq!((run.status, &run.object()["soundness"]), (3, &json!("no-solution")));
}

#[test]
fn a_flag_without_effect_gets_a_warning() {
    for (flags, unused) in [
        ("--pieces german", Some("--pieces")),
        ("--pieces german --all-keys", None),
        ("--pieces german --stip h#1", None),
        ("--pieces german --all-keys --json", Some("--pieces")),
        ("--pieces german --magazine --json", None),
        ("--magazine --format csv", Some("--magazine")),
        ("--play-out --format epd", Some("--play-out")),
        ("--play-out --stip h#1", Some("--play-out")),
        ("--play-out --json", None),
        ("--encoding latin1", Some("--encoding")),
        ("--pgn-moves solution", Some("--pgn-moves")),
        ("--language de", Some("--language")),
        ("--language de --hint Ta6", None),
        ("--token-file missing", Some("--token-file")),
        ("--tls-ca missing", Some("--tls-ca")),
    ] {
        let run = solve(&Vec::from_iter([MORPHY].into_iter().chain(flags.split(' '))));
        assert_eq!((run.status, run.unused_flags()), (0, Vec::from_iter(unused)), "{flags}");
    }
}

#[test]
fn a_flag_on_reading_gets_a_warning_where_the_file_has_no_use_for_it() {
    let (list, game) = (format!("{MORPHY}\n").repeat(3), "1. f3 e5 2. g4 *\n".to_owned());
    for (file, flags, unused) in [
        (&list, "--encoding latin1", None),
        (&list, "--pgn-moves history", Some("--pgn-moves")),
        (&list, "--language de", Some("--language")),
        (&format!("{list}{MORPHY} pv Ta6;\n"), "--language de", None),
        (&game, "--pgn-moves history --language de", None),
        (&game, "--pgn-moves solution --moves Nc6 --mate 1", Some("--pgn-moves")),
    ] {
        let run = solve_stdin(file.as_str(), &Vec::from_iter(flags.split(' ')));
        assert_eq!((run.status, run.unused_flags()), (0, Vec::from_iter(unused)), "{flags}");
    }
    let repair = |flags: &[&str]| {
        let usual = ["repair", MORPHY, "--mate", "2", "--time", "1s", "--language", "de"];
        Run::of(deepmate(&[&usual, flags].concat()))
    };
    assert_eq!(repair(&[]).unused_flags(), ["--language"]);
    assert!(repair(&["--solution", "Ta6"]).unused_flags().is_empty());
}

#[test]
fn the_variables_of_a_cluster_do_not_disturb_a_run_without_one() {
    for value in ["missing", ""] {
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_deepmate"))
            .args(["solve", MORPHY, "--tables", "none"])
            .envs([("DEEPMATE_TOKEN_FILE", value), ("DEEPMATE_TLS_CA", value)])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() && !said.contains("warning"), "{said}");
    }
    let run = solve(&[MORPHY, "--cluster", "http://127.0.0.1:1", "--token-file", ""]);
    assert_eq!(run.status, 2);
    assert_has(&run.stderr, "a value is required for --token-file");
}

#[test]
fn the_help_gives_the_format_of_an_unknown_extension() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("x.foo");
    solve(&[MORPHY, "-o", file.to_str().unwrap()]);
    assert!(std::fs::read_to_string(file).unwrap().starts_with("{\"fen\""));
    let help = Vec::from_iter(solve(&["--help"]).stdout.split_whitespace().map(String::from));
    assert_has(&help.join(" "), "json for any but .txt, .epd, .csv and .pgn");
}

#[test]
fn what_is_dropped_or_assumed_is_said() {
    let run = solve(&["6k1/5ppp/8/8/8/8/8/R3K3 w K - 0 1", "--json"]);
    assert_has(&run.stderr, "warning: dropped the castling right K");
    assert_eq!(run.object()["mate"], 1);
    assert_has(&solve(&["6k1/5ppp/8/8/8/8/8/R3K3"]).stderr, "assumed White to move");
}

#[test]
fn the_time_limit_gives_the_interval_so_far() {
    let run = solve(&[START, "--time", "50ms", "--json"]);
    assert_eq!((run.status, &run.object()["verdict"]), (0, &json!("unknown")));
    assert!(run.object()["at_least"].as_u64().unwrap() >= 1);
}

#[cfg(unix)]
#[test]
fn an_endless_search_says_so_shows_progress_and_answers_ctrl_c() {
    let mut child = start(&[START, "--json", "--threads", "1"]);
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_has(&stderr.next().unwrap().unwrap(), "Ctrl-C");
    assert_has(&stderr.next().unwrap().unwrap(), " nodes: ");
    interrupt(&child);
    let run = Run::of(child);
    assert_eq!((run.status, &run.object()["verdict"]), (0, &json!("unknown")));
}

#[cfg(unix)]
#[test]
fn sigterm_gives_the_answer_so_far() {
    let mut child = start(&[START, "--json", "--threads", "1"]);
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_has(&stderr.next().unwrap().unwrap(), "Ctrl-C");
    signal(&child, "TERM");
    let run = Run::of(child);
    assert_eq!((run.status, &run.object()["verdict"]), (0, &json!("unknown")));
}

#[test]
fn a_mate_beyond_the_limit_is_named_with_its_line() {
    let kings_walk = "k1b5/1p1p4/pP1Pp3/K2pPp2/1P1p1P2/3P1P2/5P2/8 w - -";
    let answer =
        solve(&[kings_walk, "--mate", "50", "--nodes", "8000000", "--threads", "1", "--json"])
            .object();
    let longer = answer["longer_mate"].as_u64().unwrap();
    assert!(longer > 50 && answer["mate"].is_null() && answer["pv"] == json!([]), "{answer}");
    let notes = answer["notes"].to_string();
    assert_has(&notes, &format!("beyond the limit, White mates in at most {longer}: 1. "));
    assert_has(&notes, &format!(" {longer}. "));
    assert!(solve(&[MORPHY, "--json"]).object().get("longer_mate").is_none());
}

#[test]
fn it_says_when_the_rules_change_the_answer() {
    let claim = "mate in 2 as a problem, but Black can claim a draw first";
    let late = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 99 80";
    assert_has(&solve(&[late, "--mate", "2", "--rules", "game"]).stdout, claim);
    assert_has(&solve(&[late]).stdout, claim);
    let twice = "a1a6 b8c7 a6a1 c7b8 a1a6 b8c7 a6a1 c7b8";
    assert_has(&solve(&[MORPHY, "--mate", "2", "--moves", twice]).stdout, claim);

    let longer =
        solve(&["k7/8/8/8/2R2P2/3K4/7R/8 w - - 98 90", "--rules", "game", "--json"]).object();
    assert_eq!((&longer["mate"], &longer["mate_as_problem"]), (&json!(3), &json!(2)));
    let lost = solve(&["k7/2K4p/8/1N6/8/8/8/7R b - - 100 90", "--mate", "1", "--rules", "game"]);
    assert_has(&lost.stdout, "mated in 1 as a problem, but Black can claim a draw first");

    for rules in ["game", "problem"] {
        let in_time = solve(&["kbK5/pp6/1P6/8/8/8/8/R7 w - - 97 80", "--rules", rules, "--json"]);
        assert!(in_time.object()["notes"].is_null());
    }
}

#[test]
fn play_out_prints_each_ply() {
    let run = solve(&["8/5P1k/5K2/8/8/8/8/8 w - -", "--play-out"]);
    assert_has(
        &run.stdout,
        "White  f7f8r mate in 2\nBlack  h7h6  mated in 1\nWhite  f8h8  mate in 1\n",
    );
}

#[test]
fn the_small_board_answers_in_the_coordinates_given() {
    let key = |fen| solve(&[fen, "--board", "3x3", "--json"]).object()["keys"][0].clone();
    assert_eq!(key("k2/2R/K2 w - -"), "c2c3");
    assert_eq!(key("k7/2R5/K7/8/8/8/8/8 w - -"), "c7c8");
}

#[test]
fn a_given_solution_is_audited() {
    let audit = |solution| {
        let run = solve(&[MORPHY, "--solution", solution, "--strict", "--json"]);
        (run.status, run.object()["audit"].clone(), run.object()["notes"][0].clone())
    };
    assert_eq!(audit("1. Ra6! bxa6 2. b7#"), (0, json!("sound"), json!(null)));
    assert_eq!(audit("Ra6"), (0, json!("sound"), json!(null)));
    assert_eq!(
        audit("Ra5"),
        (3, json!("wrong"), json!("wrong: 1. Ra5 misses the mate in 2 by Ra6"))
    );
    let illegal = "wrong: half-move 3 of the solution, \"b8\", is not a legal move";
    assert_eq!(audit("Ra6 bxa6 b8"), (3, json!("wrong"), json!(illegal)));

    let helpmate = solve(&[
        "6k1/5ppp/8/8/8/8/8/4K2R w - -",
        "--mate",
        "2",
        "--solution",
        "Rh3 Kh8 Ra3 Kg8 Ra8#",
    ]);
    assert_has(&helpmate.stdout, "wrong: 1. Rh3 forces no mate in 3");
}

#[test]
fn with_no_command_and_no_terminal_it_speaks_uci() {
    let mut child = deepmate(&[]);
    child.stdin.take().unwrap().write_all(b"uci\nquit\n").unwrap();
    assert_has(&Run::of(child).stdout, "uciok");
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    assert_has(&solve(&["--help"]).stdout, "Examples:\n  deepmate solve");
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Run::of(deepmate(&["completions", shell])).stdout, "all-keys");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let mut child = start(&["-", "--json"]);
    drop((child.stdout.take(), child.stderr.take()));
    let mut stdin = child.stdin.take().unwrap();
    while writeln!(stdin, "{MORPHY}").is_ok() {}
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn proofs_and_the_composers_test_go_with_a_position_or_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let [one, many] = ["one.proof", "many"].map(|name| folder.path().join(name));
    let verify =
        |path: &std::path::Path| Run::of(deepmate(&["verify", path.to_str().unwrap()])).status;
    let run = solve(&[MORPHY, "--all-keys", "--proof", one.to_str().unwrap()]);
    assert_has(&run.stdout, "zugzwang");
    assert_eq!((run.status, verify(&one)), (0, 0));

    let run = solve(&["puzzles.csv", "--all-keys", "--json", "--proof", many.to_str().unwrap()]);
    assert_eq!(run.objects().len(), 4);
    for answer in run.objects() {
        assert!(answer["composer"].is_object());
        assert_eq!(verify(answer["proof"].as_str().unwrap().as_ref()), 0);
    }
}

#[test]
fn a_node_limit_gives_the_same_answer_on_every_run() {
    let file = format!("8/8/2k5/8/8/4K3/8/7R w - - 0 1\n{START}\n");
    let run = |nodes| {
        let run = solve_stdin(file.as_str(), &["--json", "--threads=1", "--nodes", nodes]);
        ["nodes", "at_least", "mate", "pv"].map(|name| run.column(name))
    };
    let first = run("300k");
    assert_eq!(first, run("300_000"));
    for nodes in first[0].as_array().unwrap() {
        assert!((300_000..330_000).contains(&nodes.as_u64().unwrap()), "{nodes}");
    }
    assert_has(&solve(&[START, "--nodes=0"]).stderr, "a number above zero");
}

#[test]
fn a_pipe_that_stays_open_gets_an_answer_to_each_line_however_bad() {
    let bad_fen = "8/8/8/8/8/8/8/K7 w - - 0 1";
    for requests in
        [&["nonsense", "x", "{oops", MORPHY, "e4", MORPHY, "what"][..], &[bad_fen, MORPHY]]
    {
        let mut child = start(&["-", "--json"]);
        let mut stdin = child.stdin.take().unwrap();
        let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || answers.try_for_each(|line| sender.send(line.unwrap())));
        for (line, &request) in (1..).zip(requests) {
            stdin.write_all(format!("{request}\n").as_bytes()).unwrap();
            let answer = receiver.recv_timeout(std::time::Duration::from_secs(60)).expect(request);
            let answer: serde_json::Value = serde_json::from_str(&answer).unwrap();
            let verdict = if request == MORPHY { "mate" } else { "error" };
            assert_eq!((&answer["verdict"], &answer["line"]), (&json!(verdict), &json!(line)));
        }
        drop(stdin);
        assert_eq!(child.wait().unwrap().code(), Some(2));
    }
}

#[test]
fn a_slow_pipe_keeps_its_header_and_its_comment() {
    for (first, row) in
        [("Id,FEN", format!("one,{MORPHY}")), ("# slow", format!("{MORPHY} id \"one\";"))]
    {
        let mut child = start(&["-", "--json"]);
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(format!("{first}\n").as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(400));
        writeln!(stdin, "{row}").unwrap();
        drop(stdin);
        assert_eq!(Run::of(child).object()["id"], "one");
    }
}
