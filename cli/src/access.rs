//! What the cluster's commands share: the token, the certificate and logs.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use deepmate_api::{Cluster, Link};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tracing::level_filters::LevelFilter;

use crate::{flags::is_flag, report::BadInput, status::interject};

pub const DEFAULT_URL: &str = "http://127.0.0.1:7878";
const TOKEN_VARIABLE: &str = "DEEPMATE_TOKEN_FILE";
const TLS_VARIABLE: &str = "DEEPMATE_TLS_CA";

#[derive(clap::Args)]
pub struct Token {
    /// Read the cluster's token from this file instead of DEEPMATE_TOKEN
    #[arg(long, value_name = "FILE", env = TOKEN_VARIABLE, global = true, value_parser = any_path())]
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
    let bytes = read_given("--token-file", path)?;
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
    #[arg(long, value_name = "FILE", env = TLS_VARIABLE, global = true, value_parser = any_path())]
    tls_ca: Option<PathBuf>,
}

impl Access {
    /// Each flag, and whether the command line has it.
    pub fn flags(&self) -> [(&str, bool); 2] {
        let has_token = is_flag(&self.token.token_file, TOKEN_VARIABLE);
        [("--token-file", has_token), ("--tls-ca", is_flag(&self.tls_ca, TLS_VARIABLE))]
    }

    pub fn link(&self, url: &str) -> Result<Link> {
        let trusted =
            self.tls_ca.as_deref().map(|path| read_given("--tls-ca", path)).transpose()?;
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

/// An empty variable must not stop a command that has no use for it, so [`read_given`] refuses that.
fn any_path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

fn read_given(flag: &str, path: &Path) -> Result<Vec<u8>> {
    ensure!(path != "", BadInput(format!("a value is required for {flag}, and it is empty")));
    read_file(path)
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| BadInput(format!("cannot read {}", path.display())))
}
