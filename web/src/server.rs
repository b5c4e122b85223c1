//! The page as routes of an axum server.

use std::{sync::Arc, thread};

use axum::{
    Router, body,
    extract::State,
    http::{self, Method, header},
    routing::get,
};
use deepmate_api::{Cluster, SolverBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::{
    file::MOST_FILE_MB,
    local::Local,
    refusal::Refusal,
    routes::{self, Request, Response},
};

const MOST_FORM_KB: usize = 64;
const MOST_AT_ONCE: usize = 16;
/// A solution's tree is walked by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Only the page's own files run or load, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Shared = (Cluster, Arc<Local>, Arc<Semaphore>);

pub fn routes(cluster: Cluster) -> Router {
    let router =
        Router::new().route("/", get(serve)).route("/dashboard/{*path}", get(serve).post(serve));
    let local = Local::new(SolverBuilder::default_hash_mb().div_ceil(4));
    router.with_state((cluster, local.into(), Semaphore::new(MOST_AT_ONCE).into()))
}

async fn serve(
    State(shared): State<Shared>,
    request: http::Request<body::Body>,
) -> http::Response<body::Body> {
    let Response { status, content_type, download, body } =
        answer(shared, request).await.unwrap_or_else(Response::from);
    let mut response = http::Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, content_type)
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .header(header::CACHE_CONTROL, "no-store");
    if let Some(name) = download {
        response = response
            .header(header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\""));
    }
    response.body(body.into()).expect("every header is plain text")
}

async fn answer(
    (cluster, local, turns): Shared,
    request: http::Request<body::Body>,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let (path, query) = (head.uri.path().to_owned(), head.uri.query().unwrap_or_default().into());
    let is_large = routes::takes_file(&path) || path == "/dashboard/batches";
    let too_large = |_| {
        Refusal(
            413,
            format!(
                "the page takes a file of up to {MOST_FILE_MB} MB, and a form of up to {MOST_FORM_KB} KB"
            ),
        )
    };
    let body = body::to_bytes(body, if is_large { MOST_FILE_MB << 20 } else { MOST_FORM_KB << 10 })
        .await
        .map_err(too_large)?;
    let kind = head.headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let posted = (head.method == Method::POST).then(|| kind.unwrap_or_default().into());
    let request = Request { path, query, posted, body: body.into() };
    // Not on the runtime's blocking threads: the coordinator that this waits for needs those.
    let (turn, (sender, response)) = (turns.acquire_owned().await, oneshot::channel());
    let work = move || drop((sender.send(routes::answer(&cluster, &local, &request)), turn));
    drop(thread::Builder::new().stack_size(STACK_BYTES).spawn(work));
    response.await.map_err(|_| Refusal(503, "the request could not be answered".into()))?
}
