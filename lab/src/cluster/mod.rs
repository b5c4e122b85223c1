//! A cluster under a simulated clock: the real scheduler, and the real search on every worker.
//! Without faults, the clock is charged the measured processor time of each search and of the
//! scheduler, and the coordinator's bandwidth. With faults it goes by nodes, and a seed replays a run.

mod coordinator;
mod machine;

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use deepmate_model::{Answer, Bound, Problem};
use deepmate_scheduler::{
    Conclusion, Exchange, Fault, Learned, Order, PositionId, Report, Settings, TaskId, TaskResult,
    Work, WorkerId,
};
use fastrand::Rng;

use self::coordinator::Coordinator;
pub use self::machine::{Execute, Machine};

/// The coordinator takes its messages in batches, this long after the first.
const BATCH_TIME: Duration = Duration::from_micros(250);
const TIME_TO_LEARN: Duration = Duration::from_nanos(40);
/// The coordinator's link, each way: 10 Gb/s.
const BYTES_PER_SECOND: f64 = 1.25e9;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub workers: usize,
    pub hash_mb: usize,
    /// Each way.
    pub latency: Duration,
    pub settings: Settings,
    /// The simulated time after which the run is given up.
    pub patience: Duration,
    /// With faults, a running task is not interrupted: its orders count as late.
    pub faults: Option<Faults>,
}

#[derive(Clone, Copy, Debug)]
pub struct Faults {
    pub seed: u64,
    /// The chance of each message to be lost, to come twice, and to be held up for a lease or two.
    pub mishap: f64,
    /// How often a worker dies, a worker freezes or the coordinator dies, and how far apart.
    pub crashes: usize,
    pub crash_gap: Duration,
}

#[derive(Debug, Default)]
pub struct Run {
    /// With their times; one for each problem unless patience ran out.
    pub conclusions: Vec<(Duration, Conclusion)>,
    pub time: Duration,
    /// The workers' time in tasks, added up.
    pub busy: Duration,
    pub tasks: u64,
    pub lost_tasks: u64,
    pub restarts: u64,
    pub bounds: u64,
    /// Without faults: what went through the coordinator's link, both ways.
    pub bytes: u64,
    /// Processor time, spent in the scheduler.
    pub scheduling: Duration,
    /// What clients were told on the way: each answer that differed from the one before, the
    /// conclusion's included.
    pub shown: BTreeMap<PositionId, Vec<Answer>>,
    /// The mates that were stored before their conclusions.
    pub mates: Vec<Conclusion>,
    pub faults: Vec<Fault>,
}

#[derive(Clone)]
enum Up {
    Join(Vec<TaskId>),
    Heartbeat(Vec<TaskId>),
    Report(Report),
    Bounds(Vec<Bound>),
}

#[derive(Clone)]
enum Down {
    Orders(Vec<Order>),
    Bounds(Rc<[Bound]>),
    /// The connection is gone, and the worker must join again.
    Reset,
}

impl Event {
    /// About what it takes on the wire.
    fn bytes(&self) -> usize {
        let learned = |it: &Learned| it.examples.len() + it.weights.len();
        let order = |order: &Order| match order {
            Order::Assign(task) if let Work::Root { learned: given, .. } = &task.work => {
                130 + learned(given)
            }
            Order::Assign(task) if let Work::Prove { long_proof: Some(proof), .. } = &task.work => {
                130 + learned(&proof.learned)
            }
            _ => 130,
        };
        50 + match self {
            Event::Up(_, Up::Bounds(bounds)) => 23 * bounds.len(),
            Event::Up(_, Up::Report(Report { result: TaskResult::Searched(it), .. })) => {
                400 + learned(&it.learned)
            }
            Event::Up(_, Up::Report(_)) => 400,
            Event::Down(_, Down::Bounds(bounds)) => 17 * bounds.len(),
            Event::Down(_, Down::Orders(orders)) => orders.iter().map(order).sum(),
            _ => 0,
        }
    }
}

#[derive(Clone)]
enum Event {
    Up(WorkerId, Up),
    Down(WorkerId, Down),
    StepEnds(WorkerId),
    Heartbeat(WorkerId),
    Batch,
    Tick,
    Crash,
}

