//! A file that was dropped on the page, as a form for each of its positions.

use std::io::Cursor;

use axum::body::Bytes;
use deepmate_board::Board;
use deepmate_formats::{
    input::{InputError, Puzzle, Reader, Record},
    stated::Stated,
};
use deepmate_model::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::form::{Fields, MOST_POSITIONS, named, usual_rules};

/// The fields of the form that say how a file is read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Asked {
    encoding: String,
    language: String,
}

pub(super) fn entries(bytes: Bytes, asked: &Asked) -> Result<Value, String> {
    let encoding = named("encoding", &asked.encoding)?.unwrap_or_default();
    let language = named("language", &asked.language)?;
    let reader = Reader::of_file(Cursor::new(bytes), encoding);
    let mut reader = reader.map_err(|error| error.to_string())?;
    let entry = |record: Result<Record, InputError>| match record {
        Ok(mut record) => {
            language.inspect(|&language| record.translate(language));
            entry(&record)
        }
        Err(error) => json!({ "title": "The rest", "error": error.to_string() }),
    };
    let entries: Value = reader.by_ref().take(MOST_POSITIONS).map(entry).collect();
    let warning = |(line, text)| format!("line {line}: {text}");
    let warnings: Vec<_> = reader.take_warnings().into_iter().map(warning).collect();
    Ok(json!({ "entries": entries, "warnings": warnings, "has_more": reader.next().is_some() }))
}

fn entry(record: &Record) -> Value {
    let field = |name: &str| {
        let found = record.fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.clone()).filter(|value| value != "?")
    };
    let players = field("White").zip(field("Black")).map(|(one, other)| format!("{one} - {other}"));
    let title = players.or(record.id.clone()).or(field("Author"));
    let title = title.unwrap_or(format!("Line {}", record.line));
    match form(record) {
        Ok((form, Puzzle { warnings, is_no_mate, .. })) => {
            json!({ "title": title, "form": form, "warnings": warnings, "is_no_mate": is_no_mate })
        }
        Err(cause) => json!({ "title": title, "error": format!("line {}: {cause}", record.line) }),
    }
}

fn form(record: &Record) -> Result<(Fields, Puzzle), String> {
    let read = |board| record.any_puzzle(board, None);
    let puzzle = read(Board::Standard).or_else(|cause| read(Board::Mini).map_err(|_| cause))?;
    let (stipulation, asked) =
        (record.stipulation().map(|it| it.to_string()), record.instructions());
    if asked.is_key_played && stipulation.is_some() {
        return Err("play after the key is not on this page: use deepmate solve".into());
    }
    let (limit, rules) = (puzzle.stated.and_then(Stated::limit), usual_rules(&puzzle.game));
    let problem = Problem { limit, ..Problem::new(puzzle.game.clone(), rules) };
    let mut form = Fields::of(&problem, stipulation.as_deref());
    form.intended =
        asked.intended.or(puzzle.intended).map(|count| count.to_string()).unwrap_or_default();
    if asked.is_composed {
        form.goal = "test".into();
    }
    Ok((form, puzzle))
}
