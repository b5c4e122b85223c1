//! Mending a cooked or dualled direct mate with one small change.

mod found;
mod search;

pub use found::{Repair, Repairs};

use crate::{
    error::Result, limits::Limits, monitor::Monitor, problem::Problem, solver::Solver,
    threads::on_own_thread,
};

impl Solver {
    /// Tries every small change to a direct mate of a stipulated length: a man added, removed, moved
    /// or replaced, or the board shifted. A version is kept if it is sound and the author's line works.
    /// If the problem is sound already, the version must have fewer duals too.
    ///
    /// The author's line is the problem's solution or hint. With neither, it is the main line of any
    /// key of full length. The time limit holds for the whole call, and a node limit for each version.
    /// Every version gets the same test, under problem rules and with all first moves.
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let options = Options::new().mate(2).solution("Ra6 bxa6 b7#");
    /// let cooked = Problem::with("kbK5/pp6/1P6/8/8/8/8/R4B2 w - -", &options)?;
    /// let repairs = Solver::new()?.repair(&cooked, &Limits::none())?;
    /// assert_eq!(repairs.found[0].change, "remove the white bishop on f1");
    /// # Result::<()>::Ok(())
    /// ```
    pub fn repair(&self, problem: &Problem, limits: &Limits) -> Result<Repairs> {
        self.repair_with_progress(problem, limits, |_| {})
    }

    /// The same, and calls `progress` on the caller's thread about 20 times a second.
    pub fn repair_with_progress(
        &self,
        problem: &Problem,
        limits: &Limits,
        mut progress: impl FnMut(&Repairs),
    ) -> Result<Repairs> {
        let monitor = Monitor::new(limits, problem.asked().source.time, None);
        let search = search::RepairSearch::new(&self.search.mates, problem.asked(), &monitor)?;
        on_own_thread(&monitor, || search.run(self.threads()), || progress(&search.so_far()))??;
        Ok(search.so_far())
    }
}
