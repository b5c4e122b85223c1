//! The composer's test of a problem.

use std::{fmt, sync::Arc};

use deepmate_formats::solution::{self as export, Export, Heading, Letters};
use deepmate_model::{Goal, analysis::Analysis, solution::Soundness};

use super::{
    Answer, Error, Limits, Problem, Progress, Result, Solver, monitor::Monitor,
    threads::on_own_thread,
};

/// How the pieces are written in [`Tree::to_magazine`].
///
/// ```
/// # use deepmate::*;
/// # let options = Options::new().mate(2).goal(Goal::AllKeys);
/// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
/// # let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
/// assert!(tree.to_magazine(Pieces::German).contains("1.Ta6!"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pieces {
    /// K Q R B S.
    S,
    /// K Q R B N.
    N,
    /// K D T L S.
    German,
    /// R D T F C.
    French,
    /// ♔ ♕ ♖ ♗ ♘.
    Figurines,
}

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
    /// Whether it is proven that there are as many solutions as intended, and none is short.
    pub sound: bool,
    /// How many variations have more than one quickest continuation.
    pub duals: usize,
    /// False if a limit cut the tree short. All that it does hold is true.
    pub complete: bool,
    problem: Problem,
    analysis: Arc<Analysis>,
}

impl Solver {
    /// The composer's test, for an answer whose goal was [`AllKeys`](super::Goal::AllKeys).
    /// Under another stipulation than direct mate, the answer already holds the tree.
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
        let analysis = match &answer.outcome.analysis {
            Some(analysis) => Arc::clone(analysis),
            None if problem.0.problem.goal != Goal::AllKeys => {
                return Err(Error::bad_input("the composer's test needs an answer with all keys"));
            }
            None => {
                let work =
                    || problem.0.analyse(&answer.outcome.answer, true, &self.search, &monitor);
                let tick = || progress(&Progress::of(problem, &monitor));
                let nothing =
                    || Error::bad_input("there is neither a mate nor a stipulation to test");
                Arc::new(on_own_thread(&monitor, work, tick)?.ok_or_else(nothing)?)
            }
        };
        Ok(Tree {
            sound: analysis.soundness() == Soundness::Sound,
            duals: analysis.duals(),
            complete: analysis.cut.is_none()
                && (problem.stipulation().is_none() || problem.0.test.has_tree),
            problem: problem.clone(),
            analysis,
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
        serde_json::to_string(&export::Json(&self.analysis)).expect("every key is a string")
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
        self.export().pgn().to_string()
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
        self.export().html().to_string()
    }

    /// The heading, the solution, the tries and the set play as a magazine prints them.
    ///
    /// ```
    /// # use deepmate::*;
    /// # let options = Options::new().mate(2).goal(Goal::AllKeys);
    /// # let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// # let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
    /// assert!(tree.to_magazine(Pieces::S).contains("1.Ra6! (zugzwang) bxa6 2.b7#; B~ 2.Rxa7#"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn to_magazine(&self, pieces: Pieces) -> String {
        let letters = match pieces {
            Pieces::S => Letters::S,
            Pieces::N => Letters::N,
            Pieces::German => Letters::German,
            Pieces::French => Letters::French,
            Pieces::Figurines => Letters::Figurines,
        };
        let export = Export { letters, ..self.export() };
        format!("{}{}", export.magazine_heading(), export.magazine())
    }

    fn export(&self) -> Export<'_> {
        Export::new(&self.analysis, Heading::of(&self.problem.0.record))
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.export().tree(), export::soundness(&self.analysis))
    }
}
