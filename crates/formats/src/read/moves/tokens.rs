//! Parting a text into moves, with their numbers and marks, and dropping its remarks.

use super::printed::{DASHES, MATE_MARKS, Printed, role};
use crate::read::fen::is_blank;

const OPENERS: [char; 4] = ['(', '[', '{', '（'];
const CLOSERS: [char; 4] = [')', ']', '}', '）'];
const RESULTS: [&str; 10] =
    ["1-0", "0-1", "1/2-1/2", "½-½", "1–0", "0–1", "½–½", "1:0", "0:1", "1/2"];
const REMARKS: [&str; 35] = [
    "zugzwang", "zz", "waiting", "block", "tempo", "check", "ch", "dbl", "dis", "ep", "e.p", "n",
    "tn", "rr", "key", "solution", "answer", "lösung", "try", "tries", "set", "play", "but", "if",
    "then", "in", "resigns", "moves", "move", "best", "line", "pv", "white", "black", "plays",
];
const MATES: [&str; 6] = ["mate", "mates", "checkmate", "mat", "matt", "x"];
/// These stand in place of the defender's move.
const ANY_MOVE: [&str; 10] = [
    "any",
    "anything",
    "random",
    "bel",
    "beliebig",
    "threat",
    "threatens",
    "threatening",
    "thr",
    "droht",
];
const TILDES: [char; 3] = ['~', '∼', '～'];
const NULL_MOVES: [&str; 8] = ["--", "0000", "Z0", "@@@@", "<>", "null", "Null", "pass"];
/// How many brackets may stand around a whole solution.
const MOST_BRACKETS: usize = 3;

/// A move, or what stands in its place.
#[derive(Clone, Copy, Default)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Twice its move number, and one more after `...`.
    pub ply: Option<u32>,
    /// It is written like a move, in some language.
    pub is_move: bool,
    /// It stands for any defence.
    pub is_any: bool,
    /// The side passes. In a solution, that too stands for any defence.
    pub is_null: bool,
    pub is_mate: bool,
    /// It is marked `?`.
    pub is_try: bool,
    /// It follows `/` or `or`.
    pub is_alternative: bool,
    pub follows_comma: bool,
}

fn is_gap(c: char) -> bool {
    is_blank(c)
        // Markdown's emphasis and code.
        || matches!(c, '*' | '_' | '`')
        || matches!(c, ',' | ';' | '|' | '"' | '\'' | '\u{2018}'..='\u{201f}')
}

pub fn starts_with_number(text: &str) -> bool {
    number(text.trim_start()).is_some()
}

/// The text after the bracket that closes the one it starts with.
fn after_brackets(text: &str) -> Option<&str> {
    if text.starts_with('{') {
        return Some(text.split_once('}')?.1);
    }
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(OPENERS.contains(&c)) - i32::from(CLOSERS.contains(&c));
        depth == 0
    })?;
    text[end..].strip_prefix(CLOSERS)
}

/// The ply of `12.`, `12...`, `12. …`, `12)` or `12`, and the text after it.
fn number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: u32 = text[..text.len() - rest.len()].parse().ok()?;
    let rest = rest.strip_prefix(')').unwrap_or(rest);
    let after = rest.trim_start_matches(['.', '…', ' ', '\u{a0}']);
    let dots = &rest[..rest.len() - after.len()];
    let dashed = after.strip_prefix(['-', '–']).filter(|rest| !rest.starts_with('-'));
    let is_black = dots.contains('…') || dots.matches('.').count() > 1 || dashed.is_some();
    Some((number.min(1 << 20) * 2 + u32::from(is_black), dashed.unwrap_or(after)))
}

/// The null move that a text starts with, and the text after it.
fn null_move(text: &str) -> Option<(&str, &str)> {
    let rest = NULL_MOVES.iter().find_map(|null| text.strip_prefix(null))?;
    let is_whole = !rest.starts_with(|c: char| c.is_alphanumeric() || "->".contains(c));
    is_whole.then(|| text.split_at(text.len() - rest.len()))
}

/// With no move outside them, brackets hide a solution or make it a list.
pub fn words(mut text: &str) -> Vec<Word<'_>> {
    for _ in 0..MOST_BRACKETS {
        match words_outside_brackets(text) {
            (words, Some(inside)) if words.is_empty() => text = inside,
            (words, _) => return words,
        }
    }
    words_outside_brackets(text).0
}

