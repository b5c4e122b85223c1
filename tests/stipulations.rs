//! Composed problems on the command line: stipulations, their files, and Popeye's output.

mod solve_support;

use serde_json::json;
use solve_support::*;

const HELPMATE: &str = "8/6P1/8/8/8/8/2R5/K6k b - -";
const SELFMATE: &str = "KB3N2/P1P1p1P1/5P1k/4P2p/7P/8/6B1/7b w - -";
const SERIES: &str = "8/8/8/8/8/1K6/7R/2k5 b - -";

#[test]
fn solutions_are_lines_in_help_play_and_keys_against_a_defence() {
    for (fen, stipulation, verdict, solutions) in [
        (HELPMATE, "h#2", "solved", json!([["h1g1", "g7g8q", "g1h1", "g8g2"]])),
        ("8/6P1/8/8/8/8/2R5/K6k", "H#2", "solved", json!([["h1g1", "g7g8q", "g1h1", "g8g2"]])),
        (HELPMATE, "h#1", "no-solution", json!([])),
        (SELFMATE, "s#2", "solved", json!([["c7c8n"]])),
        (SERIES, "ser-h#2", "solved", json!([["c1b1", "h2h1"], ["c1b1", "b1a1", "h2h1"]])),
    ] {
        let object = solve(&[fen, "--stip", stipulation, "--json"]).object();
        assert_eq!((&object["verdict"], &object["solutions"]), (&json!(verdict), &solutions));
        assert_eq!(object["complete"], true);
    }
    let stopped = solve(&[START, "--stip", "s#9", "--nodes", "20k", "--json"]).object();
    assert_eq!((&stopped["verdict"], &stopped["complete"]), (&json!("unknown"), &json!(false)));
    assert_has(&solve(&[SELFMATE, "--stip", "s#2"]).stdout, "1 solution.\n1.c8=N! e6 2.g8=B Bxg2#");
    assert_has(&solve(&[&HELPMATE.replace('b', "w"), "--stip", "h#2"]).stderr, "write b for w");
    assert_eq!(solve(&[HELPMATE, "--stip", "h==2"]).status, 2);
}

#[test]
fn every_format_states_a_stipulation_and_results_read_back() {
    let files = [
        format!("{HELPMATE} stip \"h#2\";"),
        format!("{HELPMATE} h#2"),
        format!("{HELPMATE}\nHelpmate in 2\n"),
        format!("FEN,stip\n{HELPMATE},h#2"),
        format!("{{\"fen\": \"{HELPMATE}\", \"stip\": \"h#2\"}}"),
        format!("[FEN \"{HELPMATE} 0 1\"]\n[Stipulation \"h#2\"]\n\n1. Kg1 g8=Q+ *"),
        "BeginProblem Stip h#2 Pieces white Ka1 Rc2 Pg7 black Kh1 EndProblem".into(),
    ];
    let results =
        ["json", "epd", "pgn", "csv"].map(|it| solve_stdin(&*files[3], &["--format", it]).stdout);
    for file in files.iter().chain(&results) {
        let object = solve_stdin(&**file, &["--json"]).object();
        assert_eq!(object["solutions"], json!([["h1g1", "g7g8q", "g1h1", "g8g2"]]), "{file}");
    }
}

#[test]
fn a_column_is_counted_and_a_fairy_problem_gets_one_refusal() {
    let run = solve(&["column.olv", "--json"]);
    assert_eq!(run.column("soundness"), json!(["sound", "sound", "cooked", "sound", null]));
    assert_has(&run.stderr, "Problems: 3 sound, 1 cooked");
    assert_eq!(run.stderr.matches("the fairy condition Madrasi").count(), 1);
    let tries = run.objects()[3]["composer"]["tries"].clone();
    assert!(tries.as_array().unwrap().iter().any(|it| it["refutations"].get(1).is_some()));
    let duplex = solve(&[HELPMATE, "--stip", "h#2", "--duplex", "--json"]);
    assert_eq!(duplex.column("verdict"), json!(["solved", "no-solution"]));
}

#[test]
fn the_magazine_form_groups_defences_and_folds_long_play() {
    let text = solve(&["column.olv", "--magazine"]).stdout;
    assert_has(&text, "Morphy, Paul\nNew York Clipper 1856\n#2 (3+4)\nSolution:\n");
    assert_has(&text, "\n1.Ra6! (zugzwang) bxa6 2.b7#; B~ 2.Rxa7#\n");
    assert_has(&text, "\n1.Ra5? (zugzwang) B~ 2.Rxa7#; but 1...a6!\n");
    assert_has(&text, "\n1.c8=S! (zugzwang) e6 2.g8=B Bxg2#; exf6 2.exf6 Bxg2#\n");
    assert_has(&solve(&[MORPHY, "--magazine", "--pieces", "figurines"]).stdout, "♗~ 2.♖xa7#");
    let threemover = solve(&["k7/8/2K5/8/8/8/8/7R w - -", "--mate", "3", "--magazine"]).stdout;
    assert_has(&threemover, "\n1...Kb8 2.");
    let long = solve(&["8/8/8/2p5/1pp5/brpp4/1pprp2P/qnkbK3 w - -", "--mate", "15", "--magazine"]);
    assert_has(&long.stdout, "1.h3!");
    assert!(long.stdout.lines().count() < 50, "{}", long.stdout);
}

#[test]
fn a_printed_line_has_a_defence_that_parries_and_no_dual() {
    // 1...Kh7 allows the threat.
    assert_has(&solve(&["7k/8/8/K7/3P3p/8/6R1/R7 w - -"]).stdout, "Line: 1. Rh1 h3 2. Rxh3#");
}

