//! `deepmate repair`.

mod solve_support;

use deepmate_board::{Board, Color, Game, Move, Position, Rules};
use deepmate_model::{Node, repair::versions};
use serde_json::{Value, json};
use solve_support::*;

/// Morphy's problem, with a bishop that cooks it twice.
const COOKED: &str = "kbK5/pp6/1P6/8/8/8/8/R4B2 w - - 0 1";
const DUALLED: &str = "kbK2R2/pp6/1P6/8/8/8/8/R7 w - - 0 1";

fn repair(args: &[&str]) -> Run {
    Run::of(deepmate(&[&["repair", "--hash", "16"], args].concat()))
}

fn mates(node: &Node, within: u16) -> bool {
    if within == 0 || node.at_a_glance().is_exact() {
        return !node.attacker_to_move() && node.position.is_checkmate();
    }
    let mut moves = node.position.legal_moves().into_iter();
    let after = |m| mates(&node.child(m), node.depth_below(within));
    if node.attacker_to_move() { moves.any(after) } else { moves.all(after) }
}

fn is_sound_with(position: Position, line: &[Move]) -> bool {
    let root = Node::root(&position.into(), Rules::Problem, Color::White);
    let keys = position.legal_moves().into_iter().filter(|&m| mates(&root.child(m), 1));
    line.iter().fold(position, |it, &m| it.play(m)).is_checkmate()
        && keys.eq([line[0]])
        && !mates(&root, 1)
}

#[test]
fn the_repairs_are_exactly_the_versions_that_a_minimax_finds_sound() {
    let mut game = Game::from(Position::from_fen(COOKED, Board::Standard).unwrap());
    let line = ["Ra6", "bxa6", "b7"].map(|text| game.push_text(text).unwrap());
    let sound = versions(game.start()).into_iter().filter(|version| {
        version.carry(&line).is_some_and(|line| is_sound_with(version.position, &line))
    });
    let mut expected: Vec<_> = sound.map(|version| version.position.fen()).collect();
    expected.sort();
    assert!(expected.len() > 20);
    for threads in ["1", "3"] {
        let run = repair(&[COOKED, "--solution", "Ra6 bxa6 b7#", "--threads", threads]);
        let (found, number) = (run.objects(), |value: &Value| value.as_u64().unwrap());
        assert_eq!((&found[0]["fen"], &found[0]["soundness"]), (&json!(MORPHY), &json!("sound")));
        assert_eq!(found[0]["change"], "remove the white bishop on f1");
        assert!(found.is_sorted_by_key(|it| (number(&it["men"]), number(&it["duals"]))));
        assert_eq!(run.stderr.matches("Found: ").count(), found.len());
        let mut fens: Vec<_> = found.iter().map(|it| it["fen"].as_str().unwrap()).collect();
        fens.sort();
        assert_eq!(fens, expected);
    }
}

#[test]
fn with_no_solution_any_key_may_be_the_authors() {
    let found =
        repair(&["1Kb4r/1p1p4/1R1P4/1pR5/1PP2Ppk/6p1/6P1/8 w - -", "--mate", "6"]).objects();
    for (change, key) in
        [("add a white pawn on e2", "1. Rd5"), ("add a black pawn on e5", "1. Rxe5")]
    {
        let repair = found.iter().find(|it| it["change"] == change).unwrap();
        assert_has(repair["line"].as_str().unwrap(), key);
    }
}

#[test]
fn a_sound_problem_is_repaired_only_of_its_duals() {
    let run = repair(&[MORPHY, "--mate", "2"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    assert_has(&run.stderr, "nothing to repair");

    let run = repair(&[DUALLED, "--mate", "2"]);
    assert_has(&run.stderr, "Sound: one key mates in 2; 1 variation has a dual");
    assert!(!run.stdout.is_empty() && run.objects().iter().all(|it| it["duals"] == 0));
}

#[test]
fn a_time_limit_ends_it_in_good_order() {
    let run = repair(&[START, "--mate", "12", "--time", "200ms"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
    assert_has(&run.stderr, "was stopped");
}

#[test]
fn what_cannot_be_repaired_is_refused_with_its_cause() {
    for (args, cause) in [
        (&[COOKED][..], "needs the number of moves"),
        (&[COOKED, "--mate", "1"], "no key mates in exactly 1"),
        (&[COOKED, "--mate", "1", "--solution", "Ra6 bxa6 b7#"], "the solution has 2 moves"),
        (&[COOKED, "--mate", "2", "--solution", "Ra6 Kb8"], "half-move 2"),
        (&["8/6P1/8/8/8/8/2R5/K6k b - - stip \"h#2\";"], "for a direct mate"),
        (&["7k/5Q2/6K1/8/8/8/8/8 b - -", "--mate", "2"], "the game is over"),
        (&["8/8/8/8/8/8/8/K7 w - -", "--mate", "2"], "Black has no king"),
    ] {
        let run = repair(args);
        assert_eq!(run.status, 2, "{}", run.stderr);
        assert_has(&run.stderr, cause);
    }
}
