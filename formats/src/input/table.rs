//! CSV and its kin, such as the Lichess puzzle export.

use super::{
    InputError, fen,
    lines::{LONGEST_LINE, Line, Lines, TOO_LONG},
    record::{Record, move_words},
};
use crate::stated::Stated;

const SEPARATORS: [char; 4] = [',', '\t', ';', '|'];
const MOST_COLUMNS: usize = 1000;
const MOST_LINES_IN_ROW: usize = 100;
const FEN_NAMES: [&str; 3] = ["fen", "epd", "position"];
/// Older Lichess exports have no header.
const LICHESS_COLUMNS: &str =
    "PuzzleId,FEN,Moves,Rating,RatingDeviation,Popularity,NbPlays,Themes,GameUrl,OpeningTags";

pub struct Table {
    separator: char,
    names: Vec<String>,
    has_header: bool,
    fen: usize,
    id: Option<usize>,
    turn: Option<usize>,
    moves: Option<usize>,
    solution: Option<usize>,
    stated: Option<usize>,
    themes: Option<usize>,
}

/// A column's name without case, spaces and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn column(names: &[String], wanted: &[&str]) -> Option<usize> {
    wanted.iter().find_map(|wanted| names.iter().position(|name| plain(name) == *wanted))
}

fn position_cell(cells: &[String]) -> Option<usize> {
    cells.iter().position(|cell| fen::find(cell) == Some(0) && fen::whole(cell).is_ok())
}

/// A first cell such as `#` or `#12` or an empty one does not make a row a comment.
fn is_comment(line: &Line, separator: char) -> bool {
    let text = line.text.strip_prefix('#').unwrap_or(&line.text);
    let starts_row = |c: char| c == separator || c.is_ascii_digit();
    line.is_idle() && !(text.starts_with(starts_row) && text.contains(separator))
}

impl Table {
    fn new(separator: char, mut names: Vec<String>, fen: usize, has_header: bool) -> Table {
        names.truncate(MOST_COLUMNS.max(fen + 1));
        while names.len() > fen + 1 && names.last().is_some_and(String::is_empty) && has_header {
            names.pop();
        }
        for index in 0..names.len() {
            if names[index].is_empty() || names[..index].contains(&names[index]) {
                let stem = if names[index].is_empty() { "column" } else { &names[index] };
                names[index] = format!("{stem}{}", index + 1);
            }
        }
        Table {
            separator,
            has_header,
            fen,
            id: column(&names, &["puzzleid", "id", "name"]),
            turn: column(&names, &["sidetomove", "tomove", "turn"]),
            moves: column(&names, &["moves"]),
            solution: column(&names, &["solution"]),
            stated: column(&names, &["stipulation", "dm", "matein", "mate"]),
            themes: column(&names, &["themes"]),
            names,
        }
    }

    /// The table whose header, one of `above`, names a FEN column; and which line that is.
    pub(super) fn under_header(above: &[Line], row: Option<&Line>) -> Option<(Table, usize)> {
        let headed_by = |line: &Line, separator: char| {
            let names = split(&line.text, separator).0;
            let cells = row.map(|row| split(&row.text, separator).0);
            let is_row = |row: &Line| !is_comment(row, separator) && row.text.contains(separator);
            if names.len() < 2 || is_comment(line, separator) || !row.is_none_or(is_row) {
                return None;
            }
            let named = column(&names, &FEN_NAMES)?;
            let found =
                cells.and_then(|cells| position_cell(&cells)).filter(|&at| at < names.len());
            let fen = column(&names, &["fen"]).or(found).unwrap_or(named);
            Some(Table::new(separator, names, fen, true))
        };
        above.iter().enumerate().rev().take(100).find_map(|(index, line)| {
            Some((SEPARATORS.iter().find_map(|&separator| headed_by(line, separator))?, index))
        })
    }

