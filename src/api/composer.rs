//! The composer's test of a problem.

use std::fmt;

use deepmate_formats::solution as export;
use deepmate_model::{Goal, solution::Solution};
use deepmate_search::composer;

use super::{
    Answer, Error, Limits, Problem, Progress, Result, Solver, monitor::Monitor,
    threads::on_own_thread,
};

/// The tree stops growing at this many moves.
pub(crate) const TREE_LIMIT: u32 = 20_000;

/// A problem's keys with their threats, variations and duals, its tries and its set play. It
/// prints as `deepmate solve --all-keys` does.
///
/// ```
/// # use deepmate::*;
/// # let options = Options::new().mate(2).goal(Goal::AllKeys);
/// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
/// # let answer = solver.solve(&morphy, &Limits::none())?;
/// let tree: Tree = solver.tree(&answer, &Limits::none())?;
/// assert_eq!((tree.sound, tree.duals, tree.complete), (true, 0, true));
/// assert!(tree.to_string().contains("zugzwang"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tree {
    /// Whether it is proven that exactly one key mates, and no sooner than stipulated.
    pub sound: bool,
    /// How many variations have more than one quickest continuation.
    pub duals: usize,
    /// False if a limit cut the tree short. All that it does hold is true.
    pub complete: bool,
    problem: Problem,
    solution: Solution,
}

impl Solver {
    /// The composer's test, for an answer whose goal was [`AllKeys`](super::Goal::AllKeys).
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// let (solver, problem) = (Solver::new()?, Problem::with("7k/8/8/8/8/8/1R6/R6K w - -", &options)?);
    /// let answer = solver.solve(&problem, &Limits::none())?;
    /// assert!(!solver.tree(&answer, &Limits::none())?.sound);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn tree(&self, answer: &Answer, limits: &Limits) -> Result<Tree> {
        self.tree_with_progress(answer, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// # let answer = solver.solve(&morphy, &Limits::none())?;
    /// solver.tree_with_progress(&answer, &Limits::none(), |now| println!("{} nodes", now.nodes))?;
    /// # Result::<()>::Ok(())
    /// ```
    pub fn tree_with_progress(
        &self,
        answer: &Answer,
        limits: &Limits,
        mut progress: impl FnMut(&Progress),
    ) -> Result<Tree> {
        let (problem, monitor) = (&answer.problem, Monitor::new(limits));
        let (asked, found) = (&problem.0.problem, &answer.outcome.answer);
        if asked.goal != Goal::AllKeys {
            return Err(Error::bad_input("the composer's test needs an answer with all keys"));
        }
        let options = composer::Options { most_moves: TREE_LIMIT as usize, all_defences: false };
        let work = || composer::analyse(&self.search, asked, found, options, &monitor);
        let solution =
            on_own_thread(&monitor, work, || progress(&Progress::of(problem, &monitor)))?
                .ok_or_else(|| {
                    Error::bad_input("there is neither a mate nor a stipulation to test")
                })?;
        Ok(Tree {
            sound: solution.soundness() == deepmate_model::solution::Soundness::Sound,
            duals: solution.duals(),
            complete: solution.cut.is_none(),
            problem: problem.clone(),
            solution,
        })
    }
}

impl Tree {
    /// The `composer` object of `deepmate solve --all-keys --json`.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// # let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
    /// assert!(tree.to_json().contains(r#""soundness":"sound""#));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn to_json(&self) -> String {
        export::json(self.problem.0.problem.game.position(), &self.solution).to_string()
    }

    /// A PGN game with variations.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// # let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
    /// assert!(tree.to_pgn().contains("Ra6"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn to_pgn(&self) -> String {
        export::pgn(&self.problem.0.problem.game, &self.solution, self.problem.id())
    }

    /// One page with a board, which loads nothing else.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// # let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
    /// assert!(tree.to_html().contains("</html>"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn to_html(&self) -> String {
        export::html(&self.problem.0.problem.game, &self.solution, self.problem.id())
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tree = export::tree(self.problem.0.problem.game.position(), &self.solution, false);
        write!(f, "{tree}{}", export::verdict(&self.solution))
    }
}
