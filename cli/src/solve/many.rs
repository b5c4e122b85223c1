//! Many positions, through the library's ordered pipeline.

use std::{
    ops::ControlFlow,
    process::ExitCode,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Error, Result, ensure};
use deepmate_api::{Batch, Engine};

use super::{output::Output, source::Source};
use crate::{signals::is_interrupted, status::TICK};

/// What the engine's threads share with the caller's.
struct Shared {
    output: Output,
    is_drained: Arc<AtomicBool>,
    failure: Option<Error>,
    /// If the input was not read to its end: the error, unless that was for Ctrl-C.
    unread: Option<Result<()>>,
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().expect("no holder of this lock panics")
}

pub fn solve(engine: &dyn Engine, source: Source, output: Output) -> Result<ExitCode> {
    let (style, is_drained) = (output.style.clone(), source.is_drained.clone());
    let limits = output.limits.clone();
    let shared = Arc::new(Mutex::new(Shared { output, is_drained, failure: None, unread: None }));
    let (reading, writing) = (shared.clone(), shared.clone());
    let records = source.map_while(move |record| {
        lock(&reading).unread = match record {
            Ok(record) if !is_interrupted() => return Some(record),
            unread => Some(unread.map(drop)),
        };
        None
    });
    let batch = Batch::new(records, move |answer| {
        let rendered = match answer {
            Ok(answer) => Ok(style.answer(answer)),
            Err(error) if error.is_of_record() => Ok(style.bad_input(&error)),
            Err(error) => Err(error.into()),
        };
        let shared = writing.clone();
        move || {
            let Shared { output, is_drained, failure, .. } = &mut *lock(&shared);
            *failure = rendered.and_then(|rendered| output.accept(&rendered)).err();
            if failure.is_none() && is_drained.load(Relaxed) {
                *failure = output.flush().err();
            }
            if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    });
    engine.start(&batch, &limits)?;
    // A thread that waits for stdin when Ctrl-C comes is left behind.
    let has_ended = loop {
        let was_idle = is_interrupted() && batch.is_idle();
        let has_ended = batch.wait(TICK);
        if has_ended || was_idle {
            break has_ended;
        }
        lock(&shared).output.tick()?;
    };
    let is_whole = batch.is_idle();
    let Shared { output, failure, unread, .. } = &mut *lock(&shared);
    failure.take().map_or(Ok(()), Err)?;
    ensure!(is_whole || !has_ended, "a search thread failed");
    output.is_incomplete |= !has_ended || matches!(unread, Some(Ok(())));
    let status = output.finish();
    unread.take().transpose().and(status)
}
