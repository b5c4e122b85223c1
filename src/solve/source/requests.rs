//! The start of a pipe whose writer waits for each answer. A file's first lines may be a title, so
//! its reader waits for a position; but a program that has sent a bad one would then wait for ever.

use std::{
    io::{self, BufRead, Cursor, Read},
    iter,
    sync::{
        Arc,
        atomic::AtomicBool,
        mpsc::{self, Receiver},
    },
    thread,
};

use deepmate_board::Position;
use deepmate_formats::input::{self, Encoding, InputError, Reader, Record};

use super::{PATIENCE, with_warnings};

/// Stdin, before its format is known.
#[derive(Default)]
pub struct Requests {
    encoding: Encoding,
    refused_lines: u64,
    /// What has come and belongs to no refused line.
    bytes: Vec<u8>,
    /// A read that is under way.
    reading: Option<Receiver<io::Result<Vec<u8>>>>,
}

impl Requests {
    pub fn new(encoding: Encoding) -> Requests {
        Requests { encoding, ..Requests::default() }
    }

    /// The next line, if it starts no file that can be read and nothing follows it for a while.
    pub fn next_refused(&mut self) -> io::Result<Option<Record>> {
        self.bytes = match self.reading.take() {
            Some(reading) => reading.recv().map_err(io::Error::other)??,
            None => read_some()?,
        };
        let text = io::read_to_string(self.encoding.decode(&*self.bytes))?;
        let is_one_line = text.strip_suffix('\n').is_some_and(|line| !line.contains('\n'));
        if !is_one_line || !starts_no_file(&text) {
            return Ok(None);
        }
        let (sender, reading) = mpsc::channel();
        thread::Builder::new().spawn(move || sender.send(read_some()))?;
        if let Ok(more) = reading.recv_timeout(PATIENCE) {
            self.bytes.extend(more?);
            return Ok(None);
        }
        self.reading = Some(reading);
        self.refused_lines += 1;
        let mut record = input::read_argument(text.trim());
        record.line = self.refused_lines;
        Ok(Some(record))
    }

    /// After a refused line: any more of them, and then the records.
    pub fn into_records(
        self,
        is_drained: Arc<AtomicBool>,
    ) -> impl Iterator<Item = Result<Record, InputError>> {
        let (mut requests, mut rest) = (Some(self), None);
        iter::from_fn(move || {
            if let Some(mut open) = requests.take() {
                let (line, encoding) = (open.refused_lines + 1, open.encoding);
                match open.next_refused() {
                    Ok(Some(record)) => {
                        requests = Some(open);
                        return Some(Ok(record));
                    }
                    Ok(None) if open.bytes.is_empty() => {}
                    Ok(None) => match Reader::new(open.rest(), encoding) {
                        Ok(reader) => {
                            rest = Some(with_warnings(reader, "stdin".into(), is_drained.clone()))
                        }
                        Err(error) => return Some(Err(error)),
                    },
                    Err(cause) => return Some(Err(InputError::Unreadable { line, cause })),
                }
            }
            rest.as_mut()?.next()
        })
    }

    /// Once `next_refused` has given `None`: all the rest, with its lines in their places.
    pub fn rest(self) -> impl Read + Send + 'static {
        io::repeat(b'\n').take(self.refused_lines).chain(Cursor::new(self.bytes)).chain(io::stdin())
    }
}

/// Unlike a position, a table's header, a PGN tag or a comment.
fn starts_no_file(line: &str) -> bool {
    let read = |text: String| Reader::of_file(Cursor::new(text), Encoding::default());
    let above_position = || read(format!("{line}{}", Position::initial().fen()));
    matches!(read(line.into()), Err(InputError::NoPositions(_)))
        && !above_position().is_ok_and(|file| file.title_lines().is_empty())
}

fn read_some() -> io::Result<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    let bytes = stdin.fill_buf()?.to_vec();
    stdin.consume(bytes.len());
    Ok(bytes)
}
