//! What stops a search.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use derive_setters::Setters;

use crate::problem::Problem;

/// When to stop the work on one position. The best answer so far then stands.
///
/// ```
/// # use deepmate_api as deepmate;
/// use deepmate::{Limits, Problem, Solver, Verdict};
///
/// let answer = Solver::new()?.solve(&Problem::new("startpos")?, &Limits::none().nodes(50_000))?;
/// assert_eq!(answer.verdict, Verdict::Unknown);
/// assert!(answer.at_least > Some(2));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default, Setters)]
#[setters(into)]
#[must_use]
pub struct Limits {
    /// Stops after this long.
    time: Option<Duration>,
    /// The time for a problem if neither [`Limits::time`] nor its file gives one.
    usual_time: Option<Duration>,
    /// The time to gather the proof that [`Options::proof`](crate::Options::proof) asks for, after the
    /// search. The default is a minute and ten times what the search took, or 100 times for a certificate.
    /// A cluster does not obey it.
    pub(crate) proof_time: Option<Duration>,
    /// Stops when a search has taken about this many nodes. A new solver with one thread, and with
    /// endgame tables that are not kept in a folder, then gives the same answer on every run.
    pub(crate) nodes: Option<u64>,
    #[setters(skip)]
    cancel: Option<Cancel>,
}

impl Limits {
    /// Searches until the position is solved, which may be never.
    pub fn none() -> Limits {
        Limits::default()
    }

    /// Reads a time as people write it: `500ms`, `1.5`, `2h`, or `none`, which is `Duration::MAX`.
    pub fn parse_time(text: &str) -> Option<Duration> {
        let time = match text.parse() {
            _ if text == "none" => Some(Duration::MAX),
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => humantime::parse_duration(text).ok(),
        };
        time.filter(|time| !time.is_zero())
    }

    /// The time for a problem whose file allows it this much. `None` for no limit.
    pub(crate) fn time_for(&self, allowed: Option<Duration>) -> Option<Duration> {
        self.time.or(allowed).or(self.usual_time).filter(|&time| time != Duration::MAX)
    }

    /// The time and the nodes that a problem gets, each if there is a limit.
    pub fn allowance(&self, problem: &Problem) -> (Option<Duration>, Option<u64>) {
        (self.time_for(problem.asked().source.time), self.nodes)
    }

    /// Stops when `cancel` is set.
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let cancel = Cancel::new();
    /// let limits = Limits::none().cancel(&cancel);
    /// std::thread::spawn(move || cancel.cancel());
    /// assert!(Solver::new()?.solve(&Problem::new("startpos")?, &limits)?.stopped);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn cancel(self, cancel: &Cancel) -> Limits {
        Limits { cancel: Some(cancel.clone()), ..self }
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.cancel.as_ref().is_some_and(Cancel::is_cancelled)
    }
}

/// A flag that stops searches from any thread. Its clones share it, and it stays set.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not set.
    pub fn new() -> Cancel {
        Cancel::default()
    }

    /// Stops every search whose [`Limits`] hold this flag.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether it is set.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
