//! A pipeline as an iterator: its input is read on the thread that takes its results.

use std::{
    ops::ControlFlow,
    sync::{
        Arc,
        mpsc::{self, Receiver, Sender},
    },
    task::Poll,
    thread,
    time::{Duration, Instant},
};

use super::Pipeline;
use crate::{limits::Limits, threads::TICK};

/// The input is read for this long at a time, so that a slow one holds no result up.
const READING_TIME: Duration = Duration::from_millis(2);
/// With more jobs than this under way, results are taken in bunches, at this interval.
const MANY: usize = 256;
const BUNCH_TIME: Duration = Duration::from_millis(1);

/// Dropping it ends its lanes.
pub(crate) struct Stream<I, J, R> {
    /// With the way to the lanes. `None` once it has ended.
    input: Option<(I, Sender<J>)>,
    /// Their cancelling ends the input.
    limits: Limits,
    results: Receiver<R>,
    /// The jobs that were read and whose results are not taken, and how many there may be.
    open: usize,
    most_open: usize,
    pub pipeline: Arc<Pipeline<J, R>>,
}

impl<I: Iterator<Item: Into<J>>, J: Send + 'static, R: Send + 'static> Stream<I, J, R> {
    /// The pipeline's lanes are still to be started.
    pub fn new(input: I, most_open: usize, limits: &Limits) -> Stream<I, J, R> {
        let ((to_lanes, jobs), (to_reader, results)) = (mpsc::channel(), mpsc::channel());
        let most_at_once = input.size_hint().1.unwrap_or(usize::MAX).min(most_open);
        let pipeline = Pipeline::new(jobs.into_iter(), most_at_once, move |result| {
            let to_reader = to_reader.clone();
            Box::new(move || {
                to_reader.send(result).map_or(ControlFlow::Break(()), ControlFlow::Continue)
            })
        });
        let (input, pipeline) = (Some((input, to_lanes)), pipeline.into());
        Stream { input, limits: limits.clone(), results, open: 0, most_open, pipeline }
    }

    /// The next result, or `Pending` if it has not come within about `patience`.
    pub fn poll(&mut self, patience: Duration) -> Poll<Option<R>> {
        let (mut start, mut result) = (None, self.results.try_recv().ok());
        while result.is_none() {
            let start = *start.get_or_insert_with(Instant::now);
            let has_room = self.feed();
            if self.open == 0 && self.input.is_none() || self.pipeline.wait(Duration::ZERO) {
                result = self.results.try_recv().ok();
                break;
            } else if !has_room && self.open > MANY {
                thread::sleep(BUNCH_TIME.min(patience));
            }
            let left = patience.saturating_sub(start.elapsed());
            let wait = if has_room { Duration::ZERO } else { left.min(TICK) };
            result = self.results.recv_timeout(wait).ok();
            if result.is_none() && left.is_zero() {
                return Poll::Pending;
            }
        }
        self.open -= usize::from(result.is_some());
        if self.open == self.most_open / 2 {
            self.feed();
        }
        Poll::Ready(result)
    }

    /// Reads ahead for a moment. Returns whether there is room for more.
    fn feed(&mut self) -> bool {
        self.input.take_if(|_| self.limits.is_cancelled());
        let start = Instant::now();
        while let Some((input, to_lanes)) =
            self.input.as_mut().filter(|_| self.open < self.most_open)
        {
            if start.elapsed() > READING_TIME {
                return true;
            }
            match input.next().map(|job| to_lanes.send(job.into())) {
                Some(_) => self.open += 1,
                None => self.input = None,
            }
        }
        false
    }

    pub fn wait(&mut self) -> Option<R> {
        loop {
            if let Poll::Ready(result) = self.poll(Duration::MAX) {
                return result;
            }
        }
    }
}

impl<I, J, R> Drop for Stream<I, J, R> {
    fn drop(&mut self) {
        self.input = None;
        self.pipeline.join();
    }
}

#[cfg(test)]
mod tests {
    use std::{
        cell::Cell,
        sync::atomic::{AtomicBool, Ordering::Relaxed},
    };

    use super::*;

    fn stream<I: Iterator<Item = usize>>(
        input: I,
        lanes: usize,
        work: fn(usize, &AtomicBool),
    ) -> Stream<I, usize, usize> {
        let stream = Stream::new(input, 1000, &Limits::none());
        let started = stream.pipeline.start(lanes, move |lanes| {
            while let Some((number, job)) = lanes.take() {
                work(job, &lanes.is_closed);
                lanes.give(number, job, 1);
            }
        });
        started.map(|()| stream).unwrap()
    }

    #[test]
    fn results_keep_their_order() {
        let work =
            |job: usize, _: &_| thread::sleep(3 * BUNCH_TIME * job.is_multiple_of(500).into());
        let mut stream = stream(0..5000, 3, work);
        assert!(std::iter::from_fn(|| stream.wait()).eq(0..5000));
    }

    #[test]
    fn nothing_is_delivered_behind_a_lane_that_has_panicked() {
        let mut stream = stream(0..5000, 1, |job, _| assert_ne!(job, 77));
        assert!(std::iter::from_fn(|| stream.wait()).eq(0..77));
    }

    #[test]
    fn a_slow_job_bounds_the_reading_and_ends_with_the_stream() {
        let read = Cell::new(0);
        let mut stream = stream((0..).inspect(|&job| read.set(job + 1)), 2, |job, is_closed| {
            while job == 0 && !is_closed.load(Relaxed) {
                thread::sleep(BUNCH_TIME);
            }
        });
        assert!(stream.poll(200 * BUNCH_TIME).is_pending());
        assert_eq!(read.get(), 1000);
    }
}
