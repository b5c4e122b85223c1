//! `deepmate uci` as a GUI sees it.

mod session;

use deepmate_board::{Board, Position};
use session::{Reply, Session};

const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const MORPHY: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
const TWO_KEYS: &str = "k7/8/8/8/2R2P2/3K4/7R/8 w - - 0 90";
const LOST: &str = "k7/2K4p/8/1N6/8/8/8/7R b - - 0 90";

#[test]
fn it_names_its_options() {
    let mut uci = Session::start();
    uci.send("uci");
    let text = uci.until("uciok");
    for option in ["Threads type spin default 1", "Hash type spin default 256", "MultiPV", "Mode"] {
        assert!(text.contains(&format!("option name {option}")), "{text}");
    }
    assert!(text.contains("option name Rules type combo default game"));
}

#[test]
fn go_mate_ends_with_a_mate_a_disproof_or_a_loss() {
    let mut uci = Session::start();
    let found = uci.go(MORPHY, "mate 2");
    assert_eq!((found.scores(), found.best.as_str()), (vec!["mate 2"], "a1a6"));
    let disproved = uci.go(MORPHY, "mate 1");
    assert!(disproved.text.contains("no mate in 1") && !disproved.text.contains("score mate"));
    assert!(uci.go("k7/8/1K6/8/8/8/8/7R w - -", "mate 1").text.contains("proven shortest"));
    assert_eq!(uci.go(LOST, "mate 5").scores(), ["mate -1"]);
    assert_eq!(uci.go("KrN/Pnn/PPk w - - 0 1", "mate 16").scores(), ["mate 16"]);
}

#[test]
fn go_infinite_and_go_ponder_hold_the_move_back() {
    let mut uci = Session::start();
    for (limits, release) in [("infinite", "stop"), ("", "stop"), ("ponder mate 2", "ponderhit")] {
        uci.send(format!("position fen {MORPHY}\ngo {limits}"));
        let mut text = uci.until("score mate 2");
        for _ in 0..20 {
            uci.send("isready");
            text += &uci.until("readyok");
        }
        assert!(!text.contains("bestmove"), "{text}");
        uci.send(release);
        assert_eq!(Reply::read(MORPHY, text + &uci.until("bestmove")).best, "a1a6");
    }
}

#[test]
fn any_search_answers_isready_and_obeys_stop() {
    let mut uci = Session::start();
    uci.send("setoption name Threads value 2");
    for limits in ["infinite", "mate 30", "depth 90", "movetime 9999999", "wtime 999999999"] {
        uci.send(format!("position startpos\ngo {limits}\nisready"));
        let text = uci.until("readyok");
        assert!(!text.contains("bestmove"), "{limits}");
        uci.send("stop");
        assert_ne!(Reply::read(START, text + &uci.until("bestmove")).best, "(none)");
    }
}

#[test]
fn the_first_limit_ends_the_search_in_every_mode() {
    let mut uci = Session::start();
    for mode in ["auto", "solve", "play"] {
        uci.send(format!("setoption name Mode value {mode}"));
        let counted = uci.go(START, "nodes 50000 movetime 9999999 depth 90");
        assert!((50_000..70_000).contains(&counted.nodes), "{}", counted.text);
        for limits in
            ["mate 30 movetime 20", "depth 2 nodes 999999999999", "wtime -5 btime 9", "nodes 0"]
        {
            assert!(uci.go(START, limits).scores()[0].starts_with("cp"));
        }
        for limits in ["depth 4", "nodes 100000", "movetime 60000", "wtime 600000 btime 600000"] {
            assert_eq!(uci.go(MORPHY, limits).scores(), ["mate 2"], "{mode} {limits}");
            assert_eq!(uci.go(LOST, limits).scores(), ["mate -1"], "{mode} {limits}");
        }
    }
}

