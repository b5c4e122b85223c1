//! Reading positions from EPD, FEN, PGN, CSV, JSON lines, Popeye and Olive files, as people save them.
//!
//! ```
//! use deepmate_board::Board;
//! use deepmate_formats::read::Reader;
//!
//! let file = "My problems\nkbK5/pp6/1P6/8/8/8/8/R7 w - - dm 2; id \"Morphy\";\n";
//! let record = Reader::new(file.as_bytes(), Default::default(), true)?.next().expect("there is a record")?;
//! assert_eq!((record.line, record.id.as_deref()), (2, Some("Morphy")));
//! assert_eq!(record.puzzle(Board::Standard, None)?.stated.map(|stated| stated.mate), Some(2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bytes;
mod columns;
mod detect;
pub(crate) mod epd;
mod fen;
mod foreign;
pub mod hint;
pub(crate) mod json;
mod language;
mod lines;
mod list;
pub(crate) mod moves;
mod olive;
pub(crate) mod pgn;
mod popeye;
pub(crate) mod record;
mod side;
mod stated;
mod strategy;
mod table;

use std::{
    collections::VecDeque,
    io::{self, Read},
};

pub use self::strategy::strategy;
pub use bytes::{Bytes, Encoding, unpack};
use detect::Syntax;
pub use language::Language;
use lines::Lines;
pub use moves::{Break, MOST_PLIES, Played};
pub use record::{MAY_BE_SOLUTION, PgnMoves, Record};

/// Why a file cannot be read any further. A fault of one record is in its [`Record`] instead.
#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read line {line}: {cause}")]
    Unreadable { line: u64, cause: io::Error },
    #[error("{0}")]
    NoPositions(String),
}

/// The records of a file, one at a time. Compression and format are told from the content.
pub struct Reader {
    lines: Lines,
    kind: Syntax,
    titles: Vec<u64>,
    /// A problem with twins gives several records at once.
    waiting: VecDeque<Record>,
}

impl Reader {
    /// Reads as far as the first position. A source that `is_file` never waits for a writer, so the
    /// line below a position can always be looked at.
    pub fn new(
        source: impl Read + Send + 'static,
        encoding: Encoding,
        is_file: bool,
    ) -> Result<Reader, InputError> {
        let plain = unpack(source).map_err(|cause| InputError::Unreadable { line: 1, cause })?;
        Reader::of_unpacked(plain, encoding, is_file)
    }

    /// For a source that has been through [`unpack`].
    pub fn of_unpacked(
        plain: Bytes,
        encoding: Encoding,
        is_file: bool,
    ) -> Result<Reader, InputError> {
        let mut lines = Lines::new(Box::new(encoding.decode(plain)), is_file);
        let (kind, titles) = detect::detect(&mut lines)?;
        Ok(Reader { lines, kind, titles, waiting: VecDeque::new() })
    }

    /// The names of the columns, if the file is a table.
    pub fn columns(&self) -> Option<&[String]> {
        match &self.kind {
            Syntax::Sheet(table) => Some(table.names()),
            _ => None,
        }
    }

    pub fn is_pgn(&self) -> bool {
        matches!(self.kind, Syntax::Pgn)
    }

    /// Whether the input itself has said that the last record was its last.
    pub fn has_declared_end(&self) -> bool {
        self.waiting.is_empty() && matches!(&self.kind, Syntax::Popeye(popeye) if popeye.has_ended)
    }

    /// Whether the next record must be waited for.
    pub fn is_drained(&self) -> bool {
        self.lines.ahead().all(lines::Line::is_idle)
            && !self.lines.is_at_hand(self.lines.ahead().count())
    }

    /// The lines above the first position that were taken for a title.
    pub fn title_lines(&self) -> &[u64] {
        &self.titles
    }

    /// What there is to say of lines that were skipped or did not decode, since the last call.
    pub fn take_warnings(&mut self) -> Vec<(u64, &'static str)> {
        std::mem::take(&mut self.lines.warnings)
    }
}

impl Iterator for Reader {
    type Item = Result<Record, InputError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Reader { lines, kind, waiting, .. } = self;
        match kind {
            _ if !waiting.is_empty() => {}
            Syntax::List(list) => waiting.extend(list.read(lines)),
            Syntax::Json => waiting.extend(json::read(lines)),
            Syntax::Olive => waiting.extend(olive::read(lines)),
            Syntax::Pgn => waiting.extend(pgn::read(lines)),
            Syntax::Popeye(popeye) => waiting.extend(popeye.read(lines)),
            Syntax::Sheet(table) => waiting.extend(table.read(lines)),
        }
        // What the failure has cut short is no record.
        if (lines.is_overrun || waiting.is_empty())
            && let Some(failure) = lines.failure.take()
        {
            waiting.clear();
            return Some(Err(failure));
        }
        waiting.pop_front().map(Ok)
    }
}

/// Whether a command-line argument is meant as a position: a FEN, an EPD line or a URL.
pub fn is_position(argument: &str) -> bool {
    fen::find(argument).is_some() || fen::is_url(argument) || argument == "startpos"
}

/// Reads a position that was given on the command line. A URL is parsed, never fetched.
pub fn read_argument(argument: &str) -> Record {
    if argument == "startpos" {
        return Record { fen: deepmate_board::Position::initial().fen(), ..Record::default() };
    }
    let mut record = epd::parse(0, argument);
    // Without a semicolon, more words are a mistake rather than an operation.
    let is_stray = |name: &String| !fen::is_opcode(name) && !argument.contains(';');
    if let Some((name, value)) = record.fields.iter().find(|(name, _)| is_stray(name)) {
        let word = if name == epd::COMMENT { value } else { name };
        record.fail(format!("unexpected {word:?} after the FEN"));
    }
    record
}