#[test]
fn a_defender_to_move_has_every_defence_listed() {
    let after_key = "kbK5/pp6/RP6/8/8/8/8/8 b - -";
    for flags in [&["--all-keys"][..], &["--stip", "#2", "--post-key"]] {
        let object = solve(&[&[after_key, "--json"], flags].concat()).object();
        assert_eq!(object["composer"]["defences"].as_array().unwrap().len(), 7);
    }
    let refuted = solve(&["kbK5/pp6/1P6/R7/8/8/8/8 b - -", "--stip", "#2", "--post-key"]);
    assert_has(&refuted.stdout, "    but\n      1...a7-a6 !\n");
}

#[test]
fn olive_gets_what_popeye_would_print() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("problem");
    let input = "BeginProblem\nStipulation h#2\nOption Variation NoBoard\nPieces\n  white  Ka1 Rc2 Pg7\n  \
                 black  Kh1\nTwin Move c2 c7 Remove g7\nEndProblem";
    std::fs::write(&file, input).unwrap();
    let run = Run::of(deepmate(&["-maxmem", "16M", "-regression", file.to_str().unwrap()]));
    let expected = "\na) \n\n  1.Kh1-g1 g7-g8=Q +   2.Kg1-h1 Qg8-g2 #\n\nb) wRc2-->c7  -wPg7  \n\n\n\
                    solution finished.\n\n\n";
    assert_eq!((run.status, &*run.stdout), (0, expected));
}

#[test]
fn tries_and_set_play_are_as_popeyes() {
    let popeye = |problem: &str| {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("problem");
        std::fs::write(&file, format!("Begin Option NoBoard Set Try Var {problem} End")).unwrap();
        Run::of(deepmate(&["popeye", "-maxmem", "16M", file.to_str().unwrap()])).stdout
    };
    let in_one = popeye("Stip s#1 Forsyth 8/8/8/8/2R1P3/kp1B4/8/K7");
    assert_has(&in_one, "   1.Rc4-a4 + ?\n    but\n      1...Ka3*a4 !\n");
    assert_has(&popeye("Stip ser-s#2 Forsyth 8/8/8/1p6/bPp5/kpP5/Sp6/bK6"), "\n  1...b3*a2 #\n");
    let half = popeye("Stip h#2.5 Forsyth 7k/3p3P/8/8/1s3K2/8/6q1/8");
    assert_has(&half, "\n  1...  ...  2.Kh8-g7 Kf4-f5   3.Kg7-h6 h7-h8=Q #\n");
    let unforced = popeye("Stip s#2 Forsyth 4k2K/2Q5/7R/3p2q1/1p6/2Q1Bpq1/5Q1B/8");
    assert!(unforced.contains(" !\n") && !unforced.contains("1...Qg5-g8 #"), "{unforced}");
}

fn start_popeye(input: &str) -> std::process::Child {
    let mut child = deepmate(&["popeye", "-maxmem", "16M"]);
    std::io::Write::write_all(child.stdin.as_mut().unwrap(), input.as_bytes()).unwrap();
    child
}

#[test]
fn a_limit_on_the_solutions_leaves_the_set_play() {
    let men = "Pieces white Kb6 Rh1 black Ka8";
    for (problem, set_play) in [
        (format!("MaxSolutions 1 Stip h#2 {men}"), "  1...Rh1-h8 #\n"),
        (format!("StopOnShort Stip h#2 {men}"), "  1...Rh1-h8 #\n"),
        (format!("MaxSolutions 1 Stip #2 {men}"), "      1...Ka8-b8\n          2.Rh1-h8 #\n"),
        (
            "StopOnShort Stip s#3 Forsyth KB3S2/P1P1p1P1/5P1k/4P2p/7P/8/6B1/7b".into(),
            "      1...e7-e6\n",
        ),
    ] {
        let run = Run::of(start_popeye(&format!("Begin Option NoBoard Set {problem} End\n")));
        assert_has(&run.stdout, &format!("MB)\n\n{set_play}"));
        assert_has(&run.stdout, "Partial solution");
    }
}

#[test]
fn popeye_ends_at_end_problem_though_its_input_is_open() {
    let problem = "Begin Stip #2 Forsyth kbK5/pp6/1P6/8/8/8/8/R7 End\n";
    let mut child = start_popeye(&problem.repeat(2));
    let _open = child.stdin.take();
    let run = Run::of(child);
    assert_eq!((run.status, run.stdout.matches("1.Ra1-a6 !").count()), (0, 2));
}

#[test]
fn a_protocol_is_written_and_latex_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (protocol, input) = (folder.path().join("my protocol"), folder.path().join("input"));
    let problem = "Stip #2 Forsyth kbK5/pp6/1P6/8/8/8/8/R7";
    let text = format!("Begin Protocol {}\n{problem} Next {problem} End\n", protocol.display());
    for runs in 1..=2 {
        let run = Run::of(start_popeye(&text));
        let written = std::fs::read_to_string(&protocol).unwrap();
        assert_eq!(written.matches("1.Ra1-a6 !").count(), 2 * runs);
        assert!(written.ends_with(run.stdout.split_once('\n').unwrap().1));
    }
    assert_has(&solve_stdin(text, &[]).stderr, "Protocol is for `deepmate popeye`");

    let text = format!("Begin Protocol {}\n{problem} End\n", input.display());
    std::fs::write(&input, &text).unwrap();
    assert_has(&Run::of(deepmate(&["popeye", input.to_str().unwrap()])).stderr, "is the input");
    assert_eq!(std::fs::read_to_string(&input).unwrap(), text);

    let run = Run::of(start_popeye(&format!("Begin LaTeX out.tex\n{problem} End\n")));
    assert_eq!((run.status, run.stderr.trim()), (2, "error: line 1: LaTeX is not supported"));
}
