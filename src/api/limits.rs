//! What stops a search.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

/// When to stop the work on one position. The best answer so far then stands.
///
/// ```
/// use deepmate::{Limits, Problem, Solver, Verdict};
///
/// let answer = Solver::new()?.solve(&Problem::new("startpos")?, &Limits::none().nodes(50_000))?;
/// assert_eq!(answer.verdict, Verdict::Unknown);
/// assert!(answer.at_least > Some(2));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Limits {
    pub(crate) time: Option<Duration>,
    /// The time is only a default, which gives way to what a problem's file says.
    pub(crate) is_time_default: bool,
    pub(crate) nodes: Option<u64>,
    pub(crate) cancel: Option<Cancel>,
}

impl Limits {
    /// Searches until the position is solved, which may be never.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::new("7k/8/6K1/8/8/8/8/R7 w - - 0 1")?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.mate, Some(1));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn none() -> Limits {
        Limits::default()
    }

    /// Stops after this long.
    ///
    /// ```
    /// # use deepmate::*;
    /// let limits = Limits::none().time(std::time::Duration::from_millis(10));
    /// assert!(Solver::new()?.solve(&Problem::new("startpos")?, &limits)?.stopped);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn time(self, time: impl Into<Option<Duration>>) -> Limits {
        Limits { time: time.into(), ..self }
    }

    /// Stops when a search has taken about this many nodes. A new solver with one thread, and with
    /// endgame tables that are not kept in a folder, then gives the same answer on every run.
    ///
    /// ```
    /// # use deepmate::*;
    /// let run = || {
    ///     let solver = Solver::builder().threads(1).tables(Tables::Memory).build()?;
    ///     solver.solve(&Problem::new("startpos")?, &Limits::none().nodes(50_000))
    /// };
    /// assert_eq!(run()?.nodes, run()?.nodes);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn nodes(self, nodes: impl Into<Option<u64>>) -> Limits {
        Limits { nodes: nodes.into(), ..self }
    }

    /// Stops when `cancel` is set.
    ///
    /// ```
    /// # use deepmate::*;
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
///
/// ```
/// let cancel = deepmate::Cancel::new();
/// cancel.clone().cancel();
/// assert!(cancel.is_cancelled());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A flag that is not set.
    ///
    /// ```
    /// assert!(!deepmate::Cancel::new().is_cancelled());
    /// ```
    pub fn new() -> Cancel {
        Cancel::default()
    }

    /// Stops every search whose [`Limits`] hold this flag.
    ///
    /// ```
    /// # use deepmate::*;
    /// let cancel = Cancel::new();
    /// let (problem, limits) = (Problem::new("startpos")?, Limits::none().cancel(&cancel));
    /// assert!(Solver::new()?.solve_with_progress(&problem, &limits, |_| cancel.cancel())?.stopped);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether it is set.
    ///
    /// ```
    /// let cancel = deepmate::Cancel::new();
    /// cancel.cancel();
    /// assert!(cancel.is_cancelled());
    /// ```
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
