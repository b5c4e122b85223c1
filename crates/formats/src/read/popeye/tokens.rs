//! The words of Popeye input. Line ends mean nothing, except after a heading or a remark.

use deepmate_board::Square;

use super::words::{Language, Vocabulary};
use crate::read::{
    fen::is_blank,
    lines::{LONGEST_LINE, Line, Lines},
};

pub fn is_separator(c: char) -> bool {
    is_blank(c) || matches!(c, ';' | ',')
}

/// The squares of a word such as `a2b2`.
pub fn squares(word: &str) -> Option<Vec<Square>> {
    let names = word.as_bytes().chunks(2);
    let squares = names.map(|name| Square::from_ascii(&name.to_ascii_lowercase()).ok());
    squares.collect::<Option<Vec<_>>>().filter(|squares| !squares.is_empty())
}

pub struct Tokens<'a> {
    pub language: Language,
    source: &'a mut Lines,
    line: Line,
    /// Where the part of the line begins that is not yet taken.
    at: usize,
    size: usize,
    /// The line of the last word that was taken.
    pub number: u64,
    /// `#2` on a line of its own is then no comment.
    pub awaits_stipulation: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(language: Language, source: &'a mut Lines) -> Tokens<'a> {
        let line = Line { number: 0, text: String::new(), is_cut: false };
        Tokens { language, source, line, at: 0, size: 0, number: 0, awaits_stipulation: false }
    }

    pub fn is_too_long(&self) -> bool {
        self.size > LONGEST_LINE
    }

    /// Puts back what is left of the last line.
    pub fn finish(self) {
        let rest = &self.line.text[self.at..];
        if !rest.trim().is_empty() {
            self.source.put_back(Line { text: rest.into(), ..self.line });
        }
    }

    /// The next word of this line, or an empty one.
    pub fn peek_in_line(&mut self) -> &str {
        let rest = self.line.text[self.at..].trim_start_matches(is_separator);
        self.at = self.line.text.len() - rest.len();
        rest.split(is_separator).next().unwrap_or_default()
    }

    /// The next word, or an empty one at the end of the input.
    pub fn peek(&mut self) -> String {
        while self.peek_in_line().is_empty() {
            let Some(line) = self.source.read() else { break };
            if !line.is_idle() || self.awaits_stipulation {
                self.size += line.text.len() + if line.is_cut { LONGEST_LINE } else { 100 };
                (self.line, self.at) = (line, 0);
            }
        }
        self.peek_in_line().into()
    }

    pub fn take(&mut self) -> String {
        let word = self.peek();
        (self.at, self.number) = (self.at + word.len(), self.line.number);
        word
    }

    pub fn take_rest(&mut self) -> &str {
        &self.line.text[std::mem::replace(&mut self.at, self.line.text.len())..]
    }

    /// The rest of the line as a heading.
    pub fn take_line(&mut self) -> String {
        self.take_rest().trim_start_matches([' ', '\t', ';', '.', ',']).trim().into()
    }

    /// Takes the next word if it is in the table.
    pub fn keyword(&mut self, table: &Vocabulary) -> Result<Option<&'static str>, String> {
        let word = self.peek();
        let found = self.language.find(table, &word);
        if found != Ok(None) {
            self.take();
        }
        found
    }

    pub fn is_next(&mut self, table: &Vocabulary) -> bool {
        let word = self.peek();
        self.language.has(table, &word)
    }

    pub fn count(&mut self) -> Option<usize> {
        self.peek().parse().ok().inspect(|_| _ = self.take())
    }

    /// Takes every word that is a list of squares.
    pub fn squares(&mut self) -> Vec<Square> {
        let mut all = Vec::new();
        while let Some(more) = squares(&self.peek()).filter(|_| !self.is_too_long()) {
            all.extend(more);
            self.take();
        }
        all
    }
}
