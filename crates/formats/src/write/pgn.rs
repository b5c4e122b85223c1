//! Writing PGN.

use std::fmt::{self, Write};

use deepmate_board::Color;

use crate::notation::one_line;

const LINE_WIDTH: usize = 79;

/// The tags that every game has before its result, with the values for what is not known.
pub const ROSTER: [(&str, &str); 6] = [
    ("Event", "?"),
    ("Site", "?"),
    ("Date", "????.??.??"),
    ("Round", "?"),
    ("White", "?"),
    ("Black", "?"),
];

/// Writes one game as it is made: its tags, and then its movetext in lines of the usual width.
pub struct Writer<W> {
    out: W,
    width: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(
        mut out: W,
        tags: impl IntoIterator<Item = (impl fmt::Display, impl AsRef<str>)>,
    ) -> Result<Writer<W>, fmt::Error> {
        for (name, value) in tags {
            writeln!(out, "[{name} \"{}\"]", escaped(value.as_ref()))?;
        }
        Ok(Writer { out, width: LINE_WIDTH })
    }

    /// Text that stays on one line.
    pub fn word(&mut self, word: &str) -> fmt::Result {
        let fits = self.width + 1 + word.len() <= LINE_WIDTH;
        self.width = word.len() + if fits { self.width + 1 } else { 0 };
        write!(self.out, "{}{word}", if fits { ' ' } else { '\n' })
    }

    pub fn words(&mut self, text: &str) -> fmt::Result {
        text.split_whitespace().try_for_each(|word| self.word(word))
    }

    pub fn end(&mut self, result: &str) -> fmt::Result {
        self.word(result)?;
        self.out.write_str("\n\n")
    }
}

/// A whole game, with an empty line after it.
pub fn game(
    tags: impl IntoIterator<Item = (impl fmt::Display, impl AsRef<str>)>,
    movetext: &str,
    result: &str,
) -> String {
    let mut text = String::new();
    let written =
        Writer::new(&mut text, tags).and_then(|mut it| it.words(movetext).and(it.end(result)));
    written.expect("a string takes any text");
    text
}

pub fn win_for(winner: Color) -> &'static str {
    winner.fold_wb("1-0", "0-1")
}

/// A user's text as it may stand between quotes.
pub(crate) fn escaped(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('"', "\\\"")
}
