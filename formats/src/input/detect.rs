//! Telling a file's format from its first lines.

use super::{
    InputError, fen,
    lines::{Line, Lines, TOO_LONG},
    pgn,
    popeye::{self, Popeye},
    table::Table,
};

const MOST_LINES: usize = 10_000;
const MOST_BYTES: usize = 4 << 20;
const EXPECTED: &str = "expected FEN, EPD, PGN, CSV with a FEN column, or Popeye input";

pub enum Kind {
    Epd,
    Pgn,
    Popeye(Popeye),
    Table(Table),
}

/// The format and the numbers of the title lines. `lines` is left at the first record.
pub fn detect(lines: &mut Lines) -> Result<(Kind, Vec<u64>), InputError> {
    let mut seen: Vec<Line> = Vec::new();
    let mut bytes = 0;
    let refuse = |cause: String| Err(InputError::NoPositions(cause));
    let (kind, title_end, start) = loop {
        let Some(line) = lines.read()? else {
            match Table::under_header(&seen, None) {
                Some((table, header)) => break (Kind::Table(table), header, header + 1),
                None if seen.is_empty() => return refuse("the input is empty".into()),
                None => return refuse(format!("there is no position: {EXPECTED}")),
            }
        };
        bytes += line.text.len();
        if line.is_cut {
            return refuse(format!("line {}: {TOO_LONG}: {EXPECTED}", line.number));
        } else if seen.len() == MOST_LINES || bytes > MOST_BYTES {
            return refuse(format!("there is no position up to line {}: {EXPECTED}", line.number));
        } else if let Some(kind) = foreign_format(&line.text) {
            return refuse(format!("line {}: this is {kind}: {EXPECTED}", line.number));
        }
        seen.push(line);
        if let Some(found) = recognise(&seen) {
            break found;
        }
    };
    let titles = seen[..title_end].iter().filter(|line| !line.is_idle());
    let titles = titles.map(|line| line.number).collect();
    lines.put_back(seen.drain(start..));
    Ok((kind, titles))
}

/// If the last line settles it: the format, where the title ends, and where the records start.
fn recognise(seen: &[Line]) -> Option<(Kind, usize, usize)> {
    let (line, above) = seen.split_last()?;
    let here = above.len();
    let has_position = fen::find(&line.text).is_some();
    if has_position && let Some((table, header)) = Table::under_header(above, Some(line)) {
        Some((Kind::Table(table), header, header + 1))
    } else if line.is_idle() {
        None
    } else if pgn::is_tag_line(&line.text) || !has_position && pgn::is_first_move(&line.text) {
        Some((Kind::Pgn, here, here))
    } else if popeye::is_telltale(&line.text) {
        let start = seen.iter().position(|line| popeye::is_command(&line.text)).unwrap_or(here);
        Some((Kind::Popeye(Popeye::default()), start, start))
    } else if has_position {
        Some(match Table::around_position(above, line) {
            Some((table, Some(header))) => (Kind::Table(table), header, header + 1),
            Some((table, None)) => (Kind::Table(table), here, here),
            None => (Kind::Epd, here, here),
        })
    } else {
        None
    }
}

fn foreign_format(text: &str) -> Option<&'static str> {
    let text = text.trim().to_lowercase();
    if text.starts_with("{\"") || text.starts_with("[{") || text.starts_with("\"fen\":") {
        Some("JSON")
    } else if text.starts_with("anfangprob") || text.starts_with("debutprob") {
        Some("Popeye input in German or French, of which only the English is read")
    } else {
        None
    }
}
