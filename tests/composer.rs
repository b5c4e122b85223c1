//! The composer's test, against a minimax with no table, and its exports.

use deepmate_board::{Board, Move, Position, Rules};
use deepmate_formats::{
    notation::Pieces,
    write::solution::{Export, Heading, soundness},
};
use deepmate_model::{
    Answer, Control, Distance, Goal, Node, NodeLimit, Problem, Source, Test, Unlimited,
    analysis::{Analysis, Attack, Cut, Defence, Soundness},
    stipulation::{Genre, Stipulation},
};
use deepmate_search::Solver;
use fastrand::Rng;

const WHOLE: usize = usize::MAX;
const MORPHY: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
const NO_CASTLING: &str = "r3k3/p1p5/Q3K3/8/8/8/8/8 w - - 0 1";

fn problem(position: Position, rules: Rules, within: Distance, most_moves: usize) -> Problem {
    let test = Test { has_tree: true, all_defences: true, most_moves, ..Test::default() };
    Problem { limit: Some(within), goal: Goal::AllKeys, test, ..Problem::new(position, rules) }
}

fn reviewed(
    solver: &Solver,
    problem: &Problem,
    mut answer: Answer,
    control: &dyn Control,
) -> Option<Analysis> {
    answer.begin_review(problem, None);
    solver.review(problem, &mut answer, 1, control);
    answer.analysis.as_deref().cloned()
}

fn test(fen: &str, within: Distance, most_moves: usize, control: &dyn Control) -> Analysis {
    let position = Position::from_fen(fen, Board::Standard).unwrap();
    let (problem, solver) =
        (problem(position, Rules::Problem, within, most_moves), Solver::new(1, 1).unwrap());
    reviewed(&solver, &problem, solver.solve(&problem, &Unlimited), control).unwrap()
}

fn text(analysis: &Analysis, all_defences: bool) -> String {
    Export { all_defences, ..Export::new(analysis, Heading::default()) }.tree().to_string()
}

fn mates(node: &Node, within: Distance) -> bool {
    if within == 0 || node.at_a_glance().is_exact() {
        return !node.attacker_to_move() && node.position.is_checkmate();
    }
    let mut moves = node.position.legal_moves().into_iter();
    let after = |m| mates(&node.child(m), node.depth_below(within));
    if node.attacker_to_move() { moves.any(after) } else { moves.all(after) }
}

fn moves_that(node: &Node, holds: impl Fn(&Node) -> bool) -> Vec<Move> {
    sorted(node.position.legal_moves().into_iter().filter(|&m| holds(&node.child(m))))
}

fn sorted(moves: impl Iterator<Item = Move>) -> Vec<Move> {
    let mut moves: Vec<Move> = moves.collect();
    moves.sort();
    moves
}

fn passed(node: &Node) -> Option<Node> {
    let position = node.position.pass();
    (!node.position.is_check()).then(|| Node { position, exempt: false, ..node.clone() })
}

fn check_quickest(node: &Node, within: Distance, attacks: &[Attack]) {
    let distance = (1..=within).find(|&distance| mates(node, distance));
    let expected = distance.map(|distance| moves_that(node, |child| mates(child, distance - 1)));
    assert_eq!(sorted(attacks.iter().map(|attack| attack.m)), expected.unwrap_or_default());
    attacks.iter().for_each(|attack| check_attack(node, attack));
}

fn check_attack(before: &Node, attack: &Attack) {
    let (node, rest) = (before.child(attack.m), attack.distance.at_most - 1);
    if attack.refutations().is_empty() {
        assert_eq!((0..=rest).find(|&distance| mates(&node, distance)), Some(rest));
    }
    let Some(play) = &attack.play else { return assert!(node.position.is_checkmate()) };
    assert_eq!(moves_that(&node, |child| !mates(child, rest)), attack.refutations());
    match passed(&node) {
        Some(unopposed) => check_quickest(&unopposed, rest, play.threats()),
        None => assert!(play.threats().is_empty()),
    }
    check_defences(&node, rest, &play.defences);
}

fn check_defences(node: &Node, within: Distance, defences: &[Defence]) {
    let expected = moves_that(node, |child| mates(child, within));
    assert_eq!(sorted(defences.iter().map(|defence| defence.m)), expected);
    for defence in defences {
        check_quickest(&node.child(defence.m), within, &defence.continuations);
    }
}

