//! `deepmate popeye`: Popeye's arguments, input and output, for programs that drive it.

mod output;
mod records;

use std::{
    ffi::OsString,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use deepmate_api::{Limits, Options, Popeye, Reader, Solver, SolverBuilder, Tables, one_line};
use output::Output;

use crate::{
    report::{BadInput, tell},
    signals::{self, INTERRUPT, is_interrupted},
};

const FLAGS: [&str; 7] =
    ["-maxmem", "-maxtime", "-maxpos", "-maxtrace", "-heartbeat", "-regression", "-notraceptr"];

#[derive(clap::Args)]
pub struct Args {
    /// Popeye's own: -maxmem 1024M, -maxtime SECONDS, -regression, and a file [default: stdin];
    /// also -threads N and --encoding LABEL
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
}

/// Whether a command line is meant for Popeye. Olive can name a program, but no subcommand.
pub fn is_meant(arguments: &[OsString]) -> bool {
    let name = arguments.first().and_then(|program| Path::new(program).file_stem());
    name.is_some_and(|name| name == "py" || name == "popeye")
        || arguments.get(1).is_some_and(|first| FLAGS.iter().any(|flag| first == flag))
}

#[derive(Default)]
struct Settings {
    hash_mb: usize,
    threads: Option<usize>,
    time: Option<Duration>,
    /// Nothing is printed that differs from run to run.
    is_regression: bool,
    options: Options,
    file: Option<PathBuf>,
}

impl Settings {
    fn read(arguments: Vec<OsString>) -> Result<Settings> {
        let hash_mb = SolverBuilder::default_hash_mb();
        let mut settings = Settings { hash_mb, ..Settings::default() };
        let mut arguments = arguments.into_iter().peekable();
        while let Some(argument) = arguments.next() {
            let flag = argument.to_string_lossy();
            let bad = || BadInput(format!("{flag} needs a number"));
            let mut value = || arguments.next().unwrap_or_default().to_string_lossy().into_owned();
            match &*flag {
                "-maxmem" => settings.hash_mb = megabytes(&value()).with_context(bad)?,
                "-maxtime" => {
                    settings.time = Some(Duration::from_secs(value().parse().with_context(bad)?))
                }
                "-threads" => settings.threads = Some(value().parse().with_context(bad)?),
                "--encoding" | "-encoding" => {
                    settings.options = Options::new().encoding(&value())?
                }
                _ if let Some(label) = flag.strip_prefix("--encoding=") => {
                    settings.options = Options::new().encoding(label)?
                }
                "-maxpos" | "-maxtrace" => _ = value(),
                "-heartbeat" => {
                    _ = arguments.next_if(|rate| rate.to_string_lossy().parse::<u32>().is_ok())
                }
                "-regression" => settings.is_regression = true,
                "-notraceptr" => {}
                _ if flag.starts_with('-') || settings.file.is_some() => {
                    bail!(BadInput(format!("unexpected argument {flag:?}")))
                }
                _ => settings.file = Some(argument.clone().into()),
            }
        }
        Ok(settings)
    }
}

/// A bare number is kilobytes.
fn megabytes(text: &str) -> Option<usize> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let kilobytes = ["", "M", "G"].iter().position(|it| it.eq_ignore_ascii_case(unit))?;
    Some((number.parse::<usize>().ok()?.checked_mul(1 << (10 * kilobytes))? >> 10).max(1))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let settings = Settings::read(args.arguments)?;
    let builder = Solver::builder().threads(settings.threads).hash_mb(settings.hash_mb);
    let solver = builder.tables(Tables::Memory).build()?;
    let reader = match &settings.file {
        Some(path) => Reader::open(path, &settings.options),
        None => Reader::new(io::stdin(), &settings.options),
    };
    let reader = reader.map_err(|cause| BadInput(cause.to_string()))?;
    let records = records::records(reader, settings.file.is_none())?;
    signals::catch()?;
    let mut out = Output::new(settings.file.as_deref(), settings.is_regression);
    if !settings.is_regression {
        writeln!(out, "deepmate v{} ({} MB)", env!("CARGO_PKG_VERSION"), settings.hash_mb)?;
    }
    let (mut start, mut is_whole, mut status) = (Instant::now(), true, 0);
    for record in records {
        let page = Popeye::new(record.map_err(|cause| BadInput(cause.to_string()))?);
        page.protocol.as_ref().map(|name| out.copy_to(Path::new(name))).transpose()?;
        if let Some(opening) = &page.opening {
            (start, is_whole) = (Instant::now(), true);
            write!(out, "{opening}")?;
        }
        write!(out, "{}", page.twin)?;
        out.flush()?;
        let time = page.time.or(settings.time).map(|time| time.saturating_sub(start.elapsed()));
        match page.problem() {
            Ok(problem) => {
                page.warning.as_ref().inspect(|text| tell(format_args!("warning: {text}")));
                let answer =
                    solver.solve(&problem, &Limits::none().time(time).cancel(&INTERRUPT))?;
                let (solution, is_complete) = page.solution(&answer);
                is_whole &= is_complete;
                write!(out, "{solution}")?;
            }
            Err(error) => {
                tell(format_args!("error: {}", one_line(&error.to_string())));
                (is_whole, status) = (false, 2);
            }
        }
        if !page.is_followed || is_interrupted() {
            let time = (!settings.is_regression).then(|| start.elapsed());
            write!(out, "{}", page.closing(is_whole, time))?;
        }
        out.flush()?;
    }
    ensure!(!is_interrupted(), "interrupted");
    Ok(ExitCode::from(status))
}
