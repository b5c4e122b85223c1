//! Telling a file's format from its first lines.

use std::ops::Range;

use super::{
    InputError, fen, foreign, json,
    lines::{Line, Lines, TOO_LONG},
    list::List,
    olive, pgn,
    popeye::{self, Popeye},
    table::{FirstRow, MOST_LINES_ABOVE, Sheet},
};

const MOST_LINES: usize = 10_000;
const MOST_BYTES: usize = 4 << 20;
const EXPECTED: &str =
    "expected FEN, EPD, PGN, CSV with a FEN column, JSON lines, or Popeye or Olive input";

pub enum Syntax {
    List(List),
    Json,
    Olive,
    Pgn,
    Popeye(Popeye),
    Sheet(Box<Sheet>),
}

/// A format, and the lines ahead that its header takes. Titles stand above them, and records below.
type Found = (Syntax, Range<usize>);

fn table((sheet, header): (Sheet, Range<usize>)) -> Found {
    (Syntax::Sheet(Box::new(sheet)), header)
}

/// The format and the numbers of the title lines. `lines` is left at the first record.
pub fn detect(lines: &mut Lines) -> Result<(Syntax, Vec<u64>), InputError> {
    let refuse = |cause: String| Err(InputError::NoPositions(cause));
    let (mut here, mut bytes, mut first_row) = (0, 0, FirstRow::default());
    let (kind, header) = loop {
        let Some(line) = lines.peek(here) else {
            if let Some(failure) = lines.failure.take() {
                return Err(failure);
            } else if let Some(sheet) = Sheet::without_rows(lines, here) {
                break table(sheet);
            }
            return refuse(match lines.ahead().find(|line| fen::find(&line.text).is_some()) {
                _ if here == 0 => "the input is empty".into(),
                Some(line) => {
                    format!("there is no position but in comments, as on line {}", line.number)
                }
                None => format!("there is no position: {EXPECTED}"),
            });
        };
        bytes += line.text.len();
        let line = line.clone();
        let has_position = !line.is_cut && fen::find(&line.text).is_some();
        // What a cell holds says nothing of the format.
        let is_in_cell = first_row.goes_on(&line.text) && here < MOST_LINES_ABOVE;
        if !line.is_cut && !is_in_cell && json::is_record(&line.text) {
            break (Syntax::Json, here..here);
        } else if has_position && let Some(sheet) = Sheet::under_header(lines, here) {
            break table(sheet);
        } else if let Some(kind) = foreign::by_line(&line.text).filter(|_| !is_in_cell) {
            return refuse(format!("line {}: this is {kind}: {EXPECTED}", line.number));
        } else if line.is_cut {
            return refuse(format!("line {}: {TOO_LONG}: {EXPECTED}", line.number));
        } else if here == MOST_LINES || bytes > MOST_BYTES {
            return refuse(format!("there is no position up to line {}: {EXPECTED}", line.number));
        } else if (has_position || !is_in_cell)
            && let Some(found) = recognise(lines, here)
        {
            break found;
        }
        here += 1;
    };
    let mut titles = Vec::new();
    for index in 0..header.end {
        match lines.read().filter(|_| index < header.start) {
            Some(line) if line.is_idle() => lines.skip_comment(&line),
            Some(line) => titles.push(line.number),
            None => {}
        }
    }
    Ok((kind, titles))
}

/// The format, if the line at `here` settles it.
fn recognise(lines: &mut Lines, here: usize) -> Option<Found> {
    let line = lines.peek(here)?.clone();
    let has_position = fen::find(&line.text).is_some();
    let at = |start: usize, kind| Some((kind, start..start));
    if line.is_idle() {
        has_position.then(|| Sheet::around_position(lines, here))?.map(table)
    } else if pgn::tag(&line.text).is_some() || !has_position && pgn::is_first_move(&line.text) {
        at(here, Syntax::Pgn)
    } else if olive::is_telltale(&line.text) {
        let above: Vec<_> = lines.ahead().take(here + 1).collect();
        let is_key =
            |line: &Line| line.text.split(' ').next().is_some_and(|word| word.ends_with(':'));
        let fence = above.iter().rposition(|line| olive::is_fence(&line.text)).unwrap_or(0);
        let start = (fence..here)
            .find(|&at| olive::is_document_start(&above[at].text) || is_key(above[at]));
        at(start.unwrap_or(here), Syntax::Olive)
    } else if popeye::is_telltale(&line.text) {
        let start = lines.ahead().take(here).position(|line| popeye::is_command(&line.text));
        at(start.unwrap_or(here), Syntax::Popeye(Popeye::default()))
    } else if has_position {
        let sheet = Sheet::around_position(lines, here).map(table);
        sheet.or_else(|| at(here, Syntax::List(List::under(lines.ahead().take(here)))))
    } else {
        None
    }
}
