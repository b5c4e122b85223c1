//! A simulated worker: the real queue and the real search, with a table of its own.

use std::{
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use cpu_time::ThreadTime;
use deepmate_model::{Distance, effort::NODES_PER_SECOND};
use deepmate_scheduler::{Assignment, Report, WorkerId};
use deepmate_search::{Control, STACK_BYTES};
use deepmate_worker::{Executor, Signal, TaskQueue};

/// Decoding a task and encoding its report.
const TASK_TIME: Duration = Duration::from_micros(30);
/// A paced search stops for the rest of the world after this much processor time. Much shorter
/// steps would measure how the simulated workers empty each other's caches.
const STEP_TIME: Duration = Duration::from_millis(2);
/// Reading the clock is a system call.
const NODES_PER_LOOK: u64 = 4096;

/// The processor time of a step, and the report if it was the last.
type Step = (Duration, Option<Report>);

/// Does a task in one step. A test may watch the machine meanwhile, or spoil the report.
pub type Execute<'a> = &'a mut dyn FnMut(&Machine, &Assignment, &Signal) -> Report;

struct Task {
    signal: Arc<Signal>,
    /// Known once the last step has run, and sent when that step's time is over.
    report: Option<Report>,
}

/// A thread that searches only while the simulation waits for it.
struct Pacer {
    go: mpsc::Sender<Option<(Assignment, Arc<Signal>)>>,
    steps: mpsc::Receiver<Step>,
}

pub struct Machine {
    pub id: WorkerId,
    /// From 0. A machine has the number of the one that it replaces.
    pub number: usize,
    pub executor: Arc<Executor>,
    pub queue: TaskQueue,
    pub frozen_until: Duration,
    pub last_share: Duration,
    /// Time that went into storing others' entries, and is added to the next step.
    pub debt: Duration,
    task: Option<Task>,
    pacer: Option<Pacer>,
}

impl Machine {
    /// A paced task takes the processor time that is measured. Any other runs in one step, cannot
    /// be interrupted, and takes a time that follows from its nodes.
    pub fn new(id: WorkerId, number: usize, hash_mb: usize, is_paced: bool) -> Machine {
        let mut executor = Executor::new(hash_mb, None).expect("there is memory for the table");
        if is_paced {
            // A worker pays for its table's pages once, and not in every job.
            executor.solver.warm_up();
        }
        let executor = Arc::new(executor);
        let pacer = is_paced.then(|| Pacer::start(executor.clone()));
        let (queue, frozen_until, last_share, debt, task) = Default::default();
        Machine { id, number, executor, queue, frozen_until, last_share, debt, task, pacer }
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// The report of the task whose last step has just ended.
    pub fn take_report(&mut self) -> Option<Report> {
        let task = self.task.take_if(|task| task.report.is_some())?;
        task.report.inspect(|report| self.queue.finish(&task.signal, report))
    }

    /// Runs the next step, if there is work, and returns how long it takes.
    pub fn step(&mut self, execute: Execute) -> Option<Duration> {
        let mut overhead = std::mem::take(&mut self.debt);
        let mut start = None;
        if self.task.is_none() {
            let (assignment, signal) = self.queue.start()?;
            self.task = Some(Task { signal: signal.clone(), report: None });
            start = Some((assignment, signal));
            overhead += TASK_TIME;
        }
        let (time, report) = if let Some(pacer) = &self.pacer {
            pacer.go.send(start).expect("the search does not panic");
            pacer.steps.recv().expect("the search does not panic")
        } else {
            let (task, signal) = start?;
            let report = execute(self, &task, &signal);
            (Duration::from_secs_f64(report.work() as f64 / NODES_PER_SECOND), Some(report))
        };
        self.task.as_mut()?.report = report;
        Some(overhead + time)
    }
}

impl Pacer {
    fn start(executor: Arc<Executor>) -> Pacer {
        let ((go, orders), (done, steps)) = (mpsc::channel(), mpsc::channel());
        let search = move || {
            let orders = Mutex::new(orders);
            let next = || orders.lock().ok()?.recv().ok();
            while let Some(Some::<(Assignment, Arc<Signal>)>((task, signal))) = next() {
                let wait = &|time| done.send((time, None)).is_ok() && next().is_some();
                let paced = Paced { signal: &signal, wait, step: Mutex::new((clock(), 0)) };
                let report = executor.execute(&task, &paced);
                let (start, _) = paced.step.into_inner().expect("one thread polls it");
                let _ = done.send((clock() - start, Some(report)));
            }
        };
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(search)
            .expect("there is room for a thread");
        Pacer { go, steps }
    }
}

fn clock() -> Duration {
    ThreadTime::now().as_duration()
}

struct Paced<'a> {
    signal: &'a Signal,
    /// Takes the time of a step. Returns false when the simulation is over.
    wait: &'a (dyn Fn(Duration) -> bool + Sync),
    /// When the step began, and the nodes at the last look at the clock.
    step: Mutex<(Duration, u64)>,
}

impl Control for Paced<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        let (start, looked_at) = &mut *self.step.lock().expect("one thread polls it");
        if nodes >= *looked_at + NODES_PER_LOOK {
            let time = clock() - *start;
            if time >= STEP_TIME {
                if !(self.wait)(time) {
                    return true;
                }
                *start = clock();
            }
            *looked_at = nodes;
        }
        self.signal.should_stop(nodes)
    }

    fn depth_cap(&self) -> Distance {
        self.signal.depth_cap()
    }
}
