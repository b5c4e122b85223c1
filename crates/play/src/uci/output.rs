//! Lines to the GUI.

use std::{
    fmt::Display,
    io::{self, Write},
};

/// Writes and flushes a line. When nobody reads any more, there is nothing left to do.
pub fn say(text: impl Display) {
    let mut out = io::stdout().lock();
    match out.write_all(format!("{text}\n").as_bytes()).and_then(|()| out.flush()) {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        Err(error) => {
            eprintln!("error: cannot write to the standard output: {error}");
            std::process::exit(1)
        }
    }
}

pub fn remark(text: impl Display) {
    say(format_args!("info string {text}"));
}
