//! A file on a cluster, as one job after another.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result};
use deepmate_formats::results::{Format, NOT_SEARCHED};
use deepmate_proto::pb;
use deepmate_search::Solver;

use super::{
    case::Settings,
    output::{Output, message},
    render,
    source::Source,
    watch::is_interrupted,
};
use crate::{
    api::{
        case::{BadRecord, Case},
        cluster::{
            client::{Client, MOST_POSITIONS},
            listing,
        },
        threads::search_thread,
    },
    report::tell,
};

/// A job ends early when its records take about this much memory.
const MOST_BYTES: usize = 12 << 20;

/// As much of a file as goes into one job.
#[derive(Default)]
struct Part {
    cases: Vec<Result<Case, Box<BadRecord>>>,
    is_last: bool,
    unreadable: Option<anyhow::Error>,
}

impl Part {
    fn positions(&self) -> Vec<&Case> {
        self.cases.iter().flatten().collect()
    }
}

fn read_part(source: &mut Source, settings: &Settings) -> Part {
    let (mut part, mut bytes) = (Part::default(), 0);
    while part.cases.len() < MOST_POSITIONS && bytes < MOST_BYTES {
        let record = match source.next().transpose() {
            Ok(Some(record)) => record,
            end => return Part { is_last: true, unreadable: end.err(), ..part },
        };
        bytes +=
            record.fields.iter().map(|(name, value)| name.len() + value.len() + 64).sum::<usize>();
        let case = settings.case(record);
        if let Ok(case) = &case {
            bytes += 2 * size_of_val(case.problem.game.positions());
            bytes += 8 * case.whole_hint().lines.iter().map(Vec::len).sum::<usize>();
        }
        part.cases.push(case);
    }
    part
}

pub fn solve(
    cluster: &Client,
    settings: &Settings,
    mut source: Source,
    output: Output,
) -> Result<ExitCode> {
    let solver = settings.args.solver(1)?;
    let work = || {
        let output = RefCell::new(output);
        loop {
            let part = read_part(&mut source, settings);
            solve_part(cluster, &part, &solver, settings, &output)?;
            let Part { is_last, unreadable, .. } = part;
            if is_last || is_interrupted() {
                let mut output = output.into_inner();
                output.is_incomplete |= !is_last;
                let status = output.finish(settings);
                return unreadable.map_or(status, Err);
            }
        }
    };
    std::thread::scope(|scope| {
        let thread =
            search_thread().spawn_scoped(scope, work).context("cannot start the search")?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn solve_part(
    cluster: &Client,
    part: &Part,
    solver: &Solver,
    settings: &Settings,
    output: &RefCell<Output>,
) -> Result<()> {
    let mut cases = part.cases.iter();
    // Writes the bad input that comes before the next problem.
    let mut next_case = || -> Result<Option<&Case>> {
        for case in cases.by_ref() {
            match case {
                Ok(case) => return Ok(Some(case)),
                Err(bad) => {
                    let done = render::bad_input(&bad.record, bad.cause.clone(), settings);
                    output.borrow_mut().accept(&done, settings)?;
                }
            }
        }
        Ok(None)
    };
    let mut current = next_case()?;

    // A failure to write shows again with the next result.
    let mut progress = |_, _: &_| _ = output.borrow_mut().tick();
    cluster.solve(
        &part.positions(),
        settings.job_options(),
        &is_interrupted,
        &mut progress,
        &mut |_, solved| {
            let case =
                current.take().context("the cluster gave more answers than it had positions")?;
            output.borrow_mut().accept(&settings.adopt(case, solved, solver), settings)?;
            current = next_case()?;
            output.borrow_mut().tick()
        },
    )
}

/// Submits the positions and prints each job's number.
pub fn detach(cluster: &Client, settings: &Settings, mut source: Source) -> Result<ExitCode> {
    let is_json = settings.layout.as_ref().is_some_and(|layout| layout.format == Format::Json);
    let (mut status, mut omitted) = (0, BTreeSet::new());
    loop {
        let part = read_part(&mut source, settings);
        for case in &part.cases {
            let (kind, line, texts) = match case {
                Ok(case) => ("warning", case.record.line, case.warnings.as_slice()),
                Err(bad) => ("error", bad.record.line, std::slice::from_ref(&bad.cause)),
            };
            texts.iter().for_each(|text| tell(message(kind, line, text, settings)));
            status = if case.is_err() { 2 } else { status };
            for part in case.iter().flat_map(Case::local_parts).filter(|&part| omitted.insert(part))
            {
                let text = format!(
                    "--detach leaves out {part}, here and further on: solve without it for that"
                );
                tell(message("warning", line, &text, settings));
            }
        }
        let (skipped, positions): (Vec<_>, Vec<_>) =
            part.positions().into_iter().partition(|case| case.is_skipped);
        if !skipped.is_empty() {
            tell(format_args!("note: {} positions are {NOT_SEARCHED}", skipped.len()));
        }
        if !positions.is_empty() {
            let listed = |case: &Result<_, Box<BadRecord>>| match case {
                Ok(case) => listing::of_case(case),
                Err(bad) => listing::of_bad_record(&bad.record, bad.cause.clone()),
            };
            let records =
                settings.file_name.as_ref().map(|_| part.cases.iter().map(listed).collect());
            let listing = records.map(|records| pb::Listing { records });
            let job = cluster.submit(&positions, settings.job_options(), listing)?;
            let positions = positions.len();
            let line = if is_json {
                serde_json::json!({"job": job, "positions": positions}).to_string()
            } else {
                job.to_string()
            };
            writeln!(io::stdout(), "{line}")?;
            if settings.args.extras.wants_proof() {
                tell(format_args!(
                    "The cluster keeps the proof for `deepmate jobs result {job} --proof FILE`."
                ));
            }
        }
        if part.is_last {
            return part.unreadable.map_or(Ok(ExitCode::from(status)), Err);
        }
    }
}