struct World<'a> {
    setup: Setup,
    now: Duration,
    events: BTreeMap<(Duration, u64), Event>,
    serial: u64,
    rng: Rng,
    machines: BTreeMap<WorkerId, Machine>,
    coordinator: Coordinator,
    has_batch_coming: bool,
    execute: Execute<'a>,
    /// When the coordinator's thread is free again, and its links from and to the workers.
    busy_until: Duration,
    links_busy_until: [Duration; 2],
    /// Workers with lower numbers have tables from before a fault.
    first_believed: WorkerId,
}

/// Runs jobs, each a list of problems, to their end. They are numbered from 0.
pub fn simulate(jobs: &[Vec<Problem>], setup: Setup) -> Run {
    simulate_with(jobs, setup, &mut |machine, task, signal| machine.executor.execute(task, signal))
}

/// The same, where tasks under faults go through `execute`.
pub fn simulate_with(jobs: &[Vec<Problem>], setup: Setup, execute: Execute) -> Run {
    let mut world = World {
        setup,
        now: Duration::ZERO,
        events: BTreeMap::new(),
        serial: 0,
        rng: Rng::with_seed(setup.faults.map_or(0, |faults| faults.seed)),
        machines: BTreeMap::new(),
        coordinator: Coordinator::new(jobs, setup),
        has_batch_coming: false,
        execute,
        busy_until: Duration::ZERO,
        links_busy_until: Default::default(),
        first_believed: 0,
    };
    for number in 0..setup.workers {
        // The workers are there before the jobs come.
        let id = world.add_machine(number);
        world.coordinator.receive(id, Up::Join(Vec::new()));
    }
    world.after(Duration::ZERO, Event::Tick);
    if let Some(faults) = setup.faults {
        for crash in 0..faults.crashes {
            let time = faults.crash_gap.mul_f64(crash as f64 + world.rng.f64());
            world.after(time, Event::Crash);
        }
    }
    while !world.coordinator.is_done() && world.now < setup.patience {
        let ((now, _), event) = world.events.pop_first().expect("there is always a next tick");
        world.now = now;
        world.handle(event);
    }
    Run { time: world.now, ..world.coordinator.run }
}

