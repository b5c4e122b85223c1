//! A composer's test as text, JSON, PGN and HTML.

mod heading;
mod html;
mod json;
mod magazine;
mod notation;
mod pgn;
mod popeye_page;
mod rows;
mod text;
mod verdict;

use deepmate_model::analysis::Analysis;
pub use {
    heading::Heading,
    json::Json,
    notation::{numbered, san_line, uci_line},
    popeye_page::PopeyePage,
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
}
