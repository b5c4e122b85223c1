//! `deepmate tables`.

use std::{
    fs,
    io::{self, Write},
    ops::ControlFlow,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use clap::Subcommand;
use deepmate_api::{
    MAX_THREADS, counted,
    endgames::{self, BuildError, Material, Tables},
};
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};

use crate::{
    flags::{Folder, cores, up_to},
    report::{BadInput, tell},
    signals::{self, BY_CTRL_C, is_interrupted},
};

const EXAMPLES: &str = "\
Examples:
  deepmate tables build KRPvKR
  deepmate tables list
  deepmate tables remove KRPvKR";

const BAR_STEPS: u64 = 10_000;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    folder: Folder,
}

#[derive(Subcommand)]
enum Action {
    /// Build tables of up to five men, and the sub-tables that they need
    Build {
        /// The men of both sides, such as KRPvKR
        #[arg(required = true, value_name = "MATERIAL")]
        materials: Vec<Material>,
        /// Threads to build with [default: all cores]
        #[arg(long, value_name = "N", value_parser = up_to::<usize>(MAX_THREADS))]
        threads: Option<usize>,
    },
    /// List the tables in the folder
    List,
    /// Delete tables, but not their sub-tables
    Remove {
        /// The men of both sides, such as KRPvKR
        #[arg(required = true, value_name = "MATERIAL")]
        materials: Vec<Material>,
    },
}

pub fn run(args: Args) -> Result<ExitCode> {
    let tables = args.folder.or(Default::default()).open();
    let Some((tables, folder)) = tables.as_deref().and_then(|t| Some((t, t.folder()?))) else {
        bail!(BadInput("this command needs a folder: name one with --tables DIR".into()));
    };
    let is_folder = folder.is_dir() || !folder.exists();
    ensure!(is_folder, BadInput(format!("{} is not a folder", folder.display())));
    match args.action {
        Action::Build { materials, threads } => {
            return build(tables, folder, &materials, threads.unwrap_or_else(cores));
        }
        Action::List => list(tables, folder)?,
        Action::Remove { materials } => remove(folder, &materials)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn build(
    tables: &Tables,
    folder: &Path,
    materials: &[Material],
    threads: usize,
) -> Result<ExitCode> {
    let mut missing = Vec::new();
    for &material in materials {
        tables.verify(material);
        missing.extend(tables.missing(material));
    }
    let missing = without_repeats(&missing);
    tables.take_notes().into_iter().for_each(tell);
    if missing.is_empty() {
        writeln!(io::stdout(), "Nothing to build: {} has all that is needed.", folder.display())?;
        return Ok(ExitCode::SUCCESS);
    }
    // Better now than after a build whose result could not be kept.
    (fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)))
        .with_context(|| BadInput(format!("cannot write to {}", folder.display())))?;

    signals::catch()?;
    let cost: Duration = missing.iter().map(|table| table.build_cost()).sum();
    tell(format_args!(
        "Building {} in {}: about {} of files, {} of memory and {} on one core.",
        counted(missing.len(), "table"),
        folder.display(),
        DecimalBytes(missing.iter().map(|table| table.file_bytes()).sum()),
        DecimalBytes(missing.iter().map(|table| table.build_memory()).max().unwrap_or(0)),
        humantime::format_duration(Duration::from_secs(cost.as_secs() + 1)),
    ));
    let style = ProgressStyle::with_template("[{bar:24}] {percent:>3}%  {msg}, {eta} left")?;
    let bar = ProgressBar::new(BAR_STEPS).with_style(style.progress_chars("# "));
    let bar = bar.with_finish(ProgressFinish::AndClear);

    let mut done = Duration::ZERO;
    for material in missing {
        let (start, part) = (Instant::now(), material.build_cost());
        bar.set_message(material.to_string());
        let result = tables.build(material, threads, &|progress| {
            let share = (done + part.mul_f64(progress.share)).div_duration_f64(cost);
            let steps = (share * BAR_STEPS as f64) as u64;
            if steps > bar.position() {
                bar.set_position(steps);
            }
            if is_interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        bar.suspend(|| tables.take_notes().into_iter().for_each(tell));
        if let Err(BuildError::Stopped) = result {
            drop(bar);
            tell("Stopped. The finished tables are kept.");
            return Ok(ExitCode::from(BY_CTRL_C));
        }
        result?;
        ensure!(!tables.has_failed_to_save(), "{material} was built, but could not be saved");
        // A closed output is no reason to stop a build.
        let seconds = start.elapsed().as_secs_f64();
        let _ = bar.suspend(|| writeln!(io::stdout(), "{material:8}built in {seconds:.2} s"));
        done += part;
    }
    Ok(ExitCode::SUCCESS)
}

fn list(tables: &Tables, folder: &Path) -> Result<()> {
    let files = endgames::list(folder)
        .with_context(|| BadInput(format!("cannot read {}", folder.display())))?;
    let mut out = io::stdout().lock();
    for file in &files {
        let remark = match (&file.fault, tables.missing(file.material).len()) {
            (Some(fault), _) => format!("  {fault}"),
            (None, 0) => String::new(),
            (None, missing) => format!("  lacks {}", counted(missing, "sub-table")),
        };
        writeln!(out, "{:8}{:>10}{remark}", file.material, DecimalBytes(file.bytes).to_string())?;
    }
    let total = DecimalBytes(files.iter().map(|file| file.bytes).sum());
    Ok(writeln!(out, "{}, {total}, in {}", counted(files.len(), "table"), folder.display())?)
}

fn remove(folder: &Path, materials: &[Material]) -> Result<()> {
    let mut absent = Vec::new();
    for material in without_repeats(materials) {
        let context = || format!("cannot remove {material} from {}", folder.display());
        if endgames::remove(folder, material).with_context(context)? {
            let _ = writeln!(io::stdout(), "{material:8}removed");
        } else {
            absent.push(material.to_string());
        }
    }
    let complaint = || format!("{} has no table {}", folder.display(), absent.join(" or "));
    ensure!(absent.is_empty(), BadInput(complaint()));
    Ok(())
}

fn without_repeats(materials: &[Material]) -> Vec<Material> {
    let mut seen = std::collections::HashSet::new();
    materials.iter().copied().filter(|&material| seen.insert(material)).collect()
}
