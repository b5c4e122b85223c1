//! What the reading thread tells one search while it runs.

use std::{
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Instant,
};

#[derive(Default)]
pub struct Signals {
    is_endless: bool,
    is_pondering: AtomicBool,
    is_over: AtomicBool,
    clock_started: OnceLock<Instant>,
}

impl Signals {
    pub fn new(is_endless: bool, is_pondering: bool) -> Signals {
        Signals { is_endless, is_pondering: is_pondering.into(), ..Signals::default() }
    }

    pub fn stop(&self) {
        self.is_over.store(true, SeqCst);
    }

    pub fn ponder_hit(&self) {
        if self.is_pondering.swap(false, SeqCst) {
            self.start_clock();
        }
    }

    /// Whether the search was told to stop, or has ended by itself.
    pub fn is_over(&self) -> bool {
        self.is_over.load(SeqCst)
    }

    pub fn is_endless(&self) -> bool {
        self.is_endless
    }

    /// Whether `bestmove` must wait for `stop` or `ponderhit`.
    pub fn is_held(&self) -> bool {
        !self.is_over() && (self.is_endless || self.is_pondering.load(SeqCst))
    }

    /// Starts the time limits, unless the search is on the opponent's time.
    pub fn start_clock(&self) {
        if !self.is_pondering.load(SeqCst) {
            self.clock_started.get_or_init(Instant::now);
        }
    }

    pub fn clock_started(&self) -> Option<Instant> {
        self.clock_started.get().copied()
    }
}
