//! A composer's test as text, JSON, PGN and HTML.

mod html;
mod json;
mod pgn;
mod rows;
mod text;

use deepmate_model::solution::{Cut, Solution, Soundness};
pub use html::html;
pub use json::json;
pub use pgn::pgn;
pub use text::tree;

/// Stands near the start of every PGN and HTML export.
pub const EXPORT_MARK: &str = "deepmate composer's test";

/// The soundness and the duals in words, and what is missing if the test was cut short.
pub fn verdict(solution: &Solution) -> String {
    let Solution { within, keys, all_keys, cut, .. } = solution;
    let short = keys.iter().filter(|key| key.distance.at_most < *within).count();
    let at_least = |is_whole: bool| if is_whole { "" } else { "at least " };
    let mut text = match solution.soundness() {
        Soundness::Sound => format!("Sound: one key mates in {within}"),
        Soundness::Cooked => {
            let shorter =
                if short > 0 { format!(", {short} of them sooner") } else { String::new() };
            let count = keys.len();
            format!("Cooked: {}{count} keys mate within {within}{shorter}", at_least(*all_keys))
        }
        Soundness::Short => {
            format!("Unsound: a short solution, {} instead of {within}", keys[0].distance)
        }
        Soundness::NoSolution => format!("Unsound: no solution in {within}"),
        Soundness::Unknown => "Soundness unknown".into(),
    };
    match (solution.duals(), at_least(cut.is_none())) {
        (0, _) if cut.is_some() || keys.is_empty() => {}
        (0, _) => text += "; no duals",
        (1, at_least) => text += &format!("; {at_least}1 variation has a dual"),
        (duals, at_least) => text += &format!("; {at_least}{duals} variations have duals"),
    }
    text + &match cut {
        None => ".".into(),
        Some(_) if !all_keys => ". The search was stopped before all keys were known.".into(),
        Some(Cut::Stopped) => {
            ". The search was stopped: variations, tries and set play may be missing.".into()
        }
        Some(Cut::TooLarge(moves)) => {
            format!(". The tree is cut at its limit of {moves} moves: its deepest play is missing.")
        }
    }
}
