//! Running the searches of one slice side by side.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

use super::resources::STACK_BYTES;

/// Runs the first search on this thread. One that the system refuses a thread is left out, which
/// only leaves more for the others.
pub(super) fn side_by_side<T: Send>(searches: usize, run: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if searches == 1 {
        return vec![run(0)];
    }
    let running = AtomicUsize::new(0);
    let run = |index| {
        let found = {
            let _count = Running::new(&running);
            run(index)
        };
        wait_until(|| running.load(Relaxed) == 0);
        found
    };
    thread::scope(|scope| {
        let spawn = |index| {
            let (builder, run) = (thread::Builder::new().stack_size(STACK_BYTES), &run);
            builder.spawn_scoped(scope, move || run(index)).ok()
        };
        let helpers: Vec<_> = (1..searches).map_while(spawn).collect();
        let mut found = vec![run(0)];
        for helper in helpers {
            wait_until(|| helper.is_finished());
            found.push(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        found
    })
}

/// It does not sleep: a virtual machine's host takes an idle core away, and is slow to give it back.
/// The wait is short, since all searches stop when one does.
fn wait_until(is_over: impl Fn() -> bool) {
    while !is_over() {
        thread::yield_now();
    }
}

/// Counts a search until it returns or panics.
struct Running<'a>(&'a AtomicUsize);

impl Running<'_> {
    fn new(count: &AtomicUsize) -> Running<'_> {
        count.fetch_add(1, Relaxed);
        Running(count)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_the_order_of_the_searches() {
        assert_eq!(side_by_side(4, |index| index * index), [0, 1, 4, 9]);
    }

    #[test]
    #[should_panic(expected = "search 2")]
    fn a_panic_reaches_the_caller_and_keeps_no_thread_waiting() {
        side_by_side(4, |index| assert!(index != 2, "search {index}"));
    }
}
