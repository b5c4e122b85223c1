//! Reading a text, and saying what was read.
#![allow(dead_code)] // Each test file uses its own part.

use std::io::Cursor;

use deepmate_board::Board;
use deepmate_formats::read::{InputError, Reader};

pub const MEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7";
pub const FEN: &str = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1";

pub fn reader(bytes: impl Into<Vec<u8>>) -> Result<Reader, InputError> {
    Reader::new(Cursor::new(bytes.into()), Default::default(), true)
}

/// Each record as `FEN #stated [id] +plies of solution`, or as `line: cause`.
pub fn read(bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let reader = match reader(bytes) {
        Ok(reader) => reader,
        Err(error) => return vec![error.to_string()],
    };
    let describe = |record: deepmate_formats::read::Record| match record
        .puzzle(Board::Standard, None)
    {
        Ok(puzzle) => {
            let mut text = puzzle.game.fen();
            text.extend(puzzle.stated.map(|stated| format!(" #{}", stated.mate)));
            text.extend(record.id.map(|id| format!(" [{id}]")));
            text.extend(
                Some(puzzle.solution_moves().len()).filter(|&n| n > 0).map(|n| format!(" +{n}")),
            );
            text
        }
        Err(cause) => format!("{}: {cause}", record.line),
    };
    reader.map(|record| record.map_or_else(|error| error.to_string(), describe)).collect()
}

/// In both texts, `@` stands for the whole FEN and `~` for its placement.
#[track_caller]
pub fn check(input: &str, expected: &[&str]) {
    let fill = |text: &str| text.replace('@', FEN).replace('~', MEN);
    let found = read(fill(input));
    let is_same = |(found, expected): (&String, &&str)| match expected.strip_suffix("...") {
        Some(start) => found.starts_with(start),
        None => *found == fill(expected),
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_same),
        "{input:?} gave {found:#?}"
    );
}
