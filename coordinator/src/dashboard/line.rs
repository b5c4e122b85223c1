//! A line of play as the page steps through it.

use deepmate_board::{Color, Game, Move, Position};
use serde_json::{Value, json};

/// A letter for each square in reading order, with `.` for an empty one.
pub(super) fn men(position: &Position) -> String {
    let letter = |square| position.piece_at(square).map_or('.', |man| man.char());
    position.rows().flatten().map(letter).collect()
}

fn step(number: &str, before: &Position, m: Move) -> Value {
    let text = format!("{number}{}", before.san(m));
    json!({ "text": text, "move": before.uci(m), "men": men(&before.play(m)) })
}

/// Plays a move, and gives its step.
pub(super) fn play(game: &mut Game, m: Move, is_first: bool) -> Value {
    let before = *game.position();
    let number = match before.turn() {
        Color::White => format!("{}. ", game.move_number()),
        Color::Black if is_first => format!("{}... ", game.move_number()),
        Color::Black => String::new(),
    };
    game.push(m);
    step(&number, &before, m)
}

pub(super) fn of_game(game: &Game, moves: &[Move]) -> Value {
    let mut game = game.clone();
    moves.iter().enumerate().map(|(ply, &m)| play(&mut game, m, ply == 0)).collect()
}

/// Either side may begin, or move twice running. Moves are numbered from 1, as problems have them.
pub(super) fn of_solution(game: &Game, moves: &[String]) -> Value {
    let (mut position, mut first_mover, mut number) = (*game.position(), None, 0);
    let play = |text: &String| {
        let read = |before: Position| Some((before, before.parse_move(text).ok()?));
        let (before, m) = read(position).or_else(|| read(position.pass()))?;
        position = before.play(m);
        let is_numbered = before.turn() == *first_mover.get_or_insert(before.turn());
        number += u32::from(is_numbered);
        Some(step(&if is_numbered { format!("{number}. ") } else { String::new() }, &before, m))
    };
    moves.iter().map_while(play).collect()
}
