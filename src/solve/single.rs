//! One position, on all threads or on a cluster, with its progress in view.

use std::{
    process::ExitCode,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use deepmate_model::Problem;
use deepmate_search::{Control, Solver};

use super::{
    case::{Case, Settings},
    output::Output,
    progress::{Progress, QUIET_START},
    render::{self, Done},
    source::Source,
    watch::{INTERRUPTED, Watch, search_thread},
};
use crate::{remote::Cluster, report};

const TICK: Duration = Duration::from_millis(50);
/// A log gets a line this soon when the answer has changed,
const NEWS_PAUSE: Duration = Duration::from_secs(1);
/// and this seldom when it has not.
const IDLE_PAUSE: Duration = Duration::from_secs(60);

pub fn solve(
    cluster: Option<&Cluster>,
    settings: &Settings,
    source: Source,
    mut output: Output,
) -> Result<ExitCode> {
    for record in source {
        let done = match Case::new(record?, settings) {
            Ok(case) => {
                let known_warnings = case.warnings.len();
                output.warn(case.record.line, &case.warnings, settings);
                if settings.layout.is_none() {
                    output.write(format!("{}\n", report::heading(&case.problem)).as_bytes())?;
                    output.flush()?;
                }
                let done = watched(cluster, case, settings, &mut output.progress)?;
                output.warn(done.line, &done.warnings[known_warnings..], settings);
                done
            }
            Err(done) => *done,
        };
        output.accept(&done, settings)?;
    }
    output.finish(settings)
}

fn watched(
    cluster: Option<&Cluster>,
    case: Case,
    settings: &Settings,
    progress: &mut Progress,
) -> Result<Done> {
    let solver = settings.args.solver(1)?;
    let (problem, watch) = (case.problem.clone(), Watch::new(settings.time).observed());
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let (solver, watch) = (&solver, &watch);
        let work = move || {
            let _ = sender.send(match cluster {
                Some(cluster) => remotely(cluster, case, solver, watch, settings),
                None => Ok(case.solve(solver, watch, settings)),
            });
        };
        search_thread().spawn_scoped(scope, work).context("cannot start the search")?;
        let mut is_endless = settings.time.is_none() && problem.limit.is_none();
        let mut logged = String::new();
        loop {
            match receiver.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => {}
                done => return done.context("the search ended without an answer")?,
            }
            if progress.elapsed() >= QUIET_START && std::mem::take(&mut is_endless) {
                progress.clear();
                report::tell(
                    "With no --mate and no --time, this runs until it is solved or you press Ctrl-C.",
                );
            }
            show(&problem, watch, progress, &mut logged);
        }
    })
}

fn show(problem: &Problem, watch: &Watch, progress: &mut Progress, logged: &mut String) {
    let (best, nodes) = watch.glimpse();
    let state = best.map_or("searching".into(), |answer| render::brief(problem, &answer));
    progress.show(if state == *logged { IDLE_PAUSE } else { NEWS_PAUSE }, || {
        *logged = state;
        format!("{:.1} s, {} nodes: {logged}", watch.elapsed().as_secs_f64(), report::count(nodes))
    });
}

fn remotely(
    cluster: &Cluster,
    case: Case,
    solver: &Solver,
    watch: &Watch,
    settings: &Settings,
) -> Result<Done> {
    let mut last = None;
    cluster.solve(
        std::slice::from_ref(&case.problem),
        settings.remote_options(),
        &INTERRUPTED,
        &mut |_, answer| watch.report(answer),
        &mut |_, solved| {
            last = Some(solved);
            Ok(())
        },
    )?;
    Ok(case.adopt(last.context("the cluster gave no answer")?, solver, settings))
}
