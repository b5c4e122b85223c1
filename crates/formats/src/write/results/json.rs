//! One JSON object a line.

use deepmate_board::{Move, Position};
use deepmate_model::{
    Answer, Distance, Problem,
    audit::{Audited, Judgement},
    hint::HintProgress,
};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{Format, RESULT_VERSION, Row};
use crate::write::solution::{Json, uci_line};

/// Written by hand, since looking through every name for what to escape would slow a run of puzzles.
struct Object(Vec<u8>);

impl Object {
    fn value(&mut self, value: impl Serialize) {
        serde_json::to_writer(&mut self.0, &value).expect("every key is a string");
    }

    fn field(&mut self, name: &'static str, value: impl Serialize) {
        [",\"", name, "\":"].iter().for_each(|part| self.0.extend(part.as_bytes()));
        self.value(value);
    }

    /// Adds a field where it applies.
    fn put(&mut self, name: &'static str, value: Option<impl Serialize>) {
        value.into_iter().for_each(|value| self.field(name, value));
    }
}

fn filled<T>(list: &[T]) -> Option<&[T]> {
    Some(list).filter(|list| !list.is_empty())
}

pub fn encode(row: &Row) -> Vec<u8> {
    let (mut object, source, answer) = (Object(Vec::with_capacity(960)), row.source, row.answer());
    object.0.extend(b"{\"fen\":");
    object.value(row.fen());
    object.field("verdict", row.verdict());
    object.field("mate", row.mate());
    object.field("at_least", row.at_least());
    object.field("shortest", answer.is_some_and(Answer::is_shortest));
    object.field("keys", row.keys);
    object.field("pv", row.pv);
    object.field("san", row.san);
    object.field("nodes", answer.map_or(0, |answer| answer.nodes));
    object.field("seconds", row.seconds().unwrap_or(0.0));
    object.put("ending", row.ending());
    object.put("error", row.solved.err());
    object.field("version", RESULT_VERSION);
    row.problem().inspect(|problem| object.field("rules", format_args!("{}", problem.rules)));
    object.put("asked", row.asked(Format::Json));
    object.put("line", Some(source.line).filter(|&line| line > 0));
    object.put("id", source.id.as_deref());
    row.solved.iter().for_each(|(problem, answer)| add_checks(&mut object, problem, answer));
    object.put("notes", filled(row.notes));
    object.put("warnings", filled(row.warnings));
    object.put("fields", filled(&source.fields).map(Fields));
    row.solved.iter().for_each(|(problem, answer)| add_details(&mut object, problem, answer));
    for (name, value) in row.more {
        object.0.extend(format!(",{}:{value}", json!(name)).bytes());
    }
    object.0.extend(b"}\n");
    object.0
}

fn add_checks(object: &mut Object, problem: &Problem, answer: &Answer) {
    if let Some((stated, check)) = answer.stated(problem) {
        object.field("stated_mate", stated.signed());
        object.field("stated", check.name());
    }
    if let Some(audit) = &answer.audit {
        object.field("audit", audit.verdict().name());
        object.field("audit_moves", plies(problem.game.position(), audit));
    }
    object.put("longer_mate", answer.longer_mate());
    object.put("mate_as_problem", answer.spoiled.map(|spoiled| spoiled.mate));
}

fn add_details(object: &mut Object, problem: &Problem, answer: &Answer) {
    if let Some(analysis) = answer.stipulated() {
        let uci =
            |lines: &[Vec<Move>]| Vec::from_iter(lines.iter().map(|it| uci_line(analysis, it)));
        object.field("stip", analysis.stipulation.to_string());
        object.field("solutions", uci(&analysis.solutions()));
        object.field("complete", analysis.complete);
        object.field("short", analysis.short());
        object.put("set_play", filled(&analysis.set_lines).map(uci));
    }
    if let Some(analysis) = &answer.analysis {
        object.field("soundness", analysis.soundness().name());
        object.put("composer", problem.test.has_tree.then_some(Json(analysis)));
    }
    let position = problem.game.position();
    object.put("first", filled(&problem.first_moves).map(|moves| position.uci_line(moves)));
    object.put("hint", answer.hint.as_ref().map(|progress| hint(problem, progress)));
    object.put("searched", problem.is_skipped.then_some(false));
}

fn hint(problem: &Problem, progress: &HintProgress) -> Value {
    let uci = |moves: &[Move]| problem.game.position().uci_line(moves);
    let open =
        |(plies, moves): &(usize, Vec<Move>)| json!({"plies": plies, "defences": uci(moves)});
    json!({
        "line": uci(problem.whole_hint().main_line()),
        "proven_after": progress.proven.map(|(plies, _)| plies),
        "mate": progress.proven.map(|(_, mate)| mate),
        "open": progress.open.iter().map(open).collect::<Vec<_>>(),
    })
}

struct Fields<'a>(&'a [(String, String)]);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

#[derive(Default, Serialize)]
struct JsonPly {
    r#move: String,
    legal: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    quickest: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mate: Option<Distance>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<String>,
}

fn plies(position: &Position, audit: &Audited) -> Vec<JsonPly> {
    let mut plies = Vec::with_capacity(audit.plies.len() + 1);
    for ply in &audit.plies {
        let (quickest, mate, other) = match &ply.judgement {
            Judgement::Quickest { mate, rival } => (Some(true), Some(*mate), *rival),
            Judgement::NotQuickest { mate, better } => (Some(false), Some(*mate), Some(*better)),
            Judgement::NoMate { .. } => (Some(false), None, None),
            Judgement::Defence | Judgement::Open => (None, None, None),
        };
        plies.push(JsonPly {
            r#move: position.uci(ply.played),
            legal: true,
            quickest,
            only: quickest.map(|quickest| quickest && other.is_none()),
            mate,
            other: other.map(|m| position.uci(m)),
        });
    }
    plies.extend(audit.illegal.clone().map(|word| JsonPly { r#move: word, ..JsonPly::default() }));
    plies
}
