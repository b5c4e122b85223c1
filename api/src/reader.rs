//! Reading problems from files.

use std::{
    fs::File,
    io::{self, Cursor, Read},
    path::Path,
    sync::Arc,
    time::Duration,
};

use deepmate_board::Position;
use deepmate_formats::read::{self, InputError};

use crate::{
    clock::Stopwatch,
    error::{Error, ErrorKind, Result},
    options::Options,
    problem::{Problem, Record},
    threads::caught,
};

/// The problems of an EPD, FEN, PGN, CSV or Popeye file, one at a time. Format and
/// compression are told from the content. A bad record is an error, and the reading goes on.
///
/// ```
/// # use deepmate_api as deepmate;
/// use deepmate::{Options, Reader};
///
/// let file = "FEN,Title\n8/5P1k/5K2/8/8/8/8/8 w - -,Rook\n8/8/8/8/8/8/8/K7 w - -,Alone\n";
/// let mut reader = Reader::new(file.as_bytes(), &Options::new())?;
/// assert!(reader.next().unwrap().is_ok());
/// assert_eq!(reader.next().unwrap().unwrap_err().to_string(), "line 3: Black has no king");
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(derive_more::Debug)]
pub struct Reader {
    /// `None` after a bug has shown in it.
    #[debug(skip)]
    records: Option<read::Reader>,
    options: Arc<Options>,
}

impl Reader {
    /// The warning for a PGN game whose moves were taken for its history, but need not be. It is
    /// the same for every such game of a file.
    pub const MAY_BE_SOLUTION: &str = read::MAY_BE_SOLUTION;

    /// Reads as far as the first position. The options hold for each. The source may be a pipe whose
    /// writer waits for each answer.
    pub fn new(source: impl Read + Send + 'static, options: &Options) -> Result<Reader> {
        Reader::opened(options, || read::Reader::new(source, options.encoding, false))
    }

    /// The same for a source that never waits for a writer, so that the line below a position can
    /// always be looked at.
    pub fn of_whole(source: impl Read + Send + 'static, options: &Options) -> Result<Reader> {
        Reader::opened(options, || read::Reader::new(source, options.encoding, true))
    }

    /// The same, from a file.
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Reader> {
        let file = open(path.as_ref())?;
        match file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            true => Reader::of_whole(file, options),
            false => Reader::new(file, options),
        }
    }

    /// For a stranger's file. It is refused if it is larger than `most_mb` when unpacked, and
    /// cannot be read further after `time`.
    pub fn bounded(
        packed: Vec<u8>,
        most_mb: usize,
        time: Duration,
        options: &Options,
    ) -> Result<Reader> {
        let (mut bytes, clock) = (Vec::new(), Stopwatch::start());
        let plain = read::unpack(Cursor::new(packed)).map_err(Error::bad_input)?;
        plain.take((most_mb as u64) << 20 | 1).read_to_end(&mut bytes).map_err(Error::bad_input)?;
        if bytes.len() > most_mb << 20 {
            let cause = format!("it is larger than {most_mb} MB when unpacked: use deepmate solve");
            return Err(Error::bad_input(cause));
        }
        let source = Box::new(Timed { bytes: Cursor::new(bytes), time, clock });
        Reader::opened(options, || read::Reader::of_unpacked(source, options.encoding, true))
    }

    /// The bad record of a text that is one whole line, and that no readable file starts with. A reader
    /// would take it for a title and wait for more, but its writer may be waiting for an answer.
    pub fn refused_line(bytes: &[u8], options: &Options) -> Option<Record> {
        let text = io::read_to_string(options.encoding.decode(bytes)).ok()?;
        text.strip_suffix('\n').filter(|line| !line.contains('\n'))?;
        let read = |text: String| read::Reader::new(Cursor::new(text), Default::default(), true);
        let above_position = || read(format!("{text}{}", Position::initial().fen()));
        let is_refused = matches!(read(text.clone()), Err(InputError::NoPositions(_)))
            && !above_position().is_ok_and(|file| file.title_lines().is_empty());
        is_refused.then(|| Record::of_position(&text, options))
    }

    fn opened(
        options: &Options,
        open: impl FnOnce() -> Result<read::Reader, InputError>,
    ) -> Result<Reader> {
        options.check()?;
        let records = Some(caught(open)?.map_err(unreadable)?);
        Ok(Reader { records, options: options.clone().into() })
    }

    /// The next record, with its moves not yet played. An error is one of the whole file.
    pub fn next_record(&mut self) -> Option<Result<Record>> {
        Some(self.next_text()?.map(|text| Record::of_text(text, self.options.clone())))
    }

    pub(crate) fn next_text(&mut self) -> Option<Result<read::Record>> {
        let records = self.records.as_mut()?;
        let text = caught(|| records.next()).inspect_err(|_| self.records = None).transpose()?;
        Some(text.and_then(|text| text.map_err(unreadable)))
    }

    /// The lines above the first position that were taken for a title.
    pub fn title_lines(&self) -> &[u64] {
        self.records.as_ref().map_or(&[], read::Reader::title_lines)
    }

    /// The names of the columns, if the file is a table.
    pub fn columns(&self) -> Option<&[String]> {
        self.records.as_ref()?.columns()
    }

    /// Warnings on lines that were skipped or did not decode, since the last call, with their numbers.
    pub fn take_warnings(&mut self) -> Vec<(u64, &'static str)> {
        self.records.as_mut().map(read::Reader::take_warnings).unwrap_or_default()
    }

    /// Whether all that has come is read, so that the next record must be waited for.
    pub fn is_drained(&self) -> bool {
        self.records.as_ref().is_none_or(read::Reader::is_drained)
    }

    /// Whether the input itself has said that the last record was its last, as Popeye's does.
    pub fn has_declared_end(&self) -> bool {
        self.records.as_ref().is_none_or(read::Reader::has_declared_end)
    }

    /// Whether the file is PGN, whose records can be scanned.
    pub fn is_pgn(&self) -> bool {
        self.records.as_ref().is_some_and(read::Reader::is_pgn)
    }
}

impl Iterator for Reader {
    type Item = Result<Problem>;

    fn next(&mut self) -> Option<Result<Problem>> {
        Some(self.next_record()?.and_then(Record::problem))
    }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    let file =
        if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    file.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot open {}: {cause}", path.display()))
    })
}

fn unreadable(error: InputError) -> Error {
    match error {
        InputError::Unreadable { line, cause } => Error::new(ErrorKind::Io, cause).at(line),
        InputError::NoPositions(cause) => Error::bad_input(cause),
    }
}

/// Ends a reading that is long within one record, or before the first.
struct Timed {
    bytes: Cursor<Vec<u8>>,
    time: Duration,
    clock: Stopwatch,
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.clock.elapsed() > self.time {
            let cause = format!("it is read for at most {:?}: use deepmate solve", self.time);
            return Err(io::Error::other(cause));
        }
        self.bytes.read(buffer)
    }
}
