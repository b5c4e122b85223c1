//! Names in files that both the readers and the writers know.

/// Of results in CSV.
pub const COLUMNS: [&str; 15] = [
    "fen", "verdict", "mate", "at_least", "shortest", "keys", "pv", "san", "nodes", "seconds",
    "stated", "audit", "notes", "error", "version",
];
/// Begins the last of the notes. The columns are fixed, so that a file can be resumed.
pub const ASKED: &str = "asked: ";
/// In place of the columns of an input that has none.
pub const OTHER_INPUT: [&str; 3] = ["line", "id", "fields"];

/// What a `Variant` may be made of: ordinary chess, from any position and at any pace.
const ORTHODOX: [&str; 22] = [
    "",
    "standard",
    "fromposition",
    "from",
    "position",
    "custom",
    "setup",
    "chess",
    "normal",
    "orthodox",
    "classic",
    "classical",
    "regular",
    "odds",
    "oddschess",
    "handicap",
    "thematic",
    "game",
    "rapid",
    "blitz",
    "bullet",
    "correspondence",
];

/// Whether the value of a `Variant` tag means ordinary chess.
pub fn is_orthodox(variant: &str) -> bool {
    variant.to_lowercase().split([' ', '-', '_']).all(|word| ORTHODOX.contains(&word))
}
