//! What stops a search: the clock and Ctrl-C.

use std::{
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use deepmate_model::Answer;
use deepmate_search::{Control, STACK_BYTES};

pub static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Relaxed)
}

/// The first Ctrl-C stops the search, and the second the process.
pub fn catch_interrupts() -> Result<()> {
    let handler = || {
        if INTERRUPTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(handler).context("cannot listen for Ctrl-C")
}

pub fn search_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}

/// The control of all the work on one position.
pub struct Watch {
    start: Instant,
    deadline: Option<Instant>,
    has_stopped: AtomicBool,
    nodes: AtomicU64,
    /// The best answer so far, if anyone is looking.
    best: Option<Mutex<Option<Answer>>>,
}

impl Watch {
    pub fn new(time: Option<Duration>) -> Watch {
        let start = Instant::now();
        let deadline = time.and_then(|time| start.checked_add(time));
        Watch { start, deadline, has_stopped: false.into(), nodes: 0.into(), best: None }
    }

    pub fn observed(self) -> Watch {
        Watch { best: Some(Mutex::default()), ..self }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Whether any search was told to stop.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    /// The best answer so far, and the nodes so far.
    pub fn glimpse(&self) -> (Option<Answer>, u64) {
        let best = self.best.as_ref().and_then(|best| best.lock().ok()?.clone());
        let reported = best.as_ref().map_or(0, |answer| answer.nodes);
        (best, self.nodes.load(Relaxed).max(reported))
    }
}

impl Control for Watch {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.store(nodes, Relaxed);
        let is_due = is_interrupted() || self.deadline.is_some_and(|end| Instant::now() >= end);
        if is_due {
            self.has_stopped.store(true, Relaxed);
        }
        is_due
    }

    fn report(&self, answer: &Answer) {
        if let Some(Ok(mut best)) = self.best.as_ref().map(Mutex::lock) {
            *best = Some(answer.clone());
        }
    }
}
