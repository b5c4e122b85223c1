//! Hints, and choices of first moves.

use deepmate_board::{Game, Move};
use deepmate_model::hint::Hint;

use super::moves::{move_words, next_move};

/// In all lines together, each counted from the start.
const MOST_PLIES: usize = 50_000;

/// Reads moves from the end of `game`, with variations in brackets and comments, as in PGN.
pub fn read(game: &Game, text: &str) -> Result<Hint, String> {
    let start = Game::new(*game.position(), game.move_number());
    let (mut open, mut lines, mut plies) = (vec![start], Vec::new(), 0);
    let mut rest = text;
    loop {
        let (moves, tail) = rest.split_at(rest.find(['(', ')', '{', ';']).unwrap_or(rest.len()));
        let line = open.last_mut().expect("the main line is never closed");
        for word in move_words(moves) {
            line.push(next_move(line, word)?);
            plies += 1;
        }
        plies += line.moves().len();
        if plies > MOST_PLIES {
            return Err(format!("its lines have more than {MOST_PLIES} half-moves"));
        }
        let mut tail = tail.chars();
        rest = match (tail.next(), tail.as_str()) {
            (None, _) => break,
            (Some('{'), tail) => tail.split_once('}').ok_or("a comment is not closed")?.1,
            (Some(';'), tail) => tail.split_once('\n').map_or("", |(_, rest)| rest),
            (Some('('), tail) => {
                let mut variation = line.clone();
                variation.pop().ok_or("a variation comes before any move")?;
                open.push(variation);
                tail
            }
            (Some(_), _) if open.len() == 1 => return Err("it has a stray )".into()),
            (Some(_), tail) => {
                lines.extend(open.pop().map(|line| line.moves().to_vec()));
                tail
            }
        };
    }
    match open.as_slice() {
        [main] if main.moves().is_empty() => return Err("it has no move".into()),
        [main] => lines.insert(0, main.moves().to_vec()),
        _ => return Err("a variation is not closed".into()),
    }
    Ok(Hint { lines })
}

/// Reads a choice of moves at the end of `game`.
pub fn read_choice(game: &Game, text: &str) -> Result<Vec<Move>, String> {
    let mut moves = Vec::new();
    for word in move_words(text) {
        let m = next_move(game, word)?;
        if !moves.contains(&m) {
            moves.push(m);
        }
    }
    if moves.is_empty() { Err("it has no move".into()) } else { Ok(moves) }
}
