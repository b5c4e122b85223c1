//! Telling a file's format from its first lines.

use super::{
    InputError, fen, foreign, json,
    lines::{Line, Lines, TOO_LONG},
    list::List,
    olive::{self, Olive},
    pgn,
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
    Olive(Olive),
    Pgn,
    Popeye(Popeye),
    Sheet(Box<Sheet>),
}

/// A format, and places among the lines ahead.
struct Found {
    kind: Syntax,
    title_end: usize,
    start: usize,
}

impl Found {
    fn at(start: usize, kind: Syntax) -> Found {
        Found { kind, title_end: start, start }
    }

    fn table((table, header): (Sheet, std::ops::Range<usize>)) -> Found {
        Found { kind: Syntax::Sheet(Box::new(table)), title_end: header.start, start: header.end }
    }
}

/// The format and the numbers of the title lines. `lines` is left at the first record.
pub fn detect(lines: &mut Lines) -> Result<(Syntax, Vec<u64>), InputError> {
    let refuse = |cause: String| Err(InputError::NoPositions(cause));
    let (mut here, mut bytes, mut first_row) = (0, 0, FirstRow::default());
    let found = loop {
        let Some(line) = lines.peek(here) else {
            lines.check()?;
            if let Some(table) = Sheet::without_rows(lines, here) {
                break Found::table(table);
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
            break Found::at(here, Syntax::Json);
        } else if has_position && let Some(table) = Sheet::under_header(lines, here) {
            break Found::table(table);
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
    for index in 0..found.start {
        match lines.read()?.filter(|_| index < found.title_end) {
            Some(line) if line.is_idle() => lines.skip_comment(&line),
            Some(line) => titles.push(line.number),
            None => {}
        }
    }
    Ok((found.kind, titles))
}

/// The format, if the line at `here` settles it.
fn recognise(lines: &mut Lines, here: usize) -> Option<Found> {
    let line = lines.peek(here)?.clone();
    let has_position = fen::find(&line.text).is_some();
    if line.is_idle() {
        has_position.then(|| Sheet::around_position(lines, here))?.map(Found::table)
    } else if pgn::is_tag_line(&line.text) || !has_position && pgn::is_first_move(&line.text) {
        Some(Found::at(here, Syntax::Pgn))
    } else if olive::is_telltale(&line.text) {
        let above: Vec<_> = lines.ahead().take(here + 1).collect();
        let is_key =
            |line: &Line| line.text.split(' ').next().is_some_and(|word| word.ends_with(':'));
        let fence = above.iter().rposition(|line| olive::is_fence(&line.text)).unwrap_or(0);
        let start = (fence..here)
            .find(|&at| olive::is_document_start(&above[at].text) || is_key(above[at]));
        Some(Found::at(start.unwrap_or(here), Syntax::Olive(Olive::default())))
    } else if popeye::is_telltale(&line.text) {
        let start = lines.ahead().take(here).position(|line| popeye::is_command(&line.text));
        Some(Found::at(start.unwrap_or(here), Syntax::Popeye(Popeye::default())))
    } else if has_position {
        Some(match Sheet::around_position(lines, here) {
            Some(table) => Found::table(table),
            None => Found::at(here, Syntax::List(List::under(lines.ahead().take(here)))),
        })
    } else {
        None
    }
}