#[test]
fn searchmoves_and_multipv_rank_first_moves() {
    let mut uci = Session::start();
    assert_eq!(uci.go(TWO_KEYS, "searchmoves f4f5 mate 3").scores(), ["mate 3"]);
    assert_eq!(uci.go(START, "searchmoves a2a3 e2e5 depth 3").best, "a2a3");
    assert_eq!(uci.go(START, "depth 3 searchmoves e2e5").best, "(none)");
    uci.send("setoption name MultiPV value 3");
    for limits in ["mate 3", "depth 6", "nodes 1000000"] {
        let scores = uci.go(TWO_KEYS, limits).scores().join(", ");
        assert!(scores.starts_with("mate 2, mate 2, mate 3"), "{limits}: {scores}");
    }
    let mixed = uci.go(MORPHY, "mate 2");
    assert!(matches!(mixed.scores()[..], ["mate 2", second, _] if second.starts_with("cp")));
    assert_eq!(uci.go(LOST, "mate 1").scores(), ["mate -1"; 2]);
}

#[test]
fn random_positions_get_legal_lines_and_whole_mates() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut uci = Session::start();
    let mut mates = 0;
    for round in 0..150 {
        let board = if round % 5 == 0 { Board::Mini } else { Board::Standard };
        let others = random.usize(1..if board == Board::Mini { 6 } else { 14 });
        let position = Position::random(board, others, &mut |bound| random.usize(..bound));
        if board == Board::Mini {
            // Over UCI, the 3x3 board is a FEN of three ranks.
            let ranks: Vec<_> = position
                .rows()
                .map(|row| {
                    row.map(|at| position.piece_at(at).map_or('1', |man| man.char()))
                        .collect::<String>()
                })
                .collect();
            uci.go(&format!("{} {} - -", ranks.join("/"), position.turn().char()), "depth 6");
            continue;
        }
        let lines = random.usize(1..4);
        uci.send(format!("setoption name MultiPV value {lines}"));
        let limits = ["depth 5", "nodes 30000", "mate 3 nodes 30000"][round % 3];
        let fen = position.with_counter([0, 0, 95][random.usize(..3)]).fen();
        let reply = uci.go(&fen, &format!("{limits} nodes 30000"));
        let firsts: std::collections::HashSet<_> =
            reply.ranks.iter().map(|info| &info.pv[0]).collect();
        assert_eq!(firsts.len(), reply.ranks.len(), "{fen}\n{}", reply.text);
        mates += usize::from(reply.text.contains("score mate"));
    }
    assert!(mates > 20, "{mates}");
}

#[test]
fn the_rules_decide_whether_the_defender_can_claim() {
    let mut uci = Session::start();
    let late = MORPHY.replace(" 0 1", " 98 80");
    let repeated = format!("{MORPHY} moves a1a6 b8c7 a6a1 c7b8 a1a6 b8c7 a6a1 c7b8");
    for setup in [&late, &repeated] {
        uci.send("setoption name Rules value game");
        assert!(uci.go(setup, "mate 2").text.contains("no mate"));
        uci.send("setoption name rules value Problem");
        assert_eq!(uci.go(setup, "mate 2").scores(), ["mate 2"]);
    }
}

#[test]
fn only_the_side_that_gains_claims_a_draw() {
    let mut uci = Session::start();
    let mut claim = |setup: &str| {
        let text = uci.go(setup, "depth 4").text;
        text.lines()
            .find_map(|line| line.strip_prefix("info string claims a draw by "))
            .map(String::from)
    };
    let queen = |turn, counter| format!("7k/8/8/p7/8/8/1P6/K2Q4 {turn} - - {counter} 90");
    assert_eq!(claim(&queen('b', 100)).unwrap(), "the fifty-move rule");
    assert!(claim(&queen('b', 99)).unwrap().starts_with("the fifty-move rule, announcing h8"));
    assert_eq!(claim(&queen('b', 98)), None);
    assert_eq!(claim(&queen('w', 100)), None);
    let twice = format!("{} moves d1d2 h8h7 d2d1 h7h8 d1d2 h8h7 d2d1", queen('w', 0));
    assert_eq!(claim(&twice).unwrap(), "threefold repetition, announcing h7h8");
}

