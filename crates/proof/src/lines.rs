//! Lines of bounded length, and the words in them.

use std::io::{BufRead, Read};

const LONGEST_LINE: u64 = 1 << 20;

pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
    number: u64,
    is_put_back: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Lines<R> {
        Lines { input, line: Vec::new(), number: 0, is_put_back: false }
    }

    /// The number of the line that was read last.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The next line with its line break, or nothing at the end of the file.
    fn read(&mut self) -> Result<&str, String> {
        if !std::mem::take(&mut self.is_put_back) {
            self.line.clear();
            self.number += 1;
            let read = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line);
            if read.map_err(|error| format!("cannot read: {error}"))? as u64 == LONGEST_LINE {
                return Err("the line is longer than the limit of 1 MiB".into());
            }
        }
        str::from_utf8(&self.line).map_err(|_| "this is not UTF-8 text, so it is no proof".into())
    }

    pub fn next(&mut self) -> Result<&str, String> {
        let is_first = self.number == 0;
        match self.read()? {
            "" if is_first => Err("the file is empty".into()),
            line if is_first => Ok(line.trim_ascii()),
            line if line.ends_with('\n') || line.trim_ascii() == "end" => Ok(line.trim_ascii()),
            _ => Err("the proof is cut short: the file stops before the line \"end\"".into()),
        }
    }

    /// Lets the last line be read again.
    pub fn put_back(&mut self) {
        self.is_put_back = true;
    }

    /// What follows `name` on the next line.
    pub fn field(&mut self, name: &str) -> Result<&str, String> {
        let line = self.next()?;
        match line.split_once(' ').unwrap_or((line, "")) {
            (word, value) if word == name => Ok(value.trim_ascii()),
            (word, _) => Err(format!("expected \"{name}\", found {}", quoted(word))),
        }
    }

    /// The same, but a line that begins with another word is left to be read.
    pub fn optional_field(&mut self, name: &str) -> Result<Option<&str>, String> {
        let is_there = self.next()?.split(' ').next() == Some(name);
        self.put_back();
        is_there.then(|| self.field(name)).transpose()
    }

    /// Reads the line "end", and the rest of the file.
    pub fn finish(&mut self) -> Result<(), String> {
        match self.next()? {
            "end" => {}
            line => return Err(format!("expected \"end\", found {}", quoted(line))),
        }
        loop {
            match self.read()? {
                "" => return Ok(()),
                line if line.trim_ascii().is_empty() => {}
                _ => return Err("there is text after the line \"end\"".into()),
            }
        }
    }
}

/// The file's own text, made safe and short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}

pub fn number(text: &str) -> Result<u32, String> {
    let number = text.parse().ok().filter(|_| !text.starts_with('+'));
    number.ok_or_else(|| format!("{} is not a number below 2^32", quoted(text)))
}
