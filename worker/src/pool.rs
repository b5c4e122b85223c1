//! The search threads: each takes a task of its own, and all share one table.

use std::{
    io,
    sync::{Arc, Condvar, Mutex, MutexGuard},
    thread,
};

use deepmate_scheduler::{Order, PositionId, Report};
use deepmate_search::{STACK_BYTES, Solver};
use tokio::sync::mpsc;

use crate::{desk::Desk, execute::execute};

/// Old entries give way to a new position only after this much search, so that a file of easy
/// positions does not wear out the entries of a long job beside it.
const NODES_PER_AGE: u64 = 100_000_000;

pub(crate) struct Pool {
    pub solver: Solver,
    threads: usize,
    desk: Mutex<Desk>,
    has_work: Condvar,
    /// The newest position so far, and the nodes since the table last aged.
    age: Mutex<(Option<PositionId>, u64)>,
}

impl Pool {
    /// Starts the threads, which run for as long as the process does.
    pub fn start(
        solver: Solver,
        threads: usize,
    ) -> io::Result<(Arc<Pool>, mpsc::UnboundedReceiver<Report>)> {
        let (desk, has_work, age) = Default::default();
        let pool = Arc::new(Pool { solver, threads, desk, has_work, age });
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

    pub fn desk(&self) -> MutexGuard<'_, Desk> {
        self.desk.lock().expect("a panic ends the process")
    }

    pub fn obey(&self, orders: Vec<Order>) {
        self.desk().obey_all(orders, self.threads);
        self.has_work.notify_all();
    }

    fn work(&self, reports: &mpsc::UnboundedSender<Report>) {
        let mut desk = self.desk();
        loop {
            let Some((task, signal)) = desk.start() else {
                desk = self.has_work.wait(desk).expect("a panic ends the process");
                continue;
            };
            drop(desk);
            let report = execute(&self.solver, &task, &*signal);
            self.age_table(&report);
            desk = self.desk();
            desk.finish(&signal, &report);
            if reports.send(report).is_err() {
                return;
            }
        }
    }

    fn age_table(&self, report: &Report) {
        let (newest, nodes) = &mut *self.age.lock().expect("a panic ends the process");
        *nodes += report.nodes;
        if Some(report.id.position) > *newest {
            *newest = Some(report.id.position);
            if *nodes >= NODES_PER_AGE {
                *nodes = 0;
                self.solver.age();
            }
        }
    }
}