#[test]
fn with_no_legal_move_there_is_no_best_move() {
    let mut uci = Session::start();
    for (fen, score) in
        [("k7/1Q6/2K5/8/8/8/8/8 b - -", "mate 0"), ("k7/8/1QK5/8/8/8/8/8 b - -", "cp 0")]
    {
        let reply = uci.go(fen, "mate 3");
        assert_eq!(reply.text, format!("info depth 0 score {score}\nbestmove (none)\n"));
    }
}

#[test]
fn bad_input_is_named_and_never_gets_a_stale_move() {
    let mut uci = Session::start();
    let endless = format!("position startpos moves{}", " g1f3 g8f6 f3g1 f6g8".repeat(60_000));
    for (command, cause) in [
        ("position fen 8/8/8/8/8/8/8/K7 w - -", "Black has no king"),
        ("position startpos moves e2e4 e7e4", "move 2 of the list: e7e4 is not a legal move"),
        ("position startpos e2e4", "expected `moves` before e2e4"),
        ("position", "expected `startpos`"),
        (&endless, "over 1 MB"),
    ] {
        uci.send(format!("position startpos\n{command}\ngo depth 1"));
        let text = uci.until("bestmove");
        assert!(text.contains(cause) && text.ends_with("bestmove (none)\n"), "{text}");
    }
    for (command, cause) in [
        (&b"setoption name Hash value 0"[..], "Hash must be from 1"),
        (b"setoption name Colour value red", "unknown option"),
        (b"\xff\xfe", "unknown command"),
        (b"position startpos\ngo depth x", "depth needs a number"),
    ] {
        uci.send(command);
        uci.until(cause);
    }
    uci.until("bestmove (none)");
    assert_eq!(uci.go(MORPHY, "mate 2").best, "a1a6");
}

#[test]
fn at_the_end_of_input_a_script_gets_every_answer() {
    let mut uci = Session::start();
    uci.send(format!(
        "position fen {MORPHY}\r\ngo mate 2\r\nposition startpos\ngo depth 6\ngo infinite"
    ));
    assert!(uci.close());
    assert!(uci.until("bestmove").ends_with("bestmove a1a6\n"));
    assert!(uci.until("bestmove").contains("info depth 6 "));
    uci.until("bestmove");
}

#[test]
fn a_mate_beyond_the_limit_is_the_score() {
    let kings_walk = "k1b5/1p1p4/pP1Pp3/K2pPp2/1P1p1P2/3P1P2/5P2/8 w - - 0 1";
    let reply = Session::start().go(kings_walk, "mate 50 nodes 8000000");
    let length =
        reply.scores()[0].strip_prefix("mate ").map(|length| length.parse::<u16>().unwrap());
    assert!(length > Some(50), "{:?}", reply.scores());
}

#[test]
fn a_new_game_repeats_a_search_node_for_node() {
    let mut uci = Session::start();
    let mut search = || {
        uci.send("ucinewgame");
        let reply = uci.go(START, "depth 7");
        (reply.nodes, reply.ranks)
    };
    assert_eq!(search(), search());
}

#[test]
fn every_report_has_all_its_lines_at_one_depth_while_the_mate_shortens() {
    let mut uci = Session::start();
    uci.send("setoption name MultiPV value 3");
    for (fen, limits) in [("8/8/8/8/8/2k5/8/KQ6 w - -", "nodes 2000000"), (MORPHY, "depth 6")] {
        let text = uci.go(fen, limits).text;
        assert!(text.matches(" multipv 1 score mate").count() > 1, "{text}");
        assert_eq!(text.matches(" multipv 1 ").count(), text.matches(" multipv 3 ").count());
    }
}

