//! Seeded damage to true proofs. Whatever the checker still accepts must still be true, as judged
//! by a minimax that has no table and carries the whole history.

use deepmate_board::{Board, Position, Rules};
use deepmate_model::Problem;
use deepmate_proof::verify;
use deepmate_search::Solver;
use fastrand::Rng;

use crate::{CERTIFICATES, SAMPLES, minimax::is_true, prove, random_problem};

/// One change that mostly keeps the file's shape, so that the chess is what gets tested.
pub fn mutate(proof: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<Vec<String>> =
        proof.lines().map(|line| line.split(' ').map(String::from).collect()).collect();
    let (row, other) = (rng.usize(6..lines.len()), rng.usize(6..lines.len()));
    let column = rng.usize(..lines[row].len());
    let flip = |word: &mut String, a: &str, b: &str| *word = if word == a { b } else { a }.into();
    match rng.u8(..14) {
        0 => drop(lines[row].remove(column)),
        1 => drop(lines.remove(row)),
        2 => lines[row][column] = rng.choice(&lines[other]).unwrap().clone(),
        3 | 4 => lines[row][column] = with_one_change(&lines[row][column], "abcdefgh12345678", rng),
        5 => flip(&mut lines[2][1], "game", "problem"),
        6 => lines[3][5] = rng.u8(90..103).to_string(),
        7 => lines[3][3] = rng.choice(["-", "K", "Q", "k", "q"]).unwrap().into(),
        8 => *lines[5].last_mut().unwrap() = rng.u8(..5).to_string(),
        9 => {
            let again = lines[4][1..].iter().rev().take(4).rev().cloned().collect::<Vec<_>>();
            lines[4].extend(again);
        }
        10 => match rng.u8(..3) {
            0 => flip(&mut lines[3][2], "w", "b"),
            1 => flip(&mut lines[5][1], "mate", "mated"),
            _ => flip(&mut lines[1][1], "8x8", "3x3"),
        },
        _ => {
            let spread = (2..=8).fold(lines[3][1].clone(), |fen, gap| {
                fen.replace(&gap.to_string(), &"1".repeat(gap))
            });
            lines[3][1] = with_one_change(&spread, "111pnbrqPNBRQ", rng);
        }
    }
    lines.iter().map(|words| words.join(" ") + "\n").collect()
}

pub fn with_one_change(word: &str, letters: &str, rng: &mut Rng) -> String {
    let mut bytes = word.as_bytes().to_vec();
    bytes[rng.usize(..word.len())] = rng.choice(letters.bytes()).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn no_mutant_is_wrongly_accepted() {
    let (mut rng, solver) = (Rng::with_seed(3), Solver::new(16, 1).unwrap());
    let (mut accepted, mut refused) = (0, 0);
    while accepted + refused < 20_000 {
        let Some((mate, proof)) = prove(&solver, &random_problem(&mut rng), 3) else { continue };
        for _ in 0..if mate == 1 { 20 } else { 60 } {
            let mutant = mutate(&proof, &mut rng);
            match verify(mutant.as_bytes()) {
                _ if mutant == proof => {}
                Ok(verified) => {
                    assert!(is_true(&verified.claim), "{mutant}");
                    accepted += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    println!("{refused} mutants refused, {accepted} accepted and true");
    assert!(accepted > 2000 && refused > 10_000);
}

#[test]
fn random_bytes_cause_no_panic() {
    let (mut rng, mut judged) = (Rng::with_seed(4), Vec::new());
    let scraps = [
        "4294967295",
        "4294967296",
        "-",
        ":",
        " ",
        "\n",
        "/",
        "é",
        "0000",
        "Q@a1",
        "a7a8k",
        "end\n",
        "9",
    ];
    for round in 0..100_000 {
        let samples = if round % 10 == 0 { &CERTIFICATES[..] } else { &SAMPLES };
        let mut bytes = rng.choice(samples).unwrap().as_bytes().to_vec();
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..bytes.len());
            let end = bytes.len().min(start + rng.usize(..4));
            let filling = match rng.u8(..4) {
                0 => vec![rng.u8(..)],
                1 => rng.choice(scraps).unwrap().into(),
                2 => bytes
                    .iter()
                    .skip(rng.usize(..bytes.len()))
                    .take(rng.usize(..20))
                    .copied()
                    .collect(),
                _ => Vec::new(),
            };
            bytes.splice(start..end, filling);
        }
        match verify(&bytes[..]) {
            Ok(verified) if judged.contains(&verified.claim) => {}
            Ok(verified) => {
                assert!(is_true(&verified.claim));
                judged.push(verified.claim);
            }
            Err(refusal) => assert!(!refusal.cause.contains(char::is_control), "{refusal}"),
        }
    }
}

/// The most moves of any line, and its highest counter short of the mate, with no step shared.
fn walk(steps: &[&str], step: usize, mut position: Position) -> (u32, u8) {
    let mut words = steps[step - 1].split(' ').skip(1);
    let attack = words.next().filter(|&word| word != "-");
    if let Some(m) = attack {
        position = position.play(position.parse_move(m).unwrap());
    }
    let (mut moves, mut counter) = (0, 0);
    for (m, next) in words.map(|word| word.split_once(':').unwrap()) {
        let after = position.play(position.parse_move(m).unwrap());
        let below = walk(steps, next.parse().unwrap(), after);
        moves = moves.max(below.0);
        counter = counter.max(below.1).max(position.counter()).max(after.counter());
    }
    (moves + u32::from(attack.is_some()), counter)
}

/// The ways to a shared step may differ in their length and in their counter. On 3x3 mates are
/// long enough for that, and their proofs small enough to walk line by line.
#[test]
fn a_shared_step_is_checked_for_the_worst_way_to_it() {
    let (mut rng, solver) = (Rng::with_seed(5), Solver::new(16, 1).unwrap());
    let mut shared = 0;
    while shared < 100 {
        let position = Position::random(Board::Mini, rng.usize(2..6), &mut |n| rng.usize(..n));
        let problem = Problem::new(position, Rules::Problem);
        let Some((_, proof)) = prove(&solver, &problem, 16) else { continue };
        let verified = verify(proof.as_bytes()).unwrap();
        shared += usize::from(verified.defences >= verified.steps);
        let steps: Vec<&str> = proof.lines().skip(6).collect();
        for counter in 80..100 {
            let in_game =
                proof.replace("problem", "game").replace(" 0 1\n", &format!(" {counter} 1\n"));
            let (moves, highest) = walk(&steps, 1, position.with_counter(counter));
            let within = verify(in_game.as_bytes()).ok().and_then(|verified| verified.claim.within);
            assert_eq!(within, (highest < 100).then_some(moves), "{in_game}");
        }
    }
}
