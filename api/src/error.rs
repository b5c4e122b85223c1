//! What can go wrong.

use std::{fmt, sync::Arc};

use deepmate_model::Source;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, whose text names the cause and the place.
///
/// ```
/// # use deepmate_api as deepmate;
/// let error = deepmate::Problem::new("8/8/8/8/8/8/8/K7 w - - 0 1").unwrap_err();
/// assert_eq!(error.to_string(), "Black has no king");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    line: Option<u64>,
    /// Of a bad record, which has a place among the results.
    source: Option<Arc<Source>>,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A position, a move, an option or a file's content is not valid.
    BadInput,
    /// A file could not be read or written.
    Io,
    /// The system refused memory or a thread.
    Resources,
    /// A limit was reached before there was anything to return.
    Stopped,
    /// The proof checker refused a proof.
    Refused,
    /// The coordinator cannot be reached, or has failed.
    Cluster,
    /// The coordinator has no such job, position or proof.
    NotFound,
    /// A bug in deepmate. The solver that met it should be dropped.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Error {
        Error { kind, cause: cause.to_string(), line: None, source: None }
    }

    pub(crate) fn bad_input(cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::BadInput, cause)
    }

    /// Line 0 is a position that came from no file.
    pub(crate) fn at(self, line: u64) -> Error {
        Error { line: Some(line).filter(|&line| line > 0), ..self }
    }

    pub(crate) fn of(self, source: Source) -> Error {
        let line = source.line;
        Error { source: Some(source.into()), ..self }.at(line)
    }

    pub(crate) fn record(&self) -> Option<&Source> {
        self.source.as_deref()
    }

    /// Whether it is the fault of one record, so that those after it can still be solved.
    pub fn is_of_record(&self) -> bool {
        self.source.is_some()
    }

    /// What its file calls the record that is at fault.
    pub fn id(&self) -> Option<&str> {
        self.source.as_ref()?.id.as_deref()
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line of the file at which the fault is, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The text without the line.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl std::error::Error for Error {}
