//! Moves as people print them: from a text to its words, and from those to legal moves.

mod help_play;
mod played;
mod printed;
mod tokens;
mod variations;

use std::borrow::Cow;

use deepmate_board::{Game, Move, MoveError, Position};
pub(super) use help_play::count_lines;
pub use played::{Break, Played};
use printed::Printed;
use tokens::{Word, words};

use super::Language;
use crate::notation::{numbered_line, side_name};

pub const MOST_PLIES: usize = 20_000;
const LONGEST_TRANSLATED: usize = 1 << 13;

/// The moves in a text, without move numbers, results and remarks.
pub(crate) fn move_words(text: &str) -> impl Iterator<Item = &str> {
    words(text).into_iter().map(|word| word.text)
}

/// Whether a text is one move and no more.
pub(super) fn is_one_move(text: &str) -> bool {
    matches!(words(text)[..], [Word { is_move: true, .. }])
}

/// Whether a text of unknown purpose is a line of moves, in any language, rather than prose.
pub(super) fn is_line(text: &str) -> bool {
    // Most other cells of a large table are numbers.
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return false;
    }
    let words = words(text);
    let moves = words.iter().filter(|word| word.is_move).count();
    let is_numbered = tokens::starts_with_number(text);
    match words.as_slice() {
        [] => false,
        // `a1` or `B2` may as well be a label.
        [only] if !is_numbered => only.is_move && only.text.len() > 2,
        [first, ..] if !is_numbered => first.is_move && 2 * moves > words.len(),
        _ => 2 * moves > words.len() || words[1..].iter().any(|w| w.is_move && w.ply.is_some()),
    }
}

/// Whether a text begins like `1.Ra6`, though the rest may be unreadable.
pub(super) fn is_numbered(text: &str) -> bool {
    tokens::starts_with_number(text) && text.contains('.') && !words(text).is_empty()
}

/// Whether the last move of a solution's main line is marked as mate, and whether the solution has
/// tries, threats or variations outside brackets.
pub(super) fn claims(solution: &str) -> (bool, bool) {
    let words = words(solution);
    let main_line = variations::main_line(&words);
    let line = main_line.as_deref().map_or_else(|| plain_line(&words), Cow::Borrowed);
    (line.iter().rfind(|word| word.is_move).is_some_and(|word| word.is_mate), main_line.is_some())
}

pub(super) fn claims_mate(solution: &str) -> bool {
    claims(solution).0
}

/// Whether the very last move is marked as mate, as after a threat.
pub(super) fn ends_with_mate(moves: &str) -> bool {
    words(moves).iter().rfind(|word| word.is_move).is_some_and(|word| word.is_mate)
}

fn plain_line<'a, 'b>(words: &'a [Word<'b>]) -> Cow<'a, [Word<'b>]> {
    match words.iter().any(|word| word.is_alternative) {
        true => words.iter().copied().filter(|word| !word.is_alternative).collect(),
        false => words.into(),
    }
}

fn parse_move(position: &Position, word: &str) -> Result<Move, MoveError> {
    position.parse_move(word).or_else(|_| match Printed::read(word) {
        Some((printed, "")) => printed.find(position, word),
        _ => Err(MoveError::Unreadable(word.into())),
    })
}

/// The first move of `words`, and the words after it. `Ra1 - a6` is two words, but one move.
fn take_move<'a, 'b>(
    position: &Position,
    words: &'a [Word<'b>],
) -> Result<(Move, &'a [Word<'b>]), MoveError> {
    let alone = parse_move(position, words[0].text).map(|m| (m, &words[1..]));
    alone.or_else(|error| {
        let [from, to, rest @ ..] = words else { return Err(error) };
        let joined = parse_move(position, &format!("{}-{}", from.text, to.text));
        joined.map(|m| (m, rest)).map_err(|_| error)
    })
}

fn explain(error: &MoveError) -> String {
    match error {
        MoveError::Unreadable(word) if word.contains(char::REPLACEMENT_CHARACTER) => {
            format!("{error}: name the file's encoding")
        }
        MoveError::Unreadable(word) if Printed::read(word).is_some_and(|(m, _)| m.is_foreign) => {
            format!("{error} in English: name its language with --language")
        }
        _ => error.to_string(),
    }
}

fn at_end_of(game: &Game, error: &MoveError) -> String {
    let side = side_name(game.position().turn());
    format!("{side}'s move {}: {}", game.move_number(), explain(error))
}

