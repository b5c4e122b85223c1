//! Reading problems from files, and writing their answers.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use deepmate_formats::{
    input::{self, Encoding, InputError},
    results::{self, Layout},
};

use super::{Answer, Error, ErrorKind, Options, Problem, Result, threads::caught};

/// The problems of an EPD, FEN, PGN, CSV or Popeye file, one at a time. Format and
/// compression are told from the content. A bad record is an error, and the reading goes on.
///
/// ```
/// use deepmate::{Options, Reader};
///
/// let file = "FEN,Title\n8/5P1k/5K2/8/8/8/8/8 w - -,Rook\n8/8/8/8/8/8/8/K7 w - -,Alone\n";
/// let mut reader = Reader::new(file.as_bytes(), &Options::new())?;
/// assert!(reader.next().unwrap().is_ok());
/// assert_eq!(reader.next().unwrap().unwrap_err().to_string(), "line 3: Black has no king");
/// # deepmate::Result::<()>::Ok(())
/// ```
pub struct Reader {
    records: Records,
    options: Options,
}

impl Reader {
    /// Reads as far as the first position. The options hold for each.
    ///
    /// ```
    /// # use deepmate::*;
    /// let error = Reader::new(std::io::empty(), &Options::new()).unwrap_err();
    /// assert_eq!(error.to_string(), "the input is empty");
    /// ```
    pub fn new(source: impl Read + Send + 'static, options: &Options) -> Result<Reader> {
        options.check()?;
        Ok(Reader { records: Records::new(source, options.encoding)?, options: options.clone() })
    }

    /// The same, from a file.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert_eq!(Reader::open("tests/files/puzzles.csv.zst", &Options::new())?.count(), 4);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn open(path: impl AsRef<Path>, options: &Options) -> Result<Reader> {
        options.check()?;
        let records = Records::of_file(open(path.as_ref())?, options.encoding)?;
        Ok(Reader { records, options: options.clone() })
    }

    /// The lines above the first position that were taken for a title.
    ///
    /// ```
    /// # use deepmate::*;
    /// let file = "My problems\n8/5P1k/5K2/8/8/8/8/8 w - -\n";
    /// assert_eq!(Reader::new(file.as_bytes(), &Options::new())?.title_lines(), [1]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn title_lines(&self) -> &[u64] {
        &self.records.titles
    }

    /// Warnings on lines that were skipped or did not decode, since the last call, with their numbers.
    ///
    /// ```
    /// # use deepmate::*;
    /// let file = "# k7/8/2K5/8/8/8/8/1R6 w - -\n8/5P1k/5K2/8/8/8/8/8 w - -\n";
    /// let warnings = Reader::new(file.as_bytes(), &Options::new())?.take_warnings();
    /// assert_eq!(warnings, [(1, "skipped a comment that holds a FEN")]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn take_warnings(&mut self) -> Vec<(u64, &'static str)> {
        self.records.take_warnings()
    }
}

impl Iterator for Reader {
    type Item = Result<Problem>;

    fn next(&mut self) -> Option<Result<Problem>> {
        Some(self.records.next()?.and_then(|record| Problem::of(record, &self.options)))
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("options", &self.options).finish_non_exhaustive()
    }
}

pub(crate) fn open(path: &Path) -> Result<File> {
    let file =
        if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    file.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot open {}: {cause}", path.display()))
    })
}

/// The records of a file, as text.
pub(crate) struct Records {
    reader: Option<input::Reader>,
    titles: Vec<u64>,
}

impl Records {
    pub fn new(source: impl Read + Send + 'static, encoding: Encoding) -> Result<Records> {
        Records::opened(|| input::Reader::new(source, encoding))
    }

