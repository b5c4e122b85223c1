//! The search threads: each takes a task of its own, and all share one table.

use std::{
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use deepmate_scheduler::{Order, PositionId, Report};
use deepmate_search::STACK_BYTES;
use tokio::sync::mpsc;

use crate::{
    executor::{Executor, lock},
    queue::TaskQueue,
};

/// Old entries give way to a new position only after this much search, so that a file of easy
/// positions does not wear out the entries of a long job beside it.
const NODES_PER_AGE: u64 = 100_000_000;

pub(crate) struct Pool {
    /// Replaced only while the tasks are locked.
    executor: Mutex<Arc<Executor>>,
    threads: usize,
    tasks: Mutex<TaskQueue>,
    has_work: Condvar,
    /// The newest position so far, and the nodes since the table last aged.
    age: Mutex<(Option<PositionId>, u64)>,
    /// When the pool started, or last finished a task.
    last_work: Mutex<Instant>,
}

impl Pool {
    /// Starts the threads, which run for as long as the process does.
    pub fn start(
        executor: Executor,
        threads: usize,
    ) -> io::Result<(Arc<Pool>, mpsc::UnboundedReceiver<Report>)> {
        let (tasks, has_work, age) = Default::default();
        let executor = Mutex::new(with_pages(executor));
        let last_work = Mutex::new(Instant::now());
        let pool = Arc::new(Pool { executor, threads, tasks, has_work, age, last_work });
        let (sender, receiver) = mpsc::unbounded_channel();
        for _ in 0..threads {
            let (pool, sender) = (pool.clone(), sender.clone());
            thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
                // A worker that has lost a thread would hold its task for ever.
                let work = std::panic::AssertUnwindSafe(|| pool.work(&sender));
                std::panic::catch_unwind(work).unwrap_or_else(|_| std::process::abort());
            })?;
        }
        Ok((pool, receiver))
    }

    pub fn tasks(&self) -> MutexGuard<'_, TaskQueue> {
        lock(&self.tasks)
    }

    pub fn executor(&self) -> Arc<Executor> {
        lock(&self.executor).clone()
    }

    /// How long it has had no task.
    pub fn idle_time(&self) -> Duration {
        match self.tasks().is_empty() {
            true => lock(&self.last_work).elapsed(),
            false => Duration::ZERO,
        }
    }

    /// Goes on with other tables. No task that began before this is reported after it.
    pub fn replace(&self, executor: Executor) {
        let mut tasks = self.tasks();
        tasks.abandon();
        *lock(&self.executor) = with_pages(executor);
    }

    pub fn obey(&self, orders: Vec<Order>) {
        self.tasks().obey_all(orders, self.threads);
        self.has_work.notify_all();
    }

    fn work(&self, reports: &mpsc::UnboundedSender<Report>) {
        let mut tasks = self.tasks();
        loop {
            let Some((task, signal)) = tasks.start() else {
                tasks = self.has_work.wait(tasks).expect("a panic ends the process");
                continue;
            };
            let executor = self.executor();
            drop(tasks);
            let report = executor.execute(&task, &*signal);
            self.age_table(&report);
            *lock(&self.last_work) = Instant::now();
            tasks = self.tasks();
            tasks.finish(&signal, &report);
            if Arc::ptr_eq(&executor, &self.executor()) && reports.send(report).is_err() {
                return;
            }
        }
    }

    fn age_table(&self, report: &Report) {
        let (newest, nodes) = &mut *lock(&self.age);
        *nodes += report.nodes;
        if Some(report.id.position) > *newest {
            *newest = Some(report.id.position);
            if *nodes >= NODES_PER_AGE {
                *nodes = 0;
                self.executor().solver.age();
            }
        }
    }
}

/// Maps the tables' pages in the background, which on a virtual machine would take the first job
/// up to a second for each 256 MB.
fn with_pages(executor: Executor) -> Arc<Executor> {
    let executor = Arc::new(executor);
    let own = executor.clone();
    // Without that thread, the search maps them as it goes.
    let _ = thread::Builder::new().spawn(move || own.solver.map_pages());
    executor
}
