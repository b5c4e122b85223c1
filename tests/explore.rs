//! Playing moves on a problem's board, against the answers of whole searches.

use std::collections::BTreeSet;

use deepmate::{Answer, Exploration, Goal, Limits, Options, Problem, Rules, Solver, Tables};

const MORPHY: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
const SELFMATE: &str = "KB3N2/P1P1p1P1/5P1k/4P2p/7P/8/6B1/7b w - -";

fn solver() -> Solver {
    Solver::builder().threads(1).hash_mb(16).tables(Tables::None).build().unwrap()
}

fn solve(fen: &str, options: Options) -> Answer {
    solver().solve(&Problem::with(fen, &options).unwrap(), &Limits::none()).unwrap()
}

/// Searched until it is known of each move whether it succeeds.
fn explore(problem: &Problem, solution: &[String], played: &[String]) -> Exploration {
    let (solver, mut exploration) =
        (solver(), Exploration::new(problem, solution, played).unwrap());
    while exploration.moves().iter().any(|it| it.succeeds.is_none()) {
        assert!(exploration.is_open());
        solver.explore(&mut exploration, &Limits::none().nodes(2_000)).unwrap();
    }
    exploration
}

fn moves_that(succeed: bool, exploration: &Exploration) -> BTreeSet<String> {
    exploration
        .moves()
        .into_iter()
        .filter(|it| it.succeeds == Some(succeed))
        .map(|it| it.uci)
        .collect()
}

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(String::from).collect()
}

#[test]
fn the_moves_that_succeed_are_those_of_the_solutions() {
    for (fen, stipulation) in [
        (MORPHY, "#2"),
        (MORPHY, "#3"),
        ("8/6P1/8/8/8/8/2R5/K6k b - -", "h#2"),
        ("8/8/8/8/8/1K6/7R/2k5 b - -", "ser-h#2"),
        ("8/8/8/8/8/1K6/7R/2k5 b - -", "h#2"),
        ("7k/8/5K2/8/8/8/8/R7 w - -", "ser-#3"),
        ("7k/8/5K2/8/8/8/8/R7 w - -", "=2"),
        ("7k/8/5K2/8/8/8/8/R7 w - -", "ser-=2"),
        ("7k/8/5K2/8/8/8/8/R7 b - -", "h=2"),
        (SELFMATE, "s#2"),
        (SELFMATE, "r#2"),
        (SELFMATE, "semi-r#2"),
        (SELFMATE, "hs#2"),
        (SELFMATE, "ser-s#2"),
    ] {
        let answer =
            solve(fen, Options::new().stipulation(stipulation).unwrap().goal(Goal::AllKeys));
        let (problem, line) = (&answer.problem, &answer.pv);
        let keys = moves_that(true, &explore(problem, &[], &[]));
        assert_eq!(keys, BTreeSet::from_iter(answer.keys.clone()), "{stipulation}");
        for ply in (0..=line.len()).filter(|_| !line.is_empty()) {
            let (played, here) = (&line[..ply], explore(problem, &[], &line[..ply]));
            assert_eq!(here.succeeds(), Some(true), "{stipulation} {played:?}");
            assert_eq!(here.moves().is_empty(), ply == line.len(), "{stipulation} {played:?}");
            if stipulation.contains("h") || stipulation.contains("ser-") {
                let next = answer
                    .solutions
                    .iter()
                    .filter_map(|it| it.strip_prefix(played)?.first().cloned());
                assert_eq!(moves_that(true, &here), next.collect(), "{stipulation} {played:?}");
            }
        }
    }
}

#[test]
fn the_refutations_are_those_of_the_composers_tries() {
    for (fen, stipulation) in
        [(MORPHY, "#2"), (SELFMATE, "s#2"), ("7k/8/5K2/8/8/8/8/R7 w - -", "=2")]
    {
        let answer =
            solve(fen, Options::new().stipulation(stipulation).unwrap().test(true).refutations(3));
        let test: serde_json::Value =
            serde_json::from_str(&answer.tree().unwrap().to_json()).unwrap();
        let name = |it: &serde_json::Value| it["move"].as_str().unwrap().to_owned();
        let tries = test["tries"].as_array().unwrap();
        assert!(!tries.is_empty(), "{stipulation}");
        for attempt in tries {
            let after = explore(&answer.problem, &answer.pv, &[name(attempt)]);
            let refutations = attempt["refutations"].as_array().unwrap().iter().map(name);
            assert_eq!(moves_that(false, &after), refutations.collect(), "{stipulation} {attempt}");
            assert_eq!((after.succeeds(), after.moves()[0].succeeds), (Some(false), Some(false)));
        }
    }
}

#[test]
fn the_headline_says_what_has_come_of_the_moves() {
    let answer = solve(MORPHY, Options::new());
    for (played, start, succeeds) in [
        ("", "White mates in 2", true),
        ("Ra6", "Ra6 mates in 2", true),
        ("Ra6 bxa6 b7", "Checkmate", true),
        ("Ra5", "Ra5 does not mate in 2: a6 refutes it", false),
        ("Ra5 a6", "White does not mate in 1", false),
        ("Ra6 Bh2 Ra5 Bb8", "White has no move left", false),
        ("Ra6 Bh2 Ra5 Bg3 Rxa7", "Checkmate", false),
    ] {
        let here = explore(&answer.problem, &answer.pv, &words(played));
        assert!(here.headline().starts_with(start), "{played}: {here:?}");
        assert_eq!(here.succeeds(), Some(succeeds), "{played}");
    }
    assert!(Exploration::new(&answer.problem, &[], &words("Ra6 Ra1 Kb8")).is_err());
}

#[test]
fn a_false_solution_proves_nothing() {
    let problem = Problem::new("startpos").unwrap();
    let here = explore(&problem, &words("f3 e5 g4 Qh4"), &[]);
    assert!(here.is_defenders_turn());
    assert_eq!(moves_that(false, &here).len(), 20);
}

#[test]
fn the_rules_and_the_side_that_is_mated_hold_below_the_root() {
    let late = Problem::with(
        &MORPHY.replace(" 0 1", " 99 80"),
        &Options::new().rules(Rules::Game).mate(2),
    );
    assert_eq!(explore(&late.unwrap(), &[], &words("Ra6")).headline(), "Black can claim a draw");
    let lost = solve("k7/8/1K6/8/8/8/8/7R b - -", Options::new());
    assert_eq!(explore(&lost.problem, &lost.pv, &words("Kb8")).headline(), "White mates in 1");
}
