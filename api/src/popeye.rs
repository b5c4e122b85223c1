//! Popeye's output, for programs that drive it.

use std::{fmt::Display, time::Duration};

use deepmate_board::{Board, Position};
use deepmate_formats::instructions::Instructions;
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
    /// The remarks, the headings and the diagram. `None` for a twin that follows them.
    pub opening: Option<String>,
    /// What stands above a twin's solution.
    pub twin: String,
    /// Names the options that are not obeyed, since they only restrict Popeye's search. A twin that
    /// follows has none.
    pub warning: Option<String>,
    /// The file that `Protocol` asks all further output to be copied to.
    pub protocol: Option<String>,
    /// What `MaxTime` allows the problem with all its twins.
    pub time: Option<Duration>,
    /// Whether a twin of the same problem comes next.
    pub is_followed: bool,
    record: Record,
    asked: Instructions,
}

impl Popeye {
    /// The record is of a [`Reader`](crate::Reader).
    pub fn new(record: Record) -> Popeye {
        let asked = record.text().map(|text| text.instructions().clone()).unwrap_or_default();
        let from = |turn| Position::from_fen(&format!("{} {turn}", asked.diagram), Board::Standard);
        let opening = || asked.opening(from('w').or(from('b')).ok().as_ref()).to_string();
        let opening = (!asked.follows).then(opening);
        let twin = asked.twin.as_ref().map(|twin| format!("\n{twin}\n")).unwrap_or_default();
        let warning = asked.on_restrictions().filter(|_| !asked.follows);
        let (protocol, time, is_followed) = (asked.protocol.clone(), asked.time, asked.is_followed);
        Popeye { opening, twin, warning, protocol, time, is_followed, record, asked }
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

    /// The solution, and whether nothing of it is missing.
    pub fn solution(&self, answer: &Answer) -> (impl Display, bool) {
        // With no analysis, the game is over in the diagram.
        let problem = answer.problem.asked();
        let none = || Analysis::new(problem, Stipulation::direct_mate(problem.horizon())).into();
        let analysis = answer.found.analysis.clone().unwrap_or_else(none);
        let is_whole = analysis.cut.is_none();
        (std::fmt::from_fn(move |f| write!(f, "{}", self.asked.solution(&analysis))), is_whole)
    }

    /// What ends a problem, with the time that it took if that is to be printed.
    pub fn closing(&self, is_whole: bool, time: Option<Duration>) -> String {
        self.asked.closing(is_whole, time)
    }
}
