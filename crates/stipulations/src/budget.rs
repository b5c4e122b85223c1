//! The node count that all threads share, and the caller's say on when to stop.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use deepmate_model::Control;

/// A search was cut short, and its unfinished part says nothing.
#[derive(Clone, Copy, Debug)]
pub struct Stopped;

pub struct Budget<'a> {
    pub control: &'a dyn Control,
    nodes: AtomicU64,
    has_stopped: AtomicBool,
    /// The node count at which a search that is only an attempt gives up.
    cap: AtomicU64,
}

impl<'a> Budget<'a> {
    pub fn new(control: &'a dyn Control) -> Budget<'a> {
        Budget { control, nodes: 0.into(), has_stopped: false.into(), cap: u64::MAX.into() }
    }

    pub fn nodes(&self) -> u64 {
        self.nodes.load(Relaxed)
    }

    /// Runs work that is stopped after about so many nodes. Returns what it gives, and its nodes.
    pub fn attempt<T>(&self, nodes: u64, work: impl FnOnce() -> T) -> (T, u64) {
        let start = self.nodes();
        self.cap.store(start.saturating_add(nodes), Relaxed);
        let found = work();
        self.cap.store(u64::MAX, Relaxed);
        (found, self.nodes() - start)
    }

    /// Whether the caller has stopped the search.
    pub fn is_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }
}

/// One thread's count of nodes, handed in now and then. Its alignment keeps the searchers that
/// hold one out of each other's cache lines.
#[repr(align(128))]
pub struct Meter<'a> {
    budget: &'a Budget<'a>,
    nodes: u64,
}

impl<'a> Meter<'a> {
    const NODES_PER_POLL: u64 = 2048;

    pub fn new(budget: &'a Budget<'a>) -> Meter<'a> {
        Meter { budget, nodes: 0 }
    }

    #[inline(always)]
    pub fn count(&mut self, nodes: usize) {
        self.nodes += nodes as u64;
    }

    #[inline(always)]
    pub fn poll(&mut self) -> Result<(), Stopped> {
        if self.nodes < Self::NODES_PER_POLL { Ok(()) } else { self.hand_in() }
    }

    /// Counts, and then polls.
    #[inline(always)]
    pub fn spend(&mut self, nodes: usize) -> Result<(), Stopped> {
        self.count(nodes);
        self.poll()
    }

    #[cold]
    fn hand_in(&mut self) -> Result<(), Stopped> {
        let Budget { control, nodes, has_stopped, cap } = self.budget;
        let total = nodes.fetch_add(self.nodes, Relaxed) + std::mem::take(&mut self.nodes);
        if has_stopped.load(Relaxed) || control.should_stop(total) {
            has_stopped.store(true, Relaxed);
            return Err(Stopped);
        }
        if total < cap.load(Relaxed) { Ok(()) } else { Err(Stopped) }
    }
}

impl Drop for Meter<'_> {
    fn drop(&mut self) {
        self.budget.nodes.fetch_add(self.nodes, Relaxed);
    }
}

/// Runs `work` once for each worker, each on a thread of its own.
pub fn on_threads<W: Send>(workers: &mut [W], work: impl Fn(usize, &mut W) + Sync) {
    let Some((first, others)) = workers.split_first_mut() else { return };
    std::thread::scope(|scope| {
        let work = &work;
        for (index, worker) in others.iter_mut().enumerate() {
            // The work is drawn from a queue, so a thread that the system refuses is not missed.
            let thread = std::thread::Builder::new().stack_size(8 << 20);
            drop(thread.spawn_scoped(scope, move || work(index + 1, worker)));
        }
        work(0, first);
    });
}
