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
    for ply in &audit.plies {
        let played = numbered_line(&game, &[ply.played]);
        let list = |moves: &[Move]| {
            moves.iter().map(|&m| game.position().san(m)).collect::<Vec<_>>().join(", ")
        };
        faults.extend(match &ply.finding {
            finding if finding.soundness() == Soundness::Sound => None,
            Finding::Quickest { mate, rivals } => Some(format!(
                "cooked: {played} is not the only mate in {mate}: also {}",
                list(rivals)
            )),
            Finding::NotQuickest { mate, better } => {
                Some(format!("wrong: {played} misses the mate in {mate} by {}", list(better)))
            }
            Finding::NoMate { within } => {
                Some(format!("wrong: {played} forces no mate in {within}"))
            }
            _ => Some(format!("open: the search stopped before {played} was judged")),
        });
        game.push(ply.played);
    }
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    others: Vec<String>,
}

pub fn plies(mut position: Position, audit: &Audit) -> Vec<JsonPly> {
    let mut plies = Vec::with_capacity(audit.plies.len() + 1);
    for ply in &audit.plies {
        let (quickest, mate, others) = match &ply.finding {
            Finding::Quickest { mate, rivals } => (Some(true), Some(*mate), rivals.as_slice()),
            Finding::NotQuickest { mate, better } => (Some(false), Some(*mate), better.as_slice()),
            Finding::NoMate { .. } => (Some(false), None, &[][..]),
            Finding::Defence | Finding::Open => (None, None, &[][..]),
        };
        plies.push(JsonPly {
            r#move: position.uci(ply.played),
            legal: true,
            quickest,
            only: quickest.map(|quickest| quickest && others.is_empty()),
            mate,
            others: position.uci_line(others),
        });
        position = position.play(ply.played);
    }
    plies.extend(audit.illegal.clone().map(|word| JsonPly { r#move: word, ..JsonPly::default() }));
    plies
}
