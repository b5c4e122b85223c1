//! One JSON object a line.

use deepmate_board::{Move, Position};
use deepmate_model::{
    Answer, Distance, Problem,
    audit::{Audited, Judgement},
    hint::HintProgress,
};
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use super::{Format, RESULT_VERSION, Row};
use crate::write::solution::{Json, uci_line};

pub fn encode(row: &Row) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(960);
    serde_json::to_writer(&mut bytes, row).expect("every key is a string");
    bytes.push(b'\n');
    bytes
}

/// Adds a field where it applies.
fn put<M: SerializeMap>(
    object: &mut M,
    name: &str,
    value: Option<impl Serialize>,
) -> Result<(), M::Error> {
    value.map_or(Ok(()), |value| object.serialize_entry(name, &value))
}

fn filled<T>(list: &[T]) -> Option<&[T]> {
    Some(list).filter(|list| !list.is_empty())
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let (object, source, answer) = (&mut map, self.source, self.answer());
        object.serialize_entry("fen", &self.fen())?;
        object.serialize_entry("verdict", self.verdict())?;
        object.serialize_entry("mate", &self.mate())?;
        object.serialize_entry("at_least", &self.at_least())?;
        object.serialize_entry("shortest", &answer.is_some_and(Answer::is_shortest))?;
        object.serialize_entry("keys", self.keys)?;
        object.serialize_entry("pv", self.pv)?;
        object.serialize_entry("san", self.san)?;
        object.serialize_entry("nodes", &answer.map_or(0, |answer| answer.nodes))?;
        object.serialize_entry("seconds", &self.seconds().unwrap_or(0.0))?;
        put(object, "ending", self.ending())?;
        put(object, "error", self.solved.err())?;
        object.serialize_entry("version", &RESULT_VERSION)?;
        put(object, "rules", self.problem().map(|problem| problem.rules.to_string()))?;
        put(object, "asked", self.asked(Format::Json))?;
        put(object, "line", Some(source.line).filter(|&line| line > 0))?;
        put(object, "id", source.id.as_deref())?;
        self.solved.iter().try_for_each(|(problem, answer)| add_checks(object, problem, answer))?;
        put(object, "notes", filled(self.notes))?;
        put(object, "warnings", filled(self.warnings))?;
        put(object, "fields", filled(&source.fields).map(Fields))?;
        self.solved
            .iter()
            .try_for_each(|(problem, answer)| add_details(object, problem, answer))?;
        self.more.iter().try_for_each(|(name, value)| object.serialize_entry(name, value))?;
        map.end()
    }
}

fn add_checks<M: SerializeMap>(
    object: &mut M,
    problem: &Problem,
    answer: &Answer,
) -> Result<(), M::Error> {
    if let Some((stated, check)) = answer.stated(problem) {
        object.serialize_entry("stated_mate", &stated.signed())?;
        object.serialize_entry("stated", check.name())?;
    }
    if let Some(audit) = &answer.audit {
        object.serialize_entry("audit", audit.verdict().name())?;
        object.serialize_entry("audit_moves", &plies(problem.game.position(), audit))?;
    }
    put(object, "mate_as_problem", answer.spoiled.map(|spoiled| spoiled.mate))
}

fn add_details<M: SerializeMap>(
    object: &mut M,
    problem: &Problem,
    answer: &Answer,
) -> Result<(), M::Error> {
    if let Some(analysis) = answer.stipulated() {
        let uci =
            |lines: &[Vec<Move>]| Vec::from_iter(lines.iter().map(|it| uci_line(analysis, it)));
        object.serialize_entry("stip", &analysis.stipulation.to_string())?;
        object.serialize_entry("solutions", &uci(&analysis.solutions()))?;
        object.serialize_entry("complete", &analysis.complete)?;
        object.serialize_entry("short", &analysis.short())?;
        put(object, "set_play", filled(&analysis.set_lines).map(uci))?;
    }
    if let Some(analysis) = &answer.analysis {
        object.serialize_entry("soundness", analysis.soundness().name())?;
        put(object, "composer", problem.test.has_tree.then_some(Json(analysis)))?;
    }
    let position = problem.game.position();
    put(object, "first", filled(&problem.first_moves).map(|moves| position.uci_line(moves)))?;
    put(object, "hint", answer.hint.as_ref().map(|progress| hint(problem, progress)))?;
    put(object, "searched", problem.is_skipped.then_some(false))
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
