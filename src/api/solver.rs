//! The solver: one position on all threads, or many at once.

use std::{fmt, task::Poll, time::Duration};

use deepmate_search::Control;

use super::{
    Answer, Limits, Problem, Result, SolverBuilder,
    builder::Capacity,
    case::{Outcome, Solved},
    monitor::Monitor,
    pipeline::Pipeline,
    threads::{on_own_stack, on_own_thread},
};

/// A problem that takes fewer nodes is solved before a thread could be started.
const EASY_NODES: u64 = 10_000;

/// Threads, and tables that outlive each question. Any number of threads may ask it at once.
///
/// ```
/// use deepmate::{Limits, Problem, Solver};
///
/// let solver = Solver::new()?;
/// for fen in ["8/5P1k/5K2/8/8/8/8/8 w - -", "kbK5/pp6/1P6/8/8/8/8/R7 w - -"] {
///     assert_eq!(solver.solve(&Problem::new(fen)?, &Limits::none())?.mate, Some(2));
/// }
/// # deepmate::Result::<()>::Ok(())
/// ```
pub struct Solver {
    pub(crate) search: deepmate_search::Solver,
    pub(crate) capacity: Capacity,
}

/// How a search is coming on.
///
/// ```
/// # use deepmate::*;
/// let (problem, limits) = (Problem::new("startpos")?, Limits::none().nodes(200_000));
/// Solver::new()?.solve_with_progress(&problem, &limits, |progress: &Progress| {
///     println!("{} nodes: {:?}", progress.nodes, progress.best.as_ref().map(Answer::headline));
/// })?;
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The best answer so far, once there is one.
    pub best: Option<Answer>,
    /// The nodes of the search that is running.
    pub nodes: u64,
    /// The time since the call began.
    pub elapsed: Duration,
}

impl Progress {
    pub(crate) fn of(problem: &Problem, monitor: &Monitor) -> Progress {
        let ((best, nodes), elapsed) = (monitor.so_far(), monitor.elapsed());
        let answer = |best| Answer::new(problem.clone(), Outcome::bare(Solved::new(best, elapsed)));
        Progress { best: best.map(answer), nodes, elapsed }
    }
}

impl Solver {
    /// A solver with all cores and 256 MB.
    ///
    /// ```
    /// assert!(deepmate::Solver::new()?.threads() >= 1);
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn new() -> Result<Solver> {
        Solver::builder().build()
    }

    /// For another number of threads, more memory, or other endgame tables.
    ///
    /// ```
    /// assert!(deepmate::Solver::builder().hash_mb(1024).build().is_ok());
    /// ```
    pub fn builder() -> SolverBuilder {
        SolverBuilder::default()
    }

    /// How many threads it searches with.
    ///
    /// ```
    /// assert_eq!(deepmate::Solver::builder().threads(3).build()?.threads(), 3);
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn threads(&self) -> usize {
        self.capacity.threads
    }

    /// Answers a problem, and checks what came with it: a stated mate, a solution, a near draw.
    /// Reaching a limit is no error.
    ///
    /// ```
    /// # use deepmate::*;
    /// let morphy = Problem::new("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")?;
    /// assert_eq!(Solver::new()?.solve(&morphy, &Limits::none())?.keys, ["a1a6"]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve(&self, problem: &Problem, limits: &Limits) -> Result<Answer> {
        self.solve_with_progress(problem, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    ///
    /// ```
    /// # use deepmate::*;
    /// let cancel = Cancel::new();
    /// let (problem, limits) = (Problem::new("startpos")?, Limits::none().cancel(&cancel));
    /// let answer = Solver::new()?.solve_with_progress(&problem, &limits, |progress| {
    ///     if progress.best.as_ref().is_some_and(|best| best.at_least > Some(3)) {
    ///         cancel.cancel();
    ///     }
    /// })?;
    /// assert!(answer.at_least > Some(3));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve_with_progress(
        &self,
        problem: &Problem,
        limits: &Limits,
        mut progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let (case, monitor) =
            (&*problem.0, Monitor::new(limits).timed(problem.0.time()).observed());
        let mut tried = 0;
        if limits.nodes.is_none() && !case.has_hint() && !case.has_long_solution() {
            let first_try = monitor.capped(EASY_NODES);
            let outcome = on_own_stack(|| case.solve(&self.search, &first_try))?;
            if !first_try.has_stopped() || monitor.should_stop(0) {
                return Ok(Answer::new(problem.clone(), outcome.with_table_notes(&self.search)));
            }
            tried = outcome.answer.nodes;
        }
        let tick = || progress(&Progress::of(problem, &monitor));
        let mut outcome = on_own_thread(&monitor, || case.solve(&self.search, &monitor), tick)?;
        outcome.answer.nodes += tried;
        Ok(Answer::new(problem.clone(), outcome.with_table_notes(&self.search)))
    }

