//! Timing the search on known mates.

use std::{
    fmt,
    sync::{
        LazyLock, Once,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use clap::ValueEnum;
use cpu_time::{ProcessTime, ThreadTime};
use deepmate_model::{Answer, Distance, Goal, Interval, Method, Task};
use deepmate_search::{Control, Solver, lab};

use crate::suite::KnownMate;

#[derive(Clone, Copy, ValueEnum)]
pub enum Job {
    /// Find the known mate with the finder alone.
    Finder,
    /// The same with the graph search alone.
    Graph,
    /// Find the known mate, told its length.
    Find,
    /// Find the known mate, not told its length.
    Blind,
    /// Rule out a mate one move shorter, with the prover alone.
    Refute,
    /// The same as `solve --mate` does it: with all searches, and for both sides.
    RuleOut,
    /// Find the mate and prove it shortest.
    Shortest,
}

/// Other programs disturb the processor's time less, but only the wall's shows what threads gain.
#[derive(Clone, Copy)]
pub enum Clock {
    Processor,
    Wall,
    /// For threads that take short turns on one core: the processor time of one more, which never
    /// waits. That is what each would have had on a core of its own.
    Simulated,
}

impl Clock {
    /// Since some earlier moment.
    fn now(self) -> Duration {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            Clock::Processor => ProcessTime::now().as_duration(),
            Clock::Wall => EPOCH.elapsed(),
            Clock::Simulated => {
                static START: Once = Once::new();
                START.call_once(|| _ = thread::spawn(keep_time));
                // Only a look at its clock ends a thread's turn between the system's ticks.
                ThreadTime::now();
                Duration::from_nanos(SIMULATED_NANOS.load(Relaxed))
            }
        }
    }
}

static SIMULATED_NANOS: AtomicU64 = AtomicU64::new(0);

fn keep_time() {
    loop {
        SIMULATED_NANOS.store(ThreadTime::now().as_duration().as_nanos() as u64, Relaxed);
        (0..200).for_each(|_| std::hint::spin_loop());
    }
}

/// Stops at the time limit, or when the mate is as short as wanted.
struct Limit {
    clock: Clock,
    start: Duration,
    seconds: f64,
    wanted: Distance,
    is_met: AtomicBool,
}

impl Control for Limit {
    fn should_stop(&self, _: u64) -> bool {
        (self.clock.now() - self.start).as_secs_f64() > self.seconds || self.is_met.load(Relaxed)
    }

    fn report(&self, answer: &Answer) {
        self.is_met.store(answer.interval.at_most <= self.wanted, Relaxed);
    }
}

pub struct Attempt {
    pub is_done: bool,
    pub interval: Interval,
    pub nodes: u64,
    pub seconds: f64,
}

/// Starts from empty tables.
pub fn attempt(
    solver: &mut Solver,
    job: Job,
    known: &KnownMate,
    seconds: f64,
    clock: Clock,
) -> Attempt {
    solver.clear();
    let wanted = if let Job::Blind = job { known.mate } else { 0 };
    let limit = Limit { clock, start: clock.now(), seconds, wanted, is_met: false.into() };
    let run = |depth, method| {
        let outcome = solver.run(&Task { node: known.root(), depth, method }, &limit);
        (outcome.interval, outcome.nodes)
    };
    let solve = |goal, within| {
        let answer = solver.solve(&known.problem(goal, within), &limit);
        let at_most = answer.longer_mate().unwrap_or(answer.interval.at_most);
        (Interval { at_most, ..answer.interval }, answer.nodes)
    };
    let (interval, nodes) = match job {
        Job::Finder => run(known.mate, Method::Find),
        Job::Graph => lab::graph_within(solver, &known.root(), known.mate, &limit),
        Job::Refute => run(known.mate - 1, Method::Prove),
        Job::RuleOut => solve(Goal::Shortest, Some(known.mate - 1)),
        Job::Find => solve(Goal::Any, Some(known.mate)),
        Job::Blind | Job::Shortest => solve(Goal::Shortest, None),
    };
    let is_done = match job {
        Job::Refute | Job::RuleOut => interval.decides(known.mate - 1).is_some(),
        Job::Shortest => interval.is_exact(),
        _ => interval.at_most <= known.mate,
    };
    Attempt { is_done, interval, nodes, seconds: (clock.now() - limit.start).as_secs_f64() }
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub done: usize,
    attempts: usize,
    nodes: u64,
    seconds: f64,
    log_seconds: f64,
}

impl Score {
    pub fn add(&mut self, attempt: &Attempt, limit: f64) {
        self.attempts += 1;
        self.done += usize::from(attempt.is_done);
        self.nodes += attempt.nodes;
        self.seconds += attempt.seconds;
        // A failure counts as four times the limit, and trivial problems all count alike.
        let counted = if attempt.is_done { attempt.seconds + limit / 200.0 } else { 4.0 * limit };
        self.log_seconds += counted.ln();
    }

    /// The geometric mean.
    pub fn typical_ms(&self) -> f64 {
        1e3 * (self.log_seconds / self.attempts as f64).exp()
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Score { done, attempts, seconds, .. } = self;
        let (typical, speed) = (self.typical_ms(), self.nodes as f64 / seconds / 1e6);
        write!(f, "{done} of {attempts}, typically {typical:.1} ms, ")?;
        write!(f, "{seconds:.1} s in all, {speed:.1} million nodes a second")
    }
}
