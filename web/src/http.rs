//! Requests and responses, apart from any server.

use std::fmt::Display;

use deepmate_api::{Error, ErrorKind};
use serde_json::{Value, json};

pub(crate) const BYTES: &str = "application/octet-stream";
pub(crate) const JSON: &str = "application/json";

pub struct Request {
    pub path: String,
    pub query: String,
    /// The content type of a POST. `None` for a GET.
    pub posted: Option<String>,
    pub body: Vec<u8>,
}

pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    /// The name to save it under.
    pub download: Option<String>,
    pub body: Vec<u8>,
}

impl Response {
    pub(crate) fn json(status: u16, value: &Value) -> Response {
        Response { status, content_type: JSON, download: None, body: value.to_string().into() }
    }

    pub(crate) fn of_file(path: &str, text: &str) -> Response {
        let content_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        Response { status: 200, content_type, download: None, body: text.into() }
    }
}

/// A status, and the cause.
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
            _ => 400,
        };
        Refusal(status, error.to_string())
    }
}

impl From<Refusal> for Response {
    fn from(Refusal(status, cause): Refusal) -> Response {
        Response::json(status, &json!({ "error": cause }))
    }
}