    /// Solves a problem on each thread, and yields the answers in order. The limits hold for each
    /// problem, and an error in the input takes its answer's place.
    ///
    /// The input is read on the caller's thread, at most a few thousand problems ahead. The stream
    /// has tables of its own, as large as the solver's, and dropping it stops its searches.
    ///
    /// ```
    /// # use deepmate::*;
    /// let fens = ["8/5P1k/5K2/8/8/8/8/8 w - -", "nonsense", "7k/8/6K1/8/8/8/8/R7 w - -"];
    /// let answers = Solver::new()?.solve_many(fens.map(Problem::new), &Limits::none())?;
    /// let mates: Vec<_> = answers.map(|answer| answer.ok()?.mate).collect();
    /// assert_eq!(mates, [Some(2), None, Some(1)]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solve_many<I>(&self, problems: I, limits: &Limits) -> Result<Answers<I::IntoIter>>
    where
        I: IntoIterator<Item: Into<Result<Problem>>>,
    {
        let problems = problems.into_iter();
        let callers = problems.size_hint().1.unwrap_or(usize::MAX).clamp(1, self.threads());
        let (search, own_limits) = (self.capacity.search(callers)?, limits.clone());
        let work = move |problem: Result<Problem>, is_dropped: &_| {
            let problem = problem?;
            let monitor = Monitor::new(&own_limits).timed(problem.0.time()).stopped_by(is_dropped);
            let outcome = problem.0.solve(&search, &monitor);
            Ok(Answer::new(problem, outcome.with_table_notes(&search)))
        };
        let input = problems.map(Into::into as fn(_) -> _);
        Ok(Answers(Pipeline::new(input, callers, limits, work)?))
    }
}

impl fmt::Debug for Solver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Solver").field("threads", &self.threads()).finish_non_exhaustive()
    }
}

type Problems<I> = std::iter::Map<I, fn(<I as Iterator>::Item) -> Result<Problem>>;

/// The stream of [`Solver::solve_many`]. Once cancelled it reads no more input, and gives each
/// problem that it has read the best answer so far.
///
/// ```
/// # use deepmate::*;
/// let endless = std::iter::repeat(Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?);
/// assert_eq!(Solver::new()?.solve_many(endless, &Limits::none())?.take(3).count(), 3);
/// # Result::<()>::Ok(())
/// ```
#[must_use]
pub struct Answers<I: Iterator>(Pipeline<Problems<I>, Result<Problem>, Answer>);

impl<I: Iterator> Answers<I> {
    /// Like `next`, but `Pending` if the answer has not come within about `patience`.
    ///
    /// ```
    /// # use deepmate::*;
    /// let mut answers = Solver::new()?.solve_many([Problem::new("startpos")?], &Limits::none())?;
    /// assert!(answers.next_within(std::time::Duration::from_millis(5)).is_pending());
    /// # Result::<()>::Ok(())
    /// ```
    pub fn next_within(&mut self, patience: Duration) -> Poll<Option<Result<Answer>>> {
        self.0.poll(patience)
    }
}

impl<I: Iterator> Iterator for Answers<I> {
    type Item = Result<Answer>;

    fn next(&mut self) -> Option<Result<Answer>> {
        self.0.wait()
    }
}
