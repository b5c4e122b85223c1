//! The library's errors as exceptions.

use deepmate::ErrorKind;
use pyo3::{
    PyErr,
    exceptions::{PyMemoryError, PyOSError, PyTimeoutError},
    import_exception,
};

import_exception!(deepmate._errors, Error);
import_exception!(deepmate._errors, BadInputError);
import_exception!(deepmate._errors, ProofError);

pub fn raise(error: deepmate::Error) -> PyErr {
    raise_at("", &error)
}

/// `place` comes before the error's text.
pub fn raise_at(place: &str, error: &deepmate::Error) -> PyErr {
    let text = format!("{place}{error}");
    match error.kind() {
        ErrorKind::BadInput | ErrorKind::NotFound => BadInputError::new_err(text),
        ErrorKind::Refused => ProofError::new_err(text),
        ErrorKind::Io => PyOSError::new_err(text),
        ErrorKind::Resources => PyMemoryError::new_err(text),
        ErrorKind::Stopped => PyTimeoutError::new_err(text),
        _ => Error::new_err(text),
    }
}

pub fn bad_input(text: String) -> PyErr {
    BadInputError::new_err(text)
}
