//! The start of a pipe whose writer waits for each answer. A file's first lines may be a title, so
//! its reader waits for a position; but a program that has sent a bad one would then wait for ever.

use std::{
    io::{self, BufRead, Cursor, Read},
    sync::mpsc::{self, Receiver},
    thread,
    time::Duration,
};

use deepmate_api::{Options, Reader, Record};

/// How long a pipe may take to show what more it has.
pub const PATIENCE: Duration = Duration::from_millis(200);

/// Stdin, before its format is known.
#[derive(Default)]
pub struct Requests {
    refused_lines: u64,
    /// What has come and belongs to no refused line.
    bytes: Vec<u8>,
    /// A read that is under way.
    reading: Option<Receiver<io::Result<Vec<u8>>>>,
}

impl Requests {
    /// The next line, if it starts no file that can be read and nothing follows it for a while.
    pub fn next_refused(&mut self, options: &Options) -> io::Result<Option<Record>> {
        self.bytes = match self.reading.take() {
            Some(reading) => reading.recv().map_err(io::Error::other)??,
            None => read_some()?,
        };
        let Some(record) = Reader::refused_line(&self.bytes, options) else { return Ok(None) };
        let (sender, reading) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(read_some()))?;
        if let Ok(more) = reading.recv_timeout(PATIENCE) {
            self.bytes.extend(more?);
            return Ok(None);
        }
        self.reading = Some(reading);
        self.refused_lines += 1;
        Ok(Some(record.at(self.refused_lines)))
    }

    /// Whether the input has ended with refused lines alone.
    pub fn is_over(&self) -> bool {
        self.refused_lines > 0 && self.bytes.is_empty()
    }

    /// Once `next_refused` has given `None`: all the rest, with its lines in their places.
    pub fn rest(self) -> impl Read + Send + 'static {
        io::repeat(b'\n').take(self.refused_lines).chain(Cursor::new(self.bytes)).chain(io::stdin())
    }
}

fn read_some() -> io::Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    let bytes = stdin.fill_buf()?.to_vec();
    stdin.consume(bytes.len());
    Ok(bytes)
}
