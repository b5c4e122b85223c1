//! One port for gRPC and plain HTTP.

use std::{net::SocketAddr, path::PathBuf, sync::mpsc};

use anyhow::{Context, Result, anyhow};
use axum::{Router, extract::State, http::header, middleware, routing::get};
use deepmate_proto::{
    DESCRIPTORS, Link, MOST_MESSAGE_BYTES, MOST_REQUEST_BYTES,
    pb::{jobs_server::JobsServer, tasks_server::TasksServer},
};
use deepmate_scheduler::Settings;
use tokio::{io::DuplexStream, runtime::Runtime, sync::mpsc::UnboundedReceiver};
use tokio_stream::{StreamExt, wrappers::UnboundedReceiverStream};
use tonic::service::Routes;

use crate::{
    engine::{Command, Engine, Handle},
    guard::{self, Guard},
    listener::{self, Listener},
    store::Store,
    workers::WorkerService,
};

/// A runtime that suits a [`Server`].
pub fn runtime() -> std::io::Result<Runtime> {
    // The engine takes one of the blocking threads, and the proof checks share the others.
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.max_blocking_threads(cores + 2).thread_stack_size(16 << 20).enable_all().build()
}

#[derive(Default)]
pub struct Config {
    /// With none, it serves one run of one client in this process. The jobs of earlier runs then
    /// stand still, and hand their positions over to a new job that has the same problems.
    pub listen: Option<SocketAddr>,
    /// The store's directory. With none, the jobs last as long as the process.
    pub state: Option<PathBuf>,
    /// The most that the store may grow to.
    pub state_bytes: Option<u64>,
    /// Without one, everyone who reaches the port is let in.
    pub token: Option<String>,
    pub tls: Option<TlsIdentity>,
    pub settings: Settings,
}

/// In PEM.
pub struct TlsIdentity {
    pub certificates: Vec<u8>,
    pub key: Vec<u8>,
}

/// A coordinator that has its store and its port.
pub struct Server {
    listener: Option<Listener>,
    router: Router,
    guard: Guard,
    link: Link,
    pipes: UnboundedReceiver<DuplexStream>,
    engine: Engine,
    commands: mpsc::Receiver<Command>,
}

impl Server {
    pub async fn bind(config: Config) -> Result<Server> {
        let Config { listen, state, state_bytes, token, tls, settings } = config;
        let tls = tls.map(|tls| listener::tls(&tls.certificates, &tls.key));
        let tls = tls.transpose().context("cannot use the TLS certificate and key")?;
        let mut listener = None;
        if let Some(address) = listen {
            let bound = Listener::bind(address, tls).await;
            listener = Some(bound.with_context(|| format!("cannot listen on {address}"))?);
        }
        let is_loopback = listen.is_none_or(|address| address.ip().is_loopback());
        let guard = Guard { token: token.map(Into::into), is_loopback };
        let (handle, commands) = Handle::new(&settings);
        let router = router(settings, handle.clone()).await?;
        let (link, pipes) = Link::in_process(guard.token.as_deref())?;
        let open = || {
            let store = state.as_deref().map_or_else(Store::temporary, Store::open)?;
            state_bytes.map(|bytes| store.limit(bytes)).transpose()?;
            Engine::new(store, settings, handle, listener.is_none())
        };
        let place = state.as_ref().map(|state| format!(" in {}", state.display()));
        let engine = open()
            .with_context(|| format!("cannot open the store{}", place.unwrap_or_default()))?;
        Ok(Server { listener, router, guard, link, pipes, engine, commands })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.as_ref().ok_or(std::io::ErrorKind::AddrNotAvailable)?.address()
    }

    /// What the store was found to have lost. The user must be told.
    pub fn loss(&self) -> Option<&str> {
        self.engine.store.loss.as_deref()
    }

    /// The way to it from this process.
    pub fn link(&self) -> Link {
        self.link.clone()
    }

    /// Serves, with the routes of a `page` beside its own, until `shutdown` is ready. It then stores
    /// what is new.
    pub async fn run(self, page: Router, shutdown: impl Future<Output = ()>) -> Result<()> {
        let Server { listener, router, guard, pipes, engine, commands, .. } = self;
        // To a gRPC client too, 404 means that there is no such method.
        let router = router.merge(page).fallback(async || axum::http::StatusCode::NOT_FOUND);
        let routes =
            Routes::from(router.layer(middleware::from_fn_with_state(guard, guard::admit)));
        let pipes = UnboundedReceiverStream::new(pipes).map(std::io::Result::Ok);
        let in_process = tonic::transport::Server::builder()
            .add_routes(routes.clone())
            .serve_with_incoming(pipes.chain(tokio_stream::pending()));
        let on_port = async {
            match listener {
                Some(listener) => listener.serve(routes).await,
                None => std::future::pending().await,
            }
        };
        let handle = engine.handle.clone();
        let mut engine = tokio::task::spawn_blocking(|| engine.run(commands));
        let served = tokio::select! {
            served = on_port => served,
            served = in_process => served,
            _ = &mut engine => return Err(anyhow!("the scheduler's thread has ended")),
            () = handle.shared.connections.relay(&handle.shared.metrics) => Ok(()),
            () = shutdown => Ok(()),
        };
        handle.shut_down();
        engine.await?;
        Ok(served?)
    }
}

async fn router(settings: Settings, handle: Handle) -> Result<Router> {
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<JobsServer<Handle>>().await;
    health.set_serving::<TasksServer<WorkerService>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let workers = WorkerService { handle: handle.clone(), lease: settings.lease };
    let grpc = Routes::new(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .add_service(JobsServer::new(handle.clone()).max_decoding_message_size(MOST_REQUEST_BYTES))
        .add_service(TasksServer::new(workers).max_decoding_message_size(MOST_MESSAGE_BYTES));
    let http =
        Router::new().route("/healthz", get(async || "ok\n")).route("/metrics", get(metrics));
    Ok(grpc.into_axum_router().merge(http.with_state(handle)))
}

async fn metrics(State(handle): State<Handle>) -> impl axum::response::IntoResponse {
    let _ = handle.ask(|engine| engine.update_gauges()).await;
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], handle.shared.metrics.render())
}
