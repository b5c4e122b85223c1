//! Reading a result file back, as far as resuming needs.

use std::io::{self, BufRead, Read};

use deepmate_model::{Distance, stipulation::Stipulation};
use serde_json::{Map, Value};

use crate::{
    names::{ASKED, COLUMNS},
    read::{epd, json, pgn},
    write::results::{Format, RESULT_VERSION, asked::Shown},
};

const LONGEST_RECORD: u64 = 16 << 20;
/// What EPD and PGN call a field, and its name in JSON.
const OTHER_NAMES: [(&str, &str); 6] = [
    ("deepmate", "version"),
    ("dm", "mate"),
    ("matein", "mate"),
    ("acn", "nodes"),
    ("atleast", "at_least"),
    ("stipulation", "stip"),
];

/// What a written result says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stored {
    /// By their names in JSON, whatever the format.
    fields: Vec<(String, String)>,
    /// The record as it is written.
    text: String,
}

impl Stored {
    /// A field by its name in JSON, unless it is empty.
    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(known, _)| known == name);
        found.map(|(_, value)| value.as_str()).filter(|value| !value.is_empty())
    }

    /// Its word for the verdict.
    pub fn verdict(&self) -> &str {
        self.get("verdict").unwrap_or_default()
    }

    /// `mate` or `at_least`.
    pub(super) fn distance(&self, name: &str) -> Option<Distance> {
        self.get(name)?.trim_start_matches('-').parse().ok()
    }

    /// How many keys it has, or under another stipulation how many solutions.
    pub fn count(&self) -> usize {
        match self.get("stip") {
            Some(_) => self.get("solutions").map_or(0, |lines| lines.split(',').count()),
            None => self.get("keys").map_or(0, |keys| keys.split(' ').count()),
        }
    }

    /// Whether a character stands anywhere in it.
    pub(super) fn has_letter(&self, letter: char) -> bool {
        self.text.contains(letter)
    }

    pub(super) fn shown(&self) -> Shown<'_> {
        Shown {
            verdict: self.verdict(),
            mate: self.distance("mate"),
            at_least: self.distance("at_least"),
            soundness: self.get("soundness"),
            has_audit: self.get("audit").is_some(),
            has_rules: self.get("rules").is_some(),
        }
    }
}

/// What comes next in a result file, after its header.
#[derive(Debug, PartialEq, Eq)]
pub enum Piece {
    /// A record, and its length in bytes.
    Whole(Stored, u64),
    /// The file ends with these bytes, inside a record; or between two, if there are none.
    Torn(Vec<u8>),
    /// Not a result of this format and of a version that is known.
    Foreign,
}

impl Piece {
    /// Reads the next record.
    pub fn read(format: Format, file: &mut impl BufRead) -> io::Result<Piece> {
        let mut file = file.take(LONGEST_RECORD);
        let mut bytes = Vec::new();
        // Quotes in CSV and blank lines in PGN: a record has an even number of them.
        let mut marks = 0;
        loop {
            let start = bytes.len();
            file.read_until(b'\n', &mut bytes)?;
            let line = &bytes[start..];
            if !line.ends_with(b"\n") {
                return Ok(if file.limit() == 0 { Piece::Foreign } else { Piece::Torn(bytes) });
            }
            let is_whole = match format {
                Format::Json | Format::Epd => true,
                Format::Csv => {
                    marks += line.iter().filter(|&&byte| byte == b'"').count();
                    marks.is_multiple_of(2)
                }
                Format::Pgn => {
                    marks += usize::from(line.trim_ascii().is_empty());
                    marks == 2
                }
            };
            if is_whole {
                let stored =
                    str::from_utf8(&bytes).ok().and_then(|text| parse(format, text.trim_end()));
                return Ok(stored
                    .map_or(Piece::Foreign, |stored| Piece::Whole(stored, bytes.len() as u64)));
            }
        }
    }
}

/// Whether `torn` may be the start of a result for the position with this placement, or for bad input.
pub fn may_start(format: Format, torn: &[u8], men: Option<&str>) -> bool {
    let opening = match (format, men) {
        (Format::Json, Some(men)) => format!("{{\"fen\":\"{men} "),
        (Format::Json, None) => "{\"fen\":null".into(),
        (Format::Epd, men) => men.unwrap_or("# verdict ").into(),
        (Format::Pgn, _) => "[Event \"".into(),
        (Format::Csv, _) => String::new(),
    };
    // A crash can leave zeros in place of the last bytes.
    let text = String::from_utf8_lossy(torn);
    let text = text.trim_end_matches('\0');
    let has_all_tags = format == Format::Pgn && text.lines().any(str::is_empty);
    (text.starts_with(&opening) || opening.starts_with(text))
        && (!has_all_tags || text.contains("[Deepmate \""))
}

fn parse(format: Format, text: &str) -> Option<Stored> {
    let mut fields = match format {
        Format::Json => {
            let object: Map<String, Value> = serde_json::from_str(text).ok()?;
            object.into_iter().map(|(name, value)| (name, json::text(&value))).collect()
        }
        Format::Csv => csv_fields(text)?,
        Format::Pgn => {
            let tags = text.lines().filter_map(pgn::tag);
            tags.map(|(name, value, _)| (name.to_lowercase(), value)).collect()
        }
        Format::Epd => {
            let (fen, rest) = match text.strip_prefix('#') {
                Some(rest) => ("", rest),
                None => text.split_at(text.match_indices(' ').nth(3)?.0),
            };
            let operations = [("fen", fen.into())].into_iter().chain(epd::operations(rest));
            operations.map(|(name, value)| (name.into(), value.into())).collect()
        }
    };
    if matches!(format, Format::Epd | Format::Pgn) {
        // The input's fields follow ours, and may have any name.
        fields.truncate(fields.iter().position(|(name, _)| name == "deepmate")? + 1);
        for (name, _) in &mut fields {
            let ours = OTHER_NAMES.iter().find(|(other, _)| other == name);
            ours.inspect(|(_, ours)| *name = (*ours).into());
        }
    }
    let stored = Stored { fields, text: text.into() };
    let version = stored.get("version")?.parse().ok()?;
    (stored.get("verdict").is_some() && (1..=RESULT_VERSION).contains(&version)).then_some(stored)
}

/// With the fields that have no column, and stand among the notes.
fn csv_fields(text: &str) -> Option<Vec<(String, String)>> {
    let cells = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let cells = cells.into_records().next()?.ok()?;
    let mut fields: Vec<_> = COLUMNS.into_iter().rev().zip(cells.iter().rev()).collect();
    let cell = |wanted| fields.iter().find(|(name, _)| *name == wanted).map(|(_, cell)| *cell);
    let (lines, notes) = (cell("pv")?, cell("notes")?);
    for note in notes.trim_start_matches('\'').split(" | ") {
        if note.parse::<Stipulation>().is_ok() {
            fields.extend([("stip", note), ("solutions", lines)]);
        } else if matches!(note, "sound" | "cooked" | "short" | "no-solution" | "unknown") {
            fields.push(("soundness", note));
        } else if let Some(asked) = note.strip_prefix(ASKED) {
            fields.push(("asked", asked));
        }
    }
    Some(fields.into_iter().map(|(name, cell)| (name.into(), cell.into())).collect())
}
