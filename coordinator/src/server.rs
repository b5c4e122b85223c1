//! One port for gRPC and plain HTTP.

use std::{net::SocketAddr, path::PathBuf, sync::mpsc};

use anyhow::{Context, Result, anyhow};
use axum::{Router, extract::State, http::header, middleware, routing::get};
use deepmate_proto::{
    DESCRIPTORS, MOST_MESSAGE_BYTES,
    pb::{
        jobs_server::JobsServer, searches_server::SearchesServer,
        stipulations_server::StipulationsServer, tasks_server::TasksServer,
        workers_server::WorkersServer,
    },
};
use deepmate_scheduler::Settings;
use tonic::service::Routes;

use crate::{
    engine::{Command, Engine},
    guard::{self, Guard},
    handle::Handle,
    listener::{self, Listener},
    parts::Parts,
    store::Store,
    workers::WorkerService,
};

pub struct Config {
    pub listen: SocketAddr,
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

/// A coordinator that has its store and its port. It needs a runtime with several threads.
pub struct Server {
    listener: Listener,
    router: Router,
    engine: Engine,
    commands: mpsc::Receiver<Command>,
}

impl Server {
    pub async fn bind(config: Config) -> Result<Server> {
        let tls = config.tls.as_ref().map(|tls| listener::tls(&tls.certificates, &tls.key));
        let tls = tls.transpose().context("cannot use the TLS certificate and key")?;
        let listener = Listener::bind(config.listen, tls).await;
        let listener = listener.with_context(|| format!("cannot listen on {}", config.listen))?;
        let (handle, commands) = Handle::new(&config.settings);
        let router = router(&config, handle.clone()).await?;
        let open = || {
            let store = config.state.as_deref().map_or_else(Store::temporary, Store::open)?;
            config.state_bytes.map(|bytes| store.limit(bytes)).transpose()?;
            Engine::new(store, config.settings, handle)
        };
        let place = config.state.as_ref().map(|state| format!(" in {}", state.display()));
        let engine = open()
            .with_context(|| format!("cannot open the store{}", place.unwrap_or_default()))?;
        Ok(Server { listener, router, engine, commands })
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.address()
    }

    /// What the store was found to have lost. The user must be told.
    pub fn loss(&self) -> Option<&str> {
        self.engine.store.loss.as_deref()
    }

    /// Has one "no mate" result in this many searched again by another worker; none for 0.
    pub fn recheck_one_in(&mut self, results: u32) {
        self.engine.scheduler.recheck_one_in(results);
    }

    pub fn handle(&self) -> Handle {
        self.engine.handle.clone()
    }

    /// Lets the page offer what the cluster cannot do.
    pub fn with_local_solver(self, solver: impl crate::LocalSolver + 'static) -> Server {
        let jobs = crate::dashboard::local::LocalJobs::new(Box::new(solver));
        Server { router: self.router.layer(axum::Extension(jobs)), ..self }
    }

    /// Serves until `shutdown` is ready, and then stores what is new.
    pub async fn run(self, shutdown: impl Future<Output = ()>) -> Result<()> {
        let Server { listener, router, engine, commands } = self;
        let handle = engine.handle.clone();
        let mut engine = tokio::task::spawn_blocking(|| engine.run(commands));
        let served = tokio::select! {
            served = listener.serve(Routes::from(router)) => served,
            _ = &mut engine => return Err(anyhow!("the scheduler's thread has ended")),
            () = handle.shared.connections.relay(&handle.shared.metrics) => Ok(()),
            () = shutdown => Ok(()),
        };
        handle.shut_down();
        engine.await?;
        Ok(served?)
    }
}

async fn router(config: &Config, handle: Handle) -> Result<Router> {
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<JobsServer<Handle>>().await;
    health.set_serving::<WorkersServer<WorkerService>>().await;
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let workers = WorkerService { handle: handle.clone(), lease: config.settings.lease };
    let grpc = Routes::new(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .add_service(JobsServer::new(handle.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES))
        .add_service(
            SearchesServer::new(handle.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES),
        )
        .add_service(
            TasksServer::new(workers.clone()).max_decoding_message_size(MOST_MESSAGE_BYTES),
        )
        .add_service(
            StipulationsServer::new(Parts::default()).max_decoding_message_size(MOST_MESSAGE_BYTES),
        )
        .add_service(WorkersServer::new(workers).max_decoding_message_size(MOST_MESSAGE_BYTES));
    let http = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(metrics))
        .merge(crate::dashboard::routes())
        .with_state(handle);
    let guard = Guard {
        token: config.token.as_deref().map(Into::into),
        is_loopback: config.listen.ip().is_loopback(),
    };
    // To a gRPC client too, 404 means that there is no such method.
    let router =
        grpc.into_axum_router().merge(http).fallback(async || axum::http::StatusCode::NOT_FOUND);
    Ok(router.layer(middleware::from_fn_with_state(guard, guard::admit)))
}

async fn metrics(State(handle): State<Handle>) -> impl axum::response::IntoResponse {
    let _ = handle
        .ask(|engine| {
            engine.update_gauges();
            Ok(())
        })
        .await;
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], handle.shared.metrics.render())
}
