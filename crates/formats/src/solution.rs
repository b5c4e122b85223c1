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

use deepmate_board::{Game, Position};
use deepmate_model::{analysis::Analysis, solution::Solution};
pub use {
    heading::Heading,
    json::Json,
    notation::{Letters, numbered, san_line, uci_line},
    popeye_page::PopeyePage,
    verdict::{headline, solutions, soundness},
};

/// Stands near the start of every PGN and HTML export.
pub const EXPORT_MARK: &str = "deepmate composer's test";

/// An analysis, and how to print it. Each form is written as it is made, in little memory.
#[derive(Clone)]
pub struct Export<'a> {
    pub analysis: &'a Analysis,
    pub heading: Heading,
    pub letters: Letters,
    /// Print the defences that parry no threat too.
    pub all_defences: bool,
}

impl<'a> Export<'a> {
    pub fn new(analysis: &'a Analysis, heading: Heading) -> Export<'a> {
        Export { analysis, heading, letters: Letters::default(), all_defences: false }
    }
}

/// The set play, the tries and then the keys, each block followed by an empty line. Defences that
/// parry no threat are left out unless `all_defences` is set.
pub fn tree(root: &Position, solution: &Solution, all_defences: bool) -> String {
    let analysis = Analysis::from_solution((*root).into(), solution);
    Export { all_defences, ..Export::new(&analysis, Heading::default()) }.tree().to_string()
}

/// The soundness and the duals in words, and what is missing if the test was cut short.
pub fn verdict(solution: &Solution) -> String {
    soundness(&Analysis::from_solution(Position::initial().into(), solution))
}

pub fn json(root: &Position, solution: &Solution) -> serde_json::Value {
    let analysis = Analysis::from_solution((*root).into(), solution);
    serde_json::to_value(Json(&analysis)).expect("every key is a string")
}

pub fn pgn(game: &Game, solution: &Solution, title: Option<&str>) -> String {
    let analysis = Analysis::from_solution(game.clone(), solution);
    Export::new(&analysis, Heading::titled(title)).pgn().to_string()
}

pub fn html(game: &Game, solution: &Solution, title: Option<&str>) -> String {
    let analysis = Analysis::from_solution(game.clone(), solution);
    Export::new(&analysis, Heading::titled(title)).html().to_string()
}
