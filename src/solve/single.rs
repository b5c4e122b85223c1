//! One position, on all threads or on a cluster, with its progress in view.

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use deepmate_formats::solution::Heading;
use deepmate_model::{Problem, analysis::Stage};
use deepmate_search::{Control, Solver};

use super::{
    case::Settings,
    output::Output,
    progress::{Progress, QUIET_START},
    render::{self, Done},
    source::Source,
    watch::is_interrupted,
};
use crate::{
    Limits,
    api::{case::Case, cluster::client::Client, monitor::Monitor, threads::on_own_thread},
    report,
};

/// A log gets a line this soon when the answer has changed,
const NEWS_PAUSE: Duration = Duration::from_secs(1);
/// and this seldom when it has not.
const IDLE_PAUSE: Duration = Duration::from_secs(60);

/// What a composer's test has proven is printed when one pass takes this long.
const INTERIM_PAUSE: Duration = Duration::from_secs(2);

pub fn solve(
    cluster: Option<&Client>,
    settings: &Settings,
    source: Source,
    mut output: Output,
) -> Result<ExitCode> {
    for record in source {
        let done = match settings.read(record?) {
            Ok(case) => {
                let known_warnings = case.warnings.len();
                output.warn(case.record.line, &case.warnings, settings);
                if settings.layout.is_none() {
                    output.write(format!("{}\n", report::heading(&case.problem)).as_bytes())?;
                    output.flush()?;
                }
                let done = watched(cluster, &case, settings, &mut output)?;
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
    cluster: Option<&Client>,
    case: &Case,
    settings: &Settings,
    output: &mut Output,
) -> Result<Done> {
    let solver = settings.args.solver(1)?;
    let monitor = settings.monitor().timed(case.time()).observed();
    let work = || match cluster {
        Some(cluster) => remotely(cluster, case, &solver, &monitor, settings),
        None => Ok(settings.solve(case, &solver, &monitor)),
    };
    let Limits { time, nodes, .. } = settings.limits;
    let mut is_endless = time.is_none()
        && nodes.is_none()
        && case.problem.limit.is_none()
        && case.record.stipulation().is_none();
    let (mut logged, mut interim) = (String::new(), Interim::default());
    on_own_thread(&monitor, work, || {
        if let Some(text) = interim.news(&monitor, settings) {
            // A failure to write shows again with the result.
            _ = output.write(text.as_bytes()).and_then(|()| output.flush());
        }
        let progress = &mut output.progress;
        if progress.elapsed() >= QUIET_START && std::mem::take(&mut is_endless) {
            progress.clear();
            report::tell(
                "With no --mate and no --time, this runs until it is solved or you press Ctrl-C.",
            );
        }
        show(&case.problem, &monitor, progress, &mut logged);
    })?
}

/// Prints the variations that are proven while a long test goes on.
#[derive(Default)]
struct Interim {
    seen: Option<Instant>,
    printed: String,
}

impl Interim {
    fn news(&mut self, monitor: &Monitor, settings: &Settings) -> Option<String> {
        let (analysis, since) = monitor.test_so_far().filter(|_| settings.layout.is_none())?;
        let is_due = since.elapsed() >= INTERIM_PAUSE && analysis.stage > Stage::MainLine;
        if !is_due || self.seen.replace(since) == Some(since) {
            return None;
        }
        let export = settings.args.extras.export(&analysis, Heading::default());
        let text = export.magazine().to_string();
        (std::mem::replace(&mut self.printed, text) != self.printed).then(|| export.so_far() + "\n")
    }
}

fn show(problem: &Problem, monitor: &Monitor, progress: &mut Progress, logged: &mut String) {
    let (best, nodes) = monitor.so_far();
    let state = match monitor.test_so_far() {
        Some((analysis, _)) => format!("testing the {}", analysis.stage.name()),
        None => best.map_or("searching".into(), |answer| render::brief(problem, &answer)),
    };
    progress.show(if state == *logged { IDLE_PAUSE } else { NEWS_PAUSE }, || {
        *logged = state;
        format!(
            "{:.1} s, {} nodes: {logged}",
            monitor.elapsed().as_secs_f64(),
            report::count(nodes)
        )
    });
}

fn remotely(
    cluster: &Client,
    case: &Case,
    solver: &Solver,
    monitor: &Monitor,
    settings: &Settings,
) -> Result<Done> {
    let mut last = None;
    cluster.solve::<anyhow::Error>(
        std::slice::from_ref(&case.problem),
        settings.job_options(),
        &is_interrupted,
        &mut |_, answer| monitor.report(answer),
        &mut |_, solved| {
            last = Some(solved);
            Ok(())
        },
    )?;
    Ok(settings.adopt(case, last.context("the cluster gave no answer")?, solver))
}
