//! The addresses of a server: the page's files, its jobs, and all that is answered locally.

use axum::{
    body::Bytes,
    http::{
        Method, StatusCode,
        header::{CONTENT_DISPOSITION, CONTENT_TYPE},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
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

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    }
}

fn json_response(value: Value) -> Response {
    ([(CONTENT_TYPE, JSON)], value.to_string()).into_response()
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.0).expect("a refusal has an HTTP status");
        (status, json_response(json!({ "error": self.1 }))).into_response()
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
    head: &Parts,
    body: &Bytes,
) -> Result<Response, Refusal> {
    let (path, is_post) = (head.uri.path(), head.method == Method::POST);
    if let Some((_, text)) = FILES.iter().find(|(name, _)| *name == path && !is_post) {
        return Ok(([(CONTENT_TYPE, content_type(path))], *text).into_response());
    }
    let words: Vec<_> = path.trim_start_matches("/dashboard/").split('/').collect();
    // Another site's page cannot post these types without the server's leave, which is never given.
    // That holds even where a proxy has dropped the `Origin` that the coordinator goes by.
    let wanted = if takes_file(path) { BYTES } else { JSON };
    let kind =
        head.headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if is_post && kind != Some(wanted) {
        return Err(Refusal(415, format!("the content type must be {wanted}")));
    }
    let value = match (is_post, words.as_slice()) {
        (true, ["jobs"]) => jobs::submit(cluster, vec![form::read(body, true)?])?,
        (true, ["batches"]) => jobs::submit(cluster, form::read_many(body, true)?)?,
        (true, [name]) => local.answer(name, head.uri.query().unwrap_or_default(), body)?,
        (false, ["jobs"]) => jobs::overview(cluster)?,
        (_, ["jobs", job, rest @ ..]) => {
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
                    let name = format!("deepmate-{job}-{}.{kind}", position.index + 1);
                    let attachment = format!("attachment; filename=\"{name}\"");
                    return Ok(([(CONTENT_DISPOSITION, attachment)], body).into_response());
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
    Ok(json_response(value))
}
