//! One EPD line a position. Bad input, which has no position, becomes a comment.

use deepmate_board::Position;

use super::{Format, RESULT_VERSION, Row, identifier, text};
use crate::write::pgn::escaped;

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

pub fn encode(row: &Row) -> String {
    let mut line = row.problem().map_or("#".into(), |problem| problem.game.position().epd());
    let mut put = |opcode: &str, operand: Option<String>| {
        operand.inspect(|operand| line.extend([" ", opcode, " ", operand, ";"]));
    };
    let sign = if row.verdict() == "mated" { "-" } else { "" };
    put("dm", row.mate().map(|mate| format!("{sign}{mate}")));
    put("pv", (!row.playable_line().is_empty()).then(|| row.san.join(" ")));
    // Other readers take a word without quotes for a move.
    put("verdict", Some(quoted(row.verdict())));
    if let Ok((problem, answer)) = row.solved {
        put("at_least", text(answer.at_least()));
        put("shortest", Some(quoted(&answer.is_shortest().to_string())));
        put("keys", (!row.keys.is_empty()).then(|| quoted(&row.keys.join(" "))));
        put("hmvc", Some(problem.game.position().counter().to_string()));
        put("fmvn", Some(problem.game.move_number().to_string()));
        put("acn", Some(answer.nodes.to_string()));
        put("seconds", text(row.seconds()));
    }
    let composed = ["stip", "solutions", "complete", "soundness"].into_iter().zip(row.composed());
    let others = [
        ("stated", text(row.stated())),
        ("audit", text(row.audit())),
        ("asked", row.asked(Format::Epd)),
        ("notes", row.remarks()),
        ("error", row.error()),
    ];
    composed.chain(others).for_each(|(opcode, value)| put(opcode, value.as_deref().map(quoted)));
    put("deepmate", Some(RESULT_VERSION.to_string()));
    line + &input_operations(row) + "\n"
}

/// The id and the other fields of a record, each after a space.
pub fn input_operations(&Row { source, solved, .. }: &Row) -> String {
    let id = source.id.iter().map(|id| ("id", id));
    let others = source.fields.iter().map(|(name, value)| (name.as_str(), value));
    let mut text = String::new();
    for (name, value) in id.chain(others.filter(|(name, _)| *name != "id")) {
        let is_ours = OURS.iter().any(|ours| ours.eq_ignore_ascii_case(name));
        let opcode = if is_ours { format!("input_{name}") } else { identifier(name) };
        // Other readers take an operand without quotes for a number or for legal moves.
        let bare = match solved {
            _ if NUMBER_OPCODES.contains(&opcode.as_str()) => {
                value.parse::<i64>().ok().map(|_| value.clone())
            }
            Ok((problem, _)) if MOVE_OPCODES.contains(&name) => {
                in_san(problem.game.position(), value)
            }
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
