//! Certificates: true claims get one, and no damage lets a false claim pass.

use deepmate_board::{Board, Position, Rules};
use deepmate_formats::write::certificate;
use deepmate_model::{
    Answer, Distance, Goal, MAX_MATE, Method, NEVER, Problem, Task, refutation::RuledOut,
};
use deepmate_proof::{Claim, Effort, verify, verify_with};
use deepmate_search::{Solver, Unlimited};
use fastrand::Rng;

use crate::{
    CERTIFICATES,
    minimax::is_true,
    mutations::{mutate, with_one_change},
    problem, random_game, random_problem,
};

fn certify(solver: &Solver, problem: &Problem) -> Option<(Answer, String)> {
    let answer = solver.solve(problem, &Unlimited);
    let claim = RuledOut::of(problem, &answer).ok()?;
    let mate = answer.mate().map(|_| {
        let strategy = solver.strategy_of(problem, &answer, &Unlimited).unwrap();
        certificate::write(problem, answer.attacker(problem), &strategy).unwrap()
    });
    let refutations = solver.refutations(claim, &Unlimited).unwrap();
    Some((answer, certificate::certify(problem, mate.as_deref(), &refutations)))
}

fn asking(problem: Problem, limit: Distance, rng: &mut Rng) -> Problem {
    let goal = if rng.bool() { Goal::AllKeys } else { Goal::Shortest };
    Problem { limit: Some(limit), goal, ..problem }
}

fn random_3x3(rng: &mut Rng) -> Problem {
    random_game(Position::random(Board::Mini, rng.usize(2..6), &mut |n| rng.usize(..n)), rng)
}

#[test]
fn the_samples_of_version_2_verify() {
    let summary = |sample: &str| {
        let Claim { within, at_least, keys, .. } = verify(sample.as_bytes()).unwrap().claim;
        (within, at_least, keys.map(|keys| (keys.within, keys.moves.join(" "))))
    };
    assert_eq!(
        CERTIFICATES.map(summary),
        [(Some(5), Some(5), Some((5, "c3b1".into()))), (None, None, None)]
    );
}

#[test]
fn what_an_answer_rules_out_is_certified() {
    // A small table forgets, and two threads share the refutations out.
    let (mut rng, solvers) = (Rng::with_seed(6), [1, 2].map(|it| Solver::new(it, it).unwrap()));
    let (mut refutations, mut without_end) = (0, 0);
    for round in 0..4500 {
        let problem = match round % 15 {
            0 => asking(random_problem(&mut rng), 5, &mut rng),
            1 => random_3x3(&mut rng),
            _ => asking(random_3x3(&mut rng), rng.u16(1..18), &mut rng),
        };
        let Some((answer, text)) = certify(&solvers[round % 2], &problem) else { continue };
        let verified = certificate::check(&problem, text.as_bytes());
        let verified = verified.unwrap_or_else(|error| panic!("{error}\n{text}"));
        let at_least = answer.interval.at_least.min(problem.limit.map_or(NEVER, |it| it + 1));
        assert_eq!(verified.claim.at_least.unwrap_or(NEVER.into()), u32::from(at_least));
        assert_eq!(verified.claim.within, answer.mate().map(u32::from));
        let keys = verified.claim.keys.map(|keys| keys.moves.len());
        assert_eq!(keys, answer.all_keys.then_some(answer.keys.len()));
        refutations += verified.refutations;
        without_end += usize::from(at_least == NEVER && verified.refutations > 0);
    }
    assert!(refutations > 5000 && without_end > 10, "{refutations} {without_end}");
}

