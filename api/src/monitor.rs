//! Holding the searches on one position to their limits, and looking on.

use std::{
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use deepmate_formats::write::pace::Pace;
use deepmate_model::{self as model, Control, analysis::Analysis, forecast::Load};

use crate::{
    answer::{Answer, Progress},
    clock::Stopwatch,
    limits::Limits,
    problem::Problem,
};

/// The control of all the work on one position. Once it has stopped one search, it stops them all.
pub(crate) struct Monitor<'a> {
    pub limits: &'a Limits,
    /// Stops this one too.
    pub outer: Option<&'a AtomicBool>,
    start: Stopwatch,
    time: Option<Duration>,
    most_nodes: u64,
    has_stopped: AtomicBool,
    nodes: AtomicU64,
    /// `None` if nobody is looking.
    reports: Option<Mutex<Reports>>,
}

/// The last that the searches have said.
#[derive(Default)]
struct Reports {
    best: Option<model::Answer>,
    /// The search's threads, and the prover's part of their work.
    load: (usize, f64),
}

impl<'a> Monitor<'a> {
    /// `allowed` is the time that the problem's file gives it.
    pub fn new(
        limits: &'a Limits,
        allowed: Option<Duration>,
        outer: Option<&'a AtomicBool>,
    ) -> Monitor<'a> {
        let (time, most_nodes) = (limits.time_for(allowed), limits.nodes.unwrap_or(u64::MAX));
        let (start, (has_stopped, nodes)) = (Stopwatch::start(), Default::default());
        Monitor { limits, outer, start, time, most_nodes, has_stopped, nodes, reports: None }
    }

    /// It keeps the best answer so far.
    pub fn observed(limits: &'a Limits, allowed: Option<Duration>) -> Monitor<'a> {
        Monitor { reports: Some(Mutex::default()), ..Monitor::new(limits, allowed, None) }
    }

    /// With the same start and time, and no more than `nodes` for a search.
    pub fn capped(&self, nodes: u64) -> Monitor<'a> {
        let (start, time, most_nodes) = (self.start, self.time, self.most_nodes.min(nodes));
        Monitor { start, time, most_nodes, ..Monitor::new(self.limits, None, self.outer) }
    }

    /// For work that comes before the main search: a quarter of the limits, and at most `longest`.
    /// A node limit stands in for the clock, so that runs stay alike.
    pub fn quarter(&self, longest: Duration) -> Monitor<'_> {
        let unlimited = self.limits.nodes.is_none().then_some(longest);
        let time = self.time.map(|time| (time / 4).min(longest)).or(unlimited);
        let outer = self.outer.or(Some(&self.has_stopped));
        Monitor { time, outer, ..self.capped(self.most_nodes / 4) }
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

    fn reports(&self) -> Option<MutexGuard<'_, Reports>> {
        self.reports.as_ref()?.lock().ok()
    }

    pub fn best(&self) -> Option<model::Answer> {
        self.reports()?.best.clone()
    }

    /// What to show of the search with this best answer. It is noted in `pace` too.
    pub fn progress(
        &self,
        problem: &Problem,
        best: Option<model::Answer>,
        pace: &mut Pace,
    ) -> Progress {
        let nodes = self.nodes.load(Relaxed).max(best.as_ref().map_or(0, |best| best.nodes));
        let elapsed = self.elapsed();
        let (threads, provers_share) = self.reports().map(|it| it.load).unwrap_or_default();
        let proving = elapsed.mul_f64(threads as f64 * provers_share);
        pace.set_load(Load { threads, proving, provers_share });
        pace.update(nodes, elapsed, best.as_ref().map(|best| best.interval));
        best.iter().for_each(|best| sample_tree(pace, problem, best));
        let best = best.map(|best| Answer::new(problem.clone(), model::Answer { elapsed, ..best }));
        Progress { best, nodes, elapsed, pace: pace.clone() }
    }

    /// What tells `progress` how the search stands, each time that it is called.
    pub fn ticker(&self, problem: &Problem, mut progress: impl FnMut(&Progress)) -> impl FnMut() {
        let mut pace = Pace::new(problem.limit(), Default::default(), Duration::ZERO);
        move || progress(&self.progress(problem, self.best(), &mut pace))
    }
}

/// For the forecast of the mate that an answer is about.
pub(crate) fn sample_tree(pace: &mut Pace, problem: &Problem, answer: &model::Answer) {
    let root = || problem.asked().root(answer.attacker(problem.asked()));
    pace.sample_tree(|depth| deepmate_search::sample_branching(&root(), depth));
}

impl Control for Monitor<'_> {
    fn should_stop(&self, nodes: u64) -> bool {
        self.nodes.store(nodes, Relaxed);
        #[cfg(target_family = "wasm")]
        crate::ticks::poll();
        let is_due = self.has_stopped()
            || nodes >= self.most_nodes
            || self.limits.is_cancelled()
            || self.outer.is_some_and(|outer| outer.load(Relaxed))
            || self.time.is_some_and(|time| self.elapsed() >= time);
        if is_due {
            self.stop();
        }
        is_due
    }

    fn report(&self, answer: &model::Answer) {
        if let Some(mut reports) = self.reports() {
            reports.best = Some(answer.clone());
        }
    }

    fn report_load(&self, threads: usize, provers_share: f64) {
        if let Some(mut reports) = self.reports() {
            reports.load = (threads, provers_share);
        }
    }

    fn report_test(&self, analysis: &Analysis) {
        if let Some(Reports { best: Some(best), .. }) = self.reports().as_deref_mut() {
            best.set_analysis(Arc::new(analysis.clone()));
        }
    }
}
