//! Each way in which a file can fail to be a proof is refused, with the place.

use std::io::{self, BufReader, Read};

use deepmate_proof::verify;

use crate::{MORPHY, SAMPLES};

#[track_caller]
fn assert_refused(proof: &str, line: u64, cause: &str) {
    let refusal = verify(proof.as_bytes()).unwrap_err();
    assert!(refusal.line == line && refusal.cause.contains(cause), "{refusal}");
}

fn game(start: &str, moves: &str, claim: &str, steps: &str) -> String {
    format!(
        "deepmate-proof 1\nboard 8x8\nrules game\nstart {start}\nmoves {moves}\nclaim {claim}\n{steps}\nend\n"
    )
}

#[test]
fn altered_proofs() {
    for (old, new, line, cause) in [
        ("deepmate-proof 1", "[Event]", 1, "no proof file"),
        ("proof 1", "proof 3", 1, "version 3"),
        ("proof 1", "proof 2", 15, "expected \"at-least\""),
        ("mate 2", "no-mate", 6, "no number"),
        ("8x8", "3x3", 4, "outside the 3x3 board"),
        ("rules problem\n", "", 3, "expected \"rules\""),
        ("kbK5", "1bK5", 4, "one king"),
        ("w - -", "w Q -", 4, "castling right 'Q'"),
        ("w - -", "w - b6", 4, "en passant"),
        ("moves", "moves a1h8", 5, "a1h8 is illegal"),
        ("mate 2", "mate 1", 8, "more than claimed"),
        ("mate 2", "mate 3", 15, "longest line has 2"),
        ("mate 2", "mated 2", 7, "expected -"),
        ("1 a1a6", "1 a1a8", 7, "a1a8 is not a legal move"),
        ("1 a1a6", "1 -", 7, "not a move"),
        (
            " b8e5:5",
            "",
            7,
            "step 1, in kbK5/pp6/1P6/8/8/8/8/R7 w - -: the defence b8e5 has no answer",
        ),
        ("b8e5:5", "b8d6:5", 7, "b8d6 comes twice"),
        ("b8e5:5", "b8e6:5", 7, "b8e6 is not legal"),
        ("b8e5:5", "b8e5:1", 7, "cycle"),
        ("b8e5:5", "b8e5:4", 7, "another position"),
        ("b8e5:5", "b8e5:4000000000", 11, "no defence leads to step 5"),
        ("2 b6b7", "2 c8d8", 8, "has no answer"),
        ("4 a6a7\n", "", 10, "expected step 4"),
        ("8 a6a7\n", "", 14, "step 8, for k1K5/pp6/RP6/8/8/8/7b/8 w - -, is missing"),
        ("end\n", "end\n\n9 a6a7\n", 17, "after the line"),
    ] {
        assert_refused(&MORPHY.replace(old, new), line, cause);
    }
    let stalemate = game("7k/8/5K2/8/8/8/8/6Q1 w - - 0 1", "", "mate 1", "1 g1g6");
    assert_refused(&stalemate, 7, "stalemated");
}

#[test]
fn every_cut() {
    for sample in SAMPLES {
        for length in 0..sample.trim_end().len() {
            let refusal = verify(&sample.as_bytes()[..length]).unwrap_err();
            assert!(refusal.line <= 2 || refusal.cause.contains("cut short"), "{refusal}");
        }
    }
}

#[test]
fn an_endless_line() {
    let refusal = verify(BufReader::new(MORPHY.as_bytes()[..17].chain(io::repeat(b'1'))));
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "line 2: the line is longer than the limit of 1 MiB"
    );
}

#[test]
fn the_fifty_move_rule() {
    let in_two = |counter| {
        game(
            &format!("7k/8/5K2/8/8/8/8/R7 w - - {counter} 1"),
            "",
            "mate 2",
            "1 f6g6 h8g8:2\n2 a1a8",
        )
    };
    assert!(verify(in_two(97).as_bytes()).is_ok(), "mate on the hundredth half-move counts");
    assert_refused(&in_two(98), 7, "with h8g8 the defender can claim a draw by the fifty");
    assert_refused(&in_two(99), 7, "with f6g6 the defender can claim a draw by the fifty");
    assert!(verify(in_two(99).replace("game", "problem").as_bytes()).is_ok());

    let in_one =
        |counter| game(&format!("6k1/8/6K1/8/8/8/8/R7 w - - {counter} 1"), "", "mate 1", "1 a1a8");
    assert!(verify(in_one(149).as_bytes()).is_ok(), "the attacker need not claim");
    assert_refused(&in_one(150), 6, "the game is drawn");

    // The only defence would reset the counter, but the defender claims first.
    let mated = |counter| {
        game(
            &format!("k7/2K4p/8/2B4P/8/8/8/1R6 b - - {counter} 1"),
            "",
            "mated 1",
            "1 - h7h6:2\n2 b1a1",
        )
    };
    assert_refused(&mated(100), 6, "the game is drawn");
    assert!(verify(mated(99).as_bytes()).is_ok());
}

#[test]
fn repetitions() {
    let start = "7k/8/5K2/8/8/8/8/R7 w - - 0 1";
    let after = |moves: &str| game(start, moves, "mate 2", "1 f6g6 h8g8:2\n2 a1a8");
    let round = "f6g6 h8g8 g6f6 g8h8 ";
    assert!(verify(after(round).as_bytes()).is_ok());
    assert_refused(&after(&round.repeat(2)), 7, "with f6g6 the defender can claim a draw by rep");
    let elsewhere = "a1b1 h8g8 b1a1 g8h8 ";
    assert!(verify(after(&elsewhere.repeat(3)).as_bytes()).is_ok(), "the attacker need not claim");
    assert_refused(&after(&elsewhere.repeat(4)), 6, "5 times");

    let mated = |rounds| {
        let moves = "h8g8 a1b1 g8h8 b1a1 ".repeat(rounds);
        game("7k/8/6K1/8/8/8/8/R7 b - - 0 1", &moves, "mated 1", "1 - h8g8:2\n2 a1a8")
    };
    assert!(verify(mated(1).as_bytes()).is_ok());
    assert_refused(&mated(2), 6, "3 times");
    let announced = game(
        "6k1/8/6K1/8/8/8/8/R7 w - - 0 1",
        "a1b1 g8h8 b1b2 h8g8 b2a2 g8h8 a2a1 h8g8 a1b1 g8h8 b1a1",
        "mated 1",
        "1 - h8g8:2\n2 a1a8",
    );
    assert_refused(&announced, 7, "with h8g8 the defender can claim a draw by rep");
}
