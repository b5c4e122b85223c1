//! The simulated coordinator: the real scheduler and exchange, with a store in memory.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use cpu_time::ThreadTime;
use deepmate_model::{Answer, Problem};
use deepmate_scheduler::{
    Conclusion, Draft, Evidence, Exchange, JobRules, Order, PositionId, Scheduler, SearchState,
    Submission, WorkerId,
};

use super::{Down, Run, Setup, Up};

/// What a real coordinator spends on a report or an order beside the scheduler: gRPC and the store.
const MESSAGE_TIME: Duration = Duration::from_micros(35);

struct Stored {
    /// Of a vertex's records the last counts.
    submission: Submission,
    /// Of its mate.
    evidence: Evidence,
}

pub(super) struct Coordinator {
    setup: Setup,
    scheduler: Scheduler,
    exchange: Exchange,
    /// The positions without a conclusion.
    store: BTreeMap<PositionId, Stored>,
    unsaved_mates: Vec<Conclusion>,
    /// Processor time that the simulated clock has not been charged yet.
    pub debt: Duration,
    pub run: Run,
}

impl Coordinator {
    pub fn new(jobs: &[Vec<Problem>], setup: Setup) -> Coordinator {
        let mut store = BTreeMap::new();
        for (job, problems) in (0..).zip(jobs) {
            for (index, problem) in (0..).zip(problems.iter().cloned()) {
                let (submission, evidence) = (Submission::new(index, problem), Evidence::NotNeeded);
                store.insert(PositionId { job, index }, Stored { submission, evidence });
            }
        }
        let (unsaved_mates, debt, run) = Default::default();
        let (scheduler, exchange) =
            (Scheduler::new(setup.settings, Duration::ZERO), Exchange::new(&setup.settings));
        let mut coordinator =
            Coordinator { setup, scheduler, exchange, store, unsaved_mates, debt, run };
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
        Vec::from_iter(self.store.keys().copied()).into_iter().for_each(|id| self.start(id));
    }

    fn start(&mut self, id: PositionId) {
        let rules = JobRules { time: None, grace: Duration::ZERO };
        self.scheduler.add(id.job, rules, vec![self.store[&id].submission.clone()]);
    }

    pub fn save(&mut self) {
        for (id, _, new) in self.scheduler.take_states() {
            let stored =
                &mut self.store.get_mut(&id).expect("it is still running").submission.state;
            let old = std::mem::take(stored);
            let (mut vertices, draft) = (old.vertices, new.draft.or(old.draft));
            vertices.extend(new.vertices);
            let examples = if new.examples.is_empty() { old.examples } else { new.examples };
            *stored = SearchState { vertices, draft, examples, ..new };
        }
        for mate in std::mem::take(&mut self.unsaved_mates) {
            let Some(stored) = self.store.get_mut(&mate.id) else { continue };
            let (answer, evidence) = mate.outcome.clone().expect("a mate is no error");
            self.scheduler.announce(mate.id, &answer);
            (stored.submission.mate, stored.evidence) = (Some(answer), evidence);
            self.run.mates.push(mate);
        }
        self.show();
    }

    /// Notes what a client would see now.
    fn show(&mut self) {
        let mut jobs: Vec<_> = self.store.keys().map(|id| id.job).collect();
        jobs.dedup();
        for job in jobs {
            for view in self.scheduler.positions(job) {
                self.run.note(PositionId { job, index: view.index }, view.answer);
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
        let ready = self.charged(|scheduler| scheduler.advance(now));
        self.run.lost_tasks += ready.lost_tasks;
        for fault in ready.faults {
            self.exchange.forget();
            self.run.faults.push(fault);
        }
        self.unsaved_mates.extend(ready.mates);
        for mut conclusion in ready.conclusions {
            let (id, mut stored) =
                self.store.remove_entry(&conclusion.id).expect("a position concludes once");
            if let Ok((answer, evidence)) = &mut conclusion.outcome {
                let mate = stored.submission.mate.as_ref();
                let has_its_length = mate.is_some_and(|mate| mate.mate() == answer.mate());
                if matches!(evidence, Evidence::NotInTime | Evidence::NotNeeded) && has_its_length {
                    *evidence = stored.evidence;
                }
                self.run.note(id, answer.clone());
                if conclusion.goes_on {
                    stored.submission.state.draft =
                        Some(Draft { answer: answer.clone(), starts: Vec::new() });
                    (stored.submission.mate, stored.evidence) =
                        (Some(answer.clone()), evidence.clone());
                    self.store.insert(id, stored);
                    self.start(id);
                    continue;
                }
            }
            self.run.conclusions.push((now, conclusion));
        }
        let mut orders = BTreeMap::<_, Vec<_>>::new();
        for (id, order) in ready.orders {
            if matches!(order, Order::Assign(_)) {
                (self.run.tasks, self.debt) = (self.run.tasks + 1, self.debt + MESSAGE_TIME);
            }
            orders.entry(id).or_default().push(order);
        }
        let mut messages =
            Vec::from_iter(orders.into_iter().map(|(id, all)| (id, Down::Orders(all))));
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

impl Run {
    fn note(&mut self, id: PositionId, answer: Answer) {
        let shown = self.shown.entry(id).or_default();
        let gist = |answer: &Answer| (answer.verdict, answer.interval);
        if shown.last().map(gist) != Some(gist(&answer)) {
            shown.push(answer);
        }
    }
}
