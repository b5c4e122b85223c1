//! A position's result as the bytes to write, and what to say about it on stderr.

use deepmate_formats::{
    facts::{Facts, headline, numbered_line},
    input::Record,
    results::{NOT_SEARCHED, Remarks, Row, one_line},
    solution::{self, Letters},
};
use deepmate_model::{Answer, Problem, analysis::Analysis, solution::Soundness};

use super::{case::Settings, tally::Marks};
use crate::{
    api::{
        case::{Case, Outcome},
        text,
    },
    report::{self, label},
};

#[derive(Default)]
pub struct Done {
    pub line: u64,
    pub bytes: Vec<u8>,
    pub marks: Marks,
    pub error: Option<String>,
    /// What could not be written beside the answer.
    pub failures: Vec<String>,
    pub warnings: Vec<String>,
    pub notes: Vec<String>,
    /// The answer in words, after Ctrl-C.
    pub headline: String,
    /// Ctrl-C stopped the work on it.
    pub is_cut_short: bool,
}

pub fn bad_input(record: &Record, cause: String, settings: &Settings) -> Done {
    let bytes = match &settings.layout {
        Some(layout) => {
            let facts = Facts::error(cause.clone());
            layout.encode(&Row { record, facts, solved: None, remarks: &Remarks::default() })
        }
        None if settings.is_single => Vec::new(),
        None => format!("{}: error: {}\n", label(record), one_line(&cause)).into_bytes(),
    };
    let marks = Marks::new("error", None, None);
    Done { line: record.line, bytes, marks, error: Some(cause), ..Done::default() }
}

pub fn result(case: &Case, mut outcome: Outcome, appendix: String, settings: &Settings) -> Done {
    let Case { record, problem, .. } = case;
    let plies = match settings.args.play_out {
        true => report::play_out(problem, &outcome.answer),
        false => Vec::new(),
    };
    let bytes = if let Some(layout) = &settings.layout {
        if settings.args.play_out {
            outcome.remarks.more.insert("play_out".into(), plies.into());
        }
        outcome.encode(case, layout)
    } else {
        as_text(case, &outcome, &plies, appendix, settings).into_bytes()
    };
    let Outcome { answer, remarks, analysis, .. } = &outcome;
    let verdict = outcome.stipulated().map_or(answer.verdict.name(), Analysis::verdict);
    let audit = remarks.audit.as_ref().map(|audit| audit.soundness().name());
    let marks = Marks::new(verdict, remarks.stated.map(|(_, check)| check.name()), audit);
    Done {
        line: record.line,
        bytes,
        marks: marks
            .with_soundness(analysis.as_ref().map(|it| it.soundness().name()))
            .with_omissions(case),
        headline: if super::watch::is_interrupted() {
            summary(problem, &outcome)
        } else {
            String::new()
        },
        warnings: outcome.remarks.warnings,
        // The summary counts the positions that were not searched.
        notes: if case.is_skipped && !settings.is_single {
            Vec::new()
        } else {
            outcome.remarks.notes
        },
        ..Done::default()
    }
}

fn as_text(
    case: &Case,
    outcome: &Outcome,
    plies: &[String],
    mut appendix: String,
    settings: &Settings,
) -> String {
    let (problem, Outcome { answer, remarks, elapsed, .. }) = (&case.problem, outcome);
    // The tree has the solutions too.
    let listed = outcome.stipulated().filter(|_| !case.test.has_tree);
    let letters = settings.args.extras.pieces.unwrap_or(Letters::N);
    let solutions = listed.map_or(Vec::new(), |analysis| solution::solutions(analysis, letters));
    let mut text;
    if settings.is_single {
        text = match outcome.stipulated() {
            Some(analysis) => solution::headline(analysis) + ".\n",
            None => text::verdict(problem, answer),
        };
        text.extend(solutions.iter().map(|line| format!("{line}\n")));
        text += &text::remarks(remarks);
        if !plies.is_empty() {
            text += &format!("\n{}\n\n", plies.join("\n"));
        }
        appendix += &(report::effort(answer.nodes, *elapsed) + "\n");
    } else {
        if case.is_skipped {
            return format!("{}: {NOT_SEARCHED}\n", label(&case.record));
        }
        text = format!("{}: {}\n", label(&case.record), summary(problem, outcome));
        let lines = solutions.iter().chain(&remarks.notes).chain(plies);
        text.extend(lines.map(|line| format!("    {}\n", one_line(line))));
    }
    // The appendix may be far the larger.
    appendix.insert_str(0, &text);
    appendix
}

fn summary(problem: &Problem, outcome: &Outcome) -> String {
    let is_cooked = outcome.analysis.as_ref().is_some_and(|it| it.soundness() == Soundness::Cooked);
    match outcome.stipulated() {
        Some(analysis) => solution::headline(analysis),
        None if is_cooked => format!("{} (cooked)", brief(problem, &outcome.answer)),
        None => brief(problem, &outcome.answer),
    }
}

/// The answer on one line.
pub fn brief(problem: &Problem, answer: &Answer) -> String {
    match answer.pv.as_slice() {
        [] => headline(problem, answer),
        line => format!("{}: {}", headline(problem, answer), numbered_line(&problem.game, line)),
    }
}
