//! The composer's test of a long problem: what it shows at any moment, and that all of it is true.

mod solve_support;

use deepmate_board::{Board, Position, Rules};
use deepmate_model::{
    Answer, Distance, Goal, Node, NodeLimit, Problem, Review, Test, Unlimited,
    analysis::{Analysis, Attack, MoveStatus, Play},
    hint::Hint,
};
use deepmate_search::Solver;
use fastrand::Rng;
use serde_json::{Value, json};
use solve_support::*;

/// No exhaustive search reaches its first moves.
const IN_20: [&str; 3] = ["3K1B2/1p6/pp6/rk2N3/b1p5/1pP5/1P2P3/8 w - -", "--mate", "20"];
const IN_15: [&str; 3] = ["1knb4/pB2p3/PpPpP3/1P1P4/4p3/4p3/4P3/K7 w - -", "--mate", "15"];
const COOKED_IN_6: [&str; 3] = ["1Kb4r/1p1p4/1R1P4/1pR5/1PP2Ppk/6p1/6P1/8 w - -", "--mate", "6"];

fn tested(problem: &[&str], flags: &[&str]) -> Run {
    solve(&[problem, &["--all-keys", "--threads", "1", "--hash", "32"], flags].concat())
}

fn composer(problem: &[&str], flags: &[&str]) -> Value {
    tested(problem, &[flags, &["--json"]].concat()).object()["composer"].take()
}

fn main_line(test: &Value, field: &str) -> Vec<String> {
    let moves = test["main_line"].as_array().unwrap().iter();
    moves.map(|it| it[field].as_str().unwrap().into()).collect()
}

fn decided(test: &Value) -> usize {
    main_line(test, "status").iter().rev().take_while(|status| *status != "open").count()
}

/// Holds all that a tree claims against the exhaustive search, which other tests hold against a minimax.
struct Judge(Solver);

impl Judge {
    fn mate(&self, node: &Node, within: Distance) -> Option<Distance> {
        let known = self.0.distance(node, within.max(1), &Unlimited).unwrap();
        known.mate().filter(|&mate| mate <= within)
    }

    fn attacks(&self, node: &Node, attacks: &[Attack], all_within: Option<Distance>) {
        for attack in attacks {
            let after = node.child(attack.m);
            let mate = self.mate(&after, attack.length() - 1).expect("it mates in time");
            assert!(mate + 1 >= attack.distance.at_least);
            attack.play.iter().for_each(|play| self.play(&after, play, attack.length() - 1));
        }
        for (m, within) in
            node.position.legal_moves().into_iter().filter_map(|m| Some((m, all_within?)))
        {
            let is_listed = attacks.iter().any(|attack| attack.m == m);
            assert_eq!(self.mate(&node.child(m), within - 1).is_some(), is_listed);
        }
    }

    fn play(&self, node: &Node, play: &Play, left: Distance) {
        assert_eq!(play.length() - 1, left);
        assert!(!play.has_all_defences || play.defences.len() == node.position.legal_moves().len());
        if let Some((threats, passed)) = play.threats.as_ref().zip(node.passed()) {
            assert_eq!(threats.is_empty(), self.mate(&passed, left).is_none());
            self.attacks(&passed, threats, None);
        }
        for defence in &play.defences {
            let (next, length) = (node.child(defence.m), defence.length());
            assert!(self.mate(&next, length) >= Some(defence.continuations[0].distance.at_least));
            self.attacks(
                &next,
                &defence.continuations,
                defence.has_all_continuations.then_some(length),
            );
        }
    }

