//! The solver: one position on all threads, or many at once.

mod builder;
pub(crate) mod search;

use builder::Capacity;
pub use builder::SolverBuilder;
use deepmate_model::{Control, Review};
use search::Search;

use crate::{
    answer::{Answer, Progress},
    batch::{self, Batch},
    engine::{Answers, Engine, Watcher},
    error::Result,
    limits::Limits,
    monitor::Monitor,
    problem::Problem,
    threads::{caught, on_own_stack, on_own_thread},
    tree::Tree,
};

/// A problem that takes fewer nodes is solved before a thread could be started.
const EASY_NODES: u64 = 10_000;

/// Threads, and tables that outlive each question. Any number of threads may ask it at once.
///
/// ```
/// # use deepmate_api as deepmate;
/// use deepmate::{Limits, Problem, Solver};
///
/// let solver = Solver::new()?;
/// for fen in ["8/5P1k/5K2/8/8/8/8/8 w - -", "kbK5/pp6/1P6/8/8/8/8/R7 w - -"] {
///     assert_eq!(solver.solve(&Problem::new(fen)?, &Limits::none())?.mate, Some(2));
/// }
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(derive_more::Debug)]
#[debug("Solver {{ threads: {}, .. }}", capacity.threads)]
pub struct Solver {
    pub(crate) search: Search,
    pub(crate) capacity: Capacity,
}

impl Solver {
    /// A solver with all cores and 256 MB.
    pub fn new() -> Result<Solver> {
        Solver::builder().build()
    }

    /// For another number of threads, more memory, or other endgame tables.
    pub fn builder() -> SolverBuilder {
        SolverBuilder::default()
    }

    /// How many threads it searches with.
    pub fn threads(&self) -> usize {
        self.capacity.threads
    }

    /// Answers a problem, and checks what came with it: a stated mate, a solution, a near draw.
    /// Reaching a limit is no error.
    pub fn solve(&self, problem: &Problem, limits: &Limits) -> Result<Answer> {
        self.solve_with_progress(problem, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    pub fn solve_with_progress(
        &self,
        problem: &Problem,
        limits: &Limits,
        progress: impl FnMut(&Progress),
    ) -> Result<Answer> {
        let asked = problem.asked();
        let (monitor, mut tried) = (Monitor::observed(limits, asked.source.time), 0);
        let has_guidance = !asked.hint.lines.is_empty() || asked.has_long_solution();
        if limits.nodes.is_none() && !has_guidance && !problem.wants_proof() {
            let first_try = monitor.capped(EASY_NODES);
            let solve = || self.search.mates.solve(asked, &first_try);
            let found = on_own_stack(|| self.search.find(asked, &first_try, solve))?;
            if !first_try.has_stopped() || monitor.should_stop(0) {
                return Ok(self.search.answer(problem, found, &monitor));
            }
            tried = found.nodes;
        }
        let work = || {
            let mut found =
                self.search.find(asked, &monitor, || self.search.mates.solve(asked, &monitor));
            found.nodes += tried;
            self.search.answer(problem, found, &monitor)
        };
        on_own_thread(&monitor, work, monitor.ticker(problem, progress))
    }

    /// Solves a problem on each thread, and yields the answers in order. The limits hold for each
    /// problem, and an error in the input takes its answer's place.
    ///
    /// The input is read on the caller's thread, at most a few thousand problems ahead. The stream
    /// has tables of its own, as large as the solver's, and dropping it stops its searches.
    ///
    /// ```
    /// # use deepmate_api::*;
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
        Answers::new(self, problems.into_iter(), limits)
    }

    /// The text of a proof file for the answer's mate, which has passed [`verify`](crate::verify). It
    /// is quickest to gather with the solver that found the mate.
    pub fn prove(&self, answer: &Answer, limits: &Limits) -> Result<String> {
        self.prove_with_progress(answer, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    pub fn prove_with_progress(
        &self,
        answer: &Answer,
        limits: &Limits,
        progress: impl FnMut(&Progress),
    ) -> Result<String> {
        let monitor = Monitor::new(limits, None, None);
        let work = || self.search.prove(answer, &monitor);
        on_own_thread(&monitor, work, monitor.ticker(&answer.problem, progress))?
    }

    /// The composer's test, for an answer whose goal was [`AllKeys`](crate::Goal::AllKeys).
    /// Under another stipulation than direct mate, the answer already holds the tree.
    pub fn tree(&self, answer: &Answer, limits: &Limits) -> Result<Tree> {
        self.tree_with_progress(answer, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    pub fn tree_with_progress(
        &self,
        answer: &Answer,
        limits: &Limits,
        progress: impl FnMut(&Progress),
    ) -> Result<Tree> {
        answer.tree_by(|problem| {
            let (monitor, mut found) = (Monitor::new(limits, None, None), answer.found.clone());
            if !answer.problem.has_test() {
                found.analysis = None;
                found.begin_review(problem.asked(), None);
            }
            found.review = Review::Test;
            let work =
                || self.search.mates.review(problem.asked(), &mut found, self.threads(), &monitor);
            on_own_thread(&monitor, work, monitor.ticker(&problem, progress))?;
            found.add_test_time(monitor.elapsed());
            Ok(Answer::new(problem, found))
        })
    }
}

impl Engine for Solver {
    fn answer(&self, problem: &Problem, limits: &Limits, progress: Watcher) -> Result<Answer> {
        self.solve_with_progress(problem, limits, progress)
    }

    /// A problem on each thread. The batch has tables of its own, as large as the solver's.
    fn start(&self, Batch(pipeline): &Batch, limits: &Limits) -> Result<()> {
        let count = pipeline.most_at_once.clamp(1, self.threads());
        let (search, limits) = (self.capacity.search(count)?, limits.clone());
        pipeline.start(count, move |lanes| {
            let solve = |problem: Problem| {
                let (asked, outer) = (problem.asked(), Some(&lanes.is_closed));
                let monitor = Monitor::new(&limits, asked.source.time, outer);
                let found = search.find(asked, &monitor, || search.mates.solve(asked, &monitor));
                search.answer(&problem, found, &monitor)
            };
            while let Some((number, record)) = lanes.take() {
                batch::give(lanes, number, caught(|| record.problem().map(solve)).flatten());
            }
        })
    }

    fn proof_of(&self, answer: &Answer, limits: &Limits, progress: Watcher) -> Result<String> {
        self.prove_with_progress(answer, limits, progress)
    }

    fn tree_of(&self, answer: &Answer, limits: &Limits, progress: Watcher) -> Result<Tree> {
        self.tree_with_progress(answer, limits, progress)
    }
}