    fn of_file(file: File, encoding: Encoding) -> Result<Records> {
        match file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            true => Records::opened(|| input::Reader::of_file(file, encoding)),
            false => Records::new(file, encoding),
        }
    }

    fn opened(open: impl FnOnce() -> Result<input::Reader, InputError>) -> Result<Records> {
        let reader = caught(open)?.map_err(unreadable)?;
        Ok(Records { titles: reader.title_lines().into(), reader: Some(reader) })
    }

    pub fn of_games(source: impl Read + Send + 'static, encoding: Encoding) -> Result<Records> {
        let records = Records::new(source, encoding)?;
        match records.reader.as_ref().is_some_and(input::Reader::is_pgn) {
            true => Ok(records),
            false => Err(Error::bad_input("it has positions but no games: expected PGN")),
        }
    }

    pub fn take_warnings(&mut self) -> Vec<(u64, &'static str)> {
        self.reader.as_mut().map(input::Reader::take_warnings).unwrap_or_default()
    }
}

impl Iterator for Records {
    type Item = Result<input::Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let reader = self.reader.as_mut()?;
        let record = caught(|| reader.next()).inspect_err(|_| self.reader = None).transpose()?;
        Some(record.and_then(|record| record.map_err(unreadable)))
    }
}

fn unreadable(error: InputError) -> Error {
    match error {
        InputError::Unreadable { line, cause } => Error::new(ErrorKind::Io, cause).at(line),
        InputError::NoPositions(cause) => Error::bad_input(cause),
    }
}

/// The format of a file of results.
///
/// ```
/// # use deepmate::*;
/// let header = Writer::new(Vec::new(), Format::Csv)?.finish()?;
/// assert!(String::from_utf8_lossy(&header).contains("verdict"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One JSON object a line.
    Json,
    /// An EPD line with `dm`, `bm` and `pv`.
    Epd,
    /// A row of a table.
    Csv,
    /// A game that plays the mate.
    Pgn,
}

/// Writes answers as `deepmate solve --output` does.
///
/// ```
/// # use deepmate::*;
/// let problems = Reader::new("8/5P1k/5K2/8/8/8/8/8 w - -".as_bytes(), &Options::new())?;
/// let mut writer = Writer::new(Vec::new(), Format::Pgn)?;
/// for answer in Solver::new()?.solve_many(problems, &Limits::none())? {
///     writer.write(&answer?)?;
/// }
/// assert!(writer.finish()?.ends_with(b"1. f8=R Kh6 2. Rh8# 1-0\n\n"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Writer<W> {
    sink: W,
    layout: Layout,
}

impl<W: Write> Writer<W> {
    /// Writes the header, if the format has one.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert!(Writer::new(std::io::stdout(), Format::Json).is_ok());
    /// ```
    pub fn new(mut sink: W, format: Format) -> Result<Writer<W>> {
        let format = match format {
            Format::Json => results::Format::Json,
            Format::Epd => results::Format::Epd,
            Format::Csv => results::Format::Csv,
            Format::Pgn => results::Format::Pgn,
        };
        let layout = Layout { format, columns: None };
        sink.write_all(&layout.header()).map_err(unwritable)?;
        Ok(Writer { sink, layout })
    }

    /// Writes one answer.
    ///
    /// ```
    /// # use deepmate::*;
    /// let answer = Solver::new()?.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
    /// let mut full_disk = Writer::new(&mut [0u8; 0][..], Format::Epd)?;
    /// assert_eq!(full_disk.write(&answer).unwrap_err().kind(), ErrorKind::Io);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn write(&mut self, answer: &Answer) -> Result<()> {
        self.sink.write_all(&answer.encode(&self.layout)).map_err(unwritable)
    }

    /// Flushes the sink, and gives it back.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert!(Writer::new(Vec::new(), Format::Epd)?.finish()?.is_empty());
    /// # Result::<()>::Ok(())
    /// ```
    pub fn finish(mut self) -> Result<W> {
        self.sink.flush().map_err(unwritable)?;
        Ok(self.sink)
    }
}

fn unwritable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the results: {cause}"))
}
