//! No damaged file makes a parser panic, and whatever is read can be written and read back.
//! `MUTATIONS=1000000` makes it a long run.

use std::io::Cursor;

use deepmate_board::{Board, Rules};
use deepmate_formats::{
    read::{Language, Reader, read_argument},
    resume::Piece,
    write::results::{Format, Row},
};
use deepmate_model::{Answer, Problem, Source};
use fastrand::Rng;

const SEEDS: [&[u8]; 13] = [
    include_bytes!("../../../tests/files/problems.epd"),
    include_bytes!("../../../tests/files/puzzles.csv"),
    include_bytes!("../../../tests/files/games.pgn"),
    include_bytes!("../../../tests/files/problems.inp"),
    include_bytes!("../../../tests/files/puzzles.csv.zst"),
    include_bytes!("../../../tests/files/results-v1.jsonl"),
    include_bytes!("../../../tests/files/results-v1.csv"),
    include_bytes!("../../../tests/files/results-v1.epd"),
    "One\nkbK5/pp6/1P6/8/8/8/8/R7 w - -\nMate in 2\n1...Bc7 2.♖a1×a7‡ 1.Ra5? a6! 1.Ra6! (zz) B~ 2.R:a7# 1…ba/Bc7, Bd6 2.b7 mate\n"
        .as_bytes(),
    "FEN,Solution\n8/5P1k/5K2/8/8/8/8/8 w - -,\"1.f7-f8(R) Крh6\n2.Лh8X 1-0\"\n".as_bytes(),
    b"Note,FEN,Moves\n\"a\n<p>\",kbK5/pp6/1P6/8/8/8/8/R7 w - -,a1a6 b7a6 b6b7\n\"b\nc,8/5P1k/5K2/8/8/8/8/8 w - -,\n\",8/5P1k/5K2/8/8/8/8/8 w - -,f8 = R\n",
    b"https://lichess.org/analysis/standard/kbK5/pp6/1P6/8/8/8/8/R7_w_-_-_0_1?color=white#0",
    b"x;kqN/1R1/2K w - - 99 4294967295;b2b3 a3a2;2\n",
];
const SPLINTERS: &str = "\"|\"\"|;|,|\t|\n|\r|\0| |{|}|(|)|[|]|\\|$|#|#-|/|é|…|“|”|\u{a0}|\u{feff}|%ff|0-0|1-0|*|1.|\
    99999999999|-32768|dm |hmvc |moves |Twin |Zero |Move |Exchange a1 a1|Add |Option EnPassant |Forsyth |\
    [FEN \"|[Stipulation \"|FEN|Turn|version|verdict|♞|×|（|）| = |Кр|~|1...|2.| or |=Q|e.p.|\\\"|\"]|”]|Variant|\u{1f}\u{8b}";

fn mutate(rng: &mut Rng) -> Vec<u8> {
    let splinters: Vec<_> = SPLINTERS.split('|').collect();
    let mut bytes = rng.choice(SEEDS).unwrap().to_vec();
    for _ in 0..rng.usize(1..8) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.choice([0, 0, 1, 1, 5, 40, 400]).unwrap()).min(bytes.len());
        let donor = rng.choice(SEEDS).unwrap();
        let insert = match rng.u8(..4) {
            0 => Vec::new(),
            1 => vec![rng.u8(..)],
            2 => {
                donor.iter().skip(rng.usize(..donor.len())).take(rng.usize(..80)).copied().collect()
            }
            _ => {
                rng.choice(&splinters).unwrap().repeat(rng.choice([1, 1, 1, 2, 40]).unwrap()).into()
            }
        };
        bytes.splice(start..end, insert);
    }
    bytes
}