/// So it is with a worker that has helped the prover, and has no graph.
#[test]
fn no_mate_at_all_is_certified_from_a_table_that_only_knows_every_depth() {
    let wall =
        problem("4k3/8/8/p1p1p1p1/P1P1P1P1/8/8/4K3 w - -", Board::Standard, Rules::Problem, "");
    let (solver, root) = (Solver::new(16, 1).unwrap(), wall.root(wall.mover()));
    for m in root.position.legal_moves() {
        let task = Task { node: root.child(m), depth: MAX_MATE, method: Method::Prove };
        assert!((MAX_MATE + 1..NEVER).contains(&solver.run(&task, &Unlimited).interval.at_least));
    }
    let refutations =
        solver.refutations(RuledOut { root, at_least: NEVER, keys: None }, &Unlimited);
    let text = certificate::certify(&wall, None, &refutations.unwrap());
    assert_eq!(verify(text.as_bytes()).unwrap().claim.at_least, None);
}

/// The checker's own search must see each of these mates.
#[test]
fn no_kind_of_mate_is_overlooked() {
    let claim = |fen: &str, at_least: u32| {
        let head = "deepmate-proof 2\nboard 8x8\nrules problem";
        let text = format!("{head}\nstart {fen}\nmoves\nclaim no-mate\nat-least {at_least}\nend\n");
        verify(text.as_bytes()).is_ok()
    };
    let solver = Solver::new(16, 1).unwrap();
    let compare = |position: Position| {
        let asked = Problem { limit: Some(3), ..Problem::new(position, Rules::Problem) };
        let mate = solver.distance(&asked.root(position.turn()), 3, &Unlimited).unwrap().at_most;
        for at_least in 2..=4 {
            assert_eq!(claim(&position.fen(), at_least), at_least <= mate.into(), "{position:?}");
        }
        mate
    };
    // By castling, en passant with a direct and an uncovered check, a new knight, and the king's step.
    for fen in [
        "8/8/8/8/4p1p1/4pkp1/8/2N1K2R w K - 0 1",
        "5brn/6kb/4P1pp/4PpP1/8/8/8/K7 w - f6 0 1",
        "8/8/7p/RPp4k/7p/8/8/K5R1 w - c6 0 1",
        "6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1",
        "6bk/7p/8/8/8/2K5/8/B7 w - - 0 1",
    ] {
        assert_eq!(compare(Position::from_fen(fen, Board::Standard).unwrap()), 1, "{fen}");
    }
    let mut rng = Rng::with_seed(8);
    let mut random =
        || Position::random(Board::Standard, rng.usize(3..20), &mut |n| rng.usize(..n));
    assert!((0..1000).filter(|_| compare(random()) <= 3).count() > 100);
}

/// Changes that a forger would try: most of them claim more than the file did.
fn forge(text: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<Vec<String>> =
        text.lines().map(|line| line.split(' ').map(String::from).collect()).collect();
    let has_number = |line: &&mut Vec<String>| ["at-least", "keys", "no-mate"].contains(&&*line[0]);
    let raise = |word: &mut String| {
        word.parse::<u32>().into_iter().for_each(|moves| *word = (moves + 1).to_string());
    };
    match rng.u8(..8) {
        0 => lines.iter_mut().filter(has_number).for_each(|line| raise(&mut line[1])),
        1 => {
            let some = lines.iter_mut().filter(has_number).filter(|_| rng.bool());
            some.for_each(|line| raise(&mut line[1]));
        }
        2 => {
            let all = lines.iter_mut().filter(has_number).filter(|line| line[0] != "keys");
            all.for_each(|line| line[1] = "never".into());
        }
        3 => {
            let keys = lines.iter_mut().filter(|line| line[0] == "keys" && line.len() > 2);
            keys.for_each(|line| drop(line.remove(rng.usize(2..line.len()))));
        }
        // Without its mate, nothing but the refutations has to fit another position.
        4 | 5 => {
            lines[5] = vec!["claim".into(), "no-mate".into()];
            lines.retain(|line| line[0] != "keys" && line[0].parse::<u32>().is_err());
            let (square, man) =
                (rng.u64(..), rng.choice(["1", "p", "n", "r", "P", "N", "B", "R", "Q"]));
            for line in lines.iter_mut().filter(|line| ["start", "no-mate"].contains(&&*line[0])) {
                let place = if line[0] == "start" { 1 } else { 2 };
                let spread = (2..=8).fold(line[place].clone(), |fen, gap| {
                    fen.replace(&gap.to_string(), &"1".repeat(gap))
                });
                line[place] = with_one_change(&spread, man.unwrap(), &mut Rng::with_seed(square));
            }
        }
        6 => lines[3][5] = rng.u8(..100).to_string(),
        _ => return mutate(text, rng),
    }
    lines.iter().map(|words| words.join(" ") + "\n").collect()
}

