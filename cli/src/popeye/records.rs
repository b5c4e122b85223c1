//! The records of an input that its writer may keep open after `EndProblem`.

use std::{
    io,
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use deepmate_api::{Reader, Record, Result};

use crate::{report::tell, signals::is_interrupted, status::TICK};

/// How long a pipe may take to go on after `EndProblem`, as it does when files are joined.
const PATIENCE: Duration = Duration::from_millis(200);

/// They end early on Ctrl-C.
pub struct Records {
    /// Each with whether no more need be awaited.
    read: Receiver<(Result<Record>, bool)>,
    has_ended: bool,
}

impl Records {
    pub fn new(mut reader: Reader, is_pipe: bool) -> io::Result<Records> {
        let (sender, read) = mpsc::sync_channel(0);
        thread::Builder::new().spawn(move || {
            loop {
                let record = reader.next_record();
                for (line, warning) in reader.take_warnings() {
                    tell(format_args!("warning: line {line}: {warning}"));
                }
                let has_ended = is_pipe && reader.has_declared_end();
                if record.is_none_or(|record| sender.send((record, has_ended)).is_err()) {
                    return;
                }
            }
        })?;
        Ok(Records { read, has_ended: false })
    }
}

impl Iterator for Records {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Instant::now();
        while !(is_interrupted() || self.has_ended && start.elapsed() > PATIENCE) {
            match self.read.recv_timeout(TICK) {
                Ok((record, has_ended)) => {
                    self.has_ended = has_ended;
                    return Some(record);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        None
    }
}
