//! Files of results: writing them, and reading them back to go on with a run.

use std::io::{self, Write};

pub use deepmate_formats::resume::{Attainment, Fit, Piece, Stored};
use deepmate_formats::{
    resume,
    write::results::{Format, Row},
};
use deepmate_model::Source;

use crate::{
    answer::Answer,
    error::{Error, ErrorKind, Result},
    problem::Problem,
};

/// A format, together with the columns of the input if that is a table. CSV results repeat them.
#[derive(Clone, Debug)]
pub struct Layout {
    /// Of each record.
    pub format: Format,
    columns: Option<Vec<String>>,
}

impl Layout {
    /// `columns` are those of [`Reader::columns`](crate::Reader::columns).
    pub fn new(format: Format, columns: Option<&[String]>) -> Layout {
        Layout { format, columns: columns.map(<[_]>::to_vec) }
    }

    /// What a file starts with.
    pub fn header(&self) -> Vec<u8> {
        Row::header(self.format, self.columns.as_deref())
    }

    /// A whole record, with its line end. Bad input has a record too.
    pub fn encode(&self, result: Result<&Answer, &Error>) -> Vec<u8> {
        let unknown = Source::default();
        let of_error =
            |error| Row::of_error(Error::record(error).unwrap_or(&unknown), error.cause());
        result.map_or_else(of_error, Answer::row).encode(self.format, self.columns.is_some())
    }

    /// Whether `torn` may be the start of the result for this problem, or for bad input.
    pub fn may_start(&self, torn: &[u8], problem: Option<&Problem>) -> bool {
        let fen = problem.map(Problem::fen);
        resume::may_start(self.format, torn, fen.as_ref().and_then(|fen| fen.split(' ').next()))
    }
}

impl Problem {
    /// How well a stored result answers it.
    pub fn fit(&self, stored: &Stored) -> Fit {
        resume::fit(self.asked(), stored)
    }
}

/// Writes answers as `deepmate solve --output` does.
///
/// ```
/// # use deepmate_api::*;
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
    pub fn new(mut sink: W, format: Format) -> Result<Writer<W>> {
        let layout = Layout::new(format, None);
        sink.write_all(&layout.header()).map_err(unwritable)?;
        Ok(Writer { sink, layout })
    }

    /// Writes one answer.
    pub fn write(&mut self, answer: &Answer) -> Result<()> {
        self.sink.write_all(&self.layout.encode(Ok(answer))).map_err(unwritable)
    }

    /// Flushes the sink, and gives it back.
    pub fn finish(mut self) -> Result<W> {
        self.sink.flush().map_err(unwritable)?;
        Ok(self.sink)
    }
}

fn unwritable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the results: {cause}"))
}
