//! The simulated coordinator: the real scheduler and exchange, with a store in memory.

use std::{
    collections::BTreeMap,
    rc::Rc,
    time::{Duration, Instant},
};

use deepmate_model::Problem;
use deepmate_scheduler::{
    Exchange, JobRules, Order, PositionId, Progress, Scheduler, Submission, WorkerId,
};

use super::{Down, Run, Setup, Up};

pub(super) struct Hub {
    setup: Setup,
    scheduler: Scheduler,
    exchange: Exchange,
    /// The positions without a conclusion. Of a vertex's records the last counts.
    store: BTreeMap<PositionId, Submission>,
    pub run: Run,
}

impl Hub {
    pub fn new(jobs: &[Vec<Problem>], setup: Setup) -> Hub {
        let mut store = BTreeMap::new();
        for (job, problems) in (0..).zip(jobs) {
            for (index, problem) in (0..).zip(problems.iter().cloned()) {
                let submission = Submission { index, problem, progress: Progress::default() };
                store.insert(PositionId { job, index }, submission);
            }
        }
        let scheduler = resume(&store, setup, Duration::ZERO);
        Hub {
            setup,
            scheduler,
            exchange: Exchange::new(&setup.settings),
            store,
            run: Run::default(),
        }
    }

    pub fn is_done(&self) -> bool {
        self.store.is_empty()
    }

    /// Forgets all but the store.
    pub fn restart(&mut self, now: Duration) {
        self.run.restarts += 1;
        (self.scheduler, self.exchange) =
            (resume(&self.store, self.setup, now), Exchange::new(&self.setup.settings));
    }

    pub fn save(&mut self) {
        for (id, mut progress) in self.scheduler.take_progress() {
            let stored = &mut self.store.get_mut(&id).expect("it is still running").progress;
            stored.vertices.append(&mut progress.vertices);
            (stored.nodes, stored.elapsed) = (progress.nodes, progress.elapsed);
        }
    }

    pub fn receive(&mut self, id: WorkerId, message: Up) -> Option<Down> {
        let start = Instant::now();
        match message {
            Up::Join(held) => {
                self.scheduler.join(id, 1, 2 * self.setup.latency);
                self.scheduler.heartbeat(id, &held);
                return Some(Down::Bounds(self.exchange.archive().collect()));
            }
            Up::Heartbeat(_) if self.scheduler.workers().all(|worker| worker.id != id) => {
                return Some(Down::Reset);
            }
            Up::Heartbeat(held) => self.scheduler.heartbeat(id, &held),
            Up::Report(report) => self.scheduler.report(id, report),
            Up::Bounds(bounds) => self.exchange.offer(bounds),
        }
        self.run.scheduling += start.elapsed();
        None
    }

    pub fn advance(&mut self, now: Duration) -> Vec<(WorkerId, Down)> {
        let start = Instant::now();
        let effects = self.scheduler.advance(now);
        self.run.scheduling += start.elapsed();
        self.run.lost_tasks += effects.lost_tasks;
        for conclusion in effects.conclusions {
            self.store.remove(&conclusion.id).expect("a position concludes once");
            self.run.conclusions.push((now, conclusion));
        }
        let mut orders = BTreeMap::<_, Vec<_>>::new();
        for (id, order) in effects.orders {
            self.run.tasks += u64::from(matches!(order, Order::Assign(_)));
            orders.entry(id).or_default().push(order);
        }
        let mut messages = Vec::new();
        let bounds: Rc<[_]> = self.exchange.batch(now, self.setup.workers).into();
        if !bounds.is_empty() && self.setup.workers > 1 {
            self.run.bounds += bounds.len() as u64;
            messages.extend(self.scheduler.workers().map(|w| (w.id, Down::Bounds(bounds.clone()))));
        }
        messages.extend(orders.into_iter().map(|(id, orders)| (id, Down::Orders(orders))));
        messages
    }
}

fn resume(store: &BTreeMap<PositionId, Submission>, setup: Setup, now: Duration) -> Scheduler {
    let mut jobs = BTreeMap::<_, Vec<_>>::new();
    store.iter().for_each(|(id, position)| jobs.entry(id.job).or_default().push(position.clone()));
    let mut scheduler = Scheduler::new(setup.settings, now);
    for (job, positions) in jobs {
        scheduler.submit(job, JobRules { time: None, grace: Duration::ZERO }, positions);
    }
    scheduler
}