/// Returns how many positions were read.
fn exercise(bytes: &[u8], board: Board, format: Format) -> usize {
    let _ = read_argument(&String::from_utf8_lossy(bytes)).puzzle(board, None);
    Piece::read(format, &mut &bytes[..]).unwrap();
    let Ok(reader) = Reader::new(Cursor::new(bytes.to_vec()), Default::default(), false) else {
        return 0;
    };
    let columns = reader.columns().map(<[_]>::to_vec);
    let mut positions = 0;
    for record in reader.flatten() {
        let mut russian = record.clone();
        russian.translate("ru".parse::<Language>().unwrap());
        let _ = russian.puzzle(board, None);
        let puzzle = record.puzzle(board, None);
        let source = Source {
            line: record.line,
            id: record.id.clone(),
            fields: record.fields.clone(),
            ..Source::default()
        };
        let problem = puzzle.as_ref().map(|puzzle| Problem::new(puzzle.game.clone(), Rules::Game));
        let solved = problem.map(|problem| (Answer::unsearched(&problem), problem));
        let row = match &solved {
            Ok((answer, problem)) => {
                Row { solved: Ok((problem, answer)), ..Row::of_error(&source, "") }
            }
            Err(cause) => Row::of_error(&source, cause),
        };
        let expected = (
            solved.as_ref().map_or("error", |(answer, _)| answer.verdict.name()),
            puzzle.is_ok(),
            None,
            None,
        );
        let written = row.encode(format, columns.is_some());
        let Piece::Whole(stored, length) = Piece::read(format, &mut written.as_slice()).unwrap()
        else {
            panic!("cannot read back {}", String::from_utf8_lossy(&written));
        };
        assert_eq!(
            (
                stored.verdict(),
                stored.get("fen").is_some(),
                stored.get("stated"),
                stored.get("audit")
            ),
            expected
        );
        assert_eq!(length, written.len() as u64);
        if let Ok(puzzle) = &puzzle {
            let file = [Row::header(format, columns.as_deref()), written].concat();
            let text = String::from_utf8_lossy(&file).into_owned();
            let again = Reader::new(Cursor::new(file), Default::default(), true).expect(&text);
            let [again] = &again.map(Result::unwrap).collect::<Vec<_>>()[..] else {
                panic!("{text}")
            };
            assert_eq!(again.puzzle(board, None).expect(&text).game.fen(), puzzle.game.fen());
        }
        positions += usize::from(puzzle.is_ok());
    }
    positions
}

#[test]
fn mutated_files_never_panic() {
    let count = std::env::var("MUTATIONS").map_or(3000, |count| count.parse().unwrap());
    let mut rng = Rng::with_seed(1850);
    let mut positions = 0;
    for _ in 0..count {
        let bytes = mutate(&mut rng);
        let board = if rng.u8(..8) == 0 { Board::Mini } else { Board::Standard };
        let format = rng.choice([Format::Json, Format::Epd, Format::Csv, Format::Pgn]).unwrap();
        positions += std::panic::catch_unwind(|| exercise(&bytes, board, format))
            .unwrap_or_else(|_| panic!("as {format:?}: {}", bytes.escape_ascii()));
    }
    assert!(positions > count / 2, "the mutations leave too little to read");
}

/// A parser that looked at the rest of the line for each mark would take minutes here.
#[test]
fn long_runs_of_one_mark_end() {
    const FEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - -";
    let starts = [
        format!("FEN,Solution\n{FEN},1.Ra6"),
        format!("{FEN} id \""),
        format!("[FEN \"{FEN}\"]\n[Event \""),
    ];
    for start in starts {
        for mark in ["\t", " ", "(", "!", "”", "\\", "1."] {
            let file = start.clone() + &mark.repeat(200_000 / mark.len());
            let records = Reader::new(Cursor::new(file), Default::default(), false)
                .unwrap()
                .map(Result::unwrap);
            assert_eq!(
                records
                    .map(|record| record.puzzle(Board::Standard, None))
                    .collect::<Vec<_>>()
                    .len(),
                1
            );
        }
    }
}