#[test]
fn no_damage_lets_a_false_claim_pass() {
    let (mut rng, solver) = (Rng::with_seed(7), Solver::new(16, 1).unwrap());
    let (mut accepted, mut refused, mut refused_as_false) = (0, 0, 0);
    while accepted + refused < 20_000 {
        let problem = match rng.u8(..8) {
            0 => asking(random_problem(&mut rng), 2, &mut rng),
            _ => asking(random_3x3(&mut rng), rng.u16(4..7), &mut rng),
        };
        let Some((answer, text)) = certify(&solver, &problem) else { continue };
        // Only a position with a mate, if a longer one, can have a false claim near it.
        let has_refutations = text.contains("\nno-mate");
        let longer = || solver.solve(&Problem { limit: Some(8), ..problem.clone() }, &Unlimited);
        let is_close = answer.mate().is_some() || has_refutations && longer().mate().is_some();
        let mut judged = vec![verify(text.as_bytes()).unwrap().claim];
        for _ in 0..if has_refutations && is_close { 100 } else { 2 } {
            let mut forgery = forge(&text, &mut rng);
            if rng.u8(..3) == 0 && verify(forgery.as_bytes()).is_ok() {
                forgery = forge(&forgery, &mut rng);
            }
            match verify(forgery.as_bytes()) {
                _ if forgery == text => {}
                Ok(verified) => {
                    accepted += 1;
                    if !judged.contains(&verified.claim) {
                        assert!(is_true(&verified.claim), "{forgery}");
                        judged.push(verified.claim);
                    }
                }
                Err(refusal) => {
                    refused += 1;
                    refused_as_false += usize::from(refusal.cause.contains("there is a mate"));
                }
            }
        }
    }
    println!(
        "{refused} forgeries refused, {refused_as_false} for a mate; {accepted} accepted and true"
    );
    assert!(accepted > 2000 && refused_as_false > 1000);
}

#[test]
fn a_fault_is_named_with_its_line_on_any_number_of_threads() {
    let asked = problem("8/8/8/8/8/1k6/8/K1R5 w - - 0 1", Board::Standard, Rules::Problem, "");
    let asked = Problem { limit: Some(7), ..asked };
    let (_, text) = certify(&Solver::new(16, 1).unwrap(), &asked).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    assert!(lines.len() > 100);
    let row = lines.len() - 20;
    let bare = Vec::from_iter(lines[row].split(' ').take(8)).join(" ") + " -";
    for threads in [1, 3] {
        let check = |text: &str, is_stopped: bool| {
            verify_with(text.as_bytes(), Effort { threads, should_stop: &|| is_stopped })
        };
        assert_eq!(check(&text, false).unwrap().claim.at_least, Some(8));
        assert!(check(&text, true).unwrap_err().cause.contains("stopped"));
        let refusal = check(&text.replace(lines[row], &bare), false).unwrap_err();
        assert!(
            refusal.line == row as u64 + 1 && refusal.cause.contains("no defence"),
            "{refusal}"
        );
        let refusal = check(&text.replace(&format!("{}\n", lines[row]), ""), false).unwrap_err();
        assert!(refusal.cause.contains("no refutation rules out a mate within 4"), "{refusal}");
    }
}
