//! Counting the lines that a composer gives as the solutions of help or series play.

use std::collections::HashSet;

use deepmate_board::{Move, Position};
use deepmate_model::stipulation::{Genre, Stipulation};

use super::{parse_move, tokens::words};

const MOST_LINES: usize = 1000;
/// What follows one of these was not intended.
const COOKS: [&str; 5] = ["cook", "dual", "neben", "nl", "démol"];

/// How many different lines of the text are legal, of full length, and reach the aim. A line may
/// leave out the start that it shares with the one before.
pub fn count_lines(start: &Position, stipulation: Stipulation, text: &str) -> usize {
    let is_cook = |word: &str| COOKS.iter().any(|cook| word.to_lowercase().starts_with(cook));
    let mut words = words(text);
    words.truncate(words.iter().position(|word| is_cook(word.text)).unwrap_or(words.len()));
    // Only numbered moves can be told from the prose between the lines.
    let first = words.iter().filter(|word| word.is_move).filter_map(|word| word.ply).min();
    let step = if stipulation.is_series() { 2 } else { 1 };
    let (mut line, mut lines) = (Vec::new(), Vec::new());
    for word in words.iter().filter(|word| word.is_move && !word.is_alternative) {
        let place = match word.ply.zip(first) {
            Some((ply, first)) => (ply - first) as usize / step,
            None if first.is_none() => line.len() % stipulation.plies(),
            None => line.len(),
        };
        line.resize(place.min(stipulation.plies()), "");
        line.push(word.text);
        if line.len() == stipulation.plies() && lines.len() < MOST_LINES {
            lines.push(line.clone());
        }
    }
    let solutions = lines.iter().filter_map(|line| follow(start, stipulation, line));
    solutions.collect::<HashSet<_>>().len()
}

fn follow(start: &Position, stipulation: Stipulation, line: &[&str]) -> Option<Vec<Move>> {
    let (mut position, mut moves) = (*start, Vec::new());
    for (index, word) in line.iter().enumerate() {
        let is_reply = index + 1 == line.len() && stipulation.genre() != Genre::Series;
        if stipulation.is_series() && index > 0 && !is_reply {
            position = (!position.is_check()).then(|| position.pass())?;
        }
        let m = parse_move(&position, word).ok()?;
        position = position.play(m);
        moves.push(m);
    }
    stipulation.aim().is_reached(&position).then_some(moves)
}
