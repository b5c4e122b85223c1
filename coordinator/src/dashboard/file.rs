//! A file that was dropped on the page, as a form for each of its positions.

use std::{
    io::{self, Cursor, Read},
    time::{Duration, Instant},
};

use axum::body::Bytes;
use deepmate_board::Board;
use deepmate_formats::{
    input::{self, Puzzle, Reader, Record},
    stated::Stated,
};
use deepmate_model::Problem;
use serde::Deserialize;
use serde_json::{Value, json};

use super::form::{Fields, MOST_POSITIONS, named, usual_rules};

/// Packed, and unpacked too.
pub(super) const MOST_FILE_BYTES: usize = 8 << 20;
/// Twins repeat their headings, so a list may be larger than its file.
const MOST_LIST_BYTES: usize = 2 << 20;
/// A thousand games take a tenth of this.
const READING_TIME: Duration = Duration::from_millis(1500);

/// The fields of the form that say how a file is read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Asked {
    encoding: String,
    language: String,
}

pub(super) fn entries(packed: Bytes, asked: &Asked) -> Result<Value, String> {
    let encoding = named("encoding", &asked.encoding)?.unwrap_or_default();
    let language = named("language", &asked.language)?;
    let deadline = Instant::now() + READING_TIME;
    let source = Timed { bytes: Cursor::new(unpacked(packed)?), deadline };
    let mut reader = Reader::of_unpacked(source, encoding).map_err(|error| error.to_string())?;
    let (mut entries, mut bytes, mut has_more) = (Vec::new(), 0, false);
    for record in reader.by_ref() {
        has_more =
            entries.len() == MOST_POSITIONS || bytes > MOST_LIST_BYTES || Instant::now() > deadline;
        if has_more {
            break;
        }
        let entry = match record {
            Ok(mut record) => {
                language.inspect(|&language| record.translate(language));
                entry(&record)
            }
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

fn unpacked(packed: Bytes) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let read = input::unpack(Cursor::new(packed))
        .and_then(|plain| plain.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    match read.map_err(|error| error.to_string())? {
        ..=MOST_FILE_BYTES => Ok(bytes),
        _ => Err(format!(
            "it is larger than {} MB when unpacked: use deepmate solve",
            MOST_FILE_BYTES >> 20
        )),
    }
}

/// Ends a reading that is long within one record, or before the first.
struct Timed {
    bytes: Cursor<Vec<u8>>,
    deadline: Instant,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            let cause = format!("the page reads for at most {READING_TIME:?}: use deepmate solve");
            return Err(io::Error::other(cause));
        }
        self.bytes.read(buffer)
    }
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
