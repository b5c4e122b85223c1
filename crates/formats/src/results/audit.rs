//! A puzzle's audit in words and as JSON.

use deepmate_board::{Game, Move, Position};
use deepmate_model::{
    Distance,
    audit::{Audit, Finding, Soundness},
};
use serde::Serialize;

use crate::facts::numbered_line;

/// What is wrong with a solution that starts at the end of `game`: a sentence for each fault.
pub fn faults(game: &Game, audit: &Audit) -> Vec<String> {
    if audit.soundness() == Soundness::Sound {
        return Vec::new();
    }
    let mut game = Game::new(*game.position(), game.move_number());
    let mut faults = Vec::new();
    let mut open = Vec::new();
    for ply in &audit.plies {
        let played = numbered_line(&game, &[ply.played]);
        let san = |m: &Move| game.position().san(*m);
        faults.extend(match &ply.finding {
            finding if finding.soundness() == Soundness::Sound => None,
            Finding::Quickest { mate, rival: Some(rival) } => Some(format!(
                "cooked: {played} is not the only mate in {mate}: also {}",
                san(rival)
            )),
            Finding::NotQuickest { mate, better } => {
                Some(format!("wrong: {played} misses the mate in {mate} by {}", san(better)))
            }
            Finding::NoMate { within } => {
                Some(format!("wrong: {played} forces no mate in {within}"))
            }
            _ => {
                open.push(played);
                None
            }
        });
        game.push(ply.played);
    }
    faults.extend(match open.as_slice() {
        [] => None,
        [played] => Some(format!("open: the search stopped before {played} was judged")),
        [first, .., last] => Some(format!(
            "open: the search stopped before {} moves from {first} to {last} were judged",
            open.len()
        )),
    });
    if let Some(word) = &audit.illegal {
        let place = audit.plies.len() + 1;
        faults.push(format!(
            "wrong: half-move {place} of the solution, {word:?}, is not a legal move"
        ));
    } else if audit.ends_early {
        faults.push("wrong: the solution does not end in mate".into());
    }
    faults
}

#[derive(Default, Serialize)]
pub struct JsonPly {
    r#move: String,
    legal: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    quickest: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mate: Option<Distance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<String>,
}

pub fn plies(mut position: Position, audit: &Audit) -> Vec<JsonPly> {
    let mut plies = Vec::with_capacity(audit.plies.len() + 1);
    for ply in &audit.plies {
        let (quickest, mate, other) = match &ply.finding {
            Finding::Quickest { mate, rival } => (Some(true), Some(*mate), *rival),
            Finding::NotQuickest { mate, better } => (Some(false), Some(*mate), Some(*better)),
            Finding::NoMate { .. } => (Some(false), None, None),
            Finding::Defence | Finding::Open => (None, None, None),
        };
        plies.push(JsonPly {
            r#move: position.uci(ply.played),
            legal: true,
            quickest,
            only: quickest.map(|quickest| quickest && other.is_none()),
            mate,
            other: other.map(|m| position.uci(m)),
        });
        position = position.play(ply.played);
    }
    plies.extend(audit.illegal.clone().map(|word| JsonPly { r#move: word, ..JsonPly::default() }));
    plies
}
