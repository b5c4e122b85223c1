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
use deepmate_board::{Board, Position};
use deepmate_formats::{
    input::{Encoding, Reader, Record},
    results::one_line,
    solution::PopeyePage,
};
use deepmate_model::{Goal, analysis::Analysis, stipulation::Stipulation};
use deepmate_search::Solver;
use output::Output;
use records::Records;

use crate::{
    BadInput, Limits, Options, SolverBuilder, Tables,
    api::{
        case::Case, memory::default_hash_mb, monitor::Monitor, options::parse_encoding,
        threads::on_own_thread,
    },
    report::tell,
    solve::watch::{INTERRUPTED, catch_interrupts, is_interrupted},
};

const TREE_LIMIT: usize = 1_000_000;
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

struct Settings {
    hash_mb: usize,
    threads: Option<usize>,
    time: Option<Duration>,
    /// Nothing is printed that differs from run to run.
    is_regression: bool,
    encoding: Encoding,
    file: Option<PathBuf>,
}

impl Settings {
    fn read(arguments: Vec<OsString>) -> Result<Settings> {
        let (hash_mb, encoding) = (default_hash_mb(), Encoding::default());
        let mut settings = Settings {
            hash_mb,
            threads: None,
            time: None,
            is_regression: false,
            encoding,
            file: None,
        };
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
                "--encoding" | "-encoding" => settings.encoding = parse_encoding(&value())?,
                _ if let Some(label) = flag.strip_prefix("--encoding=") => {
                    settings.encoding = parse_encoding(label)?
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
    let builder = SolverBuilder::default().threads(settings.threads).hash_mb(settings.hash_mb);
    let solver = builder.tables(Tables::Memory).build()?.search;
    let reader = match &settings.file {
        Some(path) => {
            let file = crate::api::files::open(path).map_err(|it| BadInput(it.to_string()))?;
            Reader::of_file(file, settings.encoding)
        }
        None => Reader::new(io::stdin(), settings.encoding),
    };
    let reader = reader.map_err(|cause| BadInput(cause.to_string()))?;
    let records = Records::new(reader, settings.file.is_none())?;
    catch_interrupts()?;
    let mut out = Output::new(&settings);
    if !settings.is_regression {
        writeln!(out, "deepmate v{} ({} MB)", env!("CARGO_PKG_VERSION"), settings.hash_mb)?;
    }
    let (mut start, mut is_whole, mut status) = (Instant::now(), true, 0);
    for record in records {
        let record = record.map_err(|cause| BadInput(cause.to_string()))?;
        let instructions = record.instructions().clone();
        let page = PopeyePage(&instructions);
        if let Some(name) = &instructions.protocol {
            out.copy_to(Path::new(name))?;
        }
        if !instructions.follows {
            (start, is_whole) = (Instant::now(), true);
            let from = |turn| {
                Position::from_fen(&format!("{} {turn}", instructions.diagram), Board::Standard)
            };
            write!(out, "{}", page.opening(from('w').or(from('b')).ok().as_ref()))?;
        }
        write!(out, "{}", page.twin())?;
        out.flush()?;
        let time =
            instructions.time.or(settings.time).map(|time| time.saturating_sub(start.elapsed()));
        let line = record.line;
        match solve(record, &solver, &Limits::none().time(time))? {
            Ok(analysis) => {
                is_whole &= analysis.cut.is_none();
                write!(out, "{}", page.solution(&analysis))?;
            }
            Err(cause) => {
                tell(format_args!("error: line {line}: {}", one_line(&cause)));
                (is_whole, status) = (false, 2);
            }
        }
        if !instructions.is_followed || is_interrupted() {
            write!(
                out,
                "{}",
                page.closing(is_whole, (!settings.is_regression).then(|| start.elapsed()))
            )?;
        }
        out.flush()?;
    }
    ensure!(!is_interrupted(), "interrupted");
    Ok(ExitCode::from(status))
}

/// Works out only what the problem's options ask for. The inner error is a fault of the problem.
fn solve(record: Record, solver: &Solver, limits: &Limits) -> Result<Result<Analysis, String>> {
    if record.instructions().wants_latex {
        return Ok(Err("LaTeX is not supported".into()));
    }
    let options = Options { goal: Goal::AllKeys, tree_limit: Some(TREE_LIMIT), ..Options::new() };
    let mut case = match Case::new(record, &options) {
        Ok(case) if case.problem.limit.is_some() || case.record.stipulation().is_some() => case,
        Ok(_) => return Ok(Err("the problem has no stipulation".into())),
        Err(bad) => return Ok(Err(bad.cause)),
    };
    let (asked, plan) = (case.record.instructions(), &mut case.test.plan);
    plan.refutations = asked.refutations.unwrap_or(0);
    (plan.set_play, plan.variations) = (asked.set_play, asked.variations);
    let monitor = Monitor::new(limits).stopped_by(&INTERRUPTED);
    let work = || {
        let outcome = case.solve(solver, &monitor);
        let analysis = outcome.stipulated().cloned();
        analysis.or_else(|| case.analyse(&outcome.answer, true, solver, &monitor)).unwrap_or_else(
            || {
                // The game is over in the diagram.
                let stipulation = Stipulation::direct_mate(case.problem.horizon());
                Analysis::new(case.problem.game.clone(), stipulation)
            },
        )
    };
    Ok(Ok(on_own_thread(&monitor, work, || {})?))
}
