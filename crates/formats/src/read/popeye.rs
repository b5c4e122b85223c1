//! Popeye's input language, in English, German and French, for orthodox problems.

mod diagram;
mod draft;
mod tokens;
mod twin;
mod words;

use std::io;

use draft::{Draft, takes_line};
use tokens::{Tokens, is_separator};
use words::{CHANGES, COLORS, COMMANDS, ENDS, Language, OPTIONS, TWINS};

use super::{
    lines::{Line, Lines},
    record::Record,
};

const MOST_TWINS: u8 = 26;

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_separator).filter(|word| !word.is_empty())
}

fn english_command(word: &str) -> Option<&'static str> {
    Language::English.find(COMMANDS, word).ok().flatten().filter(|_| word.len() >= 3)
}

pub fn is_command(text: &str) -> bool {
    words(text)
        .next()
        .is_some_and(|it| Language::begun_by(it).is_some() || english_command(it).is_some())
}

pub fn is_option(text: &str) -> bool {
    words(text).next().is_some_and(|word| Language::English.has(OPTIONS, word))
}

fn begins_problem(text: &str) -> bool {
    let mut words = words(text);
    let first = words.next().unwrap_or_default();
    Language::begun_by(first).is_some_and(|language| {
        first.len() > 6 || words.next().is_none_or(|next| language.has(COMMANDS, next))
    })
}

/// Whether a line can only be Popeye's, and not a title.
pub fn is_telltale(text: &str) -> bool {
    let next = words(text).nth(1);
    match words(text).next().and_then(english_command) {
        Some("Forsyth") => next.is_some_and(|word| word.contains(|c: char| c.is_ascii_digit())),
        Some("Stipulation") => next.is_some_and(|word| word.contains(['#', '='])),
        Some("Pieces") => {
            next.is_none_or(|word| word.len() >= 3 && Language::English.has(COLORS, word))
        }
        _ => begins_problem(text),
    }
}

#[derive(Default)]
pub struct Popeye {
    language: Language,
    /// Popeye reads nothing after `EndProblem`, but files that were joined begin again.
    pub has_ended: bool,
}

impl Popeye {
    /// The twins of the next problem, or none at the end of the input.
    pub fn read(&mut self, lines: &mut Lines) -> Vec<Record> {
        let mut records = Vec::new();
        while records.is_empty()
            && let Some(first) = self.first_line(lines)
        {
            lines.put_back(first);
            let mut tokens = Tokens::new(self.language, lines);
            records = read_problem(&mut tokens);
            let is_new = Language::begun_by(&tokens.peek()).is_some();
            self.has_ended = !is_new && tokens.keyword(ENDS) != Ok(Some("NextProblem"));
            self.language = tokens.language;
            tokens.finish();
        }
        records
    }

    fn first_line(&self, lines: &mut Lines) -> Option<Line> {
        let mut has_warned = false;
        loop {
            let line = lines.read()?;
            if !self.has_ended || begins_problem(&line.text) {
                return Some(line);
            } else if is_telltale(&line.text) && !std::mem::replace(&mut has_warned, true) {
                lines.warn(line.number, "skipped what follows EndProblem, as Popeye does");
            }
        }
    }
}

/// The records of one problem in English, all of which are said to start on one line.
pub fn read_lines(texts: Vec<String>, number: u64) -> Vec<Record> {
    let mut lines = Lines::new(Box::new(io::empty()), true);
    texts.into_iter().rev().for_each(|text| lines.put_back(Line { number, text, is_cut: false }));
    read_problem(&mut Tokens::new(Language::English, &mut lines))
}

