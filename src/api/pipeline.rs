//! Many small jobs on all cores, with their results in input order and in bounded memory.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
    thread::JoinHandle,
    time::{Duration, Instant},
};

use super::{
    Limits, Result,
    threads::{caught, no_thread, search_thread},
};

/// Jobs that are read ahead, for each thread,
const QUEUED_EACH: usize = 256;
/// and the results that may wait behind a slow one.
const MOST_WAITING: usize = 4096;
/// Results are taken in bunches, so that an easy job costs no wake-up; none waits longer than this.
const BUNCH_TIME: Duration = Duration::from_millis(2);

/// The input is read on the thread that takes the results.
pub(crate) struct Pipeline<I, J, R> {
    input: Option<I>,
    /// Their cancelling ends the input.
    limits: Limits,
    shared: Arc<Shared<J, R>>,
    threads: Vec<JoinHandle<()>>,
    ready: VecDeque<Result<R>>,
}

struct Shared<J, R> {
    state: Mutex<State<J, R>>,
    has_jobs: Condvar,
    has_results: Condvar,
    is_dropped: AtomicBool,
}

struct State<J, R> {
    jobs: VecDeque<J>,
    /// A place for each job that was started and whose result is not yet taken.
    results: VecDeque<Option<Result<R>>>,
    taken: usize,
    idle_threads: usize,
    /// The taker sleeps until the first result is there, and no more than this many jobs are left.
    wake_at: Option<usize>,
}

impl<J, R> State<J, R> {
    fn has_result(&self) -> bool {
        matches!(self.results.front(), Some(Some(_)))
    }
}

impl<J, R> Shared<J, R> {
    fn lock(&self) -> MutexGuard<'_, State<J, R>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, work: &impl Fn(J, &AtomicBool) -> Result<R>) {
        let mut state = self.lock();
        while !self.is_dropped.load(Relaxed) {
            let Some(job) = state.jobs.pop_front() else {
                state.idle_threads += 1;
                state = self.has_jobs.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle_threads -= 1;
                continue;
            };
            let index = state.taken + state.results.len();
            state.results.push_back(None);
            drop(state);
            let result = caught(|| work(job, &self.is_dropped)).flatten();
            state = self.lock();
            let place = index - state.taken;
            state.results[place] = Some(result);
            if state.has_result() && state.wake_at.is_some_and(|left| state.jobs.len() <= left) {
                state.wake_at = None;
                self.has_results.notify_one();
            }
        }
    }
}

impl<I: Iterator<Item = J>, J: Send + 'static, R: Send + 'static> Pipeline<I, J, R> {
    /// `work` is to return soon once its flag is set.
    pub fn new(
        input: I,
        threads: usize,
        limits: &Limits,
        work: impl Fn(J, &AtomicBool) -> Result<R> + Send + Sync + 'static,
    ) -> Result<Self> {
        let (jobs, results) = Default::default();
        let shared = Arc::new(Shared {
            state: Mutex::new(State { jobs, results, taken: 0, idle_threads: 0, wake_at: None }),
            has_jobs: Condvar::new(),
            has_results: Condvar::new(),
            is_dropped: AtomicBool::new(false),
        });
        let (work, mut handles) = (Arc::new(work), Vec::new());
        for _ in 0..threads {
            let (shared, work) = (Arc::clone(&shared), Arc::clone(&work));
            match search_thread().spawn(move || shared.run(&*work)) {
                Ok(handle) => handles.push(handle),
                Err(error) if handles.is_empty() => return Err(no_thread(error)),
                // A thread that the system refuses only leaves more for the others.
                Err(_) => break,
            }
        }
        let (input, limits) = (Some(input), limits.clone());
        Ok(Pipeline { input, limits, shared, threads: handles, ready: VecDeque::new() })
    }

