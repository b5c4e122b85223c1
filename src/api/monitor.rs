//! Holding the searches on one position to their limits, and looking on.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use deepmate_model::{Answer, Problem, analysis::Analysis};
use deepmate_search::Control;

use super::{Limits, earlier};

/// The control of all the work on one position. Once it has stopped one search, it stops them all.
pub(crate) struct Monitor<'a> {
    limits: &'a Limits,
    /// Stops this one too.
    outer: Option<&'a AtomicBool>,
    start: Instant,
    deadline: Option<Instant>,
    most_nodes: u64,
    has_stopped: AtomicBool,
    nodes: AtomicU64,
    /// The best answer so far, if anyone is looking.
    best: Option<Mutex<Option<Answer>>>,
    /// What an earlier run has proven. No answer says less.
    earlier: Option<(&'a Problem, Answer)>,
    /// The composer's test as its present pass began, and when that was.
    test: Mutex<Option<(Arc<Analysis>, Instant)>>,
}

impl<'a> Monitor<'a> {
    pub fn new(limits: &'a Limits) -> Monitor<'a> {
        let start = Instant::now();
        Monitor {
            limits,
            outer: None,
            start,
            deadline: limits.time.and_then(|time| start.checked_add(time)),
            most_nodes: limits.nodes.unwrap_or(u64::MAX),
            has_stopped: false.into(),
            nodes: 0.into(),
            best: None,
            earlier: None,
            test: Mutex::default(),
        }
    }

    pub fn observed(self) -> Monitor<'a> {
        Monitor { best: Some(Mutex::default()), ..self }
    }

    pub fn knowing(self, problem: &'a Problem, earlier: Option<Answer>) -> Monitor<'a> {
        let best = self.best.as_ref().map(|_| Mutex::new(earlier.clone()));
        Monitor { earlier: earlier.map(|answer| (problem, answer)), best, ..self }
    }

    /// The earlier run's answer, if no search could add to it.
    pub fn final_answer(&self) -> Option<Answer> {
        let (problem, answer) = self.earlier.as_ref()?;
        earlier::is_final(problem, answer).then(|| answer.clone())
    }

    /// With what the earlier run has proven.
    pub fn completed(&self, answer: Answer) -> Answer {
        match &self.earlier {
            Some((problem, old)) => earlier::merged(problem, old, answer),
            None => answer,
        }
    }

    /// With the time that a problem's file allows, unless the limits have one of their own.
    pub fn timed(mut self, time: Option<Duration>) -> Monitor<'a> {
        if let Some(time) =
            time.filter(|_| self.limits.time.is_none() || self.limits.is_time_default)
        {
            self.deadline = self.start.checked_add(time);
        }
        self
    }

    /// Keeps the state of a composer's test, if anyone is looking.
    pub fn testing(&self, analysis: &Analysis) {
        if let (Some(_), Ok(mut test)) = (&self.best, self.test.lock()) {
            *test = Some((Arc::new(analysis.clone()), Instant::now()));
        }
    }

    pub fn test_so_far(&self) -> Option<(Arc<Analysis>, Instant)> {
        self.test.lock().ok()?.clone()
    }

    pub fn stopped_by(self, outer: &'a AtomicBool) -> Monitor<'a> {
        Monitor { outer: Some(outer), ..self }
    }

    /// With the same start and deadline, and no more than `nodes` for a search.
    pub fn capped(&self, nodes: u64) -> Monitor<'a> {
        let (outer, start, deadline) = (self.outer, self.start, self.deadline);
        let most_nodes = self.most_nodes.min(nodes);
        Monitor { outer, start, deadline, most_nodes, ..Monitor::new(self.limits) }
    }

    /// For work that comes before the main search: a quarter of the limits, and at most `longest`.
    /// A node limit stands in for the clock, so that runs stay alike.
    pub fn quarter(&self, longest: Duration) -> Monitor<'_> {
        let Limits { time, nodes, .. } = self.limits;
        let time = match time {
            Some(time) => Some((*time / 4).min(longest)),
            None => nodes.is_none().then_some(longest),
        };
        let mut part = self.capped(self.most_nodes / 4);
        part.deadline = time.and_then(|time| Instant::now().checked_add(time));
        part.outer = self.outer.or(Some(&self.has_stopped));
        part
    }

    /// For the work that follows a search elsewhere, which took `spent`.
    #[cfg(feature = "cluster")]
    pub fn after(mut self, spent: Duration) -> Monitor<'a> {
        let left = self.limits.time.map(|time| time.saturating_sub(spent));
        self.deadline = left.and_then(|left| self.start.checked_add(left));
        // If no time is left, that search was stopped.
        self.should_stop(0);
        self
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn stop(&self) {
        self.has_stopped.store(true, Relaxed);
    }

    /// Whether any search was told to stop.
    pub fn has_stopped(&self) -> bool {
        self.has_stopped.load(Relaxed)
    }

    /// The best answer so far, and the nodes so far.
    pub fn so_far(&self) -> (Option<Answer>, u64) {
        let best = self.best.as_ref().and_then(|best| best.lock().ok()?.clone());
        let reported = best.as_ref().map_or(0, |answer| answer.nodes);
        (best, self.nodes.load(Relaxed).max(reported))
    }
}

impl Control for Monitor<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.store(nodes, Relaxed);
        let is_due = self.has_stopped()
            || nodes >= self.most_nodes
            || self.limits.is_cancelled()
            || self.outer.is_some_and(|outer| outer.load(Relaxed))
            || self.deadline.is_some_and(|end| Instant::now() >= end);
        if is_due {
            self.stop();
        }
        is_due
    }

    fn report(&self, answer: &Answer) {
        if let Some(Ok(mut best)) = self.best.as_ref().map(Mutex::lock) {
            *best = Some(self.completed(answer.clone()));
        }
    }
}
