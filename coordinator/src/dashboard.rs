//! The web page, and the requests that it makes.

mod form;
mod view;

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, Request, State},
    http::{HeaderValue, Method, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodRouter, get, post},
};
use serde_json::{Value, json};

use crate::handle::{Handle, JobError};
use form::Form;

const MOST_FORM_BYTES: usize = 64 << 10;
const JSON: &str = "application/json";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Only the page's own files run or load, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

pub(crate) fn routes() -> Router<Handle> {
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("dashboard/page.html")))
        .route("/dashboard/page.css", file("text/css", include_str!("dashboard/page.css")))
        .route("/dashboard/icon.svg", file("image/svg+xml", include_str!("dashboard/icon.svg")))
        .route("/dashboard/page.js", file(SCRIPT, include_str!("dashboard/page.js")))
        .route("/dashboard/common.js", file(SCRIPT, include_str!("dashboard/common.js")))
        .route("/dashboard/board.js", file(SCRIPT, include_str!("dashboard/board.js")))
        .route("/dashboard/form.js", file(SCRIPT, include_str!("dashboard/form.js")))
        .route("/dashboard/job.js", file(SCRIPT, include_str!("dashboard/job.js")))
        .route("/dashboard/preview", post(preview))
        .route("/dashboard/jobs", get(list).post(submit))
        .route("/dashboard/jobs/{job}/positions/{number}", get(position))
        .route("/dashboard/jobs/{job}/cancel", post(cancel))
        .layer(DefaultBodyLimit::max(MOST_FORM_BYTES))
        .layer(middleware::from_fn(confine))
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Handle> {
    get(move || async move { ([(header::CONTENT_TYPE, kind)], text) })
}

/// Another site's page cannot post JSON without the server's leave, which is never given. That
/// holds even where a proxy has dropped the `Origin` that the guard goes by.
async fn confine(request: Request, next: Next) -> Response {
    let kind = request.headers().get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let is_json = kind.is_some_and(|kind| kind.split(';').next() == Some(JSON));
    let mut response = if request.method() == Method::POST && !is_json {
        refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("the content type must be {JSON}"))
    } else {
        next.run(request).await
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn preview(body: Bytes) -> Result<Json, Refusal> {
    let Form { problem, warnings, .. } = Form::read(&body).map_err(JobError::BadRequest)?;
    let mut diagram = view::diagram(&problem);
    diagram["warnings"] = warnings.into();
    Ok(Json(diagram))
}

async fn submit(State(handle): State<Handle>, body: Bytes) -> Result<Json, Refusal> {
    let Form { problem, options, .. } = Form::read(&body).map_err(JobError::BadRequest)?;
    Ok(Json(view::job(&handle.submit(vec![problem], options).await?)))
}

async fn list(State(handle): State<Handle>) -> Result<Json, Refusal> {
    Ok(Json(view::overview(&handle.list().await?)))
}

async fn position(
    State(handle): State<Handle>,
    Path((job, number)): Path<(u64, u32)>,
) -> Result<Json, Refusal> {
    let missing = || JobError::NotFound(format!("position {number} in job {job}"));
    // The store's own words for a missing position would count from 0.
    let first = handle.snapshot(job, 0).await?;
    let snapshot = match number {
        1 => first,
        2.. if number <= first.job.positions => handle.snapshot(job, number - 1).await?,
        _ => return Err(missing().into()),
    };
    Ok(Json(view::position(&snapshot)))
}

async fn cancel(State(handle): State<Handle>, Path(job): Path<u64>) -> Result<Json, Refusal> {
    Ok(Json(view::job(&handle.cancel(job).await?)))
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