    /// The next result, or `Pending` if it has not come within about `patience`.
    pub fn poll(&mut self, patience: Duration) -> Poll<Option<Result<R>>> {
        if let Some(result) = self.ready.pop_front() {
            return Poll::Ready(Some(result));
        }
        let start = Instant::now();
        let mut is_first_wait = true;
        loop {
            let has_room = self.feed();
            let mut state = self.shared.lock();
            if self.input.is_none() && state.jobs.is_empty() && state.results.is_empty() {
                return Poll::Ready(None);
            }
            if !has_room && !state.has_result() {
                let (wake_at, pause) = match std::mem::take(&mut is_first_wait) {
                    true => (state.jobs.len() / 2, BUNCH_TIME.min(patience)),
                    false => (usize::MAX, patience.saturating_sub(start.elapsed())),
                };
                state.wake_at = Some(wake_at);
                // Those behind a slow job may run out of work meanwhile.
                let woken = self.shared.has_results.wait_timeout(state, pause.min(5 * BUNCH_TIME));
                state = woken.unwrap_or_else(PoisonError::into_inner).0;
                state.wake_at = None;
            }
            while state.has_result() {
                self.ready.extend(state.results.pop_front().flatten());
                state.taken += 1;
            }
            match self.ready.pop_front() {
                Some(result) => return Poll::Ready(Some(result)),
                None if start.elapsed() >= patience => return Poll::Pending,
                None => {}
            }
        }
    }

    /// Reads ahead for a moment, so that slow input holds no result up. Returns whether there is
    /// room for more.
    fn feed(&mut self) -> bool {
        if self.limits.is_cancelled() {
            self.input = None;
        }
        let most_queued = QUEUED_EACH * self.threads.len();
        let start = Instant::now();
        let mut state = self.shared.lock();
        while let Some(input) = &mut self.input
            && state.jobs.len() < most_queued
            && state.results.len() < MOST_WAITING + most_queued
        {
            if start.elapsed() > BUNCH_TIME {
                return true;
            }
            drop(state);
            let job = input.next();
            state = self.shared.lock();
            match job {
                Some(job) => state.jobs.push_back(job),
                None => self.input = None,
            }
            if state.idle_threads >= state.jobs.len() {
                self.shared.has_jobs.notify_one();
            }
        }
        false
    }

    pub fn wait(&mut self) -> Option<Result<R>> {
        loop {
            if let Poll::Ready(result) = self.poll(Duration::MAX) {
                return result;
            }
        }
    }
}

impl<I, J, R> Drop for Pipeline<I, J, R> {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, Relaxed);
        // No thread is now between its look at the flag and its sleep.
        drop(self.shared.lock());
        self.shared.has_jobs.notify_all();
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[cfg(test)]
mod tests {
    use std::{cell::Cell, thread};

    use super::*;
    use crate::ErrorKind;

    #[test]
    fn results_keep_their_order_and_a_panic_costs_only_its_own() {
        let work = |job: u64, _: &AtomicBool| {
            thread::sleep(Duration::from_micros(if job.is_multiple_of(500) { 3000 } else { 0 }));
            assert_ne!(job, 77);
            Ok(job)
        };
        let mut pipeline = Pipeline::new(0..5000, 3, &Limits::none(), work).unwrap();
        for job in 0..5000 {
            let wanted = if job == 77 { Err(ErrorKind::Internal) } else { Ok(job) };
            assert_eq!(pipeline.wait().unwrap().map_err(|error| error.kind()), wanted);
        }
        assert!(pipeline.wait().is_none());
    }

    #[test]
    fn a_slow_job_bounds_the_reading_and_ends_with_the_pipeline() {
        let read = Cell::new(0);
        let work = |job: usize, is_dropped: &AtomicBool| {
            while job == 0 && !is_dropped.load(Relaxed) {
                thread::sleep(BUNCH_TIME);
            }
            Ok(())
        };
        let mut pipeline =
            Pipeline::new((0..).inspect(|&job| read.set(job)), 2, &Limits::none(), work).unwrap();
        while read.get() < MOST_WAITING {
            assert!(pipeline.poll(BUNCH_TIME).is_pending());
        }
        assert!(pipeline.poll(100 * BUNCH_TIME).is_pending());
        assert!(read.get() <= MOST_WAITING + 4 * QUEUED_EACH);
    }
}
