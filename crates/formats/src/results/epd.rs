//! One EPD line a position. Bad input, which has no position, becomes a comment.

use deepmate_board::Position;

use super::{Analysed, Row, escaped, identifier};

/// The input's operations of these names are kept as `input_NAME`.
const OURS: [&str; 21] = [
    "dm",
    "pv",
    "keys",
    "acn",
    "hmvc",
    "fmvn",
    "moves",
    "verdict",
    "at_least",
    "shortest",
    "stated",
    "audit",
    "notes",
    "error",
    "seconds",
    "deepmate",
    "stip",
    "solutions",
    "complete",
    "soundness",
    "asked",
];
const MOVE_OPCODES: [&str; 4] = ["bm", "am", "sm", "pm"];
const NUMBER_OPCODES: [&str; 4] = ["ce", "acd", "acs", "input_dm"];

pub fn encode(row: &Row, analysed: Option<Analysed>) -> String {
    let facts = &row.facts;
    let mut text = row.solved.map_or("#".into(), |(game, ..)| game.position().epd());
    let mut put = |opcode: &str, operand: Option<String>| {
        operand
            .filter(|operand| !operand.is_empty())
            .inspect(|operand| text.extend([" ", opcode, " ", operand, ";"]));
    };
    let sign = if facts.verdict == "mated" { "-" } else { "" };
    put("dm", facts.mate.map(|mate| format!("{sign}{mate}")));
    // The moves of a series do not alternate, as other readers expect.
    put("pv", row.solved.filter(|(.., line)| !line.is_empty()).map(|_| facts.san.join(" ")));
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
    let values = analysed.into_iter().flat_map(Analysed::fields);
    for (opcode, value) in ["stip", "solutions", "complete", "soundness"].into_iter().zip(values) {
        put(opcode, value.as_deref().map(quoted));
    }
    put("stated", row.stated_check().map(quoted));
    put("audit", row.soundness().map(quoted));
    put("asked", row.asked().as_deref().map(quoted));
    put("notes", row.notes().as_deref().map(quoted));
    put(
        "error",
        facts.error.as_ref().map(|cause| quoted(&format!("line {}: {cause}", row.record.line))),
    );
    put("deepmate", Some(facts.version.to_string()));
    text + &input_operations(row) + "\n"
}

/// The id and the other fields of a record, each after a space.
pub fn input_operations(&Row { record, solved, .. }: &Row) -> String {
    let id = record.id.iter().map(|id| ("id", id));
    let others = record.fields.iter().map(|(name, value)| (name.as_str(), value));
    let mut text = String::new();
    for (name, value) in id.chain(others.filter(|(name, _)| *name != "id")) {
        let is_ours = OURS.iter().any(|ours| ours.eq_ignore_ascii_case(name));
        let opcode = if is_ours { format!("input_{name}") } else { identifier(name) };
        // Other readers take an operand without quotes for a number or for legal moves.
        let bare = match solved {
            _ if NUMBER_OPCODES.contains(&opcode.as_str()) => {
                value.parse::<i64>().ok().map(|_| value.clone())
            }
            Some((game, ..)) if MOVE_OPCODES.contains(&name) => in_san(game.position(), value),
            _ => None,
        };
        let operand = bare.unwrap_or_else(|| quoted(value));
        text.extend([" ", &opcode, " ", &operand, ";"]);
    }
    text
}

fn in_san(position: &Position, moves: &str) -> Option<String> {
    let moves = moves.split(' ').map(|word| Some(position.san(position.parse_move(word).ok()?)));
    Some(moves.collect::<Option<Vec<_>>>()?.join(" "))
}

/// EPD's standard has no escapes. These are PGN's, which python-chess reads in EPD too.
fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}
