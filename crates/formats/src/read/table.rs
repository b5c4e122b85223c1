//! CSV and its kin, such as the Lichess puzzle export: finding the table, and its rows.

mod cells;

use std::ops::Range;

use cells::{Row, Splitter, has_odd_quotes};

use super::{
    columns::{self, Columns, SEPARATORS},
    fen,
    lines::{Line, Lines, TOO_LONG},
    record::Record,
    side,
};

const MOST_COLUMNS: usize = 1000;
/// How far above the first position the header may be.
pub const MOST_LINES_ABOVE: usize = 100;
/// Older Lichess exports have no header.
const LICHESS_COLUMNS: &str = "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags,DailyDate";

pub struct Sheet {
    splitter: Splitter,
    /// For lines that may be inside a cell, while `splitter` is.
    spare: Splitter,
    columns: Columns,
    has_header: bool,
}

/// A table, and the lines ahead that its header takes. Its rows begin at their end.
type Found = Option<(Sheet, Range<usize>)>;

fn is_position(cell: &str) -> bool {
    fen::find(cell) == Some(0) && fen::whole(cell).is_ok()
}

/// Follows the quotes below a header, before it is known that the file is a table.
#[derive(Default)]
pub struct FirstRow {
    is_under_header: bool,
    is_in_cell: bool,
}

impl FirstRow {
    /// Takes the next line, and says whether it begins inside a cell.
    pub fn goes_on(&mut self, line: &str) -> bool {
        let was_in_cell = self.is_in_cell;
        if was_in_cell || self.is_under_header && line.contains('"') {
            self.is_in_cell ^= has_odd_quotes(line);
        } else {
            self.is_under_header =
                line.contains(SEPARATORS) && line.split(SEPARATORS).any(columns::names_fen);
        }
        was_in_cell
    }
}

fn position_cell(row: &Row) -> Option<usize> {
    row.cells.iter().position(|cell| is_position(cell))
}

/// A first cell such as `#`, `#12` or `%50`, or an empty one, does not make a row a comment.
fn is_comment(line: &Line, splitter: &mut Splitter, fen: Option<usize>) -> bool {
    if !line.is_idle() {
        return false;
    }
    let separator = splitter.separator;
    let text = line.text.strip_prefix('#').unwrap_or(&line.text);
    let starts_row = |c: char| c == separator || c.is_ascii_digit();
    let cells = splitter.line(&line.text).cells;
    let has_fen = match fen {
        Some(0) => return !text.starts_with(separator),
        Some(fen) => cells.get(fen).is_some_and(|cell| cell.matches('/').count() > 1),
        None => cells.iter().skip(1).any(|cell| is_position(cell) || columns::names_fen(cell)),
    };
    !(has_fen || text.starts_with(starts_row) && text.contains(separator))
}

/// The rows up to the one that holds the line at `here`, each with its lines, without comments.
fn rows_up_to(lines: &mut Lines, here: usize, splitter: &mut Splitter) -> Vec<(Range<usize>, Row)> {
    let (mut rows, mut start) = (Vec::new(), here.saturating_sub(MOST_LINES_ABOVE));
    while start <= here {
        let Some(line) = lines.peek(start) else { break };
        if is_comment(line, splitter, None) {
            start += 1;
        } else if let Some(row) = splitter.row(lines, start, |_| false) {
            let place = start..start + row.height;
            start = place.end;
            rows.push((place, row));
        }
    }
    rows
}

/// The separators that occur in the lines near `here`.
fn splitters(lines: &Lines, here: usize) -> impl Iterator<Item = Splitter> + use<> {
    let near = || lines.ahead().take(here + 1).skip(here.saturating_sub(MOST_LINES_ABOVE));
    let used = SEPARATORS.map(|mark| near().any(|line| line.text.contains(mark)).then_some(mark));
    used.into_iter().flatten().map(Splitter::new)
}

