//! A composed problem: its solutions under any stipulation, and the composer's test.

use std::{sync::Arc, time::Duration};

use deepmate_formats::{
    facts::Facts,
    input::Record,
    results::{Analysed, Layout, MORE_SOLUTIONS, Remarks, Row},
};
use deepmate_model::{
    Answer, Goal, Interval, Problem, Verdict,
    analysis::{Analysis, Oracle, Stage},
    solution::Cut,
    stipulation::Stipulation,
};
use deepmate_search::{
    Control, Solver,
    composer::{self, Plan},
};
use deepmate_stipulations::{MOST_SOLUTIONS, Report, Request, solve_and_grow};

use super::{
    Options,
    case::{Case, Outcome, Solved},
    monitor::Monitor,
    resume::Shown,
};

/// What is asked of a problem beyond its answer.
#[derive(Default)]
pub(crate) struct Test {
    /// Whether the variations, the tries and the set play are wanted.
    pub has_tree: bool,
    pub plan: Plan,
    pub intended: usize,
}

impl Test {
    /// `listed` is how many solutions the record gives.
    pub fn new(record: &Record, listed: Option<usize>, options: &Options) -> Test {
        let (asked, default) = (record.instructions(), Plan::default());
        let is_asked = asked.variations || asked.set_play || asked.refutations.is_some();
        let has_tree = options.goal == Goal::AllKeys || is_asked && options.goal != Goal::Any;
        let plan = Plan {
            most_moves: options.tree_limit.unwrap_or(default.most_moves),
            all_defences: options.all_defences || asked.hides_threats,
            refutations: options.refutations.or(asked.refutations).unwrap_or(default.refutations),
            ..default
        };
        Test { has_tree, plan, intended: asked.intended.or(listed).unwrap_or(1) }
    }

    /// A composer wants every key.
    pub fn goal(&self, record: &Record, options: &Options) -> Goal {
        let is_composed = self.has_tree || record.instructions().is_composed;
        if is_composed && options.goal == Goal::Shortest { Goal::AllKeys } else { options.goal }
    }
}

impl Solved {
    /// Its answer only counts the nodes.
    pub fn of_analysis(
        problem: &Problem,
        found: Analysis,
        nodes: u64,
        elapsed: Duration,
    ) -> Solved {
        let unknown = Answer::new(problem, Interval::UNKNOWN, Interval::UNKNOWN, Vec::new());
        let answer = Answer { verdict: Verdict::Unknown, nodes, ..unknown };
        Solved { found: Some(found), ..Solved::new(answer, elapsed) }
    }
}

impl Outcome {
    pub fn facts(&self, problem: &Problem) -> Facts {
        match self.stipulated() {
            Some(analysis) => Facts::of_analysis(analysis, self.answer.nodes, self.elapsed),
            None => Facts::new(problem, &self.answer, self.elapsed),
        }
    }

    /// The analysis, unless it is of a direct mate.
    pub fn stipulated(&self) -> Option<&Analysis> {
        self.analysis.as_deref().filter(|analysis| !analysis.stipulation.is_direct_mate())
    }

    /// The result as a record of a file.
    pub fn encode(&self, case: &Case, layout: &Layout) -> Vec<u8> {
        let (Case { record, problem, test, .. }, remarks) = (case, &self.remarks);
        let alternating = self.stipulated().filter(|it| !it.stipulation.is_series());
        let line = alternating.map(Analysis::main_line);
        let solved =
            Some((&problem.game, problem.rules, line.as_deref().unwrap_or(&self.answer.pv)));
        let analysed =
            self.analysis.as_deref().map(|analysis| Analysed { analysis, has_tree: test.has_tree });
        let facts = self.facts(problem);
        let asked = case.asked(&Shown::of_outcome(self, &facts, layout.format));
        let with_asked = (!asked.is_empty()).then(|| Remarks { asked, ..remarks.clone() });
        let remarks = with_asked.as_ref().unwrap_or(remarks);
        layout.encode_analysed(&Row { record, facts, solved, remarks }, analysed)
    }

    /// Adds the test of a direct mate. Its main line takes the place of a line as long.
    pub fn with_analysis(mut self, analysis: Option<Analysis>) -> Outcome {
        if let Some(analysis) = analysis {
            let (line, pv) = (analysis.main_line(), &mut self.answer.pv);
            let is_same_key = analysis.post_key.is_some() || line.first() == pv.first();
            if line.len() == pv.len() && is_same_key && self.answer.interval.is_exact() {
                *pv = line;
            }
            self.analysis = Some(Arc::new(analysis));
        }
        self
    }
}

