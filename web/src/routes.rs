//! The addresses of a server: the page's files, its jobs, and all that is answered locally.

use deepmate_api::{Cluster, Diagram};
use serde_json::{Value, json};

use crate::{form, jobs, local::Local, proof, refusal::Refusal};

const BYTES: &str = "application/octet-stream";
const JSON: &str = "application/json";

/// The page's own files, by their addresses.
macro_rules! files {
    ($($name:literal)*) => {
        [
            ("/", include_str!("../page/page.html")),
            ("/dashboard/board.js", Diagram::SCRIPT),
            ("/dashboard/board.css", Diagram::STYLE),
            $((concat!("/dashboard/", $name), include_str!(concat!("../page/", $name)))),*
        ]
    };
}

const FILES: &[(&str, &str)] = &files!(
    "address.js" "backend.js" "common.js" "diagram.js" "editor.js" "examples.js" "explore.js" "fen.js" "file.js"
    "form.js" "job.js" "moving.js" "page.js" "plot.js" "repairs.js" "scan.js" "steps.js" "tree.js" "page.css" "icon.svg"
);

pub(crate) struct Request {
    pub path: String,
    pub query: String,
    /// The content type of a POST. `None` for a GET.
    pub posted: Option<String>,
    pub body: Vec<u8>,
}

pub(crate) struct Response {
    pub status: u16,
    pub content_type: &'static str,
    /// The name to save it under.
    pub download: Option<String>,
    pub body: Vec<u8>,
}

impl Response {
    fn json(status: u16, value: &Value) -> Response {
        Response { status, content_type: JSON, download: None, body: value.to_string().into() }
    }

    fn of_file(path: &str, text: &str) -> Response {
        let content_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        Response { status: 200, content_type, download: None, body: text.into() }
    }
}

impl From<Refusal> for Response {
    fn from(Refusal(status, cause): Refusal) -> Response {
        Response::json(status, &json!({ "error": cause }))
    }
}

/// Whether the body of a POST to this path is a file as it is.
pub(crate) fn takes_file(path: &str) -> bool {
    matches!(path, "/dashboard/file" | "/dashboard/scan")
}

/// It may block for as long as the cluster takes to answer.
pub(crate) fn answer(
    cluster: &Cluster,
    local: &Local,
    request: &Request,
) -> Result<Response, Refusal> {
    let Request { path, query, body, posted } = request;
    if let Some((_, text)) = FILES.iter().find(|(name, _)| name == path && posted.is_none()) {
        return Ok(Response::of_file(path, text));
    }
    let words: Vec<_> = path.trim_start_matches("/dashboard/").split('/').collect();
    // Another site's page cannot post these types without the server's leave, which is never given.
    // That holds even where a proxy has dropped the `Origin` that the coordinator goes by.
    let wanted = if takes_file(path) { BYTES } else { JSON };
    if posted.as_ref().is_some_and(|kind| kind.split(';').next() != Some(wanted)) {
        return Err(Refusal(415, format!("the content type must be {wanted}")));
    }
    let value = match (posted.is_some(), words.as_slice()) {
        (true, ["jobs"]) => jobs::submit(cluster, vec![form::read(body, true)?])?,
        (true, ["batches"]) => jobs::submit(cluster, form::read_many(body, true)?)?,
        (true, [name]) => local.answer(name, query, body)?,
        (false, ["jobs"]) => jobs::overview(cluster)?,
        (is_post, ["jobs", job, rest @ ..]) => {
            let job = job.parse().map_err(|_| Refusal::missing(format!("job {job}")))?;
            let position = |number| jobs::position(cluster, job, number);
            match (is_post, rest) {
                (true, ["cancel"]) => json!(cluster.cancel(job)?),
                (true, ["pause"]) => json!(cluster.pause(job)?),
                (true, ["resume"]) => json!(cluster.resume(job, None)?),
                (false, ["positions"]) => jobs::results(cluster, job)?,
                (false, ["positions", number]) => jobs::view(&position(number)?),
                (false, ["positions", number, "files", kind]) => {
                    let position = position(number)?;
                    let body = jobs::download(cluster, &position, kind)?;
                    let download = Some(format!("deepmate-{job}-{}.{kind}", position.index + 1));
                    return Ok(Response { status: 200, content_type: BYTES, download, body });
                }
                // The body lists the defences to follow.
                (true, ["positions", number, "proof-line"]) => {
                    let position = position(number)?;
                    let text = cluster.proof(job, position.index)?;
                    proof::line(position.problem.diagram(), &text, &form::parse::<Vec<_>>(body)?)?
                }
                _ => return Err(Refusal::missing("such address")),
            }
        }
        _ => return Err(Refusal::missing("such address")),
    };
    Ok(Response::json(200, &value))
}
