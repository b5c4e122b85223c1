//! One position, with its progress in view.

use std::{
    fs::File,
    io::Read,
    path::Path,
    process::ExitCode,
    time::{Duration, Instant},
};

use anyhow::{Context, Error, Result, ensure};
use deepmate_api::{Answer, Checkpoint, Cluster, Limits, Problem, Progress, Solver, Tree};

use super::{output::Output, source::Source};
use crate::{
    disk, render,
    report::{self, BadInput, tell},
    status::{QUIET_START, StatusLine},
};

/// A log gets a line this soon when the answer has changed,
const NEWS_PAUSE: Duration = Duration::from_secs(1);
/// and this seldom when it has not.
const IDLE_PAUSE: Duration = Duration::from_secs(60);
/// What a composer's test has proven is printed when one of its parts takes this long.
const INTERIM_PAUSE: Duration = Duration::from_secs(2);
/// The times and the forecast are shown once a depth has taken this long.
const LONG_DEPTH: Duration = Duration::from_secs(1);

/// With a failure beside it that does not spoil it.
type Solved = (Answer, Option<Error>);

pub fn solve(
    source: Source,
    mut output: Output,
    search: impl Fn(&Problem, &mut dyn FnMut(&Progress)) -> Result<Solved>,
) -> Result<ExitCode> {
    for record in source {
        let problem = match record?.problem() {
            Ok(problem) => problem,
            Err(error) => {
                output.accept(&output.style.bad_input(&error))?;
                continue;
            }
        };
        output.warn(problem.line(), problem.warnings());
        let is_text = output.style.layout.is_none();
        output.style.exports.warn_of_unused_for(&problem, is_text);
        if is_text {
            output.write(render::heading(&problem).as_bytes())?;
            output.flush()?;
        }
        let is_endless = output.limits.allowance(&problem) == (None, None)
            && problem.limit().is_none()
            && problem.stipulation().is_none();
        let mut shown = Shown { is_endless, ..Shown::default() };
        let (answer, failure) = search(&problem, &mut |now| shown.update(now, &mut output))?;
        let mut rendered = output.style.answer(answer);
        rendered.warnings.drain(..problem.warnings().len());
        rendered.failures.extend(failure.map(|error| format!("{error:#}")));
        output.accept(&rendered)?;
    }
    output.finish()
}

/// Goes on from the file, and keeps it up to date. A kill at any moment leaves the old file or the new one.
pub fn with_checkpoint(
    path: &Path,
    solver: &Solver,
    cluster: Option<&Cluster>,
    problem: &Problem,
    limits: &Limits,
    progress: &mut dyn FnMut(&Progress),
) -> Result<Solved> {
    ensure!(problem.stipulation().is_none(), BadInput("--checkpoint is for a direct mate".into()));
    let replace = |bytes: &[u8]| disk::replace(path, |file| file.write_all(bytes));
    let open = || -> Result<_> {
        let file = disk::open_locked(path)?;
        let saved = read_checkpoint(&file)?;
        let mut checkpoint = Checkpoint::new(solver, problem, &saved)?;
        let name = path.display();
        match checkpoint.earlier.map(|time| time.as_secs_f64()) {
            Some(seconds) => tell(format!("Going on from {name}, after {seconds:.1} s of search.")),
            // A bad path shows before the search.
            None if saved.is_empty() => return Ok((replace(&checkpoint.to_bytes())?, checkpoint)),
            None => tell(
                "warning: the checkpoint is of another solver version, so the search starts again",
            ),
        }
        Ok((file, checkpoint))
    };
    let (mut locked, checkpoint) = open()
        .with_context(|| BadInput(format!("cannot use the checkpoint {}", path.display())))?;
    let (mut failure, mut has_warned) = (None, false);
    let save = |bytes: &[u8]| {
        let saved = replace(bytes).map(|new| locked = new);
        failure =
            saved.with_context(|| format!("cannot write the checkpoint {}", path.display())).err();
        if let Some(error) = failure.as_ref().filter(|_| !std::mem::replace(&mut has_warned, true))
        {
            tell(format_args!("warning: {error:#}"));
        }
    };
    let answer = match cluster {
        Some(cluster) => checkpoint.solve_on(cluster, limits, save, progress)?,
        None => checkpoint.solve(limits, save, progress)?,
    };
    Ok((answer, failure))
}

