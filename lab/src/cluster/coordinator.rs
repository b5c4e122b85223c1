//! The simulated coordinator: the real scheduler and exchange, with a store in memory.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use cpu_time::ThreadTime;
use deepmate_model::{Answer, Problem};
use deepmate_scheduler::{
    Background, Conclusion, Evidence, Exchange, JobRules, Order, PositionId, ProofState, Scheduler,
    SearchState, StoredMate, Submission, WorkerId,
};

use super::{Down, Record, Run, Setup, Up};

/// What a real coordinator spends on a report or an order beside the scheduler: gRPC and the store.
const MESSAGE_TIME: Duration = Duration::from_micros(35);

struct Stored {
    /// Of a vertex's records the last counts.
    submission: Submission,
    background: Background,
    /// Of the background's mate.
    evidence: Evidence,
}

pub(super) struct Coordinator {
    setup: Setup,
    recheck_one_in: u32,
    scheduler: Scheduler,
    exchange: Exchange,
    /// The positions without a conclusion.
    store: BTreeMap<PositionId, Stored>,
    unsaved_mates: Vec<Conclusion>,
    /// Processor time that the simulated clock has not been charged yet.
    pub debt: Duration,
    pub run: Run,
    pub record: Record,
}

impl Coordinator {
    pub fn new(jobs: &[Vec<Problem>], setup: Setup, recheck_one_in: u32) -> Coordinator {
        let mut store = BTreeMap::new();
        for (job, problems) in (0..).zip(jobs) {
            for (index, problem) in (0..).zip(problems.iter().cloned()) {
                let submission = Submission { index, problem, progress: SearchState::default() };
                let (background, evidence) = (Background::default(), Evidence::NotNeeded);
                store
                    .insert(PositionId { job, index }, Stored { submission, background, evidence });
            }
        }
        let (unsaved_mates, debt, run, record) = Default::default();
        let (scheduler, exchange) =
            (Scheduler::new(setup.settings, Duration::ZERO), Exchange::new(&setup.settings));
        let mut coordinator = Coordinator {
            setup,
            recheck_one_in,
            scheduler,
            exchange,
            store,
            unsaved_mates,
            debt,
            run,
            record,
        };
        coordinator.resume();
        coordinator
    }

    pub fn is_done(&self) -> bool {
        self.store.is_empty()
    }

    /// Forgets all but the store.
    pub fn restart(&mut self, now: Duration) {
        self.run.restarts += 1;
        self.scheduler = Scheduler::new(self.setup.settings, now);
        self.exchange.forget();
        self.unsaved_mates.clear();
        self.resume();
        self.show();
    }

    fn resume(&mut self) {
        self.scheduler.recheck_one_in(self.recheck_one_in);
        for (id, Stored { submission, background, .. }) in &self.store {
            let rules = JobRules { time: None, grace: Duration::ZERO };
            self.scheduler.add(id.job, rules, vec![(submission.clone(), background.clone())]);
        }
    }

    pub fn save(&mut self) {
        for (id, mut progress) in self.scheduler.take_progress() {
            let stored = &mut self.store.get_mut(&id).expect("it is still running").submission;
            stored.progress.vertices.append(&mut progress.vertices);
            (stored.progress.nodes, stored.progress.elapsed) = (progress.nodes, progress.elapsed);
        }
        for mate in std::mem::take(&mut self.unsaved_mates) {
            let Some(stored) = self.store.get_mut(&mate.id) else { continue };
            let (answer, evidence) = mate.outcome.clone().expect("a mate is no error");
            let announced = StoredMate { answer, proof: ProofState::Checked };
            self.scheduler.announce(mate.id, &announced);
            (stored.background.mate, stored.evidence) = (Some(announced), evidence);
            self.record.mates.push(mate);
        }
        self.show();
    }

    /// Notes what a client would see now.
    fn show(&mut self) {
        let mut jobs: Vec<_> = self.store.keys().map(|id| id.job).collect();
        jobs.dedup();
        for job in jobs {
            for view in self.scheduler.positions(job) {
                self.record.note(PositionId { job, index: view.index }, view.answer);
            }
        }
    }

    pub fn receive(&mut self, id: WorkerId, message: Up) -> Option<Down> {
        match message {
            Up::Join(held) => {
                self.scheduler.join(id, 1, 2 * self.setup.latency);
                self.scheduler.heartbeat(id, &held);
                return Some(Down::Bounds(self.exchange.archive().collect()));
            }
            Up::Heartbeat(_) if self.scheduler.workers().all(|worker| worker.id != id) => {
                return Some(Down::Reset);
            }
            Up::Heartbeat(held) => self.charged(|scheduler| scheduler.heartbeat(id, &held)),
            Up::Report(report) => {
                self.debt += MESSAGE_TIME;
                self.charged(|scheduler| scheduler.report(id, report));
            }
            Up::Bounds(bounds) => self.exchange.offer(bounds),
        }
        None
    }

    pub fn advance(&mut self, now: Duration) -> Vec<(WorkerId, Down)> {
        let effects = self.charged(|scheduler| scheduler.advance(now));
        self.run.lost_tasks += effects.lost_tasks;
        for fault in self.scheduler.take_faults() {
            self.exchange.forget();
            self.record.faults.push(fault);
        }
        self.unsaved_mates.extend(self.scheduler.take_mates());
        for mut conclusion in effects.conclusions {
            let stored = self.store.remove(&conclusion.id).expect("a position concludes once");
            if let Ok((answer, evidence)) = &mut conclusion.outcome {
                let has_its_length = |mate: StoredMate| mate.answer.mate() == answer.mate();
                if matches!(evidence, Evidence::NotInTime)
                    && stored.background.mate.is_some_and(has_its_length)
                {
                    *evidence = stored.evidence;
                }
                self.record.note(conclusion.id, answer.clone());
            }
            self.run.conclusions.push((now, conclusion));
        }
        let mut orders = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for (id, order) in effects.orders {
            let (orders, surveys) = orders.entry(id).or_default();
            if let Order::Assign(task) = &order {
                surveys.extend(self.scheduler.survey_details(id, task).map(|it| (task.id, it)));
                (self.run.tasks, self.debt) = (self.run.tasks + 1, self.debt + MESSAGE_TIME);
            }
            orders.push(order);
        }
        let mut messages = Vec::from_iter(
            orders.into_iter().map(|(id, (all, surveys))| (id, Down::Orders(all, surveys))),
        );
        let bounds: Rc<[_]> = self.exchange.batch(now, self.setup.workers).into();
        if !bounds.is_empty() && self.setup.workers > 1 {
            self.run.bounds += bounds.len() as u64;
            messages.extend(self.scheduler.workers().map(|w| (w.id, Down::Bounds(bounds.clone()))));
        }
        messages
    }

    fn charged<T>(&mut self, work: impl FnOnce(&mut Scheduler) -> T) -> T {
        let start = ThreadTime::now();
        let outcome = work(&mut self.scheduler);
        let time = start.elapsed();
        (self.run.scheduling, self.debt) = (self.run.scheduling + time, self.debt + time);
        outcome
    }
}

impl Record {
    fn note(&mut self, id: PositionId, answer: Answer) {
        let shown = self.shown.entry(id).or_default();
        if shown
            .last()
            .is_none_or(|last| (last.verdict, last.interval) != (answer.verdict, answer.interval))
        {
            shown.push(answer);
        }
    }
}
