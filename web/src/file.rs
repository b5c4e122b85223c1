//! A file that was dropped on the page, as a form for each of its positions.

use std::{
    iter,
    time::{Duration, Instant},
};

use deepmate_api::{Board, Options, Problem, Reader, Record};
use serde_json::{Value, json};

use crate::{
    form::{Fields, MOST_POSITIONS, filled},
    http::Refusal,
};

/// Packed, and unpacked too.
pub(crate) const MOST_FILE_MB: usize = 8;
/// Twins repeat their headings, so a list may be larger than its file.
const MOST_LIST_BYTES: usize = 2 << 20;
/// A thousand games take a tenth of this.
const READING_TIME: Duration = Duration::from_millis(1500);

/// The `query` may name the file's encoding and language.
pub(crate) fn entries(packed: &[u8], query: &str) -> Result<Value, Refusal> {
    let mut options = Options::new();
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        options = match (&*name, filled(&value)) {
            ("encoding", Some(label)) => options.encoding(label)?,
            ("language", Some(code)) => options.language(code)?,
            _ => options,
        };
    }
    let deadline = Instant::now() + READING_TIME;
    let mut reader = Reader::bounded(packed.into(), MOST_FILE_MB, READING_TIME, &options)?;
    let (mut entries, mut bytes, mut has_more) = (Vec::new(), 0, false);
    for record in iter::from_fn(|| reader.next_record()) {
        has_more =
            entries.len() == MOST_POSITIONS || bytes > MOST_LIST_BYTES || Instant::now() > deadline;
        if has_more {
            break;
        }
        let entry = match record {
            Ok(record) => entry(record, &options),
            Err(error) => json!({ "title": "The rest", "error": error.to_string() }),
        };
        bytes += entry.to_string().len();
        entries.push(entry);
    }
    let mut warnings: Vec<_> =
        reader.take_warnings().iter().map(|(line, text)| format!("line {line}: {text}")).collect();
    if has_more && entries.len() < MOST_POSITIONS {
        warnings.insert(
            0,
            format!(
                "The list has reached its limit of {} MB, or of {READING_TIME:?} of reading.",
                MOST_LIST_BYTES >> 20
            ),
        );
    }
    Ok(json!({ "entries": entries, "warnings": warnings, "has_more": has_more }))
}

fn entry(record: Record, options: &Options) -> Value {
    let on_small_board = || record.clone().under(&options.clone().board(Board::Mini)).problem();
    match record.clone().problem().or_else(|error| on_small_board().map_err(|_| error)) {
        Ok(problem) if problem.is_post_key() && problem.stipulation().is_some() => {
            let line = problem.line().unwrap_or(0);
            json!({ "title": title(&problem), "error": format!("line {line}: play after the key is not on this page: use deepmate solve") })
        }
        Ok(problem) => json!({
            "title": title(&problem), "form": Fields::of(&problem), "warnings": problem.warnings(), "is_no_mate": problem.is_skipped(),
        }),
        Err(error) => {
            let title =
                error.id().map_or(format!("Line {}", error.line().unwrap_or(0)), String::from);
            json!({ "title": title, "error": error.to_string() })
        }
    }
}

fn title(problem: &Problem) -> String {
    let field = |name: &str| {
        let found = problem.fields().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value).filter(|&value| value != "?")
    };
    let players = field("White").zip(field("Black")).map(|(one, other)| format!("{one} - {other}"));
    let name = problem.id().or(field("Author")).map(String::from);
    players.or(name).unwrap_or(format!("Line {}", problem.line().unwrap_or(0)))
}
