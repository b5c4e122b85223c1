//! JSON lines: deepmate's own results, or any objects whose members are named like CSV columns.

use serde_json::{Map, Value};

use super::{
    columns::{self, Columns},
    fen::{self, is_blank},
    lines::{Lines, TOO_LONG},
    record::Record,
};

const MOST_MEMBERS: usize = 200;

type Object = Map<String, Value>;

/// An array may be written with one object on each line.
fn object(text: &str) -> serde_json::Result<Object> {
    serde_json::from_str(text.trim_matches(is_blank).trim_end_matches(','))
}

pub fn is_record(text: &str) -> bool {
    let text = text.trim();
    // One damaged line, say by Python's `NaN`, does not make the file another kind.
    let is_damaged = || text.ends_with('}') && text.contains("\"fen\":");
    let has_fen = |object: Object| object.keys().any(|name| columns::names_fen(name));
    text.starts_with('{') && object(text).map_or_else(|_| is_damaged(), has_fen)
}

pub fn read(lines: &mut Lines) -> Option<Record> {
    let line = loop {
        let line = lines.read()?;
        if line.is_cut {
            return Some(Record::bad(line.number, TOO_LONG));
        } else if !line.is_idle() && !matches!(line.text.trim(), "[" | "]") {
            break line;
        }
        lines.skip_comment(&line);
    };
    let is_result =
        |it: &Object| ["fen", "verdict", "version"].iter().all(|&name| it.contains_key(name));
    let mut record = Record::at(line.number);
    match object(&line.text) {
        Ok(object) if is_result(&object) => take_result(&mut record, &object),
        Ok(object) => take_members(&mut record, &object),
        Err(error) => {
            record.fail(format!("the line is not a JSON object from column {}", error.column()))
        }
    }
    Some(record)
}

/// A value as a cell would hold it: moves with spaces between them, and lines with commas.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => {
            let gap = if items.first().is_some_and(Value::is_array) { ", " } else { " " };
            items.iter().map(text).collect::<Vec<_>>().join(gap)
        }
        other => other.to_string(),
    }
}

fn take_members(record: &mut Record, object: &Object) {
    let members = object.iter().take(MOST_MEMBERS).map(|(name, value)| (name.clone(), text(value)));
    let (names, cells): (Vec<_>, Vec<_>) = members.unzip();
    match columns::fen_column(&names, None) {
        Some(fen) => Columns::new(names, fen).fill(record, cells),
        None => record.fail("the object has no \"fen\""),
    }
}

fn take_result(record: &mut Record, result: &Object) {
    let member = |name: &str| result.get(name).map(text).unwrap_or_default();
    record.id = result.get("id").map(text);
    if let Some(error) = result.get("error") {
        record.fail(text(error));
    }
    record.set_fen(fen::whole(&member("fen")));
    columns::state_result(record, &member("verdict"), &member("mate"), &member("shortest"));
    result.get("stip").inspect(|stipulation| record.state(&text(stipulation)));
    let fields = result.get("fields").and_then(Value::as_object).into_iter().flatten();
    record.fields = fields.map(|(name, value)| (name.clone(), text(value))).collect();
}