    fn answer(&self, problem: &Problem, answer: &Answer) {
        let (root, test) =
            (problem.root(answer.attacker(problem)), answer.analysis.as_ref().unwrap());
        assert!(self.mate(&root, answer.interval.at_most) >= Some(answer.interval.at_least));
        assert_eq!(answer.pv.len().div_ceil(2), usize::from(answer.interval.at_most));
        for line in [&answer.pv, &test.main_line()] {
            assert!(line.iter().fold(root.position, |it, &m| it.play(m)).is_checkmate());
        }
        match &test.post_key {
            Some(play) => self.play(&root, play, test.mate().unwrap()),
            None => {
                self.attacks(&root, &test.keys, test.complete.then(|| test.stipulation.moves()))
            }
        }
    }
}

#[test]
fn a_test_that_is_stopped_again_and_again_is_always_true_and_ends_as_if_it_had_not_been() {
    let (mut rng, judge) = (Rng::with_seed(3), Judge(Solver::new(16, 1).unwrap()));
    let (mut statuses, mut post_keys) = (Vec::new(), 0);
    let test = Test { has_tree: true, refutations: 0, set_play: false, ..Test::default() };
    for _ in 0..250 {
        let position = Position::random(Board::Standard, rng.usize(2..7), &mut |n| rng.usize(..n));
        let rules = if rng.bool() { Rules::Problem } else { Rules::Game };
        let bare = Problem::new(position.with_counter(rng.u8(88..94)), rules);
        let any = Problem { goal: Goal::Any, limit: Some(5), ..bare };
        let solver = Solver::new(4, 1).unwrap();
        let mut answer = solver.solve(&any, &NodeLimit(100_000));
        let Some(mate @ 3..) = answer.mate() else { continue };
        println!("{} {rules}", any.game.fen());
        let hint = Hint { lines: Vec::from_iter(rng.bool().then(|| answer.pv.clone())) };
        let limit = rng.bool().then_some(mate.max(4));
        let problem = Problem { goal: Goal::AllKeys, limit, test, hint, ..any };
        answer.begin_review(&problem, None);
        let (mut whole, mut nodes) = (answer.clone(), 200);
        while answer.review != Review::Done {
            solver.review(&problem, &mut answer, 1, &NodeLimit(nodes));
            judge.answer(&problem, &answer);
            statuses
                .extend(answer.analysis.iter().flat_map(|it| it.main_moves()).map(|it| it.status));
            nodes *= 6;
        }
        judge.0.review(&problem, &mut whole, 1, &Unlimited);
        let [stopped, whole]: [&Analysis; 2] =
            [&answer, &whole].map(|it| &**it.analysis.as_ref().unwrap());
        assert!(stopped.cut.is_some() || stopped == whole);
        post_keys += usize::from(whole.post_key.is_some());
    }
    for status in [MoveStatus::Unique, MoveStatus::Dual, MoveStatus::Open] {
        assert!(statuses.iter().filter(|&&it| it == status).count() > 20, "{status}");
    }
    assert!(post_keys > 0);
}

#[test]
fn a_long_problem_has_its_whole_line_and_is_tested_from_the_mate_backwards() {
    let test = composer(&IN_20, &["--nodes", "8M"]);
    let (statuses, from) = (main_line(&test, "status"), 21 - decided(&test));
    assert_eq!((statuses.len(), &test["soundness"]), (20, &json!("unknown")));
    assert!((2..=15).contains(&from), "{statuses:?}");
    assert!(statuses[from - 1..].iter().all(|status| status == "unique"));
    let words =
        format!("C+ from move {from}; no cook or dual found in moves 1 to {} in ", from - 1);
    assert!(test["statement"].as_str().unwrap().starts_with(&words), "{}", test["statement"]);
}

