//! Numbered lines of text with any line ends, in bounded memory.

use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader},
};

use super::{
    InputError,
    bytes::Bytes,
    fen::{self, is_blank},
};

pub const LONGEST_LINE: usize = 1 << 18;
pub const TOO_LONG: &str = "the line is longer than 256 KB";
const UNDECODED: &str = "some bytes do not decode, here and perhaps further on: \
    name the file's encoding, as with --encoding windows-1252";
/// No more are kept for a caller that never takes them.
const MOST_WARNINGS: usize = 1000;

#[derive(Clone)]
pub struct Line {
    pub number: u64,
    pub text: String,
    /// The line is too long, and `text` is only its start.
    pub is_cut: bool,
}

impl Line {
    /// Whether the line is blank, a comment, or the fence of a pasted code block.
    pub fn is_idle(&self) -> bool {
        let text = self.text.trim_matches(is_blank);
        text.is_empty() || ["#", "//", ";", "%", "```"].iter().any(|mark| text.starts_with(mark))
    }
}

pub struct Lines {
    source: BufReader<Bytes>,
    /// Whether reading on never waits for a writer.
    is_file: bool,
    count: u64,
    ahead: VecDeque<Line>,
    /// What ended the input early. To the readers of the formats, that is an end like any other.
    pub failure: Option<InputError>,
    has_ended: bool,
    /// A line was asked for after the last, and not only peeked at.
    pub is_overrun: bool,
    follows_return: bool,
    is_in_cut_line: bool,
    has_undecoded: bool,
    /// Of lines that belong to no record.
    pub warnings: Vec<(u64, &'static str)>,
}

impl Lines {
    pub fn new(source: Bytes, is_file: bool) -> Lines {
        Lines {
            source: BufReader::with_capacity(1 << 16, source),
            is_file,
            count: 0,
            ahead: VecDeque::new(),
            failure: None,
            has_ended: false,
            is_overrun: false,
            follows_return: false,
            is_in_cut_line: false,
            has_undecoded: false,
            warnings: Vec::new(),
        }
    }

    /// Makes this the next line.
    pub fn put_back(&mut self, line: Line) {
        self.ahead.push_front(line);
    }

    pub fn read(&mut self) -> Option<Line> {
        self.is_overrun |= self.peek(0).is_none();
        self.ahead.pop_front()
    }

    /// The line that is this far ahead, unless the input ends or fails before it.
    pub fn peek(&mut self, index: usize) -> Option<&Line> {
        while self.ahead.len() <= index && !self.has_ended {
            match self.read_new() {
                Ok(Some(line)) => self.ahead.push_back(line),
                end => (self.failure, self.has_ended) = (end.err(), true),
            }
        }
        self.ahead.get(index)
    }

    /// The lines that were peeked at.
    pub fn ahead(&self) -> impl Iterator<Item = &Line> {
        self.ahead.iter()
    }

    /// Whether the next line to be peeked at has begun to arrive.
    pub fn is_at_hand(&self, index: usize) -> bool {
        let rest_of_line_end: &[u8] = if self.follows_return { b"\n" } else { b"" };
        let buffer = self.source.buffer();
        self.is_file || index < self.ahead.len() || !buffer.is_empty() && buffer != rest_of_line_end
    }

    pub fn warn(&mut self, line: u64, warning: &'static str) {
        if self.warnings.len() < MOST_WARNINGS {
            self.warnings.push((line, warning));
        }
    }

    /// To be called with each idle line that is skipped.
    pub fn skip_comment(&mut self, line: &Line) {
        let text = line.text.trim_start_matches(['#', '/', '%', '`', ' ']);
        if fen::find(text).is_some() {
            self.warn(line.number, "skipped a comment that holds a FEN");
        }
    }

    fn read_new(&mut self) -> Result<Option<Line>, InputError> {
        let number = self.count + 1;
        let unreadable = |cause| InputError::Unreadable { line: number, cause };
        while self.is_in_cut_line {
            self.read_bytes().map_err(unreadable)?;
        }
        let Some(bytes) = self.read_bytes().map_err(unreadable)? else { return Ok(None) };
        self.count = number;
        // A line may have been cut inside a character.
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let is_undecoded = || !text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER);
        if !self.has_undecoded && !self.is_in_cut_line && is_undecoded() {
            self.has_undecoded = true;
            self.warnings.push((number, UNDECODED));
        }
        Ok(Some(Line { number, text, is_cut: self.is_in_cut_line }))
    }

    fn read_bytes(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.is_in_cut_line = false;
        while bytes.len() <= LONGEST_LINE {
            let buffer = match self.source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) => return Ok(Some(bytes).filter(|bytes| !bytes.is_empty())),
                other => other?,
            };
            if std::mem::take(&mut self.follows_return) && buffer[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            bytes.extend_from_slice(&buffer[..length]);
            self.follows_return = buffer.get(length) == Some(&b'\r');
            self.source.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(Some(bytes));
            }
        }
        self.is_in_cut_line = true;
        Ok(Some(bytes))
    }
}
