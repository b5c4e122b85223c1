//! The page as routes of an axum server.

use std::{sync::Arc, thread};

use axum::{
    Router, body,
    extract::{Request, State},
    http::header,
    response::{IntoResponse, Response},
    routing::get,
};
use deepmate_api::{Cluster, SolverBuilder};
use tokio::sync::{Semaphore, oneshot};

use crate::{file::MOST_FILE_MB, local::Local, refusal::Refusal, routes};

const MOST_FORM_KB: usize = 64;
const MOST_AT_ONCE: usize = 16;
/// A solution's tree is walked by recursion.
const STACK_BYTES: usize = 16 << 20;

/// Only the page's own files run or load, and no other page may frame it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

type Shared = (Cluster, Arc<Local>, Arc<Semaphore>);

pub fn router(cluster: Cluster) -> Router {
    let router =
        Router::new().route("/", get(serve)).route("/dashboard/{*path}", get(serve).post(serve));
    let local = Local::new(SolverBuilder::default_hash_mb().div_ceil(4));
    router.with_state((cluster, local.into(), Semaphore::new(MOST_AT_ONCE).into()))
}

async fn serve(State(shared): State<Shared>, request: Request) -> impl IntoResponse {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (headers, answer(shared, request).await)
}

async fn answer((cluster, local, turns): Shared, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let is_large = routes::takes_file(head.uri.path()) || head.uri.path() == "/dashboard/batches";
    let most = if is_large { MOST_FILE_MB << 20 } else { MOST_FORM_KB << 10 };
    let body = body::to_bytes(body, most).await.map_err(|_| {
        let sizes =
            format!("a file of up to {MOST_FILE_MB} MB, and a form of up to {MOST_FORM_KB} KB");
        Refusal(413, format!("the page takes {sizes}"))
    })?;
    // Not on the runtime's blocking threads: the coordinator that this waits for needs those.
    let (turn, (sender, response)) = (turns.acquire_owned().await, oneshot::channel());
    let work = move || drop((sender.send(routes::answer(&cluster, &local, &head, &body)), turn));
    drop(thread::Builder::new().stack_size(STACK_BYTES).spawn(work));
    response.await.map_err(|_| Refusal(503, "the request could not be answered".into()))?
}
