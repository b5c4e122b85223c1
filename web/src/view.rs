//! Positions and their answers as the page draws them.

use std::{iter, time::Duration};

use deepmate_api::{Answer, Audit, Goal, Pace, Pieces, Problem, Tree, counted};
use serde_json::{Value, json};

use crate::{
    download::{self, test, text},
    form::Fields,
    line,
};

/// The page lists no more lines than this. The text and the files have them all.
const MOST_LINES: usize = 200;

pub(crate) const CONFIRMED: &str = "The proof checker has confirmed the mate.";

/// How the work on a problem stands, wherever it is done.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub problem: &'a Problem,
    pub answer: Option<&'a Answer>,
    pub pace: Option<&'a Pace>,
    pub is_finished: bool,
    /// Whether more search could add to the answer.
    pub is_open: bool,
    pub has_proof: bool,
    /// What became of a mate's proof, as a sentence.
    pub check: &'a str,
}

#[cfg(target_family = "wasm")]
impl Standing<'_> {
    pub fn waiting(problem: &Problem) -> Standing<'_> {
        let (answer, pace, check) = (None, None, "Its proof is checked at the end.");
        Standing {
            problem,
            answer,
            pace,
            is_finished: false,
            is_open: true,
            has_proof: false,
            check,
        }
    }
}

pub(crate) fn preview(problem: &Problem) -> Value {
    let (diagram, limit) = (problem.diagram(), problem.limit());
    let within =
        limit.map(|limit| format!(", within {}", counted(limit, "move"))).unwrap_or_default();
    let task = match problem.stipulation_name() {
        Some(name) => format!("{} begins a {name}", diagram.side()),
        None => format!("{} to move, {} rules{within}", diagram.side(), problem.rules()),
    };
    json!({
        "fen": problem.fen(), "task": task, "limit": limit, "squares": diagram.squares(), "men": diagram.men(),
        "warnings": problem.warnings(),
    })
}

pub(crate) fn position(standing: &Standing) -> Value {
    let Standing { problem, is_finished, is_open, has_proof, .. } = *standing;
    let mut view = preview(problem);
    view["form"] = json!(Fields::of(problem));
    view["finished"] = is_finished.into();
    let Some(answer) = standing.answer else { return view };
    let keys = answer.keys.iter().filter_map(|key| Some(problem.diagram().play(key)?.0));
    view["answer"] = json!({
        "verdict": answer.verdict.name(), "mate": answer.mate, "at_least": answer.at_least, "shortest": answer.shortest,
        "keys": answer.keys, "keys_san": Vec::from_iter(keys), "all_keys": answer.all_keys, "pv": answer.pv,
        "audit": answer.audit.map(|audit| audit.name()), "soundness": answer.soundness(),
    });
    view["headline"] = answer.headline().into();
    view["assurance"] = assurance(answer, standing).into();
    view["effort"] = effort(answer.nodes, answer.elapsed);
    view["lines"] = lines(answer);
    view["text"] = text(answer).into();
    // As text, since it may be nested more deeply than a `Value` can be read.
    view["tree"] = test(answer).map(|tree| tree.to_json()).into();
    let proof = (has_proof && answer.mate.is_some()).then_some("proof");
    view["files"] = download::kinds(answer).into_iter().chain(proof).collect();
    let Some(pace) = standing.pace else { return view };
    view["speed"] = pace.speed().into();
    view["depth_times"] = pace.depth_times().into();
    view["forecast"] = pace.forecast().filter(|_| is_open).into();
    let sample = |(time, at_least, mate): (Duration, _, _)| json!({ "seconds": time.as_secs_f64(), "at_least": at_least, "mate": mate });
    view["history"] = pace.bounds().into_iter().map(sample).collect();
    view
}

pub(crate) fn effort(nodes: u64, time: Duration) -> Value {
    json!({ "nodes": nodes, "seconds": time.as_secs_f64() })
}

/// The main line, and then any other solutions.
fn lines(answer: &Answer) -> Value {
    let others = answer.solutions.iter().filter(|line| !answer.pv.starts_with(line));
    let all = iter::once(&answer.pv).chain(others).take(MOST_LINES);
    all.map(|moves| line::of(&answer.problem, moves)).collect()
}

/// How far the answer can be trusted, and what there is to note.
fn assurance(answer: &Answer, &Standing { is_finished, check, .. }: &Standing) -> String {
    let mut sentences = Vec::<String>::new();
    if answer.mate.is_some() {
        let length = match (answer.shortest, is_finished) {
            (true, _) => "Proven shortest.",
            (_, true) => "A shorter mate may exist.",
            (_, false) => "The best so far.",
        };
        let is_partial = answer.problem.goal() == Goal::AllKeys && !answer.all_keys;
        sentences.extend([length.into(), check.into()]);
        sentences.extend(is_partial.then(|| "There may be more keys.".into()));
    }
    if is_finished {
        let tree = test(answer).map(|tree| tree.with_pieces(Pieces::N));
        sentences.extend(tree.as_ref().map(Tree::verdict));
        sentences.extend(tree.and_then(|tree| tree.statement()).map(|text| format!("{text}.")));
        sentences
            .extend((answer.audit == Some(Audit::Sound)).then(|| "The solution is sound.".into()));
        sentences.extend(answer.notes_beside_headline().map(|note| format!("Note: {note}.")));
    }
    let stage = test(answer).filter(|_| !is_finished).and_then(|tree| tree.stage());
    sentences.extend(stage.map(|stage| format!("The test has reached the {stage}.")));
    sentences.extend(answer.warnings.iter().map(|warning| format!("Warning: {warning}.")));
    sentences.join(" ")
}
