//! What the cluster's commands share: the token, the certificate and logs.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use deepmate_api::{Cluster, Link};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tracing::level_filters::LevelFilter;

use crate::{report::BadInput, status::interject};

pub const DEFAULT_URL: &str = "http://127.0.0.1:7878";

#[derive(clap::Args)]
pub struct Token {
    /// Read the cluster's token from this file instead of DEEPMATE_TOKEN
    #[arg(long, value_name = "FILE", env = "DEEPMATE_TOKEN_FILE", global = true)]
    token_file: Option<PathBuf>,
}

impl Token {
    pub fn read(&self) -> Result<Option<String>> {
        let text = match &self.token_file {
            Some(path) => token_in(path)?,
            None => env::var_os("DEEPMATE_TOKEN").unwrap_or_default().to_string_lossy().into(),
        };
        let token = text.trim();
        let is_plain = token.bytes().all(|byte| byte.is_ascii_graphic());
        ensure!(is_plain, BadInput("the token must be printable ASCII without spaces".into()));
        Ok((!token.is_empty()).then(|| token.to_owned()))
    }
}

fn token_in(path: &Path) -> Result<String> {
    let bytes = read_file(path)?;
    let text = io::read_to_string(DecodeReaderBytesBuilder::new().strip_bom(true).build(&*bytes))?;
    ensure!(!text.trim().is_empty(), BadInput(format!("{} holds no token", path.display())));
    Ok(text)
}

/// What it takes to be let in by a coordinator.
#[derive(clap::Args)]
pub struct Access {
    #[command(flatten)]
    token: Token,
    /// Trust this PEM certificate, not the public authorities, for an https:// coordinator
    #[arg(long, value_name = "FILE", env = "DEEPMATE_TLS_CA", global = true)]
    tls_ca: Option<PathBuf>,
}

impl Access {
    pub fn link(&self, url: &str) -> Result<Link> {
        let trusted = self.tls_ca.as_deref().map(read_file).transpose()?;
        let link = Link::new(url, self.token.read()?.as_deref(), trusted.as_deref());
        Ok(link.map_err(|error| BadInput(error.to_string()))?)
    }

    /// Fails if the coordinator cannot be reached.
    pub fn connect(&self, url: &str, budget: Option<Duration>) -> Result<Cluster> {
        connect(self.link(url)?, budget)
    }
}

pub fn connect(link: Link, budget: Option<Duration>) -> Result<Cluster> {
    Ok(Cluster::over(link).budget(budget).on_notice(|notice| interject(notice)).connect()?)
}

#[derive(clap::Args)]
pub struct Logs {
    /// How much to log: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", env = "DEEPMATE_LOG", default_value = "info")]
    log: LevelFilter,
}

impl Logs {
    pub fn start(&self) {
        use tracing_subscriber::{
            Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt,
        };
        let targets = Targets::new()
            .with_target("deepmate", self.log)
            .with_default(self.log.min(LevelFilter::WARN));
        let lines =
            fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
        tracing_subscriber::registry().with(lines.with_filter(targets)).init();
    }
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| BadInput(format!("cannot read {}", path.display())))
}
