//! A cluster under a simulated clock: the real scheduler, and the real search on every worker.
//! A seed replays a run exactly.

mod hub;
mod machine;

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use deepmate_model::{Bound, Problem};
use deepmate_scheduler::{Conclusion, Exchange, Order, Report, Settings, TaskId, WorkerId};
use fastrand::Rng;

use self::{hub::Hub, machine::Machine};

/// The coordinator takes its messages in batches, this long after the first.
const BATCH_TIME: Duration = Duration::from_micros(250);
const TIME_TO_LEARN: Duration = Duration::from_nanos(40);

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub workers: usize,
    pub hash_mb: usize,
    /// Each way.
    pub latency: Duration,
    pub settings: Settings,
    pub shares_bounds: bool,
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
    /// Real time, spent in the scheduler.
    pub scheduling: Duration,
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

struct World {
    setup: Setup,
    now: Duration,
    events: BTreeMap<(Duration, u64), Event>,
    serial: u64,
    rng: Rng,
    machines: BTreeMap<WorkerId, Machine>,
    hub: Hub,
    has_batch_coming: bool,
}

/// Runs jobs, each a list of problems, to their end. They are numbered from 0.
pub fn simulate(jobs: &[Vec<Problem>], setup: Setup) -> Run {
    let mut world = World {
        setup,
        now: Duration::ZERO,
        events: BTreeMap::new(),
        serial: 0,
        rng: Rng::with_seed(setup.faults.map_or(0, |faults| faults.seed)),
        machines: BTreeMap::new(),
        hub: Hub::new(jobs, setup),
        has_batch_coming: false,
    };
    for _ in 0..setup.workers {
        // The workers are there before the jobs come.
        let id = world.add_machine();
        world.hub.receive(id, Up::Join(Vec::new()));
    }
    world.after(Duration::ZERO, Event::Tick);
    if let Some(faults) = setup.faults {
        for crash in 0..faults.crashes {
            let time = faults.crash_gap.mul_f64(crash as f64 + world.rng.f64());
            world.after(time, Event::Crash);
        }
    }
    while !world.hub.is_done() && world.now < setup.patience {
        let ((now, _), event) = world.events.pop_first().expect("there is always a next tick");
        world.now = now;
        world.handle(event);
    }
    Run { time: world.now, ..world.hub.run }
}

impl World {
    fn after(&mut self, delay: Duration, event: Event) {
        self.serial += 1;
        self.events.insert((self.now + delay, self.serial), event);
    }

    fn send(&mut self, event: Event) {
        let Setup { latency, faults, settings, .. } = self.setup;
        let Some(Faults { mishap, .. }) = faults else { return self.after(latency, event) };
        let copies = usize::from(self.rng.f64() >= mishap) + usize::from(self.rng.f64() < mishap);
        for _ in 0..copies {
            let scale = if self.rng.f64() < mishap { settings.lease } else { latency };
            let delay = scale.mul_f64(2.0 * self.rng.f64());
            self.after(delay, event.clone());
        }
    }

    fn add_machine(&mut self) -> WorkerId {
        let id = self.serial;
        self.machines.insert(id, Machine::new(id, self.setup.hash_mb, self.setup.faults.is_none()));
        self.after(Duration::ZERO, Event::Heartbeat(id));
        id
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Up(id, message) => {
                if let Some(reply) = self.hub.receive(id, message) {
                    self.send(Event::Down(id, reply));
                }
                if !std::mem::replace(&mut self.has_batch_coming, true) {
                    self.after(BATCH_TIME, Event::Batch);
                }
            }
            Event::Batch => {
                self.has_batch_coming = false;
                self.advance();
            }
            Event::Tick => {
                self.after(self.setup.settings.lease.min(Exchange::PERIOD * 8) / 4, Event::Tick);
                self.advance();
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

    fn advance(&mut self) {
        for (id, message) in self.hub.advance(self.now) {
            self.send(Event::Down(id, message));
        }
        if self.setup.faults.is_some() && self.rng.bool() {
            self.hub.save();
        }
    }

    fn crash(&mut self) {
        let victim = self.rng.choice(self.machines.keys().copied()).expect("there is a worker");
        match self.rng.u8(..3) {
            0 => self.hub.restart(self.now),
            1 => {
                self.machines.remove(&victim);
                self.add_machine();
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
                machine.desk.obey_all(orders, 1);
                if !machine.is_busy() {
                    self.step(machine);
                }
            }
            Event::Down(_, Down::Bounds(bounds)) => {
                machine.solver.learn(&bounds).expect("all workers' bounds are true");
                machine.debt += TIME_TO_LEARN * bounds.len() as u32;
                self.share(machine);
            }
            Event::Down(_, Down::Reset) => {
                machine
                    .desk
                    .replay()
                    .for_each(|report| self.send(Event::Up(id, Up::Report(report))));
                self.send(Event::Up(id, Up::Join(machine.desk.held())));
            }
            Event::Heartbeat(_) => {
                self.send(Event::Up(id, Up::Heartbeat(machine.desk.held())));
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
        let bounds = machine.solver.take_costly_bounds();
        if self.setup.shares_bounds && !bounds.is_empty() {
            self.send(Event::Up(machine.id, Up::Bounds(bounds)));
        }
    }

    fn step(&mut self, machine: &mut Machine) {
        if let Some(time) = machine.step() {
            self.hub.run.busy += time;
            self.after(time, Event::StepEnds(machine.id));
        }
    }
}
