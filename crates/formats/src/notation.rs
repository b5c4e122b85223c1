//! How sides, pieces, lines and boards are written.

use std::{borrow::Cow, fmt::Write};

use deepmate_board::{Color, Game, Move, Position, Role};
use strum::{EnumString, VariantNames};

/// How the pieces are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = unknown_pieces)]
#[non_exhaustive]
pub enum Pieces {
    /// K Q R B S.
    #[default]
    #[strum(serialize = "S")]
    S,
    /// K Q R B N.
    #[strum(serialize = "N")]
    N,
    /// K D T L S.
    German,
    /// R D T F C.
    French,
    /// ♔ ♕ ♖ ♗ ♘.
    Figurines,
}

impl Pieces {
    pub(crate) fn of(self, role: Role) -> char {
        let letters = match self {
            Pieces::S => ['P', 'S', 'B', 'R', 'Q', 'K'],
            Pieces::N => ['P', 'N', 'B', 'R', 'Q', 'K'],
            Pieces::German => ['B', 'S', 'L', 'T', 'D', 'K'],
            Pieces::French => ['P', 'C', 'F', 'T', 'D', 'R'],
            Pieces::Figurines => ['♙', '♘', '♗', '♖', '♕', '♔'],
        };
        letters[role as usize - 1]
    }
}

fn unknown_pieces(_: &str) -> String {
    format!("use one of {}", Pieces::VARIANTS.join(", "))
}

pub fn side_name(color: Color) -> &'static str {
    color.fold_wb("White", "Black")
}

/// Legal moves from the end of a game, in SAN with move numbers: `1. Ra6 bxa6 2. b7#`.
pub fn numbered_line(game: &Game, line: &[Move]) -> String {
    numbered(game, &game.position().san_line(line))
}

/// The same for moves that are in SAN.
pub fn numbered(game: &Game, line: &[String]) -> String {
    let (mut number, mut turn) = (game.move_number(), game.position().turn());
    let mut text = String::with_capacity(12 * line.len());
    for san in line {
        let written = match (turn, text.is_empty()) {
            (Color::White, true) => write!(text, "{number}. {san}"),
            (Color::White, false) => write!(text, " {number}. {san}"),
            (Color::Black, true) => write!(text, "{number}... {san}"),
            (Color::Black, false) => write!(text, " {san}"),
        };
        written.expect("a string takes any text");
        number = number.saturating_add((turn == Color::Black).into());
        turn = !turn;
    }
    text
}

/// A user's text without line breaks, or codes that a terminal would obey.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}

/// `1 key`, `2 keys`.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// The names of the squares in reading order.
pub fn squares(position: &Position) -> Vec<String> {
    position.rows().flatten().map(|square| position.label(square).to_string()).collect()
}

/// A letter for each square in reading order, with `.` for an empty one.
pub fn men(position: &Position) -> String {
    let letter = |square| position.piece_at(square).map_or('.', |man| man.char());
    position.rows().flatten().map(letter).collect()
}

/// The board with White at the bottom, in the position's own coordinates. Each line is ended.
pub fn diagram(position: &Position) -> String {
    let mut text = String::new();
    let mut files = String::new();
    for row in position.rows() {
        files.clear();
        for square in row {
            let label = position.label(square);
            if files.is_empty() {
                text.extend([' ', label.rank().char(), ' ']);
            }
            files.extend([' ', label.file().char()]);
            text.extend([' ', position.piece_at(square).map_or('.', |piece| piece.char())]);
        }
        text.push('\n');
    }
    format!("{text}   {files}\n")
}
