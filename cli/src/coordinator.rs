//! `deepmate coordinator`.

use std::{net::ToSocketAddrs, path::PathBuf, process::ExitCode, time::Duration};

use anyhow::{Context, Result, ensure};
use clap::{builder::BoolishValueParser, value_parser};
use deepmate_api::Cluster;
use deepmate_coordinator::{Config, Server, Settings, TlsIdentity};

use crate::{
    access::{Logs, Token, read_file},
    report::{BadInput, tell},
    signals,
};

const EXAMPLES: &str = "\
Examples:
  deepmate coordinator --state jobs
  DEEPMATE_TOKEN=secret deepmate coordinator --listen 0.0.0.0:7878 --state /var/lib/deepmate";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The address for gRPC and the web page; any but the loopback needs a token
    #[arg(long, value_name = "ADDRESS", env = "DEEPMATE_LISTEN", default_value = "127.0.0.1:7878")]
    listen: String,
    /// The directory that keeps jobs, results and proven bounds
    #[arg(long, value_name = "DIR", env = "DEEPMATE_STATE", default_value = "deepmate-state")]
    state: PathBuf,
    /// Treat the disk as full when the store reaches this size
    #[arg(long, value_name = "MB", env = "DEEPMATE_STATE_LIMIT", value_parser = value_parser!(u32).range(1..))]
    state_limit: Option<u32>,
    #[command(flatten)]
    token: Token,
    /// Let everyone in without a token, on any address
    #[arg(long, env = "DEEPMATE_INSECURE", value_parser = BoolishValueParser::new())]
    insecure: bool,
    /// Serve TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE", env = "DEEPMATE_TLS_CERT", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", env = "DEEPMATE_TLS_KEY", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Give the tasks of a worker to others after this long a silence
    #[arg(long, value_name = "SECONDS", env = "DEEPMATE_LEASE", default_value_t = 10)]
    #[arg(value_parser = value_parser!(u64).range(1..=3600))]
    lease: u64,
    /// Send at most this many MB a second of table entries to the workers; keep it below the link's speed
    #[arg(long, value_name = "MB", env = "DEEPMATE_SHARE_RATE", default_value_t = Settings::default().share_mb_per_second)]
    share_rate: u32,
    /// Have one "no mate" result in this many searched again by another worker; 0 for none
    #[arg(long, value_name = "N", env = "DEEPMATE_RECHECK", default_value_t = Settings::default().recheck_one_in)]
    recheck: u32,
    /// For tests: split subtrees from this many nodes on
    #[arg(long, hide = true)]
    smallest_grain: Option<u64>,
    #[command(flatten)]
    logs: Logs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let config = args.config()?;
    args.logs.start();
    // Each worker and client takes one, and the usual soft limit is 1024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("cannot raise the limit on file descriptors: {error}");
    }
    let scheme = if config.tls.is_some() { "https" } else { "http" };
    let mut signal = signals::catch()?;
    host(config, async |server| {
        tracing::info!("listening on {scheme}://{}", server.address()?);
        Ok(async move { _ = signal.changed().await })
    })
}

/// Runs a coordinator with its page. `start` is called once it listens, and gives what ends it.
pub fn host<End: Future<Output = ()>>(
    config: Config,
    start: impl AsyncFnOnce(&Server) -> Result<End>,
) -> Result<ExitCode> {
    let runtime = deepmate_coordinator::runtime()?;
    let served = runtime.block_on(async {
        let server = bind(config).await?;
        let page = deepmate_web::router(Cluster::over(server.link()).connect_lazily()?);
        let end = start(&server).await?;
        server.run(page, end).await
    });
    // A request may have left work running.
    runtime.shutdown_background();
    served.map(|()| ExitCode::SUCCESS)
}

/// Tells the user what the store was found to have lost.
pub async fn bind(config: Config) -> Result<Server> {
    let server = Server::bind(config).await?;
    server.loss().inspect(|loss| tell(format_args!("warning: {loss}")));
    Ok(server)
}

impl Args {
    fn config(&self) -> Result<Config> {
        let unusable =
            || BadInput(format!("cannot listen on {:?}: give a host and a port", self.listen));
        let listen =
            self.listen.to_socket_addrs().with_context(unusable)?.next().with_context(unusable)?;
        let token = self.token.read()?;
        let is_safe = token.is_some() || self.insecure || listen.ip().is_loopback();
        let advice = "set DEEPMATE_TOKEN, give --token-file, or say --insecure";
        ensure!(is_safe, BadInput(format!("{listen} is open to others: {advice}")));
        let tls = match (&self.tls_cert, &self.tls_key) {
            (Some(chain), Some(key)) => {
                Some(TlsIdentity { certificates: read_file(chain)?, key: read_file(key)? })
            }
            _ => None,
        };
        let mut settings = Settings {
            lease: Duration::from_secs(self.lease),
            share_mb_per_second: self.share_rate,
            recheck_one_in: self.recheck,
            ..Settings::default()
        };
        settings.smallest_grain = self.smallest_grain.unwrap_or(settings.smallest_grain).max(1);
        let state_bytes = self.state_limit.map(|megabytes| u64::from(megabytes) << 20);
        let state = Some(self.state.clone());
        Ok(Config { listen: Some(listen), state, state_bytes, token, tls, settings })
    }
}
