//! A composer's test as text, JSON, PGN and HTML.

mod heading;
mod html;
mod json;
mod magazine;
mod notation;
mod pgn;
mod popeye_page;
mod rows;
mod statement;
mod text;
mod verdict;

use deepmate_board::Color;
use deepmate_model::analysis::Analysis;
pub use {
    heading::Heading,
    json::Json,
    notation::{numbered, san_line, uci_line},
    statement::{line_of, statement},
    verdict::{headline, solutions, soundness},
};

use crate::notation::Pieces;

/// Stands near the start of every PGN and HTML export.
pub const EXPORT_MARK: &str = "deepmate composer's test";
pub const BOARD_SCRIPT: &str = include_str!("solution/board.js");
pub const BOARD_STYLE: &str = include_str!("solution/board.css");

/// An analysis, and how to print it. Each form is written as it is made, in little memory.
#[derive(Clone)]
pub struct Export<'a> {
    pub analysis: &'a Analysis,
    pub heading: Heading,
    pub pieces: Pieces,
    /// Print the defences that parry no threat too.
    pub all_defences: bool,
}

impl<'a> Export<'a> {
    pub fn new(analysis: &'a Analysis, heading: Heading) -> Export<'a> {
        Export { analysis, heading, pieces: Pieces::default(), all_defences: false }
    }

    /// `(3+4)`.
    fn count_of_men(&self) -> String {
        let count = |color| self.analysis.root().men_of(color).count();
        format!("({}+{})", count(Color::White), count(Color::Black))
    }

    /// The verdict, and on a line of its own the statement of a direct mate.
    pub fn conclusion(&self) -> String {
        let statement = statement(self.analysis, self.pieces).map(|text| format!("\n{text}"));
        soundness(self.analysis, self.pieces) + &statement.unwrap_or_default()
    }
}