/// With the longest text in brackets.
fn words_outside_brackets(mut text: &str) -> (Vec<Word<'_>>, Option<&str>) {
    let (mut words, mut next, mut inside) = (Vec::<Word>::new(), Word::default(), None::<&str>);
    loop {
        let start = text.trim_start_matches(is_gap);
        next.follows_comma |= text[..text.len() - start.len()].contains(',');
        text = start;
        if text.is_empty() {
            return (words, inside);
        } else if let Some((printed, rest)) = Printed::read(text) {
            let written = &text[..text.len() - rest.len()];
            let (is_mate, is_try) = (printed.is_mate, is_doubt(written));
            words.push(Word { text: written, is_move: true, is_mate, is_try, ..next });
            (next, text) = (Word::default(), rest);
        } else if let Some((null, rest)) = null_move(text) {
            words.push(Word { text: null, is_any: true, is_null: true, ..next });
            (next, text) = (Word::default(), rest);
        } else if let Some(rest) = RESULTS.iter().find_map(|result| text.strip_prefix(result)) {
            text = rest;
        } else if let Some((ply, rest)) = number(text) {
            (next.ply, next.is_alternative, text) = (Some(ply), false, rest);
        } else if text.starts_with(OPENERS) {
            let Some(rest) = after_brackets(text) else {
                words.push(Word { text: text.split(is_gap).next().unwrap_or(text), ..next });
                return (words, inside);
            };
            let mut letters = text[..text.len() - rest.len()].chars();
            letters.next();
            letters.next_back();
            inside = inside.into_iter().chain([letters.as_str()]).max_by_key(|text| text.len());
            text = rest;
        } else if let Some(rest) = text.strip_prefix(['/', '.', '…']) {
            next.is_alternative |= text.starts_with('/');
            text = rest;
        } else {
            let (word, rest) = text.split_at(end_of_word(text));
            take_other(word, rest, &mut words, &mut next);
            text = rest;
        }
    }
}

/// `Key:Ra6` is two words.
fn end_of_word(text: &str) -> usize {
    let end = text.find(|c| is_gap(c) || OPENERS.contains(&c)).unwrap_or(text.len());
    let label = text[..end].split_once(':').map(|(label, _)| label);
    label.filter(|label| is_among(label, &REMARKS)).map_or(end, |label| label.len() + 1)
}

fn is_among(word: &str, known: &[&str]) -> bool {
    known.contains(&word.trim_end_matches(['.', ':', '!']).to_lowercase().as_str())
}

fn is_doubt(marks: &str) -> bool {
    marks.contains('?') && !marks.contains('!')
}

/// `~`, `K~`, `K-`, `Ka8~` or the `K` of `K any`.
fn is_any_move_of_man(word: &str, rest: &str) -> bool {
    let after = word.strip_prefix(|c: char| !c.is_lowercase() && role(c).is_some());
    let next = || rest.split(is_gap).find(|word| !word.is_empty()).unwrap_or_default();
    let says_any = |word: &str| {
        word.starts_with(TILDES) || is_among(word, &ANY_MOVE) || is_among(word, &["moves"])
    };
    word.contains(TILDES)
        || after.is_some_and(|after| match after.trim_start_matches(DASHES) {
            "" => !after.is_empty() || says_any(next()),
            after => says_any(after) || after.chars().all(|c| matches!(c, '.' | '…')),
        })
}

/// Composers letter the moves of a theme: `1.Kc7! A`. But `B c7` is a bishop's move.
fn is_theme_letter(word: &str, rest: &str) -> bool {
    let is_square = matches!(rest.trim_start().as_bytes(), [b'a'..=b'h', b'1'..=b'8', ..]);
    match word.trim_end_matches(['.', '!', '?']).as_bytes() {
        [b'B' | b'b'] => !is_square,
        [letter] => matches!(letter, b'A'..=b'H' | b'a'..=b'h'),
        _ => false,
    }
}

/// A word that is no move is a mark for the last one, a remark, or unreadable.
fn take_other<'a>(word: &'a str, rest: &str, words: &mut Vec<Word<'a>>, next: &mut Word<'a>) {
    let is_any = is_among(word, &ANY_MOVE) || is_any_move_of_man(word, rest);
    if !is_any && !words.is_empty() && next.ply.is_none() && is_theme_letter(word, rest) {
        return;
    }
    let is_sign = |c: char| !c.is_alphanumeric() && !('♔'..='♟').contains(&c);
    let is_symbol = word.chars().all(is_sign);
    // An annotation glyph, or an engine's score.
    let is_figure = word.starts_with(['$', '+', '-', '#']) && !word.contains(char::is_alphabetic);
    if is_among(word, &["or"]) {
        next.is_alternative = true;
    } else if !is_any && (is_symbol || is_among(word, &MATES)) {
        if let Some(last) = words.last_mut() {
            last.is_mate |= word.contains(MATE_MARKS) || !is_symbol && !rest.starts_with(" in ");
            last.is_try |= is_doubt(word);
        }
    } else if is_any && next.ply.is_none() && words.last().is_some_and(|last| last.is_any) {
        // The second word of `K any` adds nothing.
    } else if is_any || !is_figure && !is_among(word, &REMARKS) {
        words.push(Word { text: word, is_any, ..std::mem::take(next) });
    }
}
