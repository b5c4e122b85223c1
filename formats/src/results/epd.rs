//! One EPD line a position. Bad input, which has no position, becomes a comment.

use super::{Row, identifier, one_line};
use crate::input::Record;

/// The input's operations of these names are kept as `input_NAME`.
const OURS: [&str; 16] = [
    "dm", "pv", "keys", "acn", "hmvc", "fmvn", "moves", "verdict", "at_least", "shortest",
    "stated", "audit", "notes", "error", "seconds", "deepmate",
];
const UNQUOTED: [&str; 8] = ["bm", "am", "sm", "pm", "ce", "acd", "acs", "input_dm"];

pub fn encode(row: &Row) -> String {
    let facts = &row.facts;
    let mut text = row.solved.map_or("#".into(), |(game, ..)| game.position().epd());
    let mut put = |opcode: &str, operand: Option<String>| {
        operand
            .filter(|operand| !operand.is_empty())
            .inspect(|operand| text.extend([" ", opcode, " ", operand, ";"]));
    };
    let sign = if facts.verdict == "mated" { "-" } else { "" };
    put("dm", facts.mate.map(|mate| format!("{sign}{mate}")));
    put("pv", Some(facts.san.join(" ")));
    // Other readers take a word without quotes for a move.
    put("verdict", Some(quoted(facts.verdict)));
    if let Some((game, ..)) = row.solved {
        put("at_least", facts.at_least.map(|least| least.to_string()));
        put("shortest", Some(quoted(&facts.shortest.to_string())));
        put("keys", (!facts.keys.is_empty()).then(|| quoted(&facts.keys.join(" "))));
        put("hmvc", Some(game.position().counter().to_string()));
        put("fmvn", Some(game.move_number().to_string()));
        put("acn", Some(facts.nodes.to_string()));
        put("seconds", Some(facts.seconds.to_string()));
    }
    put("stated", row.stated_check().map(quoted));
    put("audit", row.soundness().map(quoted));
    put("notes", row.notes().as_deref().map(quoted));
    put(
        "error",
        facts.error.as_ref().map(|cause| quoted(&format!("line {}: {cause}", row.record.line))),
    );
    put("deepmate", Some(facts.version.to_string()));
    text + &input_operations(row.record) + "\n"
}

/// The id and the other fields of a record, each after a space.
pub fn input_operations(record: &Record) -> String {
    let id = record.id.iter().map(|id| ("id", id));
    let others = record.fields.iter().map(|(name, value)| (name.as_str(), value));
    let mut text = String::new();
    for (name, value) in id.chain(others.filter(|(name, _)| *name != "id")) {
        let is_ours = OURS.iter().any(|ours| ours.eq_ignore_ascii_case(name));
        let opcode = if is_ours { format!("input_{name}") } else { identifier(name) };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " #+-=".contains(c);
        let is_unquoted = UNQUOTED.contains(&opcode.as_str()) && value.chars().all(is_plain);
        let operand = if is_unquoted { value.clone() } else { quoted(value) };
        text.extend([" ", &opcode, " ", &operand, ";"]);
    }
    text
}

/// EPD has no way to escape a quote.
fn quoted(text: &str) -> String {
    format!("\"{}\"", one_line(text).replace('"', "'"))
}