#[test]
fn unknown_words_are_ignored() {
    let mut uci = Session::start();
    for limits in [
        "foo depth 4",
        "depth 4 foo 7",
        "depth foo 4",
        "depth mate 2",
        "searchmoves foo mate 2",
        "mate 2 searchmoves foo a1a6",
        "wtime 600000.5 btime 6e5 wbyo 10",
    ] {
        assert_eq!(uci.go(MORPHY, limits).best, "a1a6", "{limits}");
    }
    let four_fields = MORPHY.trim_end_matches(" 0 1");
    for setup in [&format!("foo fen {MORPHY} bar"), &format!("fen {four_fields} foo moves")] {
        uci.send(format!("position {setup}\njoho go mate 2"));
        let text = uci.until("bestmove");
        assert!(text.contains("ignored \"foo") && text.ends_with("bestmove a1a6\n"), "{text}");
    }
    uci.send("setoption foo name MultiPV value 2\nposition startpos foo moves f2f3 e7e5 g2g4");
    uci.send("go mate 1");
    let text = uci.until("bestmove");
    assert!(text.contains(" multipv 2 ") && text.ends_with("bestmove d8h4\n"), "{text}");
}

#[test]
fn with_chess960_set_the_king_castles_by_taking_its_rook() {
    let mut uci = Session::start();
    let castle = "searchmoves e1h1 depth 2";
    assert_eq!(uci.go("4k3/8/8/8/8/8/8/R3K2R w KQ - 0 1", castle).best, "e1g1");
    uci.send("setoption name UCI_Chess960 value true");
    assert_eq!(uci.go("4k3/8/8/8/8/8/8/R3K2R w HA - 0 1", castle).best, "e1h1");
    let both = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1 moves e1h1";
    assert_eq!(uci.go(both, "searchmoves e8a8 depth 2").best, "e8a8");
    let mate = uci.go("2rkr3/2p1p3/8/8/8/8/8/R3K3 w Q - 0 1", "searchmoves e1a1 mate 1");
    assert_eq!((mate.scores(), mate.best.as_str()), (vec!["mate 1"], "e1a1"));
    for rights in ["KQ", "GB"] {
        uci.send(format!("position fen 4k3/8/8/8/8/8/8/1R1K2R1 w {rights} - 0 1\ngo depth 1"));
        let text = uci.until("bestmove");
        assert!(text.contains("Chess960") && text.ends_with("(none)\n"), "{text}");
    }
    assert_ne!(uci.go("4k3/8/8/8/8/8/4P3/4K3 w KQ - 0 1", "depth 1").best, "(none)");
}

#[test]
fn the_tables_option_names_the_folder_of_endgame_tables() {
    let directory = tempfile::tempdir().unwrap();
    let folder = directory.path().join("my tables");
    let mut build = std::process::Command::new(env!("CARGO_BIN_EXE_deepmate"));
    let built = build.args(["tables", "build", "KRvK", "--tables"]).arg(&folder).output().unwrap();
    assert!(built.status.success());
    let mut uci = Session::start();
    let mut is_known = |value: &str| {
        uci.send(format!("setoption name Tables value {value}\nsetoption name Hash value 9"));
        uci.send("ucinewgame");
        uci.go("8/8/8/4k3/8/8/8/KR6 w - - 0 1", "mate 16 nodes 100").text.contains("score mate")
    };
    assert_eq!(["none", folder.to_str().unwrap(), "none"].map(&mut is_known), [false, true, false]);
}

#[test]
fn random_commands_never_stop_the_engine() {
    let words = format!(
        "go go go position position setoption name value fen startpos moves searchmoves depth mate \
         nodes movetime wtime binc movestogo ponder ponderhit infinite MultiPV UCI_Chess960 Mode \
         true solve w b - KQkq HA e3 0 1 3 -1 1e99 nan 99999999999999999999 e2e4 e1h1 O-O é {START} {MORPHY} 3/k1K/3"
    );
    let words: Vec<_> = words.split(' ').collect();
    let mut random = fastrand::Rng::with_seed(19);
    let mut uci = Session::start();
    for _ in 0..1500 {
        let starts = ["go", "position", "position fen", &format!("position fen {START}"), ""];
        let start = random.choice(starts).unwrap();
        let rest: Vec<_> =
            (0..random.usize(..8)).map(|_| *random.choice(&words).unwrap()).collect();
        uci.send(format!("{start} {}\nstop\nuci", rest.join(" ")));
        uci.until("uciok");
    }
    uci.send("setoption name MultiPV value 1");
    assert_eq!(uci.go(MORPHY, "mate 2").best, "a1a6");
}
