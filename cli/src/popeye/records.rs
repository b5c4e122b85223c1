//! The records of an input that its writer may keep open after `EndProblem`.

use std::{
    io, iter,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use deepmate_api::{Reader, Record, Result};

use crate::{report::tell, signals::is_interrupted, status::TICK};

/// How long a pipe may take to go on after `EndProblem`, as it does when files are joined.
const PATIENCE: Duration = Duration::from_millis(200);

/// They end early on Ctrl-C.
pub fn records(
    mut reader: Reader,
    is_pipe: bool,
) -> io::Result<impl Iterator<Item = Result<Record>>> {
    // Each comes with whether no more need be awaited.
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
    let mut has_ended = false;
    Ok(iter::from_fn(move || {
        let (start, mut next) = (Instant::now(), Err(RecvTimeoutError::Timeout));
        let is_over = || is_interrupted() || has_ended && start.elapsed() > PATIENCE;
        while matches!(next, Err(RecvTimeoutError::Timeout)) && !is_over() {
            next = read.recv_timeout(TICK);
        }
        let (record, is_last) = next.ok()?;
        has_ended = is_last;
        Some(record)
    }))
}
