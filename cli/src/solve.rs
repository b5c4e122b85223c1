//! `deepmate solve`.

mod args;
mod many;
mod output;
mod single;
mod source;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Result, ensure};
pub use args::Args;
use deepmate_api::{Cluster, Engine, Format, NOT_SEARCHED, Problem, results::Layout};
use output::Output;
use source::Source;

use crate::{
    exports::FileKind,
    render::Style,
    report::{BadInput, tell, tell_at},
    signals,
};

pub fn run(mut args: Args) -> Result<ExitCode> {
    let (format, solver) = (args.format()?, args.solver());
    args.warn_of_unused(format);
    let is_dialogue = format == Some(Format::Json) && args.output.is_none();
    let source = Source::open(&args.input, &args.options()?, solver.thread_count(), is_dialogue)?;
    args.warn_of_unused_for(&source);
    let source = if args.text.language.is_some() { source.with_language() } else { source };
    let mut source = if args.duplex { source.with_duplex() } else { source };
    let is_single = source.is_single();
    (args.exports.is_single, args.exports.proofs) = (is_single, args.proof.clone());

    let others =
        [("--output", args.output.as_deref()), ("--checkpoint", args.checkpoint.as_deref())];
    let input = source.name.as_ref().map(|_| args.input[0].as_path());
    args.exports.check_apart(input, &others)?;
    let advice = "--checkpoint is for one position: go on with a file by --output and --resume";
    ensure!(args.checkpoint.is_none() || is_single, BadInput(advice.into()));
    let hosts = args.hosts.hosts(&args.input, &args.machine)?;
    let connect = |url| args.access.connect(url, args.budget);
    let cluster = args.cluster.as_deref().map(connect).transpose()?;
    if let Some(cluster) = cluster.as_ref().filter(|_| args.detach) {
        return detach(&args, cluster, source, format == Some(Format::Json));
    }

    args.exports.prepare()?;
    let layout = format.map(|format| Layout::new(format, source.columns.as_deref()));
    let style = Style { layout, exports: args.exports.clone(), is_brief: !is_single };
    let output = Output::open(&args, style, &mut source)?;
    let signal = signals::catch()?;
    let Some(hosts) = hosts else { return solve(&args, cluster.as_ref(), source, output) };
    hosts.run(args.budget, signal, |cluster| solve(&args, Some(cluster), source, output))
}

/// On the cluster, or else on this machine.
fn solve(
    args: &Args,
    cluster: Option<&Cluster>,
    source: Source,
    mut output: Output,
) -> Result<ExitCode> {
    let limits = &args.limits(&source);
    // Someone else's cluster is not paid for by the hour.
    output.paid_cluster =
        cluster.filter(|_| args.budget.is_some() || args.cluster.is_none()).cloned();
    if let Some(path) = &args.checkpoint {
        // Beside a cluster, the solver only reads the checkpoint.
        let solver =
            if cluster.is_some() { args.solver().hash_mb(16) } else { args.solver() }.build()?;
        return single::solve(source, output, |problem, progress| {
            single::with_checkpoint(path, &solver, cluster, problem, limits, progress)
        });
    }
    let engine: Box<dyn Engine> = match cluster {
        Some(cluster) => Box::new(cluster.clone()),
        None => Box::new(args.solver().build()?),
    };
    match source.is_single() {
        true => single::solve(source, output, |problem, progress| {
            Ok((engine.answer(problem, limits, progress)?, None))
        }),
        false => many::solve(&*engine, source, output),
    }
}

/// Submits the positions, and prints each job's number.
fn detach(args: &Args, cluster: &Cluster, source: Source, is_json: bool) -> Result<ExitCode> {
    let limits = &args.limits(&source);
    let (name, mut unreadable, mut status, mut skipped) = (source.name.clone(), Ok(()), 0, 0);
    let records = source.map_while(|record| record.map_err(|error| unreadable = Err(error)).ok());
    let remark = |problem: &deepmate_api::Result<Problem>| match problem {
        Ok(problem) => {
            for text in problem.warnings() {
                tell_at("warning", name.as_deref(), problem.line(), text);
            }
            skipped += u64::from(problem.is_skipped());
        }
        Err(error) => {
            tell_at("error", name.as_deref(), error.line(), error.cause());
            status = 2;
        }
    };
    let mut problems = records.map(|record| record.problem()).inspect(remark).fuse();
    while let Some(job) = cluster.submit(&mut problems, limits)? {
        let object = serde_json::json!({"job": job.id, "positions": job.positions});
        writeln!(io::stdout(), "{}", if is_json { &object } else { &object["job"] })?;
        for (FileKind { flag, extension, .. }, _) in args.exports.targets() {
            let (what, id) = (if extension == "proof" { "proof" } else { "test" }, job.id);
            tell(format!(
                "The cluster keeps the {what} for `deepmate jobs result {id} {flag} FILE`."
            ));
        }
    }
    if skipped > 0 {
        tell(format_args!("note: {skipped} positions are {NOT_SEARCHED}"));
    }
    unreadable.map(|()| status.into())
}
