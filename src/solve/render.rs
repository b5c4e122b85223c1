//! A position's result as the bytes to write, and what to say about it on stderr.

use std::time::Duration;

use deepmate_formats::{
    facts::{Facts, headline, numbered_line},
    input::Record,
    results::{Remarks, Row, one_line},
};
use deepmate_model::{Answer, Problem, audit::Soundness};

use super::{case::Settings, tally::Marks};
use crate::{
    api::{case::Case, text},
    report,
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

pub fn result(
    case: &Case,
    answer: &Answer,
    elapsed: Duration,
    mut remarks: Remarks,
    appendix: &str,
    settings: &Settings,
) -> Done {
    let Case { record, problem, .. } = case;
    let plies = if settings.args.play_out { report::play_out(problem, answer) } else { Vec::new() };
    let soundness = remarks.audit.as_ref().map(|audit| audit.soundness());
    let bytes = if let Some(layout) = &settings.layout {
        if settings.args.play_out {
            remarks.more.insert("play_out".into(), plies.into());
        }
        let solved = Some((&problem.game, problem.rules, answer.pv.as_slice()));
        layout.encode(&Row {
            record,
            facts: Facts::new(problem, answer, elapsed),
            solved,
            remarks: &remarks,
        })
    } else if settings.is_single {
        let mut text = text::verdict(problem, answer) + &text::remarks(&remarks);
        if !plies.is_empty() {
            text += &format!("\n{}\n\n", plies.join("\n"));
        }
        (text + appendix + &report::effort(answer.nodes, elapsed) + "\n").into_bytes()
    } else {
        let mut text = format!("{}: {}\n", label(record), brief(problem, answer));
        text.extend(
            remarks.notes.iter().chain(&plies).map(|line| format!("    {}\n", one_line(line))),
        );
        (text + appendix).into_bytes()
    };
    let stated = remarks.stated.map(|(_, check)| check.name());
    Done {
        line: record.line,
        bytes,
        marks: Marks::new(answer.verdict.name(), stated, soundness.map(Soundness::name)),
        headline: if super::watch::is_interrupted() {
            brief(problem, answer)
        } else {
            String::new()
        },
        warnings: remarks.warnings,
        notes: remarks.notes,
        ..Done::default()
    }
}

/// The answer on one line.
pub fn brief(problem: &Problem, answer: &Answer) -> String {
    match answer.pv.as_slice() {
        [] => headline(problem, answer),
        line => format!("{}: {}", headline(problem, answer), numbered_line(&problem.game, line)),
    }
}

fn label(record: &Record) -> String {
    match &record.id {
        Some(id) => format!("line {}, {}", record.line, one_line(id)),
        None => format!("line {}", record.line),
    }
}
