//! One position, on all threads or on a cluster, with its progress in view.

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use deepmate_formats::{forecast::Pace, solution::Heading};
use deepmate_model::{
    Problem,
    analysis::Stage,
    forecast::{History, Sample},
};
use deepmate_search::{Control, Solver};

use super::{
    case::Settings,
    checkpoint::Checkpoint,
    output::Output,
    progress::{Progress, QUIET_START},
    render::{self, Done},
    source::Source,
    watch::is_interrupted,
};
use crate::{
    BadInput, Limits,
    api::{case::Case, cluster::client::Client, monitor::Monitor, threads::on_own_thread},
    report,
};

/// A log gets a line this soon when the answer has changed,
const NEWS_PAUSE: Duration = Duration::from_secs(1);
/// and this seldom when it has not.
const IDLE_PAUSE: Duration = Duration::from_secs(60);

/// What a composer's test has proven is printed when one pass takes this long.
const INTERIM_PAUSE: Duration = Duration::from_secs(2);
/// The times and the forecast are shown once a depth has taken this long.
const LONG_DEPTH: Duration = Duration::from_secs(1);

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
    ensure!(
        settings.args.checkpoint.is_none() || case.record.stipulation().is_none(),
        BadInput("--checkpoint is for a direct mate".into())
    );
    let open = |path| Checkpoint::open(path, &case.problem, &solver);
    let checkpoint = settings.args.checkpoint.clone().map(open).transpose()?;
    let mut status = Status::default();
    if let Some(checkpoint) = &checkpoint {
        (status.history, status.earlier) = (checkpoint.history.clone(), checkpoint.elapsed);
    }
    let known = checkpoint.as_ref().and_then(|checkpoint| checkpoint.known.clone());
    let monitor = settings.monitor().timed(case.time()).observed().knowing(&case.problem, known);
    let solve = || settings.solve(case, &solver, &monitor);
    let work = || match (cluster, checkpoint) {
        (Some(cluster), _) => remotely(cluster, case, &solver, &monitor, settings),
        (None, None) => Ok(solve()),
        (None, Some(checkpoint)) => {
            let (mut done, saved) = checkpoint.during(&solver, &monitor, solve)?;
            done.failures.extend(saved.err().map(|error| format!("{error:#}")));
            Ok(done)
        }
    };
    let Limits { time, nodes, .. } = settings.limits;
    let mut is_endless = time.is_none()
        && nodes.is_none()
        && case.problem.limit.is_none()
        && case.record.stipulation().is_none();
    let mut interim = Interim::default();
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
        status.show(&case.problem, &monitor, progress);
    })?
}

/// Prints the variations that are proven while a long test goes on.
#[derive(Default)]
struct Interim {
    seen: Option<Instant>,
    printed: Vec<String>,
}

impl Interim {
    fn news(&mut self, monitor: &Monitor, settings: &Settings) -> Option<String> {
        let (analysis, since) = monitor.test_so_far().filter(|_| settings.layout.is_none())?;
        let is_due = since.elapsed() >= INTERIM_PAUSE && analysis.stage > Stage::MainLine;
        if !is_due || self.seen.replace(since) == Some(since) {
            return None;
        }
        let export = settings.args.extras.export(&analysis, Heading::default());
        export.news(&mut self.printed).map(|news| news + "\n")
    }
}

/// What has been shown of a search.
#[derive(Default)]
struct Status {
    history: History,
    /// The time of the runs that a checkpoint holds.
    earlier: Duration,
    logged: String,
}

impl Status {
    fn show(&mut self, problem: &Problem, monitor: &Monitor, progress: &mut Progress) {
        let ((best, nodes), elapsed) = (monitor.so_far(), monitor.elapsed());
        let last = self.history.samples().last().map(|last| last.interval);
        let news = best.as_ref().map(|best| best.interval).filter(|&interval| {
            // A resumed search begins below the bounds that it is about to find in the table.
            let is_behind = last.is_some_and(|last| last.merge(interval) == Ok(last));
            !is_behind
        });
        let total = self.earlier + elapsed;
        news.into_iter()
            .for_each(|interval| self.history.record(Sample { elapsed: total, nodes, interval }));
        let pace = Pace { problem, history: &self.history, nodes, elapsed: total };
        let is_long = || self.history.depths().last().is_some_and(|&(_, time)| time >= LONG_DEPTH);
        if news.is_some()
            && is_long()
            && let Some((times, forecast)) = pace.depth_times().zip(pace.forecast())
        {
            progress.clear();
            report::tell(format_args!("{:.1} s: {times}; {forecast}", elapsed.as_secs_f64()));
        }
        let speed = report::speed(&Pace { elapsed, ..pace });
        let state = match monitor.test_so_far() {
            Some((analysis, _)) => format!("testing the {}", analysis.stage.name()),
            None => best.map_or("searching".into(), |answer| render::brief(problem, &answer)),
        };

        progress.show(if state == self.logged { IDLE_PAUSE } else { NEWS_PAUSE }, || {
            self.logged = state;
            let (seconds, nodes) = (elapsed.as_secs_f64(), report::count(nodes));
            format!("{seconds:.1} s{speed}, {nodes} nodes: {}", self.logged)
        });
    }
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
        &[case],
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
