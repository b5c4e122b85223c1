//! One record on the command line: the library's answer, the files that go with it, and its text.

use std::time::Duration;

use deepmate_formats::{
    input::Record,
    results::{Format, Layout, Stored},
};
use deepmate_model::Goal;
use deepmate_search::Solver;

use super::{
    Args,
    render::{self, Done},
    source::Source,
    watch::{INTERRUPTED, is_interrupted},
};
use crate::{
    Limits, Options,
    api::{
        case::{BadRecord, Case, Outcome, Solved},
        cluster::client::JobOptions,
        line,
        monitor::Monitor,
        resume::Fit,
    },
    solution::Subject,
};

/// For each position of a file, unless `--time` or `--nodes` says otherwise.
const FILE_TIME: Duration = Duration::from_secs(10);

/// What holds for every position of a run.
pub struct Settings {
    pub args: Args,
    /// `None` for text.
    pub layout: Option<Layout>,
    pub limits: Limits,
    /// `None` for a position from the command line.
    pub file_name: Option<String>,
    pub is_single: bool,
    options: Options,
}

impl Settings {
    pub fn new(args: Args, format: Option<Format>, source: &Source) -> Settings {
        let time =
            args.time.or((source.name.is_some() && args.nodes.is_none()).then_some(FILE_TIME));
        Settings {
            layout: format.map(|format| Layout { format, columns: source.columns.clone() }),
            limits: Limits { is_time_default: args.time.is_none(), ..Limits::none() }
                .time(time.filter(|&time| time != Duration::MAX))
                .nodes(args.nodes),
            file_name: source.name.clone(),
            is_single: source.is_single(),
            options: args.options(),
            args,
        }
    }

    pub fn goal(&self) -> Goal {
        self.options.goal
    }

    pub fn job_options(&self) -> JobOptions {
        JobOptions { time: self.limits.time, want_proof: self.args.extras.wants_proof() }
    }

    /// Whether an interrupted position is left out of the results, for `--resume` to solve.
    pub fn may_resume(&self) -> bool {
        self.args.output.is_some() && self.file_name.is_some() && self.layout.is_some()
    }

    /// Starts the clock of one position.
    pub fn monitor(&self) -> Monitor<'_> {
        Monitor::new(&self.limits).stopped_by(&INTERRUPTED)
    }

    /// Bad input has its result at once.
    pub fn read(&self, record: Record) -> Result<Case, Box<Done>> {
        self.case(record).map_err(|bad| Box::new(render::bad_input(&bad.record, bad.cause, self)))
    }

    /// Like [`Settings::read`], but a bad record is kept as it is.
    pub fn case(&self, record: Record) -> Result<Case, Box<BadRecord>> {
        let case = Case::new(record, &self.options)?;
        if case.record.stipulation().is_some() && self.args.remote.detach {
            let cause = "--detach is for direct mates: a cluster stores no other problem".into();
            return Err(Box::new(BadRecord { record: case.record, cause }));
        }
        Ok(case)
    }

    /// How well a stored result serves, with the files and the fields that go with it.
    pub fn fit(&self, case: &Case, stored: &Stored) -> Fit {
        let is_json = self.layout.as_ref().is_some_and(|layout| layout.format == Format::Json);
        let has_plies = stored.get("play_out").is_some() || stored.get("mate").is_none();
        let has_extras = (has_plies || !is_json || !self.args.play_out)
            && self.args.extras.are_there(case, stored, self.is_single, is_json);
        case.fit(stored).min(if has_extras { Fit::Whole } else { Fit::Lacking })
    }

    pub fn solve(&self, case: &Case, solver: &Solver, monitor: &Monitor) -> Done {
        self.finish(case, case.solve(solver, monitor), solver, monitor)
    }

    /// For an answer from a cluster. The checks that go with it run here, in the time that is left.
    pub fn adopt(&self, case: &Case, solved: Solved, solver: &Solver) -> Done {
        let monitor = self.monitor().after(solved.elapsed);
        self.finish(case, case.check(solved, solver, &monitor), solver, &monitor)
    }

    fn finish(&self, case: &Case, outcome: Outcome, solver: &Solver, monitor: &Monitor) -> Done {
        let is_direct = outcome.analysis.is_none();
        let test = || case.analyse(&outcome.answer, case.test.has_tree, solver, monitor);
        let analysis = is_direct.then(test).flatten();
        let mut outcome = outcome.with_analysis(analysis);
        let is_text = self.layout.is_none();
        if is_text && self.is_single && outcome.analysis.is_none() {
            line::polish(solver, &case.problem, &mut outcome.answer);
        }
        let subject = Subject { case, outcome: &outcome, is_single: self.is_single, is_text };
        let extras = self.args.extras.after_answer(&subject, solver);
        outcome = outcome.with_table_notes(solver);
        outcome.remarks.warnings.extend(extras.warnings);
        outcome.remarks.more.extend(extras.json);
        if let Some(said) = case.first_moves_note().filter(|_| is_text && is_direct) {
            outcome.remarks.notes.retain(|note| *note != said);
        }
        let is_cut_short = is_interrupted() && monitor.has_stopped();
        let done = render::result(case, outcome, extras.text, self);
        Done { is_cut_short, failures: extras.failures, ..done }
    }
}
