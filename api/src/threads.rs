//! Running a search with the stack that it needs, and keeping its panics from the caller.

#[cfg(not(target_family = "wasm"))]
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{
    panic::{self, AssertUnwindSafe},
    thread,
    time::Duration,
};

use deepmate_search::STACK_BYTES;

use crate::{
    error::{Error, ErrorKind, Result},
    monitor::Monitor,
};

/// How often a waiting caller is called back.
pub(crate) const TICK: Duration = Duration::from_millis(50);

pub(crate) fn search_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

pub(crate) fn no_thread(error: std::io::Error) -> Error {
    Error::new(ErrorKind::Resources, format_args!("cannot start the search: {error}"))
}

/// A panic becomes an error.
pub(crate) fn caught<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Error::new(ErrorKind::Internal, format_args!("a bug in deepmate: {text}"))
    })
}

/// Runs short work on the caller's thread but not on its stack, whose size is unknown.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on_own_stack<T>(work: impl FnOnce() -> T) -> Result<T> {
    caught(|| stacker::maybe_grow(STACK_BYTES, STACK_BYTES, work))
}

/// Runs `work` on a thread of its own, and `tick` on the caller's meanwhile. No thread outlives
/// the call, so a host may fork.
#[cfg(not(target_family = "wasm"))]
pub(crate) fn on_own_thread<T: Send>(
    monitor: &Monitor,
    work: impl FnOnce() -> T + Send,
    mut tick: impl FnMut(),
) -> Result<T> {
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        // If `tick` panics, the scope waits for the work, which might have no limit.
        let _guard = scopeguard::guard_on_unwind(monitor, Monitor::stop);
        let send = move || drop(sender.send(caught(work)));
        search_thread().spawn_scoped(scope, send).map_err(no_thread)?;
        loop {
            match receiver.recv_timeout(TICK) {
                Ok(result) => return result,
                Err(RecvTimeoutError::Timeout) => tick(),
                Err(lost) => return Err(Error::new(ErrorKind::Internal, lost)),
            }
        }
    })
}

/// WebAssembly has one thread, whose stack is sized when the module is linked.
#[cfg(target_family = "wasm")]
pub(crate) use caught as on_own_stack;

#[cfg(target_family = "wasm")]
pub(crate) fn on_own_thread<T>(
    _: &Monitor,
    work: impl FnOnce() -> T,
    mut tick: impl FnMut(),
) -> Result<T> {
    caught(|| crate::ticks::during(TICK, &mut tick, work))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    #[test]
    fn a_panic_of_the_search_is_an_error() {
        let limits = Limits::none();
        let fail = || -> u8 { panic!("{} is not 2", 1) };
        for result in
            [on_own_stack(fail), on_own_thread(&Monitor::new(&limits, None, None), fail, || {})]
        {
            let error = result.unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Internal);
            assert_eq!(error.cause(), "a bug in deepmate: 1 is not 2");
        }
    }
}
