//! What the page solves with the library, since the cluster cannot.

use std::ops::ControlFlow;

use deepmate_coordinator::{LocalReport, LocalSolver, LocalTask};
use deepmate_formats::facts::side_name;
use deepmate_model::{Goal, stipulation::Stipulation};
use serde_json::Value;

use crate::{Answer, Cancel, Error, Limits, Options, Pieces, Problem, Progress, Result, Solver};

/// The page lists no more lines than this. The text and the files have them all.
const MOST_LINES: usize = 200;

pub(super) struct Library(pub Solver);

impl LocalSolver for Library {
    fn describe(&self, task: &LocalTask) -> Result<Option<String>, String> {
        let problem = problem(task).map_err(|error| error.to_string())?;
        let side = side_name(task.problem.mover());
        let words = |stipulation: Stipulation| format!("{side} begins a {}", stipulation.name());
        Ok(problem.0.record.stipulation().map(words))
    }

    fn solve(
        &self,
        task: &LocalTask,
        progress: &mut dyn FnMut(LocalReport) -> ControlFlow<()>,
    ) -> Result<LocalReport, String> {
        let cancel = Cancel::new();
        let mut show = |report| {
            if progress(report).is_break() {
                cancel.cancel();
            }
        };
        let limits = Limits::none().time(task.time).cancel(&cancel);
        self.report(task, limits, &mut show).map_err(|error| error.to_string())
    }
}

impl Library {
    fn report(
        &self,
        task: &LocalTask,
        limits: Limits,
        show: &mut dyn FnMut(LocalReport),
    ) -> Result<LocalReport> {
        let answer = self.0.solve_with_progress(&problem(task)?, &limits, |now| {
            let Progress { best, nodes, elapsed } = now.clone();
            let best = best.filter(|_| task.stipulation.is_none());
            let headline = best.map_or("Searching".into(), |best| best.headline());
            show(LocalReport { headline, nodes, elapsed, ..LocalReport::default() });
        })?;
        let mut report = of_answer(&answer);
        let limits = limits.time(task.time.map(|time| time.saturating_sub(answer.elapsed)));
        let tree = match self.0.tree_with_progress(&answer, &limits, |_| show(report.clone())) {
            // There is nothing to test, or no test was asked for.
            Err(error) if error.kind() == crate::ErrorKind::BadInput => return Ok(report),
            tree => tree?,
        };
        if tree.complete
            && answer.problem.0.record.stipulation().is_none_or(Stipulation::has_defence)
        {
            let details: Value = serde_json::from_str(&tree.to_json()).map_err(Error::bad_input)?;
            let mut lines = Vec::new();
            for root in ["keys", "defences"] {
                add_lines(&details[root], &mut Vec::new(), &mut lines);
            }
            report.lines = lines;
        }
        let layout = tree.to_string();
        // The verdict ends the text, where a long one hides it.
        let verdict = layout.lines().last().into_iter();
        let remarks =
            answer.notes.iter().chain(&answer.warnings).map(|note| format!("Note: {note}."));
        report.assurance = verdict.map(String::from).chain(remarks).collect::<Vec<_>>().join(" ");
        report.text = tree.to_magazine(Pieces::N);
        let text = format!("{}\n\n{}\n{layout}\n", answer.problem.fen(), report.text);
        report.files = vec![("txt", text), ("pgn", tree.to_pgn()), ("html", tree.to_html())];
        Ok(report)
    }
}

fn problem(task: &LocalTask) -> Result<Problem> {
    let deepmate_model::Problem { game, rules, limit, goal, .. } = &task.problem;
    let options = Options {
        mate: *limit,
        goal: *goal,
        rules: Some(*rules),
        board: game.position().board(),
        moves: Some(game.start().uci_line(game.moves()).join(" ")),
        ..Options::new()
    };
    let options = match &task.stipulation {
        None => options,
        // Moves that were played bring no game rules here.
        Some(text) => {
            let rules = options.rules.filter(|_| game.moves().is_empty());
            Options { goal: Goal::AllKeys, rules, ..options }.stipulation(text)?
        }
    };
    Problem::with(&game.start_fen(), &options.intended(task.intended))
}

fn of_answer(answer: &Answer) -> LocalReport {
    LocalReport {
        headline: answer.headline(),
        assurance: String::new(),
        text: answer.to_string(),
        lines: match answer.solutions.len() {
            0 => vec![answer.pv.clone()],
            count => answer.solutions[..count.min(MOST_LINES)].into(),
        },
        files: vec![("txt", format!("{}\n\n{answer}\n", answer.problem.fen()))],
        nodes: answer.nodes,
        elapsed: answer.elapsed,
    }
}

/// Each path through a tree's `moves`: the threats, and the defences that parry them.
fn add_lines(moves: &Value, path: &mut Vec<String>, lines: &mut Vec<Vec<String>>) {
    for node in moves.as_array().into_iter().flatten().filter(|node| node["parries"] != false) {
        let before = lines.len();
        path.extend(node["move"].as_str().map(String::from));
        for branch in ["threats", "defences", "continuations"] {
            add_lines(&node[branch], path, lines);
        }
        if lines.len() == before && before < MOST_LINES {
            lines.push(path.clone());
        }
        path.pop();
    }
}