impl Case {
    /// The composer's test of a direct mate, or without `has_tree` only its keys. `None` if there
    /// is nothing to test.
    pub fn analyse(
        &self,
        answer: &Answer,
        has_tree: bool,
        solver: &Solver,
        monitor: &Monitor,
    ) -> Option<Analysis> {
        let (problem, asked) = (&self.problem, self.record.instructions());
        let is_key_played = self.stated.is_some_and(|stated| stated.is_lost);
        let mut analysis = match answer.verdict {
            _ if problem.goal != Goal::AllKeys || self.is_skipped => return None,
            Verdict::GameOver(_) => return None,
            _ if is_key_played => composer::post_key(problem, problem.horizon(), true),
            Verdict::Mated if self.stated.is_none() => {
                composer::post_key(problem, problem.limit.or(answer.mate())?, false)
            }
            _ => composer::keys(problem, answer)?,
        };
        analysis.intended = self.test.intended;
        if let Some(most) = asked.most_solutions.filter(|&most| most < analysis.keys.len()) {
            analysis.keys.truncate(most);
            analysis.complete = false;
        }
        let end = if has_tree { Stage::Done } else { Stage::MainLine };
        let plan = Plan { end, ..self.test.plan.clone() };
        with_set_play(&mut analysis, &plan, monitor, |analysis, plan| {
            let observer = |analysis: &Analysis| monitor.testing(analysis);
            composer::test(solver, problem, answer, analysis, plan, monitor, &observer);
        });
        Some(self.trimmed(analysis))
    }

    fn trimmed(&self, mut analysis: Analysis) -> Analysis {
        let root = *analysis.root();
        if self.record.instructions().hides_checking_tries {
            analysis.tries.retain(|attack| !root.play(attack.m).is_check());
        }
        analysis
    }

    pub fn request(&self, stipulation: Stipulation) -> Request {
        let asked = self.record.instructions();
        let mut request = Request::new(*self.problem.game.position(), stipulation);
        request.first_moves.clone_from(&self.problem.first_moves);
        request.set_play = self.test.has_tree && self.test.plan.set_play;
        request.is_key_played = asked.is_key_played;
        request.stops_at_shortest = asked.stops_at_shortest;
        request.most_solutions = match self.problem.goal {
            Goal::Any => 1,
            _ => asked.most_solutions.unwrap_or(MOST_SOLUTIONS).min(MOST_SOLUTIONS),
        };
        request
    }

    /// Solves under a stipulation other than direct mate.
    pub fn solve_request(
        &self,
        mut request: Request,
        solver: &Solver,
        monitor: &Monitor,
    ) -> Outcome {
        (request.threads, request.hash_mb) = solver.share();
        let problem = &self.problem;
        let end = if self.test.has_tree { Stage::Done } else { Stage::Variations };
        let plan = Plan { end, first_moves: problem.first_moves.clone(), ..self.test.plan.clone() };
        let attacker = problem.mover() ^ request.is_key_played;
        let mut grow = |oracle: &mut dyn Oracle, analysis: &mut Analysis| {
            let observer = |analysis: &Analysis| monitor.testing(analysis);
            with_set_play(analysis, &plan, monitor, |analysis, plan| {
                composer::grow(oracle, &problem.root(attacker), &[], analysis, plan, &observer);
            });
        };
        let mut remarks = Remarks { warnings: self.warnings.clone(), ..Remarks::default() };
        let Report { analysis, nodes } = loop {
            match solve_and_grow(&request, &|nodes| monitor.should_stop(nodes), &mut grow) {
                Ok(report) => break report,
                Err(_) if request.hash_mb > 1 => request.hash_mb /= 2,
                Err(cause) => {
                    remarks
                        .warnings
                        .push(format!("the system refused the search's memory: {cause}"));
                    break Report {
                        analysis: Analysis::new(problem.game.clone(), request.stipulation),
                        nodes: 0,
                    };
                }
            }
        };
        let analysis =
            Analysis { game: problem.game.clone(), intended: self.test.intended, ..analysis };
        remarks.notes.extend(self.first_moves_note());
        if !analysis.complete {
            remarks.notes.push(
                match monitor.has_stopped() || analysis.count() < request.most_solutions {
                    true => "the search stopped early, so there may be more solutions".into(),
                    false => format!("{MORE_SOLUTIONS} of {}", request.most_solutions),
                },
            );
        }
        let solved = Solved::of_analysis(problem, self.trimmed(analysis), nodes, monitor.elapsed());
        Outcome { remarks, is_stopped: monitor.has_stopped(), ..Outcome::bare(solved) }
    }

    /// The time that the problem's file allows it.
    pub fn time(&self) -> Option<Duration> {
        self.record.instructions().time
    }
}

/// Grows a tree. Where a limit on their number has left keys out, one of those could pass for a
/// try, so there are none; but the set play does not depend on the keys.
fn with_set_play(
    analysis: &mut Analysis,
    plan: &Plan,
    monitor: &Monitor,
    grow: impl FnOnce(&mut Analysis, &Plan),
) {
    if analysis.complete || monitor.has_stopped() {
        return grow(analysis, plan);
    }
    analysis.complete = true;
    grow(analysis, &Plan { refutations: 0, ..plan.clone() });
    (analysis.complete, analysis.cut) = (false, Some(Cut::Stopped));
    analysis.stage = analysis.stage.min(Stage::Tries);
}
