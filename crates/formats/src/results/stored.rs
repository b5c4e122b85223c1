//! Reading a result file back, as far as resuming needs.

use std::io::{self, BufRead, Read};

use serde_json::{Map, Value};

use super::{Format, Layout, Progress, csv::COLUMNS};
use crate::{
    facts::RESULT_VERSION,
    input::{epd, pgn},
};

const LONGEST_RECORD: u64 = 16 << 20;

/// What a written result says.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Deserialize)]
pub struct Stored {
    /// Four fields or six; `None` for bad input.
    pub fen: Option<String>,
    pub verdict: String,
    pub stated: Option<String>,
    pub audit: Option<String>,
    version: u32,
    soundness: Option<String>,
    #[serde(skip)]
    progress: Progress,
}

impl Stored {
    #[doc(hidden)]
    pub fn soundness(&self) -> Option<&str> {
        self.soundness.as_deref()
    }

    #[doc(hidden)]
    pub fn progress(&self) -> &Progress {
        &self.progress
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

impl Layout {
    pub fn read_stored(&self, file: &mut impl BufRead) -> io::Result<Piece> {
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
            let is_whole = match self.format {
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
                    str::from_utf8(&bytes).ok().and_then(|text| self.parse(text.trim_end()));
                let known = stored.filter(|stored| (1..=RESULT_VERSION).contains(&stored.version));
                return Ok(
                    known.map_or(Piece::Foreign, |stored| Piece::Whole(stored, bytes.len() as u64))
                );
            }
        }
    }

    /// Whether `torn` may be the start of a result for the position with this EPD, or for bad input.
    pub fn may_start(&self, torn: &[u8], epd: Option<&str>) -> bool {
        let opening = match (self.format, epd) {
            (Format::Json, Some(epd)) => format!("{{\"fen\":\"{epd}"),
            (Format::Json, None) => "{\"fen\":null".into(),
            (Format::Epd, epd) => epd.unwrap_or("# verdict ").into(),
            (Format::Pgn, _) => "[Event \"".into(),
            (Format::Csv, _) => String::new(),
        };
        // A crash can leave zeros in place of the last bytes.
        let text = String::from_utf8_lossy(torn);
        let text = text.trim_end_matches('\0');
        let has_all_tags = self.format == Format::Pgn && text.lines().any(str::is_empty);
        (text.starts_with(&opening) || opening.starts_with(text))
            && (!has_all_tags || text.contains("[Deepmate \""))
    }

    fn parse(&self, text: &str) -> Option<Stored> {
        let pairs: Vec<(String, String)> = match self.format {
            Format::Json => {
                let object: Map<String, Value> = serde_json::from_str(text).ok()?;
                let spelled = |value| match value {
                    Value::Null => String::new(),
                    Value::String(text) => text,
                    other => other.to_string(),
                };
                object.into_iter().map(|(name, value)| (name, spelled(value))).collect()
            }
            Format::Csv => {
                let cells =
                    csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
                let cells = cells.into_records().next()?.ok()?;
                let cells = cells.iter().rev().map(String::from);
                COLUMNS.into_iter().rev().map(String::from).zip(cells).collect()
            }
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
        // The input's fields follow ours, and may have any name.
        let end = pairs.iter().position(|(name, _)| name == "deepmate");
        let pairs = &pairs[..end.map_or(pairs.len(), |end| end + 1)];
        let get = |name: &str| {
            let wanted = match (self.format, name) {
                (Format::Epd | Format::Pgn, "version") => "deepmate",
                (Format::Epd, "mate") => "dm",
                (Format::Epd, "nodes") => "acn",
                (Format::Pgn, "mate") => "matein",
                (Format::Pgn, "at_least") => "atleast",
                _ => name,
            };
            let found = pairs.iter().find(|(name, _)| name == wanted);
            found.map(|(_, value)| value.clone()).filter(|value| !value.is_empty())
        };
        Some(Stored {
            fen: get("fen"),
            verdict: get("verdict")?,
            stated: get("stated"),
            audit: get("audit"),
            soundness: get("soundness"),
            version: get("version")?.parse().ok()?,
            progress: Progress::read(get),
        })
    }
}
