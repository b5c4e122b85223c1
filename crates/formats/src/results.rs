//! Writing results as JSON lines, EPD, CSV or PGN, and reading them back to resume.

mod analysis;
mod audit;
pub(crate) mod csv;
mod epd;
mod json;
mod pgn;
mod progress;
mod stored;

use std::borrow::Cow;

pub use analysis::Analysed;
pub use audit::faults;
use deepmate_board::{Game, Move, Rules};
use deepmate_model::{
    Distance,
    audit::{Audit, Soundness},
};
pub use progress::{Attainment, MORE_SOLUTIONS, STOPPED};
pub use stored::{Piece, Stored};

use crate::{
    facts::Facts,
    input::Record,
    stated::{Check, Stated},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Json,
    Epd,
    Csv,
    Pgn,
}

/// What there is to say of a position beside its answer.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub stated: Option<(Stated, Check)>,
    pub audit: Option<Audit>,
    /// The mate under problem rules, where a draw makes it longer or impossible in a game.
    pub mate_as_problem: Option<Distance>,
    /// All of the above that needs attention, in words.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// What was asked that the result depends on and does not show. Resuming compares it.
    pub asked: Vec<String>,
    /// More fields for JSON.
    pub more: serde_json::Map<String, serde_json::Value>,
}

/// The note of a result for which nothing was done.
pub const NOT_SEARCHED: &str = "not searched, since its themes name no mate; --mate N searches it";

impl Remarks {
    pub fn not_searched() -> Remarks {
        let more = [("searched".into(), false.into())].into_iter().collect();
        Remarks { notes: vec![NOT_SEARCHED.into()], more, ..Remarks::default() }
    }
}

/// One result.
pub struct Row<'a> {
    pub record: &'a Record,
    pub facts: Facts,
    /// The game that was solved, its rules and the mating line; `None` for bad input.
    pub solved: Option<(&'a Game, Rules, &'a [Move])>,
    pub remarks: &'a Remarks,
}

impl Row<'_> {
    fn stated_check(&self) -> Option<&'static str> {
        self.remarks.stated.map(|(_, check)| check.name())
    }

    fn soundness(&self) -> Option<&'static str> {
        self.remarks.audit.as_ref().map(Audit::soundness).map(Soundness::name)
    }

    fn asked(&self) -> Option<String> {
        Some(self.remarks.asked.join(", ")).filter(|asked| !asked.is_empty())
    }

    fn notes(&self) -> Option<String> {
        let all = self.facts.ending.iter().chain(&self.remarks.notes).chain(&self.remarks.warnings);
        Some(all.map(String::as_str).collect::<Vec<_>>().join(" | ")).filter(|all| !all.is_empty())
    }
}

/// A format, together with the input's columns if it has any.
#[derive(Clone, Debug)]
pub struct Layout {
    pub format: Format,
    pub columns: Option<Vec<String>>,
}

impl Layout {
    /// What a file starts with.
    pub fn header(&self) -> Vec<u8> {
        match self.format {
            Format::Csv => csv::header(self.columns.as_deref()),
            _ => Vec::new(),
        }
    }

    /// A whole record, with its line end.
    pub fn encode(&self, row: &Row) -> Vec<u8> {
        self.encode_analysed(row, None)
    }

    pub fn encode_analysed(&self, row: &Row, analysed: Option<Analysed>) -> Vec<u8> {
        match self.format {
            Format::Json => json::encode(row, analysed),
            Format::Epd => epd::encode(row, analysed).into_bytes(),
            Format::Csv => csv::encode(row, analysed, self.columns.as_deref()),
            Format::Pgn => pgn::encode(row, analysed).into_bytes(),
        }
    }
}

/// A user's text without line breaks, or codes that a terminal would obey.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}

/// A user's text as it may stand between quotes in EPD and PGN.
fn escaped(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('"', "\\\"")
}

/// A field's name as an EPD opcode or a PGN tag may be spelled.
fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}
