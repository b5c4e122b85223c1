//! How a build reports to its caller, and how it ends early.

use std::{
    io,
    ops::{ControlFlow, Range},
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::material::Material;

#[derive(Clone, Copy, Debug)]
pub struct BuildProgress {
    /// The table in hand.
    pub material: Material,
    /// An estimate of how much of the whole call is done, from 0 to 1.
    pub share: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("the build was stopped")]
    Stopped,
    #[error("cannot get the memory to build {0}")]
    Memory(Material, #[source] io::Error),
    #[error("cannot start the threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("the table {0} cannot be read back")]
    Unreadable(Material),
}

pub(crate) type Callback<'a> = &'a (dyn Fn(BuildProgress) -> ControlFlow<()> + Sync);

/// Adds up the work done on one table, and polls the caller from any thread.
pub(crate) struct Meter<'a> {
    callback: Callback<'a>,
    material: Material,
    /// This table's part of the whole call.
    span: Range<f64>,
    done: AtomicU64,
    stopped: AtomicBool,
}

const WHOLE: f64 = (1u64 << 48) as f64;

impl<'a> Meter<'a> {
    pub fn new(callback: Callback<'a>, material: Material, span: Range<f64>) -> Meter<'a> {
        Meter { callback, material, span, done: 0.into(), stopped: false.into() }
    }

    /// Counts a share of the table as done.
    pub fn advance(&self, share: f64) {
        self.done.fetch_add((share * WHOLE) as u64, Relaxed);
    }

    pub fn poll(&self) -> Result<(), BuildError> {
        let done = (self.done.load(Relaxed) as f64 / WHOLE).min(1.0);
        let share = self.span.start + done * (self.span.end - self.span.start);
        let progress = BuildProgress { material: self.material, share };
        if self.stopped.load(Relaxed) || (self.callback)(progress).is_break() {
            self.stopped.store(true, Relaxed);
            return Err(BuildError::Stopped);
        }
        Ok(())
    }
}