fn read_checkpoint(mut file: &File) -> Result<Vec<u8>> {
    ensure!(file.metadata()?.is_file(), "it is not a file");
    let mut bytes = Vec::new();
    // Something else may be very large.
    file.take(Checkpoint::MARK.len() as u64).read_to_end(&mut bytes)?;
    if bytes == Checkpoint::MARK.as_bytes() {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// What has been shown of a search.
#[derive(Default)]
struct Shown {
    /// It has no limit, and that is still to be said.
    is_endless: bool,
    bounds: Option<usize>,
    state: String,
    /// The part that a composer's test is in and its count of cooks and duals in the main line, with
    /// the time that those began until its variations are printed.
    stage: Option<((&'static str, usize), Option<Instant>)>,
    variations: Vec<String>,
}

impl Shown {
    fn update(&mut self, now: &Progress, output: &mut Output) {
        let tree = now.best.as_ref().and_then(Answer::tree).filter(|tree| tree.stage().is_some());
        if let Some(tree) = tree.as_ref().filter(|_| output.style.layout.is_none())
            && let Some(news) = self.news(tree, output)
        {
            // A failure to write shows again with the result.
            _ = output.write(format!("{news}\n").as_bytes()).and_then(|()| output.flush());
        }
        let state = match tree.as_ref().and_then(|tree| Some((tree.stage()?, tree.statement()))) {
            Some((stage, Some(statement))) => format!("testing the {stage}: {statement}"),
            Some((stage, None)) => format!("testing the {stage}"),
            None => now.best.as_ref().map_or("searching".into(), render::summary),
        };
        // A test gives the diagram little of its time, so the depths there forecast nothing.
        self.bounds.take_if(|_| tree.is_some());
        self.show(now, state, &output.cost(), &mut output.status);
    }

    /// The variations that are proven while a long test goes on.
    fn news(&mut self, tree: &Tree, output: &Output) -> Option<String> {
        let stage = (tree.stage()?, tree.main_line().iter().map(|it| it.others.len()).sum());
        let (last, start) = self.stage.get_or_insert((stage, Some(Instant::now())));
        if std::mem::replace(last, stage) != stage {
            start.get_or_insert_with(Instant::now);
        }
        start.take_if(|start| start.elapsed() >= INTERIM_PAUSE)?;
        let pieces = output.style.exports.pieces.unwrap_or_default();
        tree.clone().with_pieces(pieces).news(&mut self.variations)
    }

    fn show(&mut self, now: &Progress, state: String, cost: &str, status: &mut StatusLine) {
        let Progress { nodes, elapsed, pace, .. } = now;
        if status.elapsed() >= QUIET_START && std::mem::take(&mut self.is_endless) {
            status.clear();
            tell("With no --mate and no --time, this runs until it is solved or you press Ctrl-C.");
        }
        let (seconds, bounds) = (elapsed.as_secs_f64(), pace.bounds().len());
        if self.bounds.replace(bounds).is_some_and(|before| before != bounds)
            && pace.last_depth() >= Some(LONG_DEPTH)
            && let Some((times, forecast)) = pace.depth_times().zip(pace.forecast())
        {
            status.clear();
            tell(format_args!("{seconds:.1} s: {times}; {forecast}"));
        }
        status.show(if state == self.state { IDLE_PAUSE } else { NEWS_PAUSE }, || {
            self.state = state;
            let (speed, nodes) = (report::speed(pace), report::count(*nodes));
            format!("{seconds:.1} s{speed}, {nodes} nodes{cost}: {}", self.state)
        });
    }
}
