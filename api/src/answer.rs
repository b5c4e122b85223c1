//! What is found out about a problem.

use std::time::Duration;

use deepmate_formats::{
    notation::{Pieces, numbered, one_line},
    write::{
        notes,
        pace::Pace,
        results::{Format, Row},
        solution,
    },
};
use deepmate_model::{
    self as model, Check, Review, Stated, Verdict,
    audit::{Audit, Audited},
};
use serde_json::Value;

use crate::{error::Result, problem::Problem};

/// What is proven about a problem. It prints as the command line does.
///
/// ```
/// # use deepmate_api as deepmate;
/// use deepmate::{Limits, Problem, Solver, Verdict};
///
/// let answer = Solver::new()?.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
/// assert_eq!((answer.verdict, answer.mate, answer.shortest), (Verdict::Mate, Some(2), true));
/// assert_eq!(answer.pv, ["f7f8r", "h7h6", "f8h8"]);
/// assert!(answer.to_string().starts_with("White mates in 2, proven shortest.\nKey:  f8=R\n"));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, derive_more::Debug, derive_more::Display)]
#[debug("Answer({})", self.to_json())]
#[display("{}", self.to_text(Some(Pieces::N)).trim_end())]
#[non_exhaustive]
pub struct Answer {
    /// What was asked.
    pub problem: Problem,
    /// Who mates, if anyone does.
    pub verdict: Verdict,
    /// The length of the proven mate, whoever gives it.
    pub mate: Option<u16>,
    /// With no mate within the limit: the length of the shortest proven one beyond it. A note has its line.
    pub longer_mate: Option<u16>,
    /// No shorter mate exists. `None` if there is no mate at all.
    pub at_least: Option<u16>,
    /// Whether `mate` equals `at_least`.
    pub shortest: bool,
    /// One key in UCI notation, or with [`Goal::AllKeys`](crate::Goal::AllKeys) each, the quickest first.
    pub keys: Vec<String>,
    /// Whether all keys were sought, and none is missing.
    pub all_keys: bool,
    /// A line in UCI notation that is `mate` moves long and ends in mate.
    pub pv: Vec<String>,
    /// The same line in SAN.
    pub san: Vec<String>,
    /// Under a stipulation other than direct mate: whole lines in help and series play, and
    /// otherwise a key each. In UCI notation, the shortest first.
    pub solutions: Vec<Vec<String>>,
    /// Whether none of `solutions` is missing. False for a direct mate, which has `all_keys`.
    pub complete: bool,
    /// How the mate that the problem's file states compares.
    pub stated: Option<Stated>,
    /// How the solution that came with the problem compares.
    pub audit: Option<Audit>,
    /// In words: a wrong stated mate, the faults of a solution, a draw that spoils the mate.
    pub notes: Vec<String>,
    /// What was dropped from the input, or assumed.
    pub warnings: Vec<String>,
    /// Whether a limit ended the work. What the answer says is proven all the same.
    pub stopped: bool,
    /// The nodes of the search for the mate.
    pub nodes: u64,
    /// The time of that search. Both include the test of a moremover.
    pub elapsed: Duration,
    /// As the searches gave it.
    pub(crate) found: model::Answer,
    pub(crate) proof: Option<Result<String>>,
    /// Its job and its place there, if a cluster gave it.
    #[cfg(feature = "cluster")]
    pub(crate) place: Option<(u64, u32)>,
    more: Vec<(String, Value)>,
}

/// How a search is coming on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The best answer so far, once there is one.
    pub best: Option<Answer>,
    /// The nodes of the search that is running.
    pub nodes: u64,
    /// The time since the call began.
    pub elapsed: Duration,
    /// The speed, the times of the last depths, and a forecast.
    pub pace: Pace,
}

