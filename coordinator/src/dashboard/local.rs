//! Jobs that the page's own process runs: other stipulations, and the composer's test. They run
//! one after another, and are not stored.

use std::{
    collections::VecDeque,
    ops::ControlFlow,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use deepmate_board::Game;
use deepmate_model::Problem;
use deepmate_proto::pb;
use serde_json::{Value, json};

use super::{form, line, view};
use crate::handle::{JobError, MOST_OPEN_JOBS};

/// Of the finished jobs, the latest are kept.
const MOST_FINISHED: usize = 50;

#[derive(Clone)]
pub struct LocalTask {
    pub problem: Problem,
    /// In Popeye's spelling. `None` for a direct mate.
    pub stipulation: Option<String>,
    /// How many solutions a sound problem has.
    pub intended: usize,
    pub time: Option<Duration>,
}

#[derive(Clone, Default)]
pub struct LocalReport {
    pub headline: String,
    /// A line on how far the solution is sound, or complete.
    pub assurance: String,
    /// The solution as it is printed.
    pub text: String,
    /// Lines to step through, in UCI notation.
    pub lines: Vec<Vec<String>>,
    /// Downloads, by their extensions.
    pub files: Vec<(&'static str, String)>,
    pub nodes: u64,
    pub elapsed: Duration,
}

/// The searches that a coordinator does not have.
pub trait LocalSolver: Send + Sync {
    /// The stipulation in words, if the task has one; or why it cannot be solved.
    fn describe(&self, task: &LocalTask) -> Result<Option<String>, String>;

    /// Calls `progress` often, and returns what it knows once that breaks.
    fn solve(
        &self,
        task: &LocalTask,
        progress: &mut dyn FnMut(LocalReport) -> ControlFlow<()>,
    ) -> Result<LocalReport, String>;
}

pub(crate) struct LocalJobs {
    solver: Box<dyn LocalSolver>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    is_running: bool,
}

struct Job {
    id: u64,
    /// The cluster's latest job when this one came, for their common order.
    follows: u64,
    positions: Vec<Position>,
    finished: usize,
    is_cancelled: bool,
}

struct Position {
    task: LocalTask,
    description: Option<String>,
    report: Option<Result<LocalReport, String>>,
}

impl LocalJobs {
    pub fn new(solver: Box<dyn LocalSolver>) -> Arc<LocalJobs> {
        Arc::new(LocalJobs { solver, state: Mutex::default() })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn describe(&self, task: &LocalTask) -> Result<Option<String>, JobError> {
        self.solver.describe(task).map_err(JobError::BadRequest)
    }

    pub(super) fn submit(
        self: &Arc<Self>,
        tasks: Vec<LocalTask>,
        follows: u64,
    ) -> Result<Value, JobError> {
        let position =
            |task| Ok(Position { description: self.describe(&task)?, task, report: None });
        let positions = tasks.into_iter().map(position).collect::<Result<_, JobError>>()?;
        let mut state = self.lock();
        let open = state.jobs.iter().filter(|job| job.is_open()).count();
        if open >= MOST_OPEN_JOBS {
            return Err(JobError::TooManyJobs);
        }
        if !state.is_running {
            let jobs = Arc::clone(self);
            thread::Builder::new().spawn(move || jobs.run()).map_err(|_| JobError::Closed)?;
            state.is_running = true;
        }
        let id = state.jobs.back().map_or(1, |job| job.id + 1);
        // Jobs finish in their order, so the first is a finished one.
        if state.jobs.len() >= open + MOST_FINISHED {
            state.jobs.pop_front();
        }
        let job = Job { id, follows, positions, finished: 0, is_cancelled: false };
        let summary = job.summary();
        state.jobs.push_back(job);
        Ok(summary)
    }

    fn run(&self) {
        while let Some((id, task)) = self.next() {
            let record = |report, is_final: bool| {
                let mut state = self.lock();
                let Ok(job) = state.job(id) else { return ControlFlow::Break(()) };
                job.positions[job.finished].report = Some(report);
                job.finished += usize::from(is_final);
                if !job.is_cancelled {
                    return ControlFlow::Continue(());
                } else if is_final {
                    job.finished = job.positions.len();
                }
                ControlFlow::Break(())
            };
            let _ = record(self.solver.solve(&task, &mut |now| record(Ok(now), false)), true);
        }
    }

    fn next(&self) -> Option<(u64, LocalTask)> {
        let mut state = self.lock();
        let job = state.jobs.iter().find(|job| job.is_open());
        let next = job.map(|job| (job.id, job.positions[job.finished].task.clone()));
        state.is_running = next.is_some();
        next
    }

    pub(super) fn cancel(&self, id: u64) -> Result<Value, JobError> {
        let mut state = self.lock();
        let job = state.job(id)?;
        job.is_cancelled |= job.is_open();
        Ok(job.summary())
    }

    /// Each job, after the number of the cluster's job that it follows.
    pub(super) fn list(&self) -> Vec<(u64, Value)> {
        self.lock().jobs.iter().map(|job| (job.follows, job.summary())).collect()
    }

    pub(super) fn results(&self, id: u64) -> Result<Value, JobError> {
        let mut state = self.lock();
        let job = state.job(id)?;
        let row = |(number, position): (u32, &Position)| {
            view::result(number, &position.task.problem, position.headline(true))
        };
        Ok((1..).zip(&job.positions[..job.finished]).map(row).collect())
    }

    pub(super) fn position(&self, id: u64, number: u32) -> Result<Value, JobError> {
        let mut state = self.lock();
        let job = state.job(id)?;
        let (position, is_finished) = (job.position(number)?, number as usize <= job.finished);
        let LocalTask { problem, stipulation, intended, .. } = &position.task;
        let mut view = view::diagram(problem);
        view["job"] = job.summary();
        view["form"] = json!(form::Fields::of(problem, stipulation.as_deref()));
        view["form"]["intended"] =
            if *intended > 1 { intended.to_string() } else { String::new() }.into();
        position.description.iter().for_each(|words| view["task"] = words.as_str().into());
        view["finished"] = is_finished.into();
        view["headline"] = position.headline(is_finished).into();
        if let Some(Ok(report)) = &position.report {
            let steps = |moves: &Vec<String>| line::of_solution(&problem.game, moves);
            view["lines"] = report.lines.iter().map(steps).collect();
            view["assurance"] = report.assurance.as_str().into();
            view["text"] = report.text.as_str().into();
            view["files"] = report.files.iter().map(|(kind, _)| *kind).collect();
            view["effort"] = view::effort(report.nodes, report.elapsed);
        }
        Ok(view)
    }

    pub(super) fn file(
        &self,
        id: u64,
        number: u32,
        kind: &str,
    ) -> Result<(Game, Option<Vec<u8>>), JobError> {
        let mut state = self.lock();
        let Position { task, report, .. } = state.job(id)?.position(number)?;
        let mut files = report.iter().flatten().flat_map(|report| &report.files);
        let file = files.find(|(known, _)| *known == kind);
        Ok((task.problem.game.clone(), file.map(|(_, text)| text.clone().into_bytes())))
    }
}

impl State {
    fn job(&mut self, id: u64) -> Result<&mut Job, JobError> {
        let job = self.jobs.iter_mut().find(|job| job.id == id);
        job.ok_or_else(|| JobError::NotFound(format!("job L{id}")))
    }
}

impl Job {
    fn is_open(&self) -> bool {
        self.finished < self.positions.len()
    }

    fn position(&self, number: u32) -> Result<&Position, JobError> {
        let position = number.checked_sub(1).and_then(|index| self.positions.get(index as usize));
        position.ok_or_else(|| JobError::NotFound(format!("position {number} in job L{}", self.id)))
    }

    fn summary(&self) -> Value {
        let has_failed = |position: &&Position| matches!(position.report, Some(Err(_)));
        let mut summary = view::job(&pb::Job {
            fen: self.positions[0].task.problem.game.fen(),
            positions: self.positions.len() as u32,
            finished: self.finished as u32,
            failed: self.positions.iter().filter(has_failed).count() as u32,
            cancelled: self.is_cancelled,
            ..Default::default()
        });
        summary["job"] = format!("L{}", self.id).into();
        summary
    }
}

impl Position {
    fn headline(&self, is_finished: bool) -> String {
        match &self.report {
            Some(Ok(report)) => report.headline.clone(),
            Some(Err(cause)) => format!("Failed: {cause}"),
            None if is_finished => "Cancelled before its turn".into(),
            None => "Waiting for its turn".into(),
        }
    }
}