impl Sheet {
    fn new(splitter: Splitter, mut names: Vec<String>, fen: usize, has_header: bool) -> Sheet {
        names.truncate(MOST_COLUMNS.max(fen + 1));
        let spare = Splitter::new(splitter.separator);
        Sheet { splitter, spare, columns: Columns::new(names, fen), has_header }
    }

    /// The table whose header, one of `above`, names a FEN column.
    fn named(splitter: Splitter, above: Vec<(Range<usize>, Row)>, first: &Row) -> Found {
        let (place, names, fen) = above.into_iter().rev().find_map(|(place, header)| {
            let found = position_cell(first).filter(|&at| at < header.cells.len());
            let fen =
                columns::fen_column(&header.cells, found).filter(|_| header.cells.len() > 1)?;
            Some((place, header.cells, fen))
        })?;
        Some((Sheet::new(splitter, header_names(names, fen, first), fen, true), place))
    }

    /// A header that no position follows in all of the `count` lines.
    pub(super) fn without_rows(lines: &mut Lines, count: usize) -> Found {
        let here = count.checked_sub(1)?.min(MOST_LINES_ABOVE);
        splitters(lines, here).find_map(|mut splitter| {
            let above = rows_up_to(lines, here, &mut splitter);
            Sheet::named(splitter, above, &Row::default())
        })
    }

    /// The table of the position at `here`, if its header names a FEN column.
    pub(super) fn under_header(lines: &mut Lines, here: usize) -> Found {
        splitters(lines, here).find_map(|mut splitter| {
            let mut above = rows_up_to(lines, here, &mut splitter);
            let (_, row) =
                above.pop().filter(|(place, row)| place.end > here && row.cells.len() > 1)?;
            Sheet::named(splitter, above, &row)
        })
    }

    /// The table of the position at `here`, with a header in other words or with none.
    pub(super) fn around_position(lines: &mut Lines, here: usize) -> Found {
        splitters(lines, here).find_map(|mut splitter| {
            let mut above = rows_up_to(lines, here, &mut splitter);
            let (place, row) = above.pop().filter(|(place, _)| place.end > here)?;
            let fen =
                position_cell(&row).filter(|_| (2..=MOST_COLUMNS).contains(&row.cells.len()))?;
            let is_epd = |cell: &String| fen::is_opcode(cell.split(' ').next().unwrap_or(""));
            let may_be_epd = matches!(splitter.separator, ';' | '\t');
            // An EPD line may quote another position.
            let is_quoted = fen > 0 && fen::find(&row.cells[0]) == Some(0);
            if is_quoted || may_be_epd && row.cells[fen + 1..].iter().any(is_epd) {
                return None;
            }
            // What looks like a comment is a row only if the next line is one too.
            if lines.peek(place.start)?.is_idle() {
                let next = splitter.row(lines, place.end, |_| false);
                if row.cells[0].is_empty()
                    || next.and_then(|next| position_cell(&next)) != Some(fen)
                {
                    return None;
                }
            }
            let mut start = place.start;
            match above.pop().filter(|(_, header)| header.cells.len() == row.cells.len()) {
                // That is no header, but a row with a damaged FEN.
                Some((place, first)) if first.cells[fen].contains('/') => start = place.start,
                Some((place, header)) => {
                    let names = header_names(header.cells, fen, &row);
                    return Some((Sheet::new(splitter, names, fen, true), place));
                }
                None => {}
            }
            let names = guess_names(&row.cells, fen);
            let is_table =
                fen > 0 || !may_be_epd || row.cells.len() > 2 && splitter.separator == '\t';
            is_table.then(|| (Sheet::new(splitter, names, fen, false), start..start))
        })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.columns.names
    }

