//! What can go wrong.

use std::fmt;

/// The result of every call that can fail.
///
/// ```
/// fn morphy() -> deepmate::Result<deepmate::Problem> {
///     deepmate::Problem::new("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")
/// }
/// assert!(morphy().is_ok());
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, whose text names the cause and the place.
///
/// ```
/// let error = deepmate::Problem::new("8/8/8/8/8/8/8/K7 w - - 0 1").unwrap_err();
/// assert_eq!(error.to_string(), "Black has no king");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    cause: String,
    line: Option<u64>,
}

/// Whose fault an [`Error`] is.
///
/// ```
/// use deepmate::{ErrorKind, Options, Reader};
///
/// let error = Reader::open("no such file", &Options::new()).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Io);
/// ```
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
    /// A bug in deepmate. The solver that met it should be dropped.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Error {
        Error { kind, cause: cause.to_string(), line: None }
    }

    pub(crate) fn bad_input(cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::BadInput, cause)
    }

    /// Line 0 is a position that came from no file.
    pub(crate) fn at(self, line: u64) -> Error {
        Error { line: Some(line).filter(|&line| line > 0), ..self }
    }

    /// Whose fault it is.
    ///
    /// ```
    /// let error = deepmate::Problem::new("checkers").unwrap_err();
    /// assert_eq!(error.kind(), deepmate::ErrorKind::BadInput);
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The line of the file at which the fault is, counted from 1.
    ///
    /// ```
    /// let error = deepmate::verify("deepmate-proof 1\nboard 9x9\n".as_bytes()).unwrap_err();
    /// assert_eq!(error.line(), Some(2));
    /// ```
    pub fn line(&self) -> Option<u64> {
        self.line
    }

    /// The text without the line.
    ///
    /// ```
    /// let error = deepmate::verify("a shopping list".as_bytes()).unwrap_err();
    /// assert_eq!(error.to_string(), format!("line 1: {}", error.cause()));
    /// ```
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.line.map_or(Ok(()), |line| write!(f, "line {line}: "))?;
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
