//! The `position` command.

use deepmate_board::{Board, Color, Fen, FenWarning, Game, Position, Square};

pub struct Setup {
    pub game: Game,
    pub warnings: Vec<String>,
    /// It has a castling right that was dropped, but would hold in Chess960.
    pub needs_chess960: bool,
}

impl Setup {
    /// Unknown words are ignored, but not among the moves: a lost move would change the position.
    pub fn parse(words: &[&str]) -> Result<Setup, String> {
        let mut parts = words.splitn(2, |&word| word == "moves");
        let (start, moves) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let first = start.iter().position(|word| matches!(*word, "startpos" | "fen"));
        let (before, start) =
            start.split_at(first.ok_or("expected `startpos` or `fen FEN`, then `moves`")?);
        let (fen, after) = match start {
            ["fen", rest @ ..] => read_fen(rest)?,
            _ => (
                Fen { position: Position::initial(), move_number: 1, warnings: Vec::new() },
                &start[1..],
            ),
        };
        let mut game = fen.game();
        if let Some(word) = after.iter().find(|word| game.position().parse_move(word).is_ok()) {
            return Err(format!("expected `moves` before {word}"));
        }
        for (text, number) in moves.iter().zip(1..) {
            game.push_text(text).map_err(|error| format!("move {number} of the list: {error}"))?;
        }
        let warnings = fen.warnings.iter().map(ToString::to_string);
        let is_chess960 = |warning: &FenWarning| matches!(*warning, FenWarning::CastlingDropped(right) if fits_chess960(&fen.position, right));
        Ok(Setup {
            game,
            warnings: warnings.chain(ignored(&[before, after].concat())).collect(),
            needs_chess960: fen.warnings.iter().any(is_chess960),
        })
    }
}

/// The warning for unknown words, if there are any.
pub fn ignored(words: &[&str]) -> Option<String> {
    (!words.is_empty()).then(|| format!("ignored {:?}", words.join(" ")))
}

/// A FEN, and the words after it.
fn read_fen<'a>(words: &'a [&'a str]) -> Result<(Fen, &'a [&'a str]), String> {
    let is_counter = |word: &&&str| !word.starts_with(char::is_alphabetic);
    let counters = words.iter().skip(4).take(2).take_while(is_counter).count();
    let (fields, rest) = words.split_at(words.len().min(4 + counters));
    let has_three_ranks = fields.first().is_some_and(|men| men.split('/').count() == 3);
    let board = if has_three_ranks { Board::Mini } else { Board::Standard };
    Ok((Fen::parse(&fields.join(" "), board).map_err(|error| error.to_string())?, rest))
}

/// X-FEN's `K` and `Q` mean a rook on that side of the king, wherever on its first rank they are.
fn fits_chess960(position: &Position, right: char) -> bool {
    let color = Color::from_white(right.is_ascii_uppercase());
    let rank = Square::ALL.into_iter().filter(|square| square.rank() == color.backrank());
    let mut men: Vec<_> = rank.filter_map(|square| position.piece_at(square)).collect();
    if right.eq_ignore_ascii_case(&'q') {
        men.reverse();
    }
    men.into_iter().skip_while(|&man| man != color.king()).any(|man| man == color.rook())
}