#[test]
fn every_move_of_the_tree_agrees_with_a_minimax() {
    let (mut rng, solver) = (Rng::with_seed(1), Solver::new(4, 1).unwrap());
    let (mut tries, mut duals, mut verdicts) = (0, 0, Vec::new());
    for round in 0..900 {
        // A problem of four moves is tested from its mate backwards.
        let (board, within) = [(Board::Mini, 3), (Board::Standard, 2), (Board::Mini, 4)][round % 3];
        let position = Position::random(board, rng.usize(2..6), &mut |n| rng.usize(..n));
        let rules = if rng.bool() { Rules::Problem } else { Rules::Game };
        let problem = problem(position.with_counter(rng.u8(94..100)), rules, within, WHOLE);
        let goal = if problem.is_tested_backwards() { Goal::Any } else { Goal::AllKeys };
        let answer = solver.solve(&Problem { goal, ..problem.clone() }, &Unlimited);
        let solution = reviewed(&solver, &problem, answer, &Unlimited);
        let Some(solution) = solution.filter(|it| it.post_key.is_none()) else {
            continue;
        };
        println!("{} {rules}", problem.game.fen());
        let (root, rest) = (problem.root(problem.mover()), within - 1);
        let is_try = |child: &Node| {
            !child.is_drawn() && moves_that(child, |next| !mates(next, rest)).len() == 1
        };
        let first_moves = |attacks: &[Attack]| sorted(attacks.iter().map(|attack| attack.m));
        assert_eq!(first_moves(&solution.keys), moves_that(&root, |child| mates(child, rest)));
        assert_eq!(first_moves(&solution.tries), moves_that(&root, is_try));
        solution.keys.iter().chain(&solution.tries).for_each(|attack| check_attack(&root, attack));
        passed(&root).inspect(|set| check_defences(set, rest, &solution.set_play));
        (tries, duals) = (tries + solution.tries.len(), duals + solution.duals());
        verdicts.push(solution.soundness());
    }
    assert!(tries > 50 && duals > 50);
    for verdict in [Soundness::Sound, Soundness::Cooked, Soundness::Short, Soundness::NoSolution] {
        assert!(verdicts.contains(&verdict), "{verdict:?}");
    }
}

/// The attacker's quickest moves, by a search with no table.
fn quickest(stipulation: Stipulation, position: &Position, within: Distance) -> Vec<Move> {
    let keys = |length| {
        let succeeds = |&m: &Move| {
            let next = position.play(m);
            stipulation.is_over(&next)
                || next.has_legal_move() && refutations(stipulation, &next, length).is_empty()
        };
        sorted(position.legal_moves().into_iter().filter(succeeds))
    };
    let lengths = (1..=within).filter(|_| !stipulation.is_obliged(position));
    lengths.map(keys).find(|keys| !keys.is_empty()).unwrap_or_default()
}

fn refutations(stipulation: Stipulation, position: &Position, length: Distance) -> Vec<Move> {
    let refutes = |&m: &Move| {
        let next = position.play(m);
        let gives_in = stipulation.genre() != Genre::Direct && stipulation.aim().is_reached(&next);
        !gives_in && quickest(stipulation, &next, length - 1).is_empty()
    };
    sorted(
        position
            .legal_moves()
            .into_iter()
            .filter(|_| !stipulation.is_over(position))
            .filter(refutes),
    )
}

#[test]
fn the_trees_of_other_stipulations_agree_with_a_plain_search() {
    let mut rng = Rng::with_seed(2);
    for text in ["s#2", "=2", "r#2", "semi-r#2"] {
        let (stipulation, mut count): (Stipulation, _) = (text.parse().unwrap(), 0);
        for _ in 0..150 {
            let root = Position::random(Board::Mini, rng.usize(2..6), &mut |n| rng.usize(..n));
            let mut asked = Problem {
                stipulation: Some(stipulation),
                limit: None,
                ..problem(root, Rules::Problem, 2, WHOLE)
            };
            (asked.test.refutations, asked.test.all_defences) = (2, false);
            let solver = deepmate_stipulations::Solver::new(1);
            let mut answer = solver.solve(&asked, &[], 1, &Unlimited);
            solver.review(&asked, &mut answer, 1, &Unlimited);
            let found = answer.analysis.unwrap();
            let is_try =
                |&m: &Move| (1..=2).contains(&refutations(stipulation, &root.play(m), 2).len());
            let tries = root.legal_moves().into_iter().filter(|_| !stipulation.is_obliged(&root));
            assert_eq!(
                sorted(found.tries.iter().map(|it| it.m)),
                sorted(tries.filter(is_try)),
                "{text} {root:?}"
            );
            for attack in found.keys.iter().chain(&found.tries).filter(|it| it.length() == 2) {
                let (after, play) = (root.play(attack.m), attack.play.as_ref().unwrap());
                assert_eq!(
                    sorted(play.refutations.iter().copied()),
                    refutations(stipulation, &after, 2)
                );
                assert_eq!(play.defences.len() + play.refutations.len(), after.legal_moves().len());
                for defence in play.defences.iter().filter(|it| it.length() > 0) {
                    let expected = quickest(stipulation, &after.play(defence.m), 1);
                    assert_eq!(sorted(defence.continuations.iter().map(|it| it.m)), expected);
                    count += 1;
                }
            }
        }
        assert!(count > 0, "{text}");
    }
}

