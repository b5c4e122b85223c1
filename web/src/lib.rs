//! The web page, and the answers to its requests. The page itself knows no chess.
//!
//! [`answer`] is a plain call from a [`Request`] to a [`Response`]. The `axum` feature serves it.

mod file;
mod form;
mod http;
mod jobs;
mod line;
mod proof;
#[cfg(feature = "axum")]
mod server;
mod view;

use deepmate_api::{Cluster, Diagram};
use http::{BYTES, JSON, Refusal};
pub use http::{Request, Response};
use serde_json::json;
#[cfg(feature = "axum")]
pub use server::routes;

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
    "common.js" "diagram.js" "editor.js" "fen.js" "file.js" "form.js" "job.js" "page.js" "plot.js" "steps.js" "page.css" "icon.svg"
);

/// It may block for as long as the cluster takes to answer.
pub fn answer(cluster: &Cluster, request: &Request) -> Response {
    route(cluster, request).unwrap_or_else(Response::from)
}

fn route(cluster: &Cluster, request: &Request) -> Result<Response, Refusal> {
    let Request { path, query, body, posted } = request;
    if let Some((_, text)) = FILES.iter().find(|(name, _)| name == path && posted.is_none()) {
        return Ok(Response::of_file(path, text));
    }
    let words: Vec<_> = path.trim_start_matches("/dashboard/").split('/').collect();
    // Another site's page cannot post these types without the server's leave, which is never given.
    // That holds even where a proxy has dropped the `Origin` that the coordinator goes by.
    let wanted = if words == ["file"] { BYTES } else { JSON };
    if posted.as_ref().is_some_and(|kind| kind.split(';').next() != Some(wanted)) {
        return Err(Refusal(415, format!("the content type must be {wanted}")));
    }
    let value = match (posted.is_some(), words.as_slice()) {
        (true, ["preview"]) => view::preview(&form::read(body)?.0),
        (true, ["file"]) => file::entries(body, query)?,
        (true, ["jobs"]) => jobs::submit(cluster, vec![form::read(body)?])?,
        (true, ["batches"]) => jobs::submit(cluster, form::read_many(body)?)?,
        (false, ["jobs"]) => jobs::overview(cluster)?,
        (is_post, ["jobs", job, rest @ ..]) => {
            let job = job.parse().map_err(|_| Refusal::missing(format!("job {job}")))?;
            let position = |number| jobs::position(cluster, job, number);
            match (is_post, rest) {
                (true, ["cancel"]) => json!(cluster.cancel(job)?),
                (true, ["pause"]) => json!(cluster.pause(job)?),
                (true, ["resume"]) => json!(cluster.resume(job, None)?),
                (false, ["positions"]) => jobs::results(cluster, job)?,
                (false, ["positions", number]) => view::position(&position(number)?),
                (false, ["positions", number, "files", kind]) => {
                    return jobs::download(cluster, &position(number)?, kind);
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