impl Answer {
    pub(crate) fn new(problem: Problem, found: model::Answer) -> Answer {
        let (asked, position) = (problem.asked(), problem.asked().game.position());
        let mut keys: Vec<_> = found.keys.iter().map(|key| position.uci(key.first)).collect();
        let mut solutions = Vec::new();
        let san = match found.stipulated() {
            Some(analysis) => {
                solutions.extend(analysis.solutions().iter().map(|line| position.uci_line(line)));
                solution::san_line(analysis, &found.pv)
            }
            None => position.san_line(&found.pv),
        };
        for line in &solutions {
            keys.extend((!keys.contains(&line[0])).then(|| line[0].clone()));
        }
        let mut warnings = [&asked.source.warnings[..], &found.warnings].concat();
        let mut unchecked =
            |cause| warnings.push(format!("the coordinator could not check this mate: {cause}"));
        match found.check {
            Check::ProofTooLarge => unchecked("its proof is too large to gather"),
            Check::ProofTooLate => unchecked("no worker sent its proof in time"),
            Check::None | Check::Passed => {}
        }
        Answer {
            verdict: found.verdict,
            mate: found.mate(),
            longer_mate: found.longer_mate(),
            at_least: found.at_least(),
            shortest: found.is_shortest(),
            keys,
            all_keys: found.all_keys,
            pv: position.uci_line(&found.pv),
            san,
            solutions,
            complete: found.stipulated().is_some_and(|analysis| analysis.complete),
            stated: found.stated(asked).map(|(_, stated)| stated),
            audit: found.audit.as_ref().map(Audited::verdict),
            notes: notes::notes(asked, &found),
            warnings,
            stopped: found.is_stopped || found.review != Review::Done,
            nodes: found.nodes,
            elapsed: found.elapsed,
            problem,
            found,
            proof: None,
            #[cfg(feature = "cluster")]
            place: None,
            more: Vec::new(),
        }
    }

    /// The verdict as a sentence, without its full stop: `Black is mated in 1`.
    pub fn headline(&self) -> String {
        notes::headline(self.problem.asked(), &self.found)
    }

    /// The line in SAN, with move numbers: `1... Kb8 2. Rh8#`. Empty with no solution.
    pub fn numbered_line(&self) -> String {
        match self.found.stipulated() {
            Some(analysis) => solution::numbered(analysis, &self.found.pv, Pieces::N),
            None => numbered(&self.problem.asked().game, &self.san),
        }
    }

    /// A line of text for each of `solutions`. The first key has its main line.
    pub fn numbered_solutions(&self, pieces: Pieces) -> Vec<String> {
        self.found.stipulated().map_or(Vec::new(), |analysis| solution::solutions(analysis, pieces))
    }

    /// The `soundness` of `--json`, if all keys or solutions were sought: `sound`, `cooked`, `short`,
    /// `no-solution` or `unknown`.
    pub fn soundness(&self) -> Option<&'static str> {
        Some(self.found.analysis.as_ref()?.soundness().name())
    }

    /// What a coordinator's proof checker made of the mate.
    pub fn check(&self) -> Check {
        self.found.check
    }

    /// The checked proof that [`Options::proof`](crate::Options::proof) asked for, or why there is none.
    pub fn proof(&self) -> Option<Result<&str>> {
        self.proof.as_ref().map(|proof| proof.as_deref().map_err(Clone::clone))
    }

    /// The `notes` without the one that only repeats what the headline says.
    pub fn notes_beside_headline(&self) -> impl Iterator<Item = &String> {
        let said = notes::first_moves_note(self.problem.asked())
            .filter(|_| self.found.stipulated().is_none());
        self.notes.iter().filter(move |&note| Some(note) != said.as_ref())
    }

    /// As it prints, with each line ended. With no `pieces`, the `solutions` are left out.
    pub fn to_text(&self, pieces: Option<Pieces>) -> String {
        let mut lines =
            vec![self.headline() + if self.shortest { ", proven shortest." } else { "." }];
        let position = self.problem.asked().game.position();
        let with_length =
            |key: &model::KeyMove| format!("{} ({})", position.san(key.first), key.interval);
        match self.found.keys.as_slice() {
            [] => {}
            [key] => lines.push(format!("Key:  {}", position.san(key.first))),
            keys => lines
                .push(format!("Keys: {}", Vec::from_iter(keys.iter().map(with_length)).join(", "))),
        }
        lines.extend(self.mate.map(|_| format!("Line: {}", self.numbered_line())));
        lines.extend(pieces.into_iter().flat_map(|pieces| self.numbered_solutions(pieces)));
        lines.extend((self.audit == Some(Audit::Sound)).then(|| "Audit: sound".into()));
        lines.extend(self.notes_beside_headline().map(|note| format!("Note: {}", one_line(note))));
        lines.join("\n") + "\n"
    }

    /// The object that `deepmate solve --json` prints, with every detail of an audit.
    pub fn to_json(&self) -> String {
        String::from_utf8_lossy(self.row().encode(Format::Json, false).trim_ascii_end())
            .into_owned()
    }

    /// Adds a field of the caller's own to that object.
    pub fn add_field(&mut self, name: &str, value: impl Into<Value>) {
        self.more.push((name.into(), value.into()));
    }

    pub(crate) fn row(&self) -> Row<'_> {
        let Answer { problem, found, keys, pv, san, notes, warnings, more, .. } = self;
        let (source, solved) = (&problem.asked().source, Ok((problem.asked(), found)));
        Row { source, solved, keys, pv, san, notes, warnings, more }
    }
}