#[test]
fn the_text_has_the_layout_that_problemists_know() {
    let solution = test(NO_CASTLING, 2, WHOLE, &Unlimited);
    let usual = text(&solution, false);
    assert!(
        usual.starts_with("      1...Ra8-c8\n          2.Qa6*c8 #\n\n   1.Qa6-c8 + ?\n    but\n")
    );
    assert!(usual.ends_with("\n\n   1.Qa6-a1 ! threat:\n          2.Qa1-h8 #\n\n"), "{usual}");
    assert!(text(&solution, true).contains("1...Ke8-f8\n"));
    assert_eq!(soundness(&solution, Pieces::S), "Sound: one key mates in 2; no duals.");
    for (fen, within, line) in [
        (MORPHY, 2, "   1.Ra1-a6 ! zugzwang.\n"),
        ("8/8/8/8/8/8/R7/R3K1k1 w Q - 0 1", 1, "   1.0-0-0 # !\n"),
        ("8/8/7p/RpP4k/7p/8/8/K5R1 w - b6 0 1", 1, "   1.c5*b6 ep. # !\n"),
        ("6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1", 1, "   1.f7-f8=S # !\n"),
    ] {
        let solution = test(fen, within, WHOLE, &Unlimited);
        assert!(text(&solution, false).contains(line), "{fen}");
    }
}

#[test]
fn a_tree_that_is_cut_says_so() {
    let fen = "7k/8/8/5K2/8/8/8/R7 w - - 0 1";
    let whole = test(fen, 3, WHOLE, &Unlimited);
    let small = test(fen, 3, 5, &Unlimited);
    let stopped = test(fen, 3, WHOLE, &NodeLimit(20));
    assert_eq!(
        [whole.cut, small.cut, stopped.cut],
        [None, Some(Cut::TooLarge(5)), Some(Cut::Stopped)]
    );
    for cut in [small, stopped] {
        assert_eq!((cut.keys.len(), cut.soundness()), (whole.keys.len(), whole.soundness()));
        let verdict = soundness(&cut, Pieces::S);
        assert!(verdict.contains("missing") && !verdict.contains("no duals"), "{verdict}");
    }
}

#[test]
fn a_key_search_that_was_stopped_is_never_called_sound() {
    let position = Position::from_fen(MORPHY, Board::Standard).unwrap();
    let (problem, solver) =
        (problem(position, Rules::Problem, 2, WHOLE), Solver::new(1, 1).unwrap());
    let mut answer = solver.solve(&problem, &Unlimited);
    answer.all_keys = false;
    let solution = reviewed(&solver, &problem, answer, &Unlimited).unwrap();
    assert_eq!((solution.soundness(), solution.cut), (Soundness::Unknown, Some(Cut::Stopped)));
}

#[test]
fn the_pgn_has_variations_and_a_title_stays_text() {
    let solution = test(NO_CASTLING, 2, WHOLE, &Unlimited);
    let source = Source { id: Some("\"]\n</script><b>".into()), ..Source::default() };
    let export = Export::new(&solution, Heading::of(&source));
    let pgn = export.pgn().to_string();
    assert!(pgn.starts_with("[Event \"\\\"] </script><b>\"]\n"));
    let flowing = pgn.replace('\n', " ");
    assert!(
        flowing.contains("( 1. Qc6+ $2 1... Kf8 $1 ( 1... Kd8 {dual} 2. Qd7# ( 2. Qxa8# ) ) )")
    );
    assert!(pgn.ends_with("8/8 b - - 0 1\"]\n\n1... Rc8 2. Qxc8# *\n\n"));
    let page = export.html().to_string();
    assert!(!page.contains("<b>") && !page.contains("http"));
    assert_eq!(page.matches("</script>").count(), 2);
}