impl World<'_> {
    fn after(&mut self, delay: Duration, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + delay, self.serial), event);
    }

    fn send(&mut self, event: Event) {
        let Setup { latency, faults, settings, .. } = self.setup;
        let Some(Faults { mishap, .. }) = faults else {
            self.coordinator.run.bytes += event.bytes() as u64;
            let is_down = matches!(event, Event::Down(..));
            let ready = if is_down { self.busy_until.max(self.now) } else { self.now };
            let link = &mut self.links_busy_until[usize::from(is_down)];
            *link =
                ready.max(*link) + Duration::from_secs_f64(event.bytes() as f64 / BYTES_PER_SECOND);
            let delay = *link - self.now + latency;
            return self.after(delay, event);
        };
        let copies = usize::from(self.rng.f64() >= mishap) + usize::from(self.rng.f64() < mishap);
        for _ in 0..copies {
            let scale = if self.rng.f64() < mishap { settings.lease } else { latency };
            let delay = scale.mul_f64(2.0 * self.rng.f64());
            self.after(delay, event.clone());
        }
    }

    fn add_machine(&mut self, number: usize) -> WorkerId {
        let id = self.serial;
        let is_paced = self.setup.faults.is_none();
        self.machines.insert(id, Machine::new(id, number, self.setup.hash_mb, is_paced));
        self.after(Duration::ZERO, Event::Heartbeat(id));
        id
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Up(id, _) if id < self.first_believed => {}
            Event::Up(id, message) => {
                if let Some(reply) = self.coordinator.receive(id, message) {
                    self.send(Event::Down(id, reply));
                }
                self.call_for_batch();
            }
            Event::Batch => {
                self.has_batch_coming = false;
                self.advance();
            }
            Event::Tick => {
                self.after(self.setup.settings.lease.min(Exchange::PERIOD * 8) / 4, Event::Tick);
                self.call_for_batch();
            }
            Event::Crash => self.crash(),
            Event::Down(id, _) | Event::StepEnds(id) | Event::Heartbeat(id) => {
                let Some(mut machine) = self.machines.remove(&id) else { return };
                if machine.frozen_until > self.now {
                    self.after(machine.frozen_until - self.now, event);
                } else {
                    self.handle_on(&mut machine, event);
                }
                self.machines.insert(id, machine);
            }
        }
    }

    fn call_for_batch(&mut self) {
        self.charge_coordinator();
        if !std::mem::replace(&mut self.has_batch_coming, true) {
            self.after(BATCH_TIME.max(self.busy_until - self.now), Event::Batch);
        }
    }

    fn charge_coordinator(&mut self) {
        let debt = std::mem::take(&mut self.coordinator.debt);
        let debt = if self.setup.faults.is_some() { Duration::ZERO } else { debt };
        self.busy_until = self.busy_until.max(self.now) + debt;
    }

    /// After a fault the workers come back with empty tables, but for those who were named.
    fn replace_machines(&mut self) {
        self.first_believed = self.serial;
        for (id, old) in std::mem::take(&mut self.machines) {
            if !self.coordinator.run.faults.iter().any(|fault| fault.workers.contains(&id)) {
                self.add_machine(old.number);
            }
        }
    }

    fn advance(&mut self) {
        let faults = self.coordinator.run.faults.len();
        let messages = self.coordinator.advance(self.now);
        self.charge_coordinator();
        messages.into_iter().for_each(|(id, message)| self.send(Event::Down(id, message)));
        if self.coordinator.run.faults.len() > faults {
            self.replace_machines();
        }
        if self.setup.faults.is_some() && self.rng.bool() {
            self.coordinator.save();
        }
    }

    fn crash(&mut self) {
        let victim = self.rng.choice(self.machines.keys().copied()).expect("there is a worker");
        match self.rng.u8(..3) {
            0 => self.coordinator.restart(self.now),
            1 => {
                let dead = self.machines.remove(&victim).expect("it was chosen among them");
                self.add_machine(dead.number);
            }
            _ => {
                let until = self.now + self.setup.settings.lease.mul_f64(3.0 * self.rng.f64());
                self.machines.entry(victim).and_modify(|machine| machine.frozen_until = until);
            }
        }
    }

    fn handle_on(&mut self, machine: &mut Machine, event: Event) {
        let id = machine.id;
        match event {
            Event::Down(_, Down::Orders(orders)) => {
                machine.queue.obey_all(orders, 1);
                if !machine.is_busy() {
                    self.step(machine);
                }
            }
            Event::Down(_, Down::Bounds(bounds)) => {
                machine.executor.solver.learn(&bounds).expect("all workers' bounds are true");
                machine.debt += TIME_TO_LEARN * bounds.len() as u32;
                self.share(machine);
            }
            Event::Down(_, Down::Reset) => {
                machine
                    .queue
                    .replay()
                    .for_each(|report| self.send(Event::Up(id, Up::Report(report))));
                self.send(Event::Up(id, Up::Join(machine.queue.held())));
            }
            Event::Heartbeat(_) => {
                self.send(Event::Up(id, Up::Heartbeat(machine.queue.held())));
                self.after(self.setup.settings.lease / 5, event);
            }
            _ => {
                let report = machine.take_report();
                if report.is_some() || self.now >= machine.last_share + Exchange::OFFER_PERIOD {
                    self.share(machine);
                }
                report.into_iter().for_each(|report| self.send(Event::Up(id, Up::Report(report))));
                self.step(machine);
            }
        }
    }

    fn share(&mut self, machine: &mut Machine) {
        machine.last_share = self.now;
        let bounds = machine.executor.solver.take_costly_bounds();
        if !bounds.is_empty() {
            self.send(Event::Up(machine.id, Up::Bounds(bounds)));
        }
    }

    fn step(&mut self, machine: &mut Machine) {
        if let Some(time) = machine.step(self.execute) {
            self.coordinator.run.busy += time;
            self.after(time, Event::StepEnds(machine.id));
        }
    }
}
