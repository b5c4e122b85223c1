//! A file on all cores: each lane takes a record, solves it, and writes whatever is next in order.
//! No result passes from one thread to another, so an easy position costs no wake-up.

use std::{
    collections::VecDeque,
    process::ExitCode,
    sync::{
        Arc, Condvar, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Context, Result};
use deepmate_formats::input::Record;
use deepmate_search::Solver;

use super::{case::Settings, output::Output, render::Done, source::Source, watch::is_interrupted};
use crate::api::threads::search_thread;

/// Lanes pause when this much waits behind a slow position.
const MOST_WAITING_BYTES: usize = 8 << 20;
const TICK: Duration = Duration::from_millis(50);

struct Batch {
    settings: Arc<Settings>,
    solver: Solver,
    is_drained: Arc<AtomicBool>,
    source: Mutex<Source>,
    order: Mutex<Order>,
    has_room: Condvar,
    has_ended: Condvar,
}

struct Order {
    output: Output,
    /// A place for each record that was taken and is not yet written.
    waiting: VecDeque<Option<Done>>,
    waiting_bytes: usize,
    written: usize,
    paused_lanes: usize,
    is_all_read: bool,
    unreadable: Option<anyhow::Error>,
    failure: Option<anyhow::Error>,
}

pub fn solve(settings: Arc<Settings>, source: Source, output: Output) -> Result<ExitCode> {
    let lanes = source.few.unwrap_or(usize::MAX).clamp(1, settings.args.threads());
    let batch = Arc::new(Batch {
        solver: settings.args.solver(lanes)?,
        settings,
        is_drained: source.is_drained.clone(),
        source: Mutex::new(source),
        order: Mutex::new(Order {
            output,
            waiting: VecDeque::new(),
            waiting_bytes: 0,
            written: 0,
            paused_lanes: 0,
            is_all_read: false,
            unreadable: None,
            failure: None,
        }),
        has_room: Condvar::new(),
        has_ended: Condvar::new(),
    });
    // Lanes are never joined: one may be waiting for stdin when Ctrl-C comes.
    let mut handles = Vec::new();
    for _ in 0..lanes {
        let batch = Arc::clone(&batch);
        match search_thread().spawn(move || batch.run_lane()) {
            Ok(handle) => handles.push(handle),
            Err(error) if handles.is_empty() => {
                return Err(error).context("cannot start the search");
            }
            Err(_) => break,
        }
    }
    let mut order = batch.order();
    while !(order.waiting.is_empty() && (order.is_all_read || is_interrupted())) {
        order.output.tick()?;
        order = batch.has_ended.wait_timeout(order, TICK).expect("no holder of this lock panics").0;
        if let Some(failure) = order.failure.take() {
            return Err(failure);
        }
        for handle in handles.extract_if(.., |handle| handle.is_finished()) {
            handle.join().ok().context("a search thread failed")?;
        }
    }
    order.output.is_incomplete |= !order.is_all_read;
    let status = order.failure.take().map_or_else(|| order.output.finish(&batch.settings), Err);
    order.unreadable.take().map_or(status, Err)
}

impl Batch {
    fn order(&self) -> MutexGuard<'_, Order> {
        self.order.lock().expect("no holder of this lock panics")
    }

    fn run_lane(&self) {
        while let Some((index, record)) = self.take() {
            let done = match self.settings.read(record) {
                Ok(case) => self.settings.solve(
                    &case,
                    &self.solver,
                    &self.settings.monitor().timed(case.time()),
                ),
                Err(done) => *done,
            };
            if !self.hand_in(index, done) {
                break;
            }
        }
        self.has_ended.notify_one();
    }

    fn take(&self) -> Option<(usize, Record)> {
        let mut source = self.source.lock().expect("no holder of this lock panics");
        let record = source.next();
        let mut order = self.order();
        match record {
            Some(Ok(_)) if is_interrupted() => return None,
            Some(Ok(record)) => {
                order.waiting.push_back(None);
                return Some((order.written + order.waiting.len() - 1, record));
            }
            Some(Err(error)) => order.unreadable = Some(error),
            None => {}
        }
        order.is_all_read |= !is_interrupted();
        None
    }

    /// Returns whether to go on.
    fn hand_in(&self, index: usize, done: Done) -> bool {
        let mut order = self.order();
        let place = index - order.written;
        order.waiting_bytes += weight(&done);
        order.waiting[place] = Some(done);
        while let Some(done) = order.waiting.front_mut().and_then(Option::take) {
            // After a failure the place stays empty, so nothing is written behind the gap.
            if let Err(failure) = order.output.accept(&done, &self.settings) {
                order.failure = Some(failure);
                return false;
            }
            order.waiting.pop_front();
            order.written += 1;
            order.waiting_bytes -= weight(&done);
        }
        if self.is_drained.load(Relaxed)
            && let Err(failure) = order.output.flush()
        {
            order.failure = Some(failure);
            return false;
        }
        if order.paused_lanes > 0 && order.waiting_bytes <= MOST_WAITING_BYTES {
            self.has_room.notify_all();
        }
        order.paused_lanes += 1;
        let is_full = |order: &mut Order| order.waiting_bytes > MOST_WAITING_BYTES;
        self.has_room
            .wait_while(order, is_full)
            .expect("no holder of this lock panics")
            .paused_lanes -= 1;
        true
    }
}

fn weight(done: &Done) -> usize {
    let messages = done.notes.iter().chain(&done.warnings).chain(&done.error);
    2 * size_of::<Done>() + done.bytes.capacity() + messages.map(String::capacity).sum::<usize>()
}