/// A move at the end of a game, or an error that names it and its place.
pub(crate) fn next_move(game: &Game, word: &str) -> Result<Move, String> {
    parse_move(game.position(), word).map_err(|error| at_end_of(game, &error))
}

/// The position after the first `most` moves of a text, if it has any and they are legal.
pub(super) fn after(start: &Position, moves: &str, most: usize) -> Option<Position> {
    let words = words(moves);
    let play = |position: Position, word: &Word| match word.is_null {
        true => (!position.is_check()).then(|| position.pass()),
        false => Some(position.play(parse_move(&position, word.text).ok()?)),
    };
    words.iter().take(most).try_fold(*start, play)
}

/// The line of a solution that can be audited.
#[derive(Default)]
pub(super) struct Solution {
    /// As far as they are legal.
    pub moves: Vec<Move>,
    /// The word at which they break off.
    pub illegal: Option<String>,
    /// The half-moves that are written, legal or not.
    pub length: usize,
    pub is_mate: bool,
    pub warning: Option<String>,
}

impl Solution {
    /// An illegal move is the puzzle's fault. Text that is no move is an error.
    pub fn read(game: &Game, text: &str) -> Result<Solution, String> {
        let all = words(text);
        let words = plain_line(&all);
        let plain = Solution::follow(game.position(), &words);
        // Moves that lead straight to mate are one line, however they are numbered.
        let is_one_line = plain.as_ref().is_ok_and(|plain| plain.is_mate)
            && words.first().is_some_and(|word| !word.is_try);
        let main_line = if is_one_line { None } else { variations::main_line(&all) };
        let solution = match &main_line {
            Some(line) => Solution::follow(game.position(), line),
            None => plain,
        };
        let mut solution = solution.map_err(|(index, error)| {
            format!("half-move {} of the solution: {}", index + 1, explain(&error))
        })?;
        if solution.illegal.is_some()
            && let Some((language, is_mate)) = legal_in_other_language(game.position(), text)
        {
            let advice = format!("the solution is legal with --language {language}");
            if is_mate {
                return Err(format!("{advice}, and not in English"));
            }
            solution.warning = Some(advice);
        } else if main_line.is_some() && solution.illegal.is_none() {
            let line = numbered_line(game, &solution.moves);
            solution.warning = Some(format!("of the solution's lines, only {line} was read"));
        }
        Ok(solution)
    }

    fn follow(start: &Position, words: &[Word]) -> Result<Solution, (usize, MoveError)> {
        let (mut position, mut rest) = (*start, words);
        let mut solution = Solution::default();
        while !rest.is_empty() && solution.moves.len() < MOST_PLIES {
            let index = solution.moves.len();
            match take_move(&position, rest) {
                Ok((m, after)) => {
                    (position, rest) = (position.play(m), after);
                    solution.moves.push(m);
                }
                // Prose may follow the mate.
                Err(MoveError::Unreadable(_)) if index > 0 && position.is_checkmate() => break,
                Err(MoveError::Illegal(_)) => {
                    // A word further on may show that the notation is not what it seemed.
                    let end = rest.iter().position(|word| word.is_mate);
                    let rest = &rest[..end.map_or(rest.len(), |end| end + 1)];
                    for (word, index) in rest.iter().zip(index..) {
                        if let Err(error @ MoveError::Unreadable(_)) = parse_move(start, word.text)
                        {
                            return Err((index, error));
                        }
                    }
                    let (illegal, length) = (Some(rest[0].text.into()), index + rest.len());
                    return Ok(Solution { illegal, length, ..solution });
                }
                Err(error) => return Err((index, error)),
            }
        }
        let length = solution.moves.len();
        Ok(Solution { length, is_mate: length > 0 && position.is_checkmate(), ..solution })
    }
}

/// `R` is the king in French. Returns such a language, and whether the line mates in it.
fn legal_in_other_language(start: &Position, text: &str) -> Option<(Language, bool)> {
    // Each language takes a pass over the text.
    (text.len() <= LONGEST_TRANSLATED).then_some(())?;
    Language::all().find_map(|language| {
        let english = language.translate(text);
        let solution = Solution::follow(start, &plain_line(&words(&english))).ok()?;
        solution.illegal.is_none().then_some((language, solution.is_mate))
    })
}
