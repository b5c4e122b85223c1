//! `deepmate solve`.

pub mod args;
mod batch;
mod case;
mod checkpoint;
mod jobs;
mod output;
pub mod progress;
mod render;
mod single;
mod source;
mod tally;
pub mod watch;

use std::{process::ExitCode, sync::Arc};

use anyhow::{Result, ensure};
pub use args::Args;
use case::Settings;
use output::Output;
use source::Source;

use crate::BadInput;

pub fn run(args: Args) -> Result<ExitCode> {
    let style = args.style()?;
    let mut source = Source::open(&args)?;
    if args.duplex {
        source = source.with_duplex();
    }
    let outputs =
        [("--output", args.output.as_deref()), ("--checkpoint", args.checkpoint.as_deref())];
    let input = source.name.as_ref().map(|_| args.input[0].as_path());
    args.extras.check_apart(input, &outputs, source.is_single())?;
    let cluster = args.remote.connect()?;
    ensure!(
        args.checkpoint.is_none() || source.is_single(),
        BadInput(
            "--checkpoint is for one position: go on with a file by --output and --resume".into()
        )
    );
    let settings = Arc::new(Settings::new(args, style, &source));
    if let Some(cluster) = cluster.as_ref().filter(|_| settings.args.remote.detach) {
        return jobs::detach(cluster, &settings, source);
    }
    settings.args.extras.prepare(settings.is_single)?;
    let output = Output::open(&settings, &mut source)?;
    watch::catch_interrupts()?;
    match cluster {
        _ if source.is_single() => single::solve(cluster.as_ref(), &settings, source, output),
        Some(cluster) => jobs::solve(&cluster, &settings, source, output),
        None => batch::solve(settings, source, output),
    }
}
