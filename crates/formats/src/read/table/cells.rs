//! Rows and their cells. The CSV library's parser gets the lines one by one, so that each row has
//! a line number and a bound on its size, and a quote that is never closed spoils only its own row.

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::read::{
    fen::is_blank,
    lines::{LONGEST_LINE, Lines},
};

const MOST_LINES_IN_ROW: usize = 1000;

#[derive(Default)]
pub struct Row {
    /// Trimmed.
    pub cells: Vec<String>,
    /// How many lines it takes.
    pub height: usize,
    /// Whether all its quotes are closed.
    pub is_closed: bool,
}

pub struct Splitter {
    pub separator: char,
    parser: csv_core::Reader,
    /// The cell so far, if one has begun.
    open_cell: Option<Vec<u8>>,
}

pub fn has_odd_quotes(text: &str) -> bool {
    text.bytes().filter(|&byte| byte == b'"').count() % 2 == 1
}

impl Splitter {
    pub fn new(separator: char) -> Splitter {
        let parser = ReaderBuilder::new().delimiter(separator as u8).build();
        Splitter { separator, parser, open_cell: None }
    }

    /// A line as a row of its own.
    pub fn line(&mut self, text: &str) -> Row {
        let mut row = self.start(text);
        row.cells.extend(self.open_cell.take().map(|cell| trimmed(&cell)));
        row
    }

    /// The row that begins `index` lines ahead. No line for which `is_row` holds is part of it.
    pub fn row(
        &mut self,
        lines: &mut Lines,
        index: usize,
        mut is_row: impl FnMut(&str) -> bool,
    ) -> Option<Row> {
        let first = &lines.peek(index)?.text;
        let mut row = self.start(first);
        if row.is_closed {
            return Some(row);
        }
        let (mut is_odd, mut size) = (has_odd_quotes(first), first.len());
        while is_odd && !row.is_closed && row.height < MOST_LINES_IN_ROW && size < LONGEST_LINE {
            let Some(line) = lines.peek(index + row.height) else { break };
            if line.is_cut || is_row(&line.text) {
                break;
            }
            self.feed(&line.text, &mut row);
            is_odd ^= has_odd_quotes(&line.text);
            size += line.text.len();
        }
        // With an odd number of quotes, the one that closed the cell was meant to open another.
        Some(if row.is_closed && !is_odd { row } else { self.line(&lines.peek(index)?.text) })
    }

    fn start(&mut self, text: &str) -> Row {
        self.parser.reset();
        self.open_cell = None;
        let mut row = Row { cells: Vec::with_capacity(12), ..Row::default() };
        self.feed(text, &mut row);
        // The parser passes over an empty line.
        row.is_closed |= row.cells.is_empty() && !text.contains('"');
        row
    }

    fn feed(&mut self, mut text: &str, row: &mut Row) {
        row.height += 1;
        let mut buffer = [0; 256];
        let mut line_end: &[u8] = b"\n";
        let mut bytes = text.as_bytes();
        loop {
            if self.open_cell.is_none() {
                // The parser would take a quote after a space for text.
                text = &text[text.len() - bytes.len()..];
                text = text.trim_start_matches(|c| is_blank(c) && c != self.separator);
                bytes = text.as_bytes();
            }
            let input = if bytes.is_empty() { &mut line_end } else { &mut bytes };
            if input.is_empty() {
                return;
            }
            let (result, read, written) = self.parser.read_field(input, &mut buffer);
            *input = &input[read..];
            let part = &buffer[..written];
            let ReadFieldResult::Field { record_end } = result else {
                self.open_cell.get_or_insert_default().extend_from_slice(part);
                continue;
            };
            row.cells.push(match self.open_cell.take() {
                Some(start) => trimmed(&[&start, part].concat()),
                None => trimmed(part),
            });
            row.is_closed = record_end;
        }
    }
}

fn trimmed(cell: &[u8]) -> String {
    str::from_utf8(cell).expect("a line is parted only at ASCII marks").trim().into()
}