    pub(super) fn read(&mut self, lines: &mut Lines) -> Option<Record> {
        let fen = self.columns.fen;
        loop {
            let line = lines.peek(0)?;
            let (number, is_cut) = (line.number, line.is_cut);
            if is_comment(line, &mut self.splitter, Some(fen)) {
                lines.read().inspect(|line| lines.skip_comment(line));
                continue;
            }
            // A quote that is never closed must not swallow the rows below.
            let is_row = |text: &str| {
                let cells = self.spare.line(text).cells;
                let is_alone = cells.len() > 1 && !has_odd_quotes(text);
                let is_outside = || {
                    fen::find(text)
                        .is_some_and(|at| !has_odd_quotes(text[..at].trim_end_matches('"')))
                };
                is_alone && cells.get(fen).is_some_and(|cell| is_position(cell)) && is_outside()
            };
            let mut row = self.splitter.row(lines, 0, is_row)?;
            let mut record = Record::at(number);
            if !row.is_closed
                && let Some(whole) = self.well_formed_row(lines)
            {
                record.warnings.push("a quoted cell holds a line that looks like a row".into());
                row = whole;
            }
            for _ in 0..row.height {
                lines.read();
            }
            if is_cut {
                record.fail(TOO_LONG);
            } else if !row.is_closed {
                record.fail("a quote is not closed");
            }
            // Files that were joined repeat their header, and Markdown draws a rule under it.
            let is_header = row.cells.get(fen) == self.names().get(fen);
            let has_text = row.cells.iter().any(|cell| cell.contains(char::is_alphanumeric));
            if !is_header && has_text || record.error.is_some() {
                let cells = self.fitted(row.cells, &mut record);
                self.columns.fill(&mut record, cells);
                return Some(record);
            }
        }
    }

    /// The next row, if it is as wide as the table and its last line closes a cell as CSV has it.
    fn well_formed_row(&mut self, lines: &mut Lines) -> Option<Row> {
        let row = self.splitter.row(lines, 0, |_| false)?;
        let last = lines.peek(row.height - 1)?.text.replace("\"\"", "");
        let after = last.split_once('"')?.1;
        let ends_cell = after.is_empty() || after.starts_with(self.splitter.separator);
        (row.is_closed && ends_cell && row.cells.len() == self.names().len()).then_some(row)
    }

    /// One cell for each column.
    fn fitted(&self, mut cells: Vec<String>, record: &mut Record) -> Vec<String> {
        let width = self.names().len();
        while cells.len() > width && cells.last().is_some_and(String::is_empty) {
            cells.pop();
        }
        if cells.len() > width && self.has_header {
            record.fail(format!("the row has {} cells, but the header has {width}", cells.len()));
        } else if cells.len() > width && self.columns.fen + 1 == width {
            self.columns.guess_from(&cells[width..], record);
        }
        if cells.len() > width && self.columns.fen + 1 < width {
            let overflow = cells.split_off(width - 1).join(&self.splitter.separator.to_string());
            cells.push(overflow);
        }
        cells.resize(width, String::new());
        cells
    }
}

/// Without the empty columns that a spreadsheet leaves on the right.
fn header_names(mut names: Vec<String>, fen: usize, first: &Row) -> Vec<String> {
    let is_unused =
        |at: usize| names[at].is_empty() && first.cells.get(at).is_none_or(String::is_empty);
    let last = (fen..names.len()).rfind(|&at| !is_unused(at)).unwrap_or(fen);
    names.truncate(last + 1);
    names
}

/// The names of a table that has no header, by its first row. Most stay empty.
fn guess_names(cells: &[String], fen: usize) -> Vec<String> {
    if fen == 1 && cells.get(8).is_some_and(|url| url.contains("lichess.org/")) {
        // It has gained columns over the years.
        let names = LICHESS_COLUMNS.split(',').chain(std::iter::repeat(""));
        return names.take(cells.len().max(10)).map(String::from).collect();
    }
    let mut names = vec![String::new(); cells.len()];
    if cells.get(fen + 1).is_some_and(|cell| !cell.contains(' ') && side::named(cell).is_some()) {
        names[fen + 1] = "turn".into();
    }
    if fen > 0 {
        names[0] = "id".into();
    }
    names
}
