//! Many small jobs on many threads, with their results in input order and in bounded memory.
//!
//! Each thread, a lane, takes a job from the input, works on it, and delivers whatever is next in
//! order. No result passes from one thread to another, so an easy job costs no wake-up.

mod stream;

use std::{
    collections::VecDeque,
    ops::ControlFlow,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

pub(crate) use stream::Stream;

use crate::{
    error::Result,
    threads::{no_thread, search_thread},
};

/// Lanes pause when results of this weight wait behind a slow job. A small result weighs 1.
const MOST_WAITING: usize = 8192;

/// What is to be done with a result once all before it are delivered.
pub(crate) type Delivery = Box<dyn FnOnce() -> ControlFlow<()> + Send>;

/// Dropping it stops the work.
pub(crate) struct Pipeline<J, R> {
    lanes: Arc<Lanes<J, R>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    /// No more jobs than this are at hand before the first result is delivered.
    pub most_at_once: usize,
}

/// What the lanes share.
pub(crate) struct Lanes<J, R> {
    input: Mutex<Box<dyn Iterator<Item = J> + Send>>,
    finish: Box<dyn Fn(R) -> Delivery + Send + Sync>,
    order: Mutex<Order>,
    has_room: Condvar,
    has_ended: Condvar,
    /// No more is taken or delivered, and the work is to end soon.
    pub is_closed: AtomicBool,
}

#[derive(Default)]
struct Order {
    /// A place for each job that was taken and is not yet delivered, with its result's weight.
    waiting: VecDeque<Option<(Delivery, usize)>>,
    weight: usize,
    delivered: usize,
    running: usize,
    paused: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<J, R> Lanes<J, R> {
    /// The next job, with its number.
    pub fn take(&self) -> Option<(usize, J)> {
        let mut input = lock(&self.input);
        let job = (!self.is_closed.load(Relaxed)).then(|| input.next())??;
        let mut order = lock(&self.order);
        order.waiting.push_back(None);
        Some((order.delivered + order.waiting.len() - 1, job))
    }

    pub fn give(&self, number: usize, result: R, weight: usize) {
        let delivery = (self.finish)(result);
        let mut order = lock(&self.order);
        let place = number - order.delivered;
        order.waiting[place] = Some((delivery, weight));
        order.weight += weight;
        while let Some((deliver, weight)) = order.waiting.front_mut().and_then(Option::take) {
            if self.is_closed.load(Relaxed) || deliver().is_break() {
                drop(order);
                return self.close();
            }
            order.waiting.pop_front();
            (order.delivered, order.weight) = (order.delivered + 1, order.weight - weight);
        }
        if order.paused > 0 && order.weight <= MOST_WAITING {
            self.has_room.notify_all();
        }
        order.paused += 1;
        let is_full =
            |order: &mut Order| order.weight > MOST_WAITING && !self.is_closed.load(Relaxed);
        self.has_room.wait_while(order, is_full).unwrap_or_else(PoisonError::into_inner).paused -=
            1;
    }

    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        // No thread is now between its look at the flag and its sleep.
        drop(lock(&self.order));
        self.has_room.notify_all();
        self.has_ended.notify_all();
    }
}

/// A lane has ended. One that panics leaves a gap, which nothing may be delivered behind.
fn end_lane<J, R>(lanes: Arc<Lanes<J, R>>) {
    if thread::panicking() {
        lanes.close();
    }
    lock(&lanes.order).running -= 1;
    lanes.has_ended.notify_all();
}

impl<J: 'static, R: 'static> Pipeline<J, R> {
    /// `finish` is called on the lane that has a result.
    pub fn new(
        input: impl Iterator<Item = J> + Send + 'static,
        most_at_once: usize,
        finish: impl Fn(R) -> Delivery + Send + Sync + 'static,
    ) -> Pipeline<J, R> {
        let (input, finish) = (Mutex::new(Box::new(input.fuse()) as _), Box::new(finish));
        let (order, has_room, has_ended, is_closed, threads) = Default::default();
        let lanes = Arc::new(Lanes { input, finish, order, has_room, has_ended, is_closed });
        Pipeline { lanes, threads, most_at_once }
    }

    /// Starts lanes. Each is to take jobs and give their results until there are no more.
    pub fn start(
        &self,
        count: usize,
        lane: impl Fn(&Lanes<J, R>) + Send + Sync + 'static,
    ) -> Result<()> {
        let (lane, mut threads) = (Arc::new(lane), lock(&self.threads));
        for _ in 0..count {
            lock(&self.lanes.order).running += 1;
            let (running, lane) = (scopeguard::guard(self.lanes.clone(), end_lane), lane.clone());
            match search_thread().spawn(move || lane(&running)) {
                Ok(thread) => threads.push(thread),
                Err(error) if threads.is_empty() => return Err(no_thread(error)),
                // A thread that the system refuses only leaves more for the others.
                Err(_) => break,
            }
        }
        Ok(())
    }
}

impl<J, R> Pipeline<J, R> {
    /// Waits up to `patience` for the end of all lanes, or for its closing. Returns whether that came.
    pub fn wait(&self, patience: Duration) -> bool {
        let goes_on = |order: &mut Order| order.running > 0 && !self.lanes.is_closed.load(Relaxed);
        let woken =
            self.lanes.has_ended.wait_timeout_while(lock(&self.lanes.order), patience, goes_on);
        !woken.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// Whether every job that was taken is delivered.
    pub fn is_idle(&self) -> bool {
        lock(&self.lanes.order).waiting.is_empty()
    }

    /// Stops the work, and waits for the lanes. Their input must not keep them.
    fn join(&self) {
        self.lanes.close();
        lock(&self.threads).drain(..).for_each(|thread| drop(thread.join()));
    }
}

impl<J, R> Drop for Pipeline<J, R> {
    fn drop(&mut self) {
        self.lanes.close();
    }
}
