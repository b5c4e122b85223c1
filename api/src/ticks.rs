//! WebAssembly has no second thread to call a waiting caller back on, so the search does that itself.

use std::{cell::Cell, mem, time::Duration};

use crate::clock::Stopwatch;

struct Ticker {
    /// Valid for as long as the call of [`during`] that set it.
    tick: *mut dyn FnMut(),
    interval: Duration,
    last: Stopwatch,
}

thread_local!(static TICKER: Cell<Option<Ticker>> = const { Cell::new(None) });

/// Runs `work`, whose calls of [`poll`] then call `tick` about once in each `interval`.
pub(crate) fn during<T>(interval: Duration, tick: &mut dyn FnMut(), work: impl FnOnce() -> T) -> T {
    // SAFETY: only the lifetime changes, and the guard removes the pointer before the borrow ends.
    let tick = unsafe { mem::transmute::<&mut dyn FnMut(), *mut dyn FnMut()>(tick) };
    let outer = TICKER.replace(Some(Ticker { tick, interval, last: Stopwatch::start() }));
    let _guard = scopeguard::guard(outer, |outer| TICKER.set(outer));
    work()
}

pub(crate) fn poll() {
    let Some(mut ticker) = TICKER.take() else { return };
    if ticker.last.elapsed() >= ticker.interval {
        // SAFETY: `during` is still running, and the ticker is out of its cell, so this is the only call.
        unsafe { (*ticker.tick)() };
        ticker.last = Stopwatch::start();
    }
    TICKER.set(Some(ticker));
}
