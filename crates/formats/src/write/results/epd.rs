//! One EPD line a position. Bad input, which has no position, becomes a comment.

use deepmate_board::Position;

use super::{Format, RESULT_VERSION, Row, filled, identifier, text};
use crate::write::{pgn::escaped, solution::uci_line};

type Operand = fn(&Row) -> Option<String>;

/// The operations of a result, in order. The input's of these names are kept as `input_NAME`.
const OURS: [(&str, Operand); 21] = [
    ("dm", |row| {
        Some(format!("{}{}", if row.verdict() == "mated" { "-" } else { "" }, row.mate()?))
    }),
    ("pv", |row| (!row.playable_line().is_empty()).then(|| row.san.join(" "))),
    // Other readers take a word without quotes for a move.
    ("verdict", |row| Some(quoted(row.verdict()))),
    ("at_least", |row| text(row.at_least())),
    ("shortest", |row| Some(quoted(row.answer()?.is_shortest().to_string()))),
    ("keys", |row| filled(row.keys.join(" ")).map(quoted)),
    ("hmvc", |row| Some(row.problem()?.game.position().counter().to_string())),
    ("fmvn", |row| Some(row.problem()?.game.move_number().to_string())),
    // The position is the one after them.
    ("moves", |_| None),
    ("acn", |row| Some(row.answer()?.nodes.to_string())),
    ("seconds", |row| text(row.seconds())),
    ("stip", |row| row.stipulation().map(quoted)),
    ("solutions", |row| filled(row.solutions(uci_line)?).map(quoted)),
    ("complete", |row| text(row.complete()).map(quoted)),
    ("soundness", |row| row.soundness().map(quoted)),
    ("stated", |row| row.stated().map(quoted)),
    ("audit", |row| row.audit().map(quoted)),
    ("asked", |row| row.asked(Format::Epd).map(quoted)),
    ("notes", |row| row.remarks().map(quoted)),
    ("error", |row| row.error().map(quoted)),
    ("deepmate", |_| Some(RESULT_VERSION.to_string())),
];
const MOVE_OPCODES: [&str; 4] = ["bm", "am", "sm", "pm"];
const NUMBER_OPCODES: [&str; 4] = ["ce", "acd", "acs", "input_dm"];

pub fn encode(row: &Row) -> String {
    let mut line = row.problem().map_or("#".into(), |problem| problem.game.position().epd());
    for (opcode, operand) in OURS {
        operand(row).inspect(|operand| line.extend([" ", opcode, " ", operand, ";"]));
    }
    line + &input_operations(row) + "\n"
}

/// The id and the other fields of a record, each after a space.
pub fn input_operations(&Row { source, solved, .. }: &Row) -> String {
    let id = source.id.iter().map(|id| ("id", id));
    let others = source.fields.iter().map(|(name, value)| (name.as_str(), value));
    let mut text = String::new();
    for (name, value) in id.chain(others.filter(|(name, _)| *name != "id")) {
        let is_ours = OURS.iter().any(|(ours, _)| ours.eq_ignore_ascii_case(name));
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
fn quoted(text: impl AsRef<str>) -> String {
    format!("\"{}\"", escaped(text.as_ref()))
}
