//! Moves as people print them.

mod support;

use deepmate_board::{Board, Color, Move, MoveKind, Position, Role};
use deepmate_formats::read::{Language, read_argument};
use deepmate_model::Problem;
use support::FEN;

fn puzzle(fen: &str, solution: &str) -> Result<Problem, String> {
    let mut record = read_argument(fen);
    record.solution = solution.into();
    record.puzzle(Board::Standard, None)
}

/// The solution in UCI notation, with `!word` for an illegal move; or the error.
fn read(fen: &str, solution: &str) -> String {
    puzzle(fen, solution).map_or_else(
        |error| error,
        |puzzle| {
            let mut words = puzzle.game.position().uci_line(puzzle.solution_moves());
            words.extend(puzzle.solution.and_then(|it| it.illegal).map(|word| format!("!{word}")));
            words.join(" ")
        },
    )
}

#[test]
fn one_line_in_many_spellings() {
    for text in [
        "1.Ra1-a6 b7xa6 2.b6-b7#",
        "1.Ra1-a6 ! b7*a6 2.b6-b7 #",
        "1. Ra1 - a6 b7 x a6 2. b6 – b7 mate",
        "1.♖a6 b×a6 2.b7‡",
        "1.♜\u{fe0e}a6 ♟xa6 2.♙b7≠",
        "1. Ra6! b:a6 2. b7# 1-0",
        "1.Ra6!! ba 2.b7X",
        "1.Ra6 ba6: 2.Pb7++",
        "1.Ra6! (zugzwang) 1…bxa6 2.b7#",
        "1.Ra6! [zz (no threat)] {a gem :-)} 1. ... bxa6 (1...Bc7 2.Rxa7#) 2.b7#1-0",
        "1.Ra6! Zugzwang. 1.- bxa6 2.b7# and wins (Morphy) 1856",
        "1 Ra6N +- bxa6 $2 2 b7 mate",
        "1.Ra6 N bxa6□ TN 2.b7# +/-",
        "Key:Ra6, bxa6; b7#.",
        "1)Ra6 2)bxa6 3)b7#",
        "1Ra6!bxa6 2b7#",
        "ra6 bxa6 b7#",
        "A1A6 B7A6 B6B7",
        "a1-a6 b7a6 b6b7#",
        "['a1a6', 'b7a6', 'b6b7']",
        "1.Rxa6 b7-a6 2.b7",
        "**1.Ra6!** _bxa6_ `2.b7#`",
        "White plays 1.Ra6 （zz） b7✕a6 2.b7#",
        "Moves: Ra6 bxa6 b7#",
    ] {
        assert_eq!(read(FEN, text), "a1a6 b7a6 b6b7", "{text}");
        assert!(puzzle(FEN, text).unwrap().source.warnings.is_empty(), "{text}");
    }
}

#[test]
fn castling_promotion_and_en_passant() {
    let fen = "r3k3/1P6/8/3pP3/8/8/8/R3K2R w KQ d6 0 1";
    for (texts, expected) in [
        ("O-O|0-0|o-o|0–0!|OO|Ke1-g1|e1h1", "e1g1"),
        ("O-O-O|0-0-0|0—0—0|e1a1", "e1c1"),
        ("b8=Q+|b8Q|b8(Q)|b8/Q|b7-b8=Q|b7b8Q|b8=♕|b8 = Q|b8q", "b7b8q"),
        ("bxa8=S|b7*a8=S|b:a8N|baN", "b7a8n"),
        ("exd6 e.p.|exd6ep|e5*d6 ep.|exd6e.p.|ed", "e5d6"),
        ("Kg1", "!Kg1"),
        ("d6", "!d6"),
    ] {
        texts.split('|').for_each(|text| assert_eq!(read(fen, text), expected, "{text}"));
    }
}

#[test]
fn of_tries_threats_and_variations_the_main_line_is_taken() {
    for (text, expected) in [
        ("1.Ra6! bxa6 2.b7# 1...Bc7 2.Rxa7#", "a1a6 b7a6 b6b7"),
        (
            "1.Ra1-a6 ! zugzwang.\n 1...b7*a6\n 2.b6-b7 #\n 1...Bb8-c7\n 2.Ra6*a7 #",
            "a1a6 b7a6 b6b7",
        ),
        ("1.Ra5? a6! 1.Ra6! bxa6 2.b7#", "a1a6 b7a6 b6b7"),
        (
            "Set: 1...Bc7 2.Rxa7# Try: 1.Rb1? but 1...a5! Key: 1.Ra6! 1...B~ 2.Rxa7# 1...bxa6 2.b7#",
            "a1a6 b7a6 b6b7",
        ),
        ("1.Ra6 threat: 2.Rxa7# 1...Bc7/Bd6 2.Rxa7#", "a1a6 b8c7 a6a7"),
        ("1.Ra6 1...Bc7, Bd6, Be5 2.Rxa7#", "a1a6 b8c7 a6a7"),
        ("1.Ra6 any 2.Rxa7#", "a1a6"),
        ("1.Ra6 2.Rxa7#", "a1a6"),
    ] {
        assert_eq!(read(FEN, text), expected, "{text}");
        assert!(puzzle(FEN, text).unwrap().source.warnings[0].contains("only 1. Ra6"), "{text}");
    }
}

