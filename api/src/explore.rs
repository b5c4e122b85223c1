//! Playing moves on a problem's board, with what is known of every legal move.

mod branch;
mod place;
mod words;

use std::cmp::Reverse;

use branch::Branch;
use deepmate_model::Control;
use place::Place;
use serde::Serialize;

use crate::{
    diagram::Diagram, error::Result, limits::Limits, monitor::Monitor, problem::Problem,
    solver::Solver, threads::on_own_stack,
};

/// For the table of another stipulation than direct mate.
const STIPULATION_MB: usize = 32;

/// The position after some moves in a problem, with bounds on each of its legal moves that
/// [`Solver::explore`] narrows.
///
/// ```
/// # use deepmate_api::*;
/// let morphy = Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &Options::new().mate(2))?;
/// let mut after = Exploration::new(&morphy, &[], &["Rb1".into()])?;
/// Solver::new()?.explore(&mut after, &Limits::none().nodes(1_000_000))?;
/// assert_eq!(after.succeeds(), Some(false));
/// assert!(after.headline().starts_with("Rb1 does not mate in 2: "));
/// # Result::<()>::Ok(())
/// ```
#[derive(derive_more::Debug)]
#[debug("Exploration({})", self.headline())]
pub struct Exploration {
    place: Place,
    branches: Vec<Branch>,
    stipulations: Option<deepmate_stipulations::Solver>,
}

/// A legal move of an [`Exploration`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// In UCI notation.
    #[serde(rename = "move")]
    pub uci: String,
    /// The same in SAN.
    pub san: String,
    /// Whether the problem is still solved in time after it, if that is known. A defence after
    /// which it is not is a refutation.
    pub succeeds: Option<bool>,
    /// Its bounds in words. An attack is counted in them.
    pub text: String,
}

impl Exploration {
    /// The position after the moves `played`, in UCI notation or SAN. A side may move twice running,
    /// as in a threat or a series.
    ///
    /// A `solution` that is known is searched first. It also says who mates and, if the problem has
    /// no limit, how soon. No bound rests on it.
    pub fn new(problem: &Problem, solution: &[String], played: &[String]) -> Result<Exploration> {
        let place = Place::new(problem.asked(), solution, played)?;
        let branches = place.moves().into_iter().map(|m| Branch::new(&place, m)).collect();
        Ok(Exploration { place, branches, stipulations: None })
    }

    /// The position.
    pub fn diagram(&self) -> Diagram {
        Diagram::of(&self.place.game)
    }

    /// Whether the side that resists is to move. Help and series play have no such side.
    pub fn is_defenders_turn(&self) -> bool {
        self.place.is_defenders_turn()
    }

    /// Whether the problem is solved in time from here, if that is known.
    pub fn succeeds(&self) -> Option<bool> {
        let interval = self.place.interval(self.branches.iter().map(|it| it.interval));
        if self.place.is_late { Some(false) } else { interval.decides(self.place.left) }
    }

    /// How things stand, as a sentence without its full stop: `Rb1 does not mate in 2: a5 refutes it`.
    pub fn headline(&self) -> String {
        words::headline(&self.place, &self.ranked())
    }

    /// Every move that the problem allows here, the best for the side to move first.
    pub fn moves(&self) -> Vec<Candidate> {
        let describe = |branch: &Branch| {
            let before = self.place.before(branch.m);
            Candidate {
                uci: before.uci(branch.m),
                san: before.san(branch.m),
                succeeds: branch.interval.decides(self.place.left),
                text: words::bounds(&self.place, branch.interval),
            }
        };
        self.ranked().into_iter().map(describe).collect()
    }

    /// Whether more search could narrow a bound.
    pub fn is_open(&self) -> bool {
        self.branches.iter().any(|branch| branch.is_open(&self.place))
    }

    /// Moves that stand alike keep their order while their lower bounds rise.
    fn ranked(&self) -> Vec<&Branch> {
        let (mut all, place) = (Vec::from_iter(&self.branches), &self.place);
        let rank = |branch: &Branch| {
            let standing =
                branch.interval.decides(place.left).map_or(1, |is| if is { 0 } else { 2 });
            (standing, branch.interval.at_most)
        };
        all.sort_by_cached_key(|it| (!place.is_expected(it.m), place.before(it.m).san(it.m)));
        match self.is_defenders_turn() {
            true => all.sort_by_key(|branch| Reverse(rank(branch))),
            false => all.sort_by_key(|branch| rank(branch)),
        }
        all
    }
}

impl Solver {
    /// Narrows the bounds of an exploration on one thread, until it is no longer open or a limit is
    /// reached. A later call goes on from there. Moves that may still be in time get most of the work.
    pub fn explore(&self, exploration: &mut Exploration, limits: &Limits) -> Result<()> {
        let Exploration { place, branches, stipulations } = exploration;
        let (monitor, mut nodes) = (Monitor::new(limits, None, None), 0);
        on_own_stack(|| {
            while !monitor.should_stop(nodes)
                && let open = branches.iter_mut().filter(|branch| branch.is_open(place))
                && let Some(branch) = open.min_by_key(|branch| branch.weighted_work(place))
            {
                nodes += if place.stipulation.is_none() {
                    branch.search_mate(place, &self.search.mates, &monitor)
                } else {
                    let new = || deepmate_stipulations::Solver::new(STIPULATION_MB);
                    branch.search_solution(place, stipulations.get_or_insert_with(new), &monitor)?
                };
            }
            Ok(())
        })?
    }
}
