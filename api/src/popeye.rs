//! Popeye's output, for programs that drive it.

use std::{fmt::Display, time::Duration};

use deepmate_board::{Board, Position};
use deepmate_formats::{instructions::Instructions, write::solution::PopeyePage};
use deepmate_model::{analysis::Analysis, stipulation::Stipulation};

use crate::{
    answer::Answer,
    error::{Error, Result},
    options::Options,
    problem::{Problem, Record},
};

const TREE_LIMIT: usize = 1_000_000;

/// A record as Popeye would solve and print it. A problem with twins has a record for each.
pub struct Popeye {
    record: Record,
    asked: Instructions,
}

impl Popeye {
    /// The record is of a [`Reader`](crate::Reader).
    pub fn new(record: Record) -> Popeye {
        let asked = record.text().map(|text| text.instructions().clone()).unwrap_or_default();
        Popeye { record, asked }
    }

    /// With only what its options ask for to be worked out.
    pub fn problem(&self) -> Result<Problem> {
        let asked = &self.asked;
        let refuse =
            |cause| Err(Error::bad_input(cause).at(self.record.text().map_or(0, |text| text.line)));
        if asked.wants_latex {
            return refuse("LaTeX is not supported");
        }
        let options = Options::new()
            .test(true)
            .tree_limit(TREE_LIMIT)
            .refutations(asked.refutations.unwrap_or(0));
        let problem = self.record.clone().under(&options).problem_with(|problem| {
            (problem.test.set_play, problem.test.variations) = (asked.set_play, asked.variations);
        })?;
        let is_stipulated = problem.limit().is_some() || problem.asked().stipulation.is_some();
        if is_stipulated { Ok(problem) } else { refuse("the problem has no stipulation") }
    }

    /// Names the options that are not obeyed, since they only restrict Popeye's search. A twin that
    /// follows has none.
    pub fn warning(&self) -> Option<String> {
        self.asked.on_restrictions().filter(|_| !self.asked.follows)
    }

    /// The file that `Protocol` asks all further output to be copied to.
    pub fn protocol(&self) -> Option<&str> {
        self.asked.protocol.as_deref()
    }

    /// What `MaxTime` allows the problem with all its twins.
    pub fn time(&self) -> Option<Duration> {
        self.asked.time
    }

    /// The remarks, the headings and the diagram. `None` for a twin that follows them.
    pub fn opening(&self) -> Option<String> {
        let from =
            |turn| Position::from_fen(&format!("{} {turn}", self.asked.diagram), Board::Standard);
        (!self.asked.follows).then(|| {
            PopeyePage(&self.asked).opening(from('w').or(from('b')).ok().as_ref()).to_string()
        })
    }

    /// What stands above a twin's solution.
    pub fn twin(&self) -> String {
        PopeyePage(&self.asked).twin()
    }

    /// The solution, and whether nothing of it is missing.
    pub fn solution(&self, answer: &Answer) -> (impl Display, bool) {
        // With no analysis, the game is over in the diagram.
        let problem = answer.problem.asked();
        let none = || Analysis::new(problem, Stipulation::direct_mate(problem.horizon())).into();
        let analysis = answer.found.analysis.clone().unwrap_or_else(none);
        let is_whole = analysis.cut.is_none();
        let page = PopeyePage(&self.asked);
        (std::fmt::from_fn(move |f| write!(f, "{}", page.solution(&analysis))), is_whole)
    }

    /// Whether a twin of the same problem comes next.
    pub fn is_followed(&self) -> bool {
        self.asked.is_followed
    }

    /// What ends a problem, with the time that it took if that is to be printed.
    pub fn closing(&self, is_whole: bool, time: Option<Duration>) -> String {
        PopeyePage(&self.asked).closing(is_whole, time)
    }
}
