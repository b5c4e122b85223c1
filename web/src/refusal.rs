//! Why a request is not answered.

use std::fmt::Display;

use deepmate_api::{Error, ErrorKind};

/// An HTTP status, and the cause.
#[derive(Debug)]
pub(crate) struct Refusal(pub u16, pub String);

impl Refusal {
    pub fn missing(what: impl Display) -> Refusal {
        Refusal(404, format!("there is no {what}"))
    }
}

/// The request is at fault.
impl From<String> for Refusal {
    fn from(cause: String) -> Refusal {
        Refusal(400, cause)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Refusal {
        let status = match error.kind() {
            ErrorKind::NotFound => 404,
            ErrorKind::Cluster | ErrorKind::Internal => 503,
            ErrorKind::Resources => 507,
            _ => 400,
        };
        Refusal(status, error.to_string())
    }
}
