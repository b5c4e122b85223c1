//! Numbered lines of text with any line ends, in bounded memory.

use std::io::{self, BufRead, BufReader};

use super::{InputError, bytes::Bytes};

pub const LONGEST_LINE: usize = 1 << 18;
pub const TOO_LONG: &str = "the line is longer than 256 KB";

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
        let text = self.text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
        text.is_empty() || ["#", "//", ";", "%", "```"].iter().any(|mark| text.starts_with(mark))
    }
}

pub struct Lines {
    source: BufReader<Bytes>,
    count: u64,
    put_back: Vec<Line>,
    follows_return: bool,
    is_in_cut_line: bool,
}

impl Lines {
    pub fn new(source: Bytes) -> Lines {
        Lines {
            source: BufReader::with_capacity(1 << 16, source),
            count: 0,
            put_back: Vec::new(),
            follows_return: false,
            is_in_cut_line: false,
        }
    }

    /// Makes these the next lines.
    pub fn put_back(
        &mut self,
        lines: impl IntoIterator<Item = Line, IntoIter: DoubleEndedIterator>,
    ) {
        self.put_back.extend(lines.into_iter().rev());
    }

    pub fn read(&mut self) -> Result<Option<Line>, InputError> {
        if let Some(line) = self.put_back.pop() {
            return Ok(Some(line));
        }
        let number = self.count + 1;
        let unreadable = |cause| InputError::Unreadable { line: number, cause };
        while self.is_in_cut_line {
            self.read_bytes().map_err(unreadable)?;
        }
        let Some(bytes) = self.read_bytes().map_err(unreadable)? else { return Ok(None) };
        self.count = number;
        let mut text = String::from_utf8(bytes).unwrap_or_else(|error| {
            encoding_rs::WINDOWS_1252.decode_without_bom_handling(error.as_bytes()).0.into_owned()
        });
        // Files that were joined keep their byte-order marks.
        if text.starts_with('\u{feff}') {
            text.remove(0);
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