    /// The table that a row with a FEN belongs to, and which of `above` is its header, if any is.
    pub(super) fn around_position(above: &[Line], row: &Line) -> Option<(Table, Option<usize>)> {
        SEPARATORS.iter().find_map(|&separator| {
            let cells = split(&row.text, separator).0;
            let fen =
                position_cell(&cells).filter(|_| (2..=MOST_COLUMNS).contains(&cells.len()))?;
            let header = above.iter().rposition(|line| !line.is_idle());
            let names = header.map(|index| split(&above[index].text, separator).0);
            let is_epd =
                |cell: &String| super::epd::is_opcode(cell.split(' ').next().unwrap_or(""));
            let may_be_epd = matches!(separator, ';' | '\t');
            if may_be_epd && cells[fen + 1..].iter().any(is_epd) {
                return None;
            }
            if let Some(names) = names.filter(|names| names.len() == cells.len()) {
                return Some((Table::new(separator, names, fen, true), header));
            }
            let mut names = vec![String::new(); cells.len()];
            if fen == 1 && cells.get(8).is_some_and(|url| url.contains("lichess.org/")) {
                names = LICHESS_COLUMNS.split(',').map(String::from).collect();
            } else if cells.get(fen + 1).is_some_and(|cell| cell == "w" || cell == "b") {
                names[fen + 1] = "turn".into();
            }
            if fen > 0 && names[0].is_empty() {
                names[0] = "id".into();
            }
            (fen > 0 || !may_be_epd).then(|| (Table::new(separator, names, fen, false), None))
        })
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    pub(super) fn read(&self, lines: &mut Lines) -> Result<Option<Record>, InputError> {
        while let Some(line) = lines.read()? {
            if is_comment(&line, self.separator) {
                continue;
            }
            let mut record = Record::at(line.number);
            let (mut cells, is_closed) = split(&line.text, self.separator);
            if line.is_cut {
                record.fail(TOO_LONG);
            } else if !is_closed {
                match self.continued(line, lines)? {
                    Some(whole) => cells = whole,
                    None => record.fail("a quote is not closed"),
                }
            }
            // Files that were joined repeat their header.
            let is_header = cells.get(self.fen) == self.names.get(self.fen);
            if !is_header && cells.iter().any(|cell| !cell.is_empty()) || record.error.is_some() {
                self.fill(&mut record, cells);
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// The cells of a row with line breaks in a quote. A quote that is never closed must not
    /// swallow the rows below, so a second FEN ends the attempt.
    fn continued(&self, first: Line, lines: &mut Lines) -> Result<Option<Vec<String>>, InputError> {
        let mut text = first.text;
        let mut taken = Vec::new();
        while taken.len() < MOST_LINES_IN_ROW && text.len() < LONGEST_LINE {
            let Some(line) = lines.read()? else { break };
            let is_next_row = fen::find(&line.text).is_some() && fen::find(&text).is_some();
            text.extend(["\n", &line.text]);
            taken.push(line);
            match split(&text, self.separator) {
                _ if is_next_row => break,
                (cells, true) => return Ok(Some(cells)),
                (_, false) => {}
            }
        }
        lines.put_back(taken);
        Ok(None)
    }

    fn fill(&self, record: &mut Record, mut cells: Vec<String>) {
        let width = self.names.len();
        while cells.len() > width && cells.last().is_some_and(String::is_empty) {
            cells.pop();
        }
        if cells.len() > width && self.has_header {
            record.fail(format!("the row has {} cells, but the header has {width}", cells.len()));
        }
        if cells.len() > width && self.fen + 1 < width {
            let overflow = cells.split_off(width - 1).join(&self.separator.to_string());
            cells.push(overflow);
        }
        cells.resize(width, String::new());
        let cell =
            |column: Option<usize>| Some(cells[column?].as_str()).filter(|cell| !cell.is_empty());
        record.id = cell(self.id).map(String::from);
        record.set_fen(fen::whole(&cells[self.fen]));
        if let Some(turn) = cell(self.turn).filter(|_| !record.fen.contains(' ')) {
            let turn = turn.to_lowercase().replace("white", "w").replace("black", "b");
            record.fen += &format!(" {turn}");
        }
        record.stated = cell(self.themes).and_then(Stated::in_themes);
        cell(self.stated).inspect(|text| record.state(text));
        if let Some(moves) = cell(self.moves) {
            take_moves(record, moves);
        }
        if let Some(solution) = cell(self.solution) {
            record.solution = solution.into();
        }
        record.fields = self.names.iter().cloned().zip(cells).collect();
    }
}

/// The first move leads to the puzzle, and the rest solve it.
fn take_moves(record: &mut Record, moves: &str) {
    let mut words = move_words(moves);
    record.history = words.next().unwrap_or_default().into();
    record.solution.reserve(moves.len());
    let count = words.inspect(|word| record.solution.extend([word, " "])).count();
    if count > 0 && count.is_multiple_of(2) {
        let warning = "the first of an odd number of Moves was played before the puzzle; \
                       if they are all its solution, name the column Solution";
        record.warnings.push(warning.into());
    }
}

/// The trimmed cells of a row, and whether its quotes are closed. Unlike the csv crate, this takes
/// a space before a quote and tells of an open one.
pub fn split(row: &str, separator: char) -> (Vec<String>, bool) {
    let mut cells = Vec::with_capacity(12);
    let mut rest = row;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != separator);
        let mut cell = String::new();
        let mut is_first_part = true;
        while let Some(quoted) = rest.strip_prefix('"') {
            if !std::mem::take(&mut is_first_part) {
                cell.push('"');
            }
            let Some((part, after)) = quoted.split_once('"') else {
                cells.push(cell + quoted);
                return (cells, false);
            };
            cell.push_str(part);
            rest = after;
        }
        let end = rest.find(separator);
        cell.push_str(rest[..end.unwrap_or(rest.len())].trim_end());
        cells.push(cell);
        match end {
            Some(end) => rest = &rest[end + 1..],
            None => return (cells, true),
        }
    }
}
