//! Flags and values that several commands take.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Result, ensure};
use clap::builder::{RangedU64ValueParser, TypedValueParser};
use deepmate_api::{Limits, MAX_HASH_MB, MAX_THREADS, Options, Solver, SolverBuilder, Tables};

use crate::report::BadInput;

const TABLES_VARIABLE: &str = "DEEPMATE_TABLES";

#[derive(clap::Args)]
pub struct Machine {
    /// Threads to search with [default: all cores]
    #[arg(long, value_name = "N", value_parser = up_to::<usize>(MAX_THREADS))]
    pub threads: Option<usize>,
    /// Memory for the tables, which all threads share [default: 256]
    #[arg(long, value_name = "MB", value_parser = hash_size())]
    pub hash: Option<usize>,
    #[command(flatten)]
    pub tables: Folder,
}

impl Machine {
    pub fn hash_mb(&self) -> usize {
        self.hash.unwrap_or_else(SolverBuilder::default_hash_mb)
    }

    pub fn solver(&self) -> SolverBuilder {
        let builder = Solver::builder().threads(self.threads).hash_mb(self.hash_mb());
        builder.tables(self.tables.or(Tables::Default))
    }
}

#[derive(clap::Args)]
pub struct Folder {
    /// The folder of endgame tables, or none to use no tables [default: in the user's cache folder]
    #[arg(long, value_name = "DIR|none", env = TABLES_VARIABLE, global = true)]
    tables: Option<PathBuf>,
}

impl Folder {
    /// Whether the command line names another folder than the environment does.
    pub fn is_flag(&self) -> bool {
        is_flag(&self.tables, TABLES_VARIABLE)
    }

    pub fn or(&self, unnamed: Tables) -> Tables {
        self.tables.as_ref().map_or(unnamed, Tables::named)
    }
}

/// Whether a path is from the command line, and not from this variable of the environment.
pub fn is_flag(path: &Option<PathBuf>, variable: &str) -> bool {
    path.as_ref().is_some_and(|path| Some(path.into()) != std::env::var_os(variable))
}

/// How a file's text is read.
#[derive(clap::Args)]
pub struct Text {
    /// The encoding of a file that has no byte-order mark, such as windows-1251 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = taken_by(Options::encoding))]
    pub encoding: Option<String>,
    /// The language of the piece letters in moves, such as de, fr, es or ru [default: en]
    #[arg(long, value_name = "CODE", value_parser = taken_by(Options::language))]
    pub language: Option<String>,
}

impl Text {
    pub fn options(&self) -> deepmate_api::Result<Options> {
        let options =
            self.encoding.as_deref().into_iter().try_fold(Options::new(), Options::encoding)?;
        self.language.as_deref().into_iter().try_fold(options, Options::language)
    }
}

/// A text that an option of the library takes.
pub fn taken_by(
    option: fn(Options, &str) -> deepmate_api::Result<Options>,
) -> impl TypedValueParser<Value = String> {
    move |text: &str| option(Options::new(), text).map(|_| text.to_owned())
}

/// The default of `--threads`.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
}

pub fn up_to<T: TryFrom<u64>>(most: usize) -> RangedU64ValueParser<T> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

pub fn hash_size() -> impl TypedValueParser<Value = usize> {
    up_to(MAX_HASH_MB).try_map(SolverBuilder::check_hash_mb)
}

/// Also as progress and people write it: `1.5M`, `2e6`, `1_000`.
pub fn parse_nodes(text: &str) -> Result<u64, &'static str> {
    let plain = text.replace('_', "").to_lowercase();
    let scaled = plain.replace('k', "e3").replace('m', "e6").replace('g', "e9");
    let nodes = scaled.parse().ok().filter(|nodes: &f64| (1.0..1e19).contains(nodes));
    Ok(nodes.ok_or("use a number above zero such as 50000, 500k or 1.5M")? as u64)
}

pub fn parse_time(text: &str) -> Result<Duration, &'static str> {
    Limits::parse_time(text).ok_or("use a time above zero such as 500ms, 10s or 2h, or none")
}

/// A bare number is in core-hours.
pub fn parse_budget(text: &str) -> Result<Duration, &'static str> {
    let hours = text.parse().map(|hours: f64| (hours * 3600.0).to_string());
    Limits::parse_time(hours.as_deref().unwrap_or(text))
        .ok_or("use core-hours above zero such as 100 or 0.5, a core time such as 90s, or none")
}

/// The extension of `--output`, in lower case.
pub fn extension(output: Option<&Path>) -> Result<Option<String>> {
    let extension = output.and_then(Path::extension).map(|it| it.to_string_lossy().to_lowercase());
    let is_packed = matches!(extension.as_deref(), Some("gz" | "zst"));
    let advice = "--output cannot compress: pipe the results to gzip or zstd";
    ensure!(!is_packed, BadInput(advice.into()));
    Ok(extension)
}
