//! What the writer writes, the checker accepts.

use std::collections::HashSet;

use deepmate_board::{Board, Color, Game, Rules};
use deepmate_formats::write::certificate::{self, Error};
use deepmate_model::{Problem, Strategy};
use deepmate_proof::verify;
use deepmate_search::Solver;
use fastrand::Rng;

use crate::{MORPHY, SAMPLES, problem, prove, random_position, random_problem};

#[test]
fn the_samples_of_version_1_verify() {
    let claims = SAMPLES.map(|sample| verify(sample.as_bytes()).unwrap().claim);
    let summary =
        claims.each_ref().map(|claim| (claim.white_mates, claim.mated, claim.within.unwrap()));
    assert_eq!(summary, [(true, false, 2), (true, true, 1), (true, false, 2)]);
    assert_eq!(claims[1].fen, "7k/8/6K1/8/8/8/8/R7 b - - 97 62");
    let from_windows = format!("\u{feff}{}\r\n", MORPHY.replace('\n', "\r\n"));
    assert_eq!(verify(from_windows.as_bytes()), verify(MORPHY.as_bytes()));
}

#[test]
fn random_mates_have_proofs_of_their_length() {
    let (mut rng, solver) = (Rng::with_seed(1), Solver::new(16, 1).unwrap());
    let mut kinds = HashSet::new();
    for _ in 0..3000 {
        let problem = random_problem(&mut rng);
        let Some((mate, proof)) = prove(&solver, &problem, 3) else { continue };
        let checked = certificate::check(&problem, proof.as_bytes());
        let claim = checked.unwrap_or_else(|error| panic!("{error}\n{proof}")).claim;
        assert_eq!((claim.within, &claim.fen), (Some(mate.into()), &problem.game.fen()));
        kinds.insert((claim.board, claim.rules, claim.mated, claim.white_mates));
    }
    assert_eq!(kinds.len(), 16);
}

#[test]
fn composed_and_special_positions_verify() {
    let solver = Solver::new(16, 1).unwrap();
    for (fen, board, mate) in [
        ("8/8/8/8/8/8/R7/R3K1k1 w Q - 0 1", Board::Standard, 1),
        ("8/8/7p/RpP4k/7p/8/8/K5R1 w - b6 0 1", Board::Standard, 1),
        // Three checks at once, and more men than a set has.
        ("4k3/2N3N1/8/8/8/8/4R3/QQ2K3 b - - 0 1", Board::Standard, 2),
        ("7k/8/8/RR6/8/PPPPPPPP/PPPPPPPP/KQQQQQQQ w - - 0 1", Board::Standard, 2),
        ("BKb/N2/1k1 w - - 0 1", Board::Mini, 2),
    ] {
        let problem = problem(fen, board, Rules::Problem, "");
        let (_, proof) = prove(&solver, &problem, 4).expect(fen);
        let within =
            certificate::check(&problem, proof.as_bytes()).expect(fen).claim.within.unwrap();
        assert_eq!(within, mate, "{fen}");
    }
}

/// A first step that lists the board's own moves is wrong only in that nothing follows it.
#[test]
fn the_checker_and_the_board_agree_on_the_legal_moves() {
    let mut rng = Rng::with_seed(2);
    for round in 0..6000 {
        let initial = deepmate_board::Position::initial();
        let mut game = Game::from(if round % 8 == 0 { initial } else { random_position(&mut rng) });
        for _ in 0..rng.usize(..if round % 8 == 0 { 80 } else { 3 }) {
            let Some(m) = rng.choice(game.position().legal_moves()) else { break };
            game.push(m);
        }
        let position = game.position();
        let moves = position.uci_line(&position.legal_moves());
        let defences: String = moves.iter().zip(2..).map(|(m, n)| format!(" {m}:{n}")).collect();
        let proof = format!(
            "deepmate-proof 1\nboard {}\nrules problem\nstart {}\nmoves {}\nclaim mated 1\n1 -{defences}\nend\n",
            position.board(),
            game.start_fen(),
            position.uci_line(game.moves()).join(" "),
        );
        let expected = match position.legal_moves().first() {
            Some(&m) => format!("step 2, for {}, is missing", position.play(m).epd()),
            None if position.is_check() => "the longest line has 0".into(),
            None => "stalemated".into(),
        };
        let cause = verify(proof.as_bytes()).unwrap_err().cause;
        assert!(cause.contains(&expected), "{cause}\n{proof}");
    }
}

#[test]
fn a_shared_position_is_stored_once_whatever_its_counter() {
    let solver = Solver::new(16, 1).unwrap();
    for rules in [Rules::Problem, Rules::Game] {
        let problem = problem("8/2k4p/8/8/8/8/8/R3K1R1 w - - 0 1", Board::Standard, rules, "");
        let (_, proof) = prove(&solver, &problem, 8).unwrap();
        let verified = certificate::check(&problem, proof.as_bytes()).unwrap();
        assert!(verified.defences > verified.steps, "nothing is shared");
        let mut positions = vec![*problem.game.position(); verified.steps as usize + 1];
        for (step, line) in (1..).zip(proof.lines().skip(6).take(verified.steps as usize)) {
            let mut words = line.split(' ').skip(1);
            let attacked =
                positions[step].play(positions[step].parse_move(words.next().unwrap()).unwrap());
            for (m, next) in words.map(|word| word.split_once(':').unwrap()) {
                positions[next.parse::<usize>().unwrap()] =
                    attacked.play(attacked.parse_move(m).unwrap());
            }
        }
        let distinct: HashSet<_> = positions.iter().map(|position| position.key()).collect();
        assert_eq!(distinct.len() as u64, verified.steps);
    }
}

#[test]
fn a_proof_of_something_else_does_not_answer_a_problem() {
    let fen = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";
    let check = |problem: Problem| certificate::check(&problem, MORPHY.as_bytes()).err();
    assert_eq!(check(problem(fen, Board::Standard, Rules::Problem, "")), None);
    for other in [
        problem(fen, Board::Standard, Rules::Game, ""),
        problem(fen, Board::Standard, Rules::Problem, "Ra2"),
        problem(&fen.replace("R7", "Q7"), Board::Standard, Rules::Problem, ""),
    ] {
        assert_eq!(check(other), Some(Error::OtherProblem));
    }
}

#[test]
fn a_strategy_with_a_hole_or_a_circle_is_an_error() {
    let problem = problem("7k/5K2/7p/7P/8/8/8/2B5 b - - 0 1", Board::Standard, Rules::Problem, "");
    let mut strategy = Strategy::default();
    let written = certificate::write(&problem, Color::White, &strategy);
    assert!(matches!(written, Err(Error::NoMove(_))));
    let mut node = problem.root(Color::White);
    for text in ["Kh7", "Bd2", "Kh8", "Bc1"] {
        let m = node.position.parse_move(text).unwrap();
        strategy.insert(node.key(), m, 1);
        node = node.child(m);
    }
    let written = certificate::write(&problem, Color::White, &strategy);
    assert!(matches!(written, Err(Error::NoMate(_))), "{written:?}");
}