#[test]
fn what_cannot_be_read_is_an_error_and_what_cannot_be_played_is_not() {
    assert_eq!(read(FEN, "1.Ra6 bxa6 2.b8"), "a1a6 b7a6 !b8");
    assert_eq!(read(FEN, "1.Qa6 bxa6 2.b7#"), "!Qa6");
    assert_eq!(read(FEN, "1.Ra6 bxa6 2.b7# Ka7"), "a1a6 b7a6 b6b7 !Ka7");
    for (text, cause) in [
        ("1.Xq9 bxa6 2.b7#", "half-move 1 of the solution: \"Xq9\" is not a move"),
        ("1.Ra6 bxa6 2.b9#", "half-move 3"),
        ("1.R-R6 PxR 2.P-N7", "half-move 1"),
        ("1.Ra8 bxa6 2.Dg7#", "half-move 3"),
        ("1.Ra6 (zugzwang", "\"(zugzwang\" is not a move"),
        ("see page 12", "\"see\" is not a move"),
        ("1.Ta6 bxa6 2.b7#", "--language"),
    ] {
        let error = puzzle(FEN, text).unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
    let two_rooks = "7k/8/6K1/8/8/8/8/R4R2 w - - 0 1";
    assert!(read(two_rooks, "Rc1").contains("ambiguous"));
    // In French, R is the king.
    let french = "k7/8/PK6/8/8/8/7p/1R3B2 w - - 0 1";
    assert!(puzzle(french, "1.Rc7").unwrap().source.warnings[0].contains("--language fr"));
}

#[test]
fn other_languages_are_read_when_named() {
    let fen = "7k/P7/8/8/8/8/8/KQRBN3 w - - 0 1";
    for (language, text) in [
        ("de", "1.Kb2 Kg8 2.Da1 (Drohung) Kf8 3.Tc2 Kg8 4.Le2 Kh8 5.Sd3 Kh7 6.a8=D"),
        ("French", "1.Rb2 Rg8 2.Da1 Rf8 3.Tc2 Rg8 4.Fe2 Rh8 5.Cd3 Rh7 6.a8D"),
        ("nl", "1.Ka1-b2 Kg8 2.Da1 Kf8 3.Tc2 Kg8 4.Le2 Kh8 5.Pd3 Kh7 6.a8D"),
        ("cs", "1.Kb2 Kg8 2.Da1 Kf8 3.Vc2 Kg8 4.Se2 Kh8 5.Jd3 Kh7 6.a8D"),
        ("ru", "1.Крb2 Kpg8 2.Фа1 Крf8 3.Лс2 Крg8 4.Се2 Крh8 5.Кd3 Крh7 6.a8Ф"),
    ] {
        let english = language.parse::<Language>().unwrap().translate(text);
        assert_eq!(read(fen, &english), "a1b2 h8g8 b1a1 g8f8 c1c2 f8g8 d1e2 g8h8 e1d3 h8h7 a7a8q");
        assert!(read(fen, text).contains("--language"), "{text}");
    }
    assert!("tlh".parse::<Language>().unwrap_err().contains("de, es"));
}

fn long_algebraic(position: &Position, m: Move, letters: [&str; 6], capture: &str) -> String {
    if m.kind() == MoveKind::Castle {
        return position.san(m).replace('O', "0");
    }
    let letter = |role: Role| letters[role as usize - 1];
    let sign = if position.is_capture(m) { capture } else { "-" };
    let promotion = m.promotion().map(|role| format!("={}", letter(role))).unwrap_or_default();
    format!("{}{}{sign}{}{promotion}", letter(position.role_of(m.from())), m.from(), m.to())
}

#[test]
fn random_games_read_back_from_every_notation() {
    let mut rng = fastrand::Rng::with_seed(19);
    for _ in 0..300 {
        let start =
            Position::random(Board::Standard, rng.usize(2..24), &mut |end| rng.usize(..end));
        let (mut position, mut line, mut text) = (start, Vec::new(), String::new());
        let capture = rng.choice(["x", "*", ":", "×"]).unwrap();
        let style = rng.u8(..4);
        while let Some(m) = rng.choice(position.legal_moves()).filter(|_| line.len() < 30) {
            let number = (line.len() + usize::from(start.turn() == Color::Black)) / 2 + 1;
            if position.turn() == Color::White {
                text += &format!("{number}.");
            } else if line.is_empty() || rng.bool() {
                text += &format!("{number}…");
            }
            text += &match style {
                0 => long_algebraic(&position, m, ["", "S", "B", "R", "Q", "K"], capture),
                1 => long_algebraic(&position, m, ["♙", "♘", "♗", "♖", "♕", "♔"], capture),
                2 => position.san(m).replace('x', capture).replace('N', "♞").replace('=', ""),
                _ => position.san(m).replace('x', "").replace('+', "†"),
            };
            text += rng.choice([" ", "! ", " !? ", ", ", " (forced) ", " N "]).unwrap();
            line.push(m);
            position = position.play(m);
        }
        assert_eq!(
            read(&start.fen(), &text),
            start.uci_line(&line).join(" "),
            "{} {text}",
            start.fen()
        );
    }
}
