//! A simulated worker: the real desk and the real search, with a table of its own.

use std::{
    sync::{Arc, Mutex, mpsc},
    thread,
    time::Duration,
};

use deepmate_model::{Distance, effort::NODES_PER_SECOND};
use deepmate_scheduler::{Assignment, Report, WorkerId};
use deepmate_search::{Control, STACK_BYTES, Solver};
use deepmate_worker::{Desk, Signal, execute};

/// Decoding a task, looking at its moves and encoding its report.
const TASK_TIME: Duration = Duration::from_micros(30);
/// A paced search stops for the rest of the world after this much work: a millisecond.
const STEP_WORK: u64 = 30_000;

enum Step {
    Paused(u64),
    Done(Report),
}

struct Task {
    signal: Arc<Signal>,
    node_cost: u64,
    nodes: u64,
    /// Known once the last step has run, and sent when that step's time is over.
    report: Option<Report>,
}

/// A thread that searches only while the simulation waits for it.
struct Pacer {
    go: mpsc::Sender<Option<(Assignment, Arc<Signal>)>>,
    steps: mpsc::Receiver<Step>,
}

pub(super) struct Machine {
    pub id: WorkerId,
    pub solver: Arc<Solver>,
    pub desk: Desk,
    pub frozen_until: Duration,
    pub last_share: Duration,
    /// Time that went into storing others' entries, and is added to the next step.
    pub debt: Duration,
    task: Option<Task>,
    pacer: Option<Pacer>,
}

impl Machine {
    /// Unless it `is_paced`, a task runs in one step and cannot be interrupted.
    pub fn new(id: WorkerId, hash_mb: usize, is_paced: bool) -> Machine {
        let solver = Arc::new(Solver::new(hash_mb, 1).expect("there is memory for the table"));
        let pacer = is_paced.then(|| Pacer::start(solver.clone()));
        let (desk, frozen_until, last_share, debt) = Default::default();
        Machine { id, solver, desk, frozen_until, last_share, debt, task: None, pacer }
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// The report of the task whose last step has just ended.
    pub fn take_report(&mut self) -> Option<Report> {
        let task = self.task.take_if(|task| task.report.is_some())?;
        task.report.inspect(|report| self.desk.finish(&task.signal, report))
    }

    /// Runs the next step, if there is work, and returns how long it takes.
    pub fn step(&mut self) -> Option<Duration> {
        let mut time = std::mem::take(&mut self.debt);
        let mut start = None;
        if self.task.is_none() {
            let (assignment, signal) = self.desk.start()?;
            let node_cost = assignment.id.kind.node_cost();
            self.task = Some(Task { signal: signal.clone(), node_cost, nodes: 0, report: None });
            start = Some((assignment, signal));
            time += TASK_TIME;
        }
        let step = match (&self.pacer, start) {
            (Some(pacer), start) => {
                pacer.go.send(start).expect("the search does not panic");
                pacer.steps.recv().expect("the search does not panic")
            }
            (None, start) => {
                start.map(|(task, signal)| Step::Done(execute(&self.solver, &task, &*signal)))?
            }
        };
        let task = self.task.as_mut()?;
        let nodes = match step {
            Step::Paused(nodes) => nodes,
            Step::Done(report) => task.report.insert(report).nodes,
        };
        let new = nodes.saturating_sub(std::mem::replace(&mut task.nodes, nodes));
        Some(time + Duration::from_secs_f64((new * task.node_cost) as f64 / NODES_PER_SECOND))
    }
}

impl Pacer {
    fn start(solver: Arc<Solver>) -> Pacer {
        let ((go, orders), (done, steps)) = (mpsc::channel(), mpsc::channel());
        let search = move || {
            let orders = Mutex::new(orders);
            let next = || orders.lock().ok()?.recv().ok();
            while let Some(Some::<(Assignment, Arc<Signal>)>((task, signal))) = next() {
                let wait = &|nodes| done.send(Step::Paused(nodes)).is_ok() && next().is_some();
                let step = STEP_WORK / task.id.kind.node_cost();
                let paced = Paced { signal: &signal, wait, step, next_pause: Mutex::new(step) };
                let _ = done.send(Step::Done(execute(&solver, &task, &paced)));
            }
        };
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(search)
            .expect("there is room for a thread");
        Pacer { go, steps }
    }
}

struct Paced<'a> {
    signal: &'a Signal,
    /// Returns false when the simulation is over.
    wait: &'a (dyn Fn(u64) -> bool + Sync),
    step: u64,
    next_pause: Mutex<u64>,
}

impl Control for Paced<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        let mut next_pause = self.next_pause.lock().expect("one thread polls it");
        if nodes >= *next_pause {
            if !(self.wait)(nodes) {
                return true;
            }
            *next_pause = nodes + self.step;
        }
        self.signal.should_stop(nodes)
    }

    fn depth_cap(&self) -> Distance {
        self.signal.depth_cap()
    }
}