#[test]
fn duals_are_counted_apart_and_those_of_the_main_line_are_named_with_their_lines() {
    let text = tested(&IN_15, &["--magazine"]).stdout;
    assert_has(&text, "192 variations have duals: 4 in the main line (11.Kxe7/Bb7+, 12.Kd7/Bb7, ");
    assert_has(
        &text,
        "and 188 in other variations of full length.\nC+; duals at moves 11, 12, 13 and 15\n",
    );
    assert_has(
        &text,
        "Duals in the main line:\n11.Bb7+ Kb8 12.Kxe7 Bd8+ 13.Kd7 Bc7 14.e7 Bd8 15.exd8=Q#\n",
    );
    let test = composer(&IN_15, &[]);
    let counts = ["main_line_duals", "full_length_duals", "short_duals"].map(|name| &test[name]);
    assert_eq!(counts, [4, 188, 0]);
    let eleventh = &test["main_line"][10];
    assert_eq!((&eleventh["status"], &eleventh["others"]), (&json!("dual"), &json!(["c8b7"])));
}

#[test]
fn the_main_line_is_the_authors_and_the_other_key_is_the_cook() {
    for (key, cook) in [("Rd5", "Re5"), ("Re5", "Rd5")] {
        let line = format!("{key} bxc4 Ra5 c3 Rbb5 c2 Ra1 c1=Q Rxc1 b6 Rh1#");
        for flag in ["--solution", "--hint"] {
            let test = composer(&COOKED_IN_6, &[flag, &line]);
            assert_eq!(main_line(&test, "san").join(" "), format!("{key} Ra5 Rbb5 Ra1 Rxc1 Rh1#"));
            assert_eq!(test["statement"], format!("Cooked by 1.{cook}"));
            assert_eq!(test["departure"], Value::Null);
        }
    }
}

#[test]
fn the_place_where_the_authors_line_is_wrong_is_named() {
    let start = "Rd5 bxc4 Ra5 c3";
    for (line, fault, note) in [
        ("Rf5".into(), "fails", "The author's 1.Rf5 does not mate in 6"),
        (format!("{start} Ra2"), "fails", "The author's 3.Ra2 does not mate in 4, as 3.Rbb5 does"),
        (
            format!("{start} Ra2 c2 Ra1 c1=Q Rxc1 Rh7 Rb5 b6 Rh1#"),
            "slow",
            "The author's 3.Ra2 is too slow: 3.Rbb5 mates in 4",
        ),
    ] {
        let departure = &composer(&COOKED_IN_6, &["--hint", &line])["departure"];
        assert_eq!([&departure["fault"], &departure["note"]], [fault, note]);
    }
}

#[test]
fn a_checkpoint_keeps_the_test() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test");
    let flags = |nodes| ["--checkpoint", path.to_str().unwrap(), "--nodes", nodes];
    let (first, second) = (composer(&IN_20, &flags("8M")), composer(&IN_20, &flags("20k")));
    assert!(decided(&first) >= 6 && decided(&second) >= decided(&first));
    assert_eq!(main_line(&second, "move"), main_line(&first, "move"));
    // A tree is of one stipulation.
    let longer = composer(&[IN_20[0], "--mate", "21"], &flags("20k"));
    assert_eq!((&longer["within"], &longer["soundness"]), (&json!(21), &json!("short")));

    std::fs::write(&path, include_bytes!("files/v2.checkpoint")).unwrap();
    assert!(decided(&composer(&IN_20, &flags("1"))) >= 5);
}

#[test]
fn options_that_only_restrict_popeye_are_left_out_with_a_warning() {
    let input = "Begin Stip #2 Option MaxFlightsquares 0 Threat 1 NonTrivial 0 1 Variations \
                 Forsyth kbK5/pp6/1P6/8/8/8/8/R4B2 End";
    let warning = "solved without MaxFlightsquares and Threat and NonTrivial";
    let answer = solve_stdin(input, &["--json"]).object();
    assert_eq!(answer["keys"].as_array().unwrap().len(), 3);
    assert_has(answer["warnings"][0].as_str().unwrap(), warning);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let run = Run::of(deepmate(&["popeye", "-maxmem", "16M", file.path().to_str().unwrap()]));
    assert_eq!((run.status, run.stdout.matches(" !").count()), (0, 3));
    assert_has(&run.stderr, warning);
}
