//! The web page, and the requests that it makes.

mod file;
mod form;
mod jobs;
mod line;
pub(crate) mod local;
mod proof;
mod view;

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Query, Request},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use serde_json::{Value, json};

use crate::handle::{Handle, JobError};
use file::MOST_FILE_BYTES;
use form::Form;
use jobs::Jobs;

const MOST_FORM_BYTES: usize = 64 << 10;
const BYTES: &str = "application/octet-stream";
const JSON: &str = "application/json";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Only the page's own files run or load, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! scripts {
    ($($name:literal),*) => {
        [$((concat!("/dashboard/", $name), include_str!(concat!("dashboard/", $name)))),*]
    };
}

pub(crate) fn routes() -> Router<Handle> {
    let scripts = scripts!(
        "page.js",
        "common.js",
        "board.js",
        "editor.js",
        "fen.js",
        "form.js",
        "file.js",
        "job.js",
        "plot.js",
        "steps.js"
    );
    let add_script = |router: Router<_>, (path, text)| router.route(path, file(SCRIPT, text));
    let large = DefaultBodyLimit::max(MOST_FILE_BYTES);
    scripts
        .into_iter()
        .fold(Router::new(), add_script)
        .route("/", file("text/html; charset=utf-8", include_str!("dashboard/page.html")))
        .route("/dashboard/page.css", file("text/css", include_str!("dashboard/page.css")))
        .route("/dashboard/icon.svg", file("image/svg+xml", include_str!("dashboard/icon.svg")))
        .route("/dashboard/preview", post(preview))
        .route("/dashboard/file", post(read_file).layer(large))
        .route("/dashboard/batches", post(submit_many).layer(large))
        .route("/dashboard/jobs", get(list).post(submit))
        .route("/dashboard/jobs/{job}/positions", get(results))
        .route("/dashboard/jobs/{job}/positions/{number}", get(position))
        .route("/dashboard/jobs/{job}/positions/{number}/files/{kind}", get(download))
        .route("/dashboard/jobs/{job}/positions/{number}/proof-line", post(proof_line))
        .route("/dashboard/jobs/{job}/cancel", post(cancel))
        .route("/dashboard/jobs/{job}/pause", post(pause))
        .route("/dashboard/jobs/{job}/resume", post(resume))
        .layer(DefaultBodyLimit::max(MOST_FORM_BYTES))
        .layer(middleware::from_fn(confine))
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Handle> {
    get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
}

/// Another site's page cannot post these types without the server's leave, which is never given.
/// That holds even where a proxy has dropped the `Origin` that the guard goes by.
async fn confine(request: Request, next: Next) -> Response {
    let kind = request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let wanted = if request.uri().path() == "/dashboard/file" { BYTES } else { JSON };
    let is_wanted = kind.is_some_and(|kind| kind.split(';').next() == Some(wanted));
    let mut response = if request.method() == Method::POST && !is_wanted {
        refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("the content type must be {wanted}"))
    } else {
        next.run(request).await
    };
    if response.status() == StatusCode::PAYLOAD_TOO_LARGE {
        let (file, form) = (MOST_FILE_BYTES >> 20, MOST_FORM_BYTES >> 10);
        let cause =
            format!("the page takes a file of up to {file} MB, and a form of up to {form} KB");
        response = refusal(StatusCode::PAYLOAD_TOO_LARGE, cause);
    }
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn preview(jobs: Jobs, body: Bytes) -> Result<Json, Refusal> {
    Ok(Json(jobs.preview(&Form::read(&body).map_err(JobError::BadRequest)?)?))
}

async fn read_file(Query(asked): Query<file::Asked>, body: Bytes) -> Result<Json, Refusal> {
    Ok(Json(apart(move || file::entries(body, &asked)).await?))
}

async fn submit(jobs: Jobs, body: Bytes) -> Result<Json, Refusal> {
    Ok(Json(jobs.submit(vec![Form::read(&body).map_err(JobError::BadRequest)?]).await?))
}

async fn submit_many(jobs: Jobs, body: Bytes) -> Result<Json, Refusal> {
    Ok(Json(jobs.submit(apart(move || Form::read_many(&body)).await?).await?))
}

async fn list(jobs: Jobs) -> Result<Json, Refusal> {
    Ok(Json(jobs.overview().await?))
}

async fn results(jobs: Jobs, Path(job): Path<String>) -> Result<Json, Refusal> {
    Ok(Json(jobs.results(job.parse()?).await?))
}

async fn position(jobs: Jobs, Path((job, number)): Path<(String, u32)>) -> Result<Json, Refusal> {
    Ok(Json(jobs.position(job.parse()?, number).await?))
}

async fn download(
    jobs: Jobs,
    Path((job, number, kind)): Path<(String, u32, String)>,
) -> Result<Response, Refusal> {
    let job = job.parse()?;
    // Only a kind that the job has gets as far as the header.
    let (_, bytes) = jobs.file(job, number, &kind).await?;
    let name = format!("attachment; filename=\"deepmate-{job}-{number}.{kind}\"");
    Ok(([(header::CONTENT_TYPE, BYTES), (header::CONTENT_DISPOSITION, &name)], bytes)
        .into_response())
}

/// The body lists the defences to follow.
async fn proof_line(
    jobs: Jobs,
    Path((job, number)): Path<(String, u32)>,
    body: Bytes,
) -> Result<Json, Refusal> {
    let (game, proof) = jobs.file(job.parse()?, number, "proof").await?;
    let line =
        move || proof::line(game, &String::from_utf8_lossy(&proof), &form::parse::<Vec<_>>(&body)?);
    Ok(Json(apart(line).await?))
}

async fn cancel(jobs: Jobs, Path(job): Path<String>) -> Result<Json, Refusal> {
    Ok(Json(jobs.cancel(job.parse()?).await?))
}

async fn pause(jobs: Jobs, Path(job): Path<String>) -> Result<Json, Refusal> {
    Ok(Json(jobs.pause(job.parse()?).await?))
}

async fn resume(jobs: Jobs, Path(job): Path<String>) -> Result<Json, Refusal> {
    Ok(Json(jobs.resume(job.parse()?).await?))
}

/// Runs work that may take a while off the threads that serve the workers.
async fn apart<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, String> + Send + 'static,
) -> Result<T, JobError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| JobError::Closed)?.map_err(JobError::BadRequest)
}

struct Json(Value);

impl IntoResponse for Json {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, JSON)], self.0.to_string()).into_response()
    }
}

struct Refusal(JobError);

impl From<JobError> for Refusal {
    fn from(error: JobError) -> Refusal {
        Refusal(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0 {
            JobError::BadRequest(_) => StatusCode::BAD_REQUEST,
            JobError::NotFound(_) => StatusCode::NOT_FOUND,
            JobError::TooManyJobs => StatusCode::TOO_MANY_REQUESTS,
            _ => StatusCode::SERVICE_UNAVAILABLE,
        };
        refusal(status, self.0.to_string())
    }
}

fn refusal(status: StatusCode, cause: String) -> Response {
    (status, Json(json!({ "error": cause }))).into_response()
}
