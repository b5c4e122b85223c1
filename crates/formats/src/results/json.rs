//! One JSON object a line.

use deepmate_board::Rules;
use deepmate_model::Distance;
use serde::{Serialize, Serializer};

use super::{Analysed, Row, audit};
use crate::facts::Facts;

#[derive(Serialize)]
struct Object<'a> {
    #[serde(flatten)]
    facts: &'a Facts,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    asked: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stated_mate: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stated: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_moves: Option<Vec<audit::JsonPly>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mate_as_problem: Option<Distance>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    notes: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty", serialize_with = "as_map")]
    fields: &'a [(String, String)],
    #[serde(flatten)]
    analysed: Option<Analysed<'a>>,
    #[serde(flatten)]
    more: &'a serde_json::Map<String, serde_json::Value>,
}

fn as_map<S: Serializer>(fields: &[(String, String)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(fields.iter().map(|(name, value)| (name, value)))
}

pub fn encode(row: &Row, analysed: Option<Analysed>) -> Vec<u8> {
    let Row { record, facts, solved, remarks } = row;
    let audited = solved.zip(remarks.audit.as_ref());
    let object = Object {
        facts,
        rules: solved.map(|(_, rules, _)| if rules == Rules::Game { "game" } else { "problem" }),
        asked: row.asked(),
        line: Some(record.line).filter(|&line| line > 0),
        id: record.id.as_deref(),
        stated_mate: remarks.stated.map(|(stated, _)| stated.signed()),
        stated: row.stated_check(),
        audit: row.soundness(),
        audit_moves: audited.map(|((game, ..), audit)| audit::plies(*game.position(), audit)),
        mate_as_problem: remarks.mate_as_problem,
        notes: &remarks.notes,
        warnings: &remarks.warnings,
        fields: &record.fields,
        analysed,
        more: &remarks.more,
    };
    let mut bytes = Vec::with_capacity(960);
    serde_json::to_writer(&mut bytes, &object).expect("every key is a string");
    bytes.push(b'\n');
    bytes
}
