//! What the page's form asks for.

use std::time::Duration;

use deepmate_board::{Board, Fen, FenError};
use deepmate_model::{Distance, Goal, MAX_MATE, Problem};
use serde::Deserialize;

use crate::handle::JobOptions;

const LONGEST_TIME: Duration = Duration::from_secs(365 * 24 * 3600);

/// As they were typed. An empty field means the default.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Fields {
    fen: String,
    moves: String,
    board: String,
    rules: String,
    goal: String,
    mate: String,
    time: String,
}

pub(super) struct Form {
    pub problem: Problem,
    pub options: JobOptions,
    pub warnings: Vec<String>,
}

impl Form {
    pub fn read(body: &[u8]) -> Result<Form, String> {
        let fields: Fields =
            serde_json::from_slice(body).map_err(|error| format!("unreadable form: {error}"))?;
        let board = filled(&fields.board).map_or(Ok(Board::Standard), str::parse)?;
        let fen = Fen::parse(&fields.fen, board).map_err(|error| match error {
            FenError::NeedsMiniBoard => "the FEN has 3 ranks: choose the 3x3 board".into(),
            error => error.to_string(),
        })?;
        let mut game = fen.game();
        // Move numbers may stand alone or before their move: `1. e4 1...e5`.
        let words = fields.moves.split_whitespace().filter_map(|word| word.rsplit('.').next());
        for (number, word) in (1..).zip(words.filter(|word| !word.is_empty())) {
            game.push_text(word).map_err(|error| format!("half-move {number}: {error}"))?;
        }
        let usual_rules = if game.moves().is_empty() { "problem" } else { "game" };
        let mut problem = Problem::new(game, filled(&fields.rules).unwrap_or(usual_rules).parse()?);
        problem.limit = filled(&fields.mate).map(limit).transpose()?;
        problem.goal = match filled(&fields.goal) {
            None | Some("shortest") => Goal::Shortest,
            Some("any") => Goal::Any,
            Some("all-keys") => Goal::AllKeys,
            Some(text) => Err(format!("unknown goal {text:?}: use shortest, any or all-keys"))?,
        };
        let time = filled(&fields.time).map(time).transpose()?;
        let warnings = fen.warnings.iter().map(ToString::to_string).collect();
        Ok(Form { problem, options: JobOptions { time, want_proof: true }, warnings })
    }
}

fn filled(field: &str) -> Option<&str> {
    Some(field.trim()).filter(|text| !text.is_empty())
}

fn limit(text: &str) -> Result<Distance, String> {
    let limit = text.parse().ok().filter(|limit| (1..=MAX_MATE).contains(limit));
    limit.ok_or_else(|| format!("the limit is {text:?}, but must be 1 to {MAX_MATE} moves"))
}

/// A bare number is seconds.
fn time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let time = seconds.or_else(|| humantime::parse_duration(text).ok());
    time.filter(|time| (Duration::from_millis(1)..=LONGEST_TIME).contains(time)).ok_or_else(|| {
        format!("the time is {text:?}, but must be like 500ms, 10s or 2h, and at most a year")
    })
}
