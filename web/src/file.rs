//! A file that was dropped on the page or pasted into it, as a form for each of its positions.

use std::{iter, time::Duration};

use deepmate_api::{
    Board, ErrorKind, Limits, Options, Problem, Reader, Record, Stopwatch, Verified, verify_with,
};
use serde_json::{Value, json};

use crate::{
    form::{Fields, MOST_POSITIONS, filled},
    refusal::Refusal,
};

/// Packed, and unpacked too.
pub(crate) const MOST_FILE_MB: usize = 8;
/// Twins repeat their headings, so a list may be larger than its file.
const MOST_LIST_BYTES: usize = 2 << 20;
/// A thousand games take a tenth of this.
const READING_TIME: Duration = Duration::from_millis(1500);
const CHECKING_TIME: Duration = Duration::from_secs(20);

/// The part of an address after its `?`.
pub(crate) struct Query<'a>(pub &'a str);

impl Query<'_> {
    pub fn get(&self, name: &str) -> Option<String> {
        let (_, value) =
            form_urlencoded::parse(self.0.as_bytes()).find(|(known, _)| known == name)?;
        filled(&value).map(String::from)
    }

    /// It may name a file's encoding and language.
    pub fn options(&self) -> Result<Options, Refusal> {
        let options =
            self.get("encoding").iter().try_fold(Options::new(), |it, label| it.encoding(label))?;
        Ok(self.get("language").iter().try_fold(options, |it, code| it.language(code))?)
    }
}

pub(crate) fn reader(
    packed: &[u8],
    options: &Options,
    time: Duration,
) -> deepmate_api::Result<Reader> {
    Reader::bounded(packed.into(), MOST_FILE_MB, time, options)
}

/// Of a file, a proof, or a position as the command line takes one.
pub(crate) fn entries(packed: &[u8], query: &str) -> Result<Value, Refusal> {
    let (options, clock) = (Query(query).options()?, Stopwatch::start());
    let text = str::from_utf8(packed).map_or("", |text| text.trim_start_matches('\u{feff}').trim());
    if text.starts_with(Verified::MARK) {
        return verified(packed);
    }
    let mut reader = match reader(packed, &options, READING_TIME) {
        Ok(reader) => reader,
        Err(_) if Record::is_position(text) && !text.contains('\n') => {
            let problem = Problem::with(text, &options)?;
            return Ok(json!({ "entries": [entry(problem.into(), &options)] }));
        }
        Err(error) => return Err(error.into()),
    };
    let (mut entries, mut bytes, mut has_more) = (Vec::new(), 0, false);
    for record in iter::from_fn(|| reader.next_record()) {
        has_more = entries.len() == MOST_POSITIONS
            || bytes > MOST_LIST_BYTES
            || clock.elapsed() > READING_TIME;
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
        let limit = format!("{} MB, or of {READING_TIME:?} of reading", MOST_LIST_BYTES >> 20);
        warnings.insert(0, format!("The list has reached its limit of {limit}."));
    }
    let is_pgn = reader.is_pgn();
    Ok(json!({ "entries": entries, "warnings": warnings, "has_more": has_more, "is_pgn": is_pgn }))
}

/// The proof's position, with what the proof shows of it.
fn verified(proof: &[u8]) -> Result<Value, Refusal> {
    let checked = verify_with(proof, Some(1), &Limits::none().time(CHECKING_TIME));
    let proven = checked.map_err(|why| match why.kind() {
        ErrorKind::Stopped => {
            format!("the proof takes more than {CHECKING_TIME:?} to check: use deepmate verify")
        }
        _ => format!("the proof is refused: {why}"),
    })?;
    let options =
        Options::new().board(proven.board).rules(proven.rules).moves(proven.moves.join(" "));
    let entry = entry(Problem::with(&proven.start, &options).into(), &options);
    Ok(json!({ "entries": [entry], "verified": format!("Verified: {proven}.") }))
}

fn entry(record: Record, options: &Options) -> Value {
    let on_small_board = || record.clone().under(&options.clone().board(Board::Mini)).problem();
    match record.clone().problem().or_else(|error| on_small_board().map_err(|_| error)) {
        Ok(problem) if problem.is_post_key() && problem.stipulation().is_some() => {
            let line = problem.line().unwrap_or(0);
            json!({ "title": title(&problem), "error": format!("line {line}: play after the key is not on this page: use deepmate solve") })
        }
        Ok(problem) => json!({
            "title": title(&problem), "form": Fields::of_entry(&problem), "warnings": problem.warnings(), "is_no_mate": problem.is_skipped(),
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