/// Reads up to the word that ends the problem. A fault in the diagram gives one record in all.
fn read_problem(tokens: &mut Tokens) -> Vec<Record> {
    while let Some(language) = Language::begun_by(&tokens.peek()) {
        tokens.take();
        tokens.language = language;
    }
    let mut first = Draft::default();
    read_commands(&mut first, tokens, false);
    first.end_diagram(tokens);
    let has_content = first.record.error.is_some()
        || !first.diagram.men.is_empty()
        || first.record.fields.iter().any(|(name, _)| name != "remark");
    let (has_twins, is_faulty) = (tokens.is_next(TWINS), first.record.error.is_some());
    let (mut previous, mut drafts) = (first.clone(), vec![(first.clone(), "")]);
    while let Ok(Some(kind)) = tokens.keyword(TWINS) {
        let (line, word) = (tokens.number, tokens.peek());
        let is_continued = tokens.language.find(CHANGES, &word) == Ok(Some("continued"));
        if is_continued {
            tokens.take();
        } else if drafts.len() <= MOST_TWINS.into() {
            previous = first.clone();
        }
        (previous.record.line, previous.changes) = (line, String::new());
        previous.instructions.remarks.clear();
        match previous.read_changes(tokens) {
            Err(cause) => previous.fail(cause, tokens.number),
            Ok(()) if kind == "ZeroPosition" && drafts.len() > 1 => {
                previous.fail("ZeroPosition must come before the twins".into(), line);
            }
            Ok(()) => {}
        }
        read_commands(&mut previous, tokens, true);
        if kind == "ZeroPosition" && drafts.len() == 1 && drafts[0].1.is_empty() {
            previous.instructions.remarks.clone_from(&first.instructions.remarks);
            drafts[0] = (previous.clone(), "zeroposition\n\n\n");
        } else if drafts.len() <= MOST_TWINS.into() {
            drafts.push((previous.clone(), if is_continued { "+" } else { "" }));
        }
    }
    if is_faulty || !has_twins {
        return linked(if has_content { first.finish(None) } else { Vec::new() });
    }
    let twin = |((mut draft, prefix), index): ((Draft, &str), u8)| {
        let letter = char::from(b'a' + index.min(MOST_TWINS - 1));
        if index == MOST_TWINS {
            draft.record.fail(format!("a problem may have at most {MOST_TWINS} twins"));
        }
        draft.instructions.twin = Some(format!("{prefix}{letter}) {}", draft.changes));
        draft.finish(Some(letter))
    };
    linked(drafts.into_iter().zip(0..).flat_map(twin).collect())
}

/// Marks the records as parts of one problem.
fn linked(mut records: Vec<Record>) -> Vec<Record> {
    let count = records.len();
    for (index, instructions) in records.iter_mut().map(Record::instructions_mut).enumerate() {
        (instructions.follows, instructions.is_followed) = (index > 0, index + 1 < count);
    }
    records
}

/// Reads up to the next twin or problem. After a fault, only headings are still taken.
fn read_commands(draft: &mut Draft, tokens: &mut Tokens, is_twin: bool) {
    loop {
        let (word, language) = (tokens.peek(), tokens.language);
        let is_skipping = draft.record.error.is_some();
        let command = language.find(COMMANDS, &word);
        // What is skipped may hold the letters of pieces.
        let is_keyword = !is_skipping || word.len() >= 3;
        let is_end = language.has(ENDS, &word)
            || language.has(TWINS, &word)
            || Language::begun_by(&word).is_some();
        if word.is_empty() || is_keyword && is_end && command == Ok(None) {
            return;
        }
        tokens.take();
        if draft.record.line == 0 {
            draft.record.line = tokens.number;
        }
        let outcome = match command {
            Ok(Some(command)) if is_keyword && takes_line(command) => {
                draft.command(command, tokens)
            }
            _ if is_skipping => Ok(()),
            Ok(Some(_)) if is_twin => Err(format!("{word} must come before the twins")),
            Ok(Some(command)) => draft.command(command, tokens),
            Ok(None) => Err(format!("{word:?} is a fairy element or a typing error")),
            Err(cause) => Err(cause),
        };
        match outcome {
            _ if tokens.is_too_long() => draft.record.fail("the problem is longer than 256 KB"),
            Err(cause) => draft.fail(cause, tokens.number),
            Ok(()) => {}
        }
    }
}
