//! EPD: a position on one line, and operations after it.

use std::borrow::Cow;

use super::{
    fen::{self, is_opcode},
    moves,
    record::Record,
    stated::{self, is_only_stipulation},
};

/// The name given to text that is no operation.
pub const COMMENT: &str = "comment";
const MOST_OPERATIONS: usize = 200;

pub fn parse(line: u64, text: &str) -> Record {
    let mut record = Record::at(line);
    let Some(start) = fen::find(text).or(fen::is_url(text).then_some(0)) else {
        let start: String = text.trim().chars().take(40).collect();
        record.fail(format!("there is no FEN in {start:?}"));
        return record;
    };
    match fen::split(&text[start..]) {
        Ok((fen, rest)) => {
            record.fen = fen;
            for (name, value) in operations(rest).take(MOST_OPERATIONS) {
                record.add_field(name, &value);
            }
        }
        Err(cause) => record.fail(cause),
    }
    let label = text[..start].trim_matches(|c: char| !c.is_alphanumeric());
    let is_label = !matches!(label, "" | "fen" | "FEN" | "position fen");
    record.id = record.field("id").or(is_label.then_some(label)).map(String::from);
    if !record.fen.contains(' ') {
        record.take_turn_from(text);
    }
    let fields = std::mem::take(&mut record.fields);
    // In deepmate's results, the operations after the version are only a copy of its input's.
    let version = fields.iter().position(|(name, _)| name == "deepmate");
    interpret(&mut record, &fields[..version.unwrap_or(fields.len())]);
    Record { fields, ..record }
}

fn interpret(record: &mut Record, fields: &[(String, String)]) {
    let field = |name: &str| {
        let found = fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    };
    if let Some(count @ 1..) = field("intended").and_then(|count| count.parse().ok()) {
        record.instructions_mut().intended = Some(count);
    }
    let comment = field(COMMENT).unwrap_or_default();
    let bare = comment.split_whitespace().next().filter(|word| is_stipulation(word));
    // `Mate in 2` looks like an operation.
    let phrases = fields.iter().filter(|(name, _)| !is_opcode(name));
    let phrases = phrases.map(|(name, value)| format!("{name} {value}"));
    let spelled_out = phrases.chain([comment.into()]).find(|text| stated::is_spelled_out(text));
    let (stipulation, key) = match field("bm") {
        Some(best) if best.starts_with('#') => (Some(best), None),
        best => (None, best.filter(|best| moves::move_words(best).count() == 1)),
    };
    let named = field("stip").or(field("stipulation"));
    for stipulation in [spelled_out.as_deref().or(bare), stipulation, field("dm"), named] {
        stipulation.inspect(|text| record.state(text));
    }
    let unnamed = &comment.trim_start()[bare.map_or(0, str::len)..];
    match field("pv").or(field("solution")).or(key) {
        Some(solution) => record.solution = solution.into(),
        None if moves::is_line(unnamed) => record.guess_solution(unnamed),
        None => {}
    }
    record.history = field("moves").unwrap_or_default().into();
    let (counter, number) = (field("hmvc"), field("fmvn"));
    if counter.or(number).is_some() && record.fen.split(' ').count() == 4 {
        record.fen += &format!(" {} {}", counter.unwrap_or("-"), number.unwrap_or("-"));
    }
}

/// `#2` or `h#2`, and also a fairy stipulation, which must not be solved as a direct mate.
fn is_stipulation(word: &str) -> bool {
    is_only_stipulation(word)
        || word.split_once(['#', '=']).is_some_and(|(kind, length)| {
            let is_kind = matches!(kind, "h" | "s" | "r" | "hs" | "hr") || kind.contains("ser-");
            (is_kind || word.starts_with('#'))
                && length
                    .trim_start_matches(['-', '#', '='])
                    .starts_with(|c: char| c.is_ascii_digit())
        })
}

/// Each opcode with its operand, unquoted.
pub fn operations(mut text: &str) -> impl Iterator<Item = (&str, Cow<'_, str>)> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == ';');
        let word = text.split(|c: char| c.is_whitespace() || matches!(c, ';' | '"')).next()?;
        let name = word.trim_end_matches(':');
        let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && (is_opcode(word) || !moves::is_one_move(name));
        if text.is_empty() {
            return None;
        }
        let (name, operand) = if is_name { (name, &text[word.len()..]) } else { (COMMENT, text) };
        let (value, rest) = split_operand(name, operand.trim_start());
        text = rest;
        Some((name, value))
    })
}

/// The string that a text starts with, after its opening quote; and the text after it. Quotes and
/// backslashes may be escaped as python-chess does it, or not at all.
fn split_string(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let is_end = |rest: &str| rest.trim_start().chars().next().is_none_or(|c| c == ';');
    let (plain, after) = text.split_once('"')?;
    if !plain.contains('\\') && is_end(after) {
        return Some((plain.into(), after));
    }
    let (mut value, mut letters) = (String::new(), text.chars());
    let mut is_in_inner_quotes = false;
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        value.push(match letter {
            '\\' => match letters.next() {
                Some(letter @ ('\\' | '"')) => letter,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                _ => break,
            },
            '"' if is_end(rest) && is_in_inner_quotes => break,
            '"' if is_end(rest) || !is_in_inner_quotes && rest.starts_with([' ', '\t']) => {
                return Some((value.into(), rest));
            }
            _ => letter,
        });
        is_in_inner_quotes ^= letter == '"';
    }
    Some((plain.into(), after))
}

fn split_operand<'a>(name: &str, text: &'a str) -> (Cow<'a, str>, &'a str) {
    if let Some(string) = text.strip_prefix('"').and_then(split_string) {
        return string;
    }
    let curly = text.strip_prefix('\u{201c}').and_then(|text| text.split_once('\u{201d}'));
    if let Some((value, rest)) = curly {
        return (value.into(), rest);
    }
    // An operand also ends at the next opcode, where the semicolon was left out or is a tab.
    let is_free_text = !matches!(name, "bm" | "dm" | "hmvc" | "fmvn");
    let ends_operand = |&(at, c): &(usize, char)| {
        let next = || text[at + 1..].split(char::is_whitespace).next().unwrap_or_default();
        let is_square =
            |word: &str| name != "dm" && word.starts_with('c') && !text.starts_with('#');
        c == ';'
            || (c == '\t' || c == ' ' && !is_free_text) && is_opcode(next()) && !is_square(next())
    };
    let end = text.char_indices().find(ends_operand).map_or(text.len(), |(at, _)| at);
    (text[..end].trim_end().into(), &text[end..])
}
