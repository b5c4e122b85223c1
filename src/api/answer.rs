//! What is found out about a problem.

use std::{fmt, sync::Arc, time::Duration};

use deepmate_formats::{
    facts::{Facts, headline, numbered_line},
    results::{Format, Layout},
    solution, stated,
};
use deepmate_model::{analysis::Analysis, audit::Soundness};

use super::{Problem, case::Outcome, text};

/// What is proven about a problem. It prints as the command line does.
///
/// ```
/// use deepmate::{Limits, Problem, Solver, Verdict};
///
/// let answer = Solver::new()?.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
/// assert_eq!((answer.verdict, answer.mate, answer.shortest), (Verdict::Mate, Some(2), true));
/// assert_eq!(answer.pv, ["f7f8r", "h7h6", "f8h8"]);
/// assert!(answer.to_string().starts_with("White mates in 2, proven shortest.\nKey:  f8=R\n"));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Answer {
    /// What was asked.
    pub problem: Problem,
    /// Who mates, if anyone does.
    pub verdict: Verdict,
    /// The length of the proven mate, whoever gives it.
    pub mate: Option<u16>,
    /// No shorter mate exists. `None` if there is no mate at all.
    pub at_least: Option<u16>,
    /// Whether `mate` equals `at_least`.
    pub shortest: bool,
    /// One key in UCI notation, or with [`Goal::AllKeys`](super::Goal::AllKeys) each, the quickest first.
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
    /// The time of that search.
    pub elapsed: Duration,
    pub(crate) outcome: Arc<Outcome>,
}

/// Who mates, if anyone does.
///
/// ```
/// # use deepmate::*;
/// let answer = Solver::new()?.solve(&Problem::new("k7/8/1K6/8/8/8/8/7R b - -")?, &Limits::none())?;
/// assert_eq!((answer.verdict, answer.mate), (Verdict::Mated, Some(1)));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Verdict {
    /// The side to move mates.
    Mate,
    /// The side to move is mated, whatever it does.
    Mated,
    /// Proven: the side to move has no mate within the limit, or none at all.
    NoMate,
    /// The search was stopped first.
    Unknown,
    /// Checkmate, stalemate or, under game rules, an automatic draw is on the board.
    GameOver,
    /// Under another stipulation than direct mate: there is a solution.
    Solved,
    /// Under another stipulation than direct mate: it is proven that there is none.
    NoSolution,
}

/// How the mate that a file states compares with the answer.
///
/// ```
/// # use deepmate::*;
/// let problem = Problem::new("8/5P1k/5K2/8/8/8/8/8 w - - dm 3;")?;
/// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.stated, Some(Stated::Wrong));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stated {
    /// It is the shortest mate.
    Right,
    /// There is a shorter mate, or none so short.
    Wrong,
    /// The search did not get far enough to say.
    Open,
}

/// How a given solution compares with the answer.
///
/// ```
/// # use deepmate::*;
/// let options = Options::new().mate(2).solution("f8=Q");
/// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &options)?;
/// let answer = Solver::new()?.solve(&problem, &Limits::none())?;
/// assert_eq!(answer.audit, Some(Audit::Wrong));
/// assert_eq!(answer.notes, ["wrong: 1. f8=Q misses the mate in 2 by f8=R"]);
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Audit {
    /// Each attacking move is the quickest and, but for the last, the only one.
    Sound,
    /// Another move mates as soon.
    Cooked,
    /// A move is illegal or not the quickest, or the line does not mate.
    Wrong,
    /// The search was stopped before every move was judged.
    Open,
}

/// Prints each variant as the word that JSON has for it.
macro_rules! words {
    ($name:ident: $($variant:ident $word:literal),*) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $($name::$variant => $word),* })
            }
        }
    };
}
pub(crate) use words;

words!(Verdict: Mate "mate", Mated "mated", NoMate "no-mate", Unknown "unknown", GameOver "game-over", Solved "solved", NoSolution "no-solution");
words!(Stated: Right "right", Wrong "wrong", Open "open");
words!(Audit: Sound "sound", Cooked "cooked", Wrong "wrong", Open "open");

impl Answer {
    pub(crate) fn new(problem: Problem, outcome: Outcome) -> Answer {
        let Outcome { answer, elapsed, remarks, is_stopped, .. } = &outcome;
        let Facts { mate, at_least, shortest, keys, pv, san, nodes, .. } =
            outcome.facts(&problem.0.problem);
        let analysis = outcome.stipulated();
        let lines =
            |it| Analysis::solutions(it).into_iter().map(move |line| solution::uci_line(it, &line));
        let solutions = analysis.into_iter().flat_map(lines).collect();
        let complete = analysis.is_some_and(|analysis| analysis.complete);
        let verdict = match answer.verdict {
            _ if analysis.is_some_and(|it| it.verdict() == "solved") => Verdict::Solved,
            _ if analysis.is_some_and(|it| it.verdict() == "no-solution") => Verdict::NoSolution,
            deepmate_model::Verdict::Mate => Verdict::Mate,
            deepmate_model::Verdict::Mated => Verdict::Mated,
            deepmate_model::Verdict::NoMate => Verdict::NoMate,
            deepmate_model::Verdict::Unknown => Verdict::Unknown,
            deepmate_model::Verdict::GameOver(_) => Verdict::GameOver,
        };
        let stated = remarks.stated.map(|(_, check)| match check {
            stated::Check::Right => Stated::Right,
            stated::Check::Wrong => Stated::Wrong,
            stated::Check::Open => Stated::Open,
        });
        let audit = remarks.audit.as_ref().map(|audit| match audit.soundness() {
            Soundness::Sound => Audit::Sound,
            Soundness::Cooked => Audit::Cooked,
            Soundness::Wrong => Audit::Wrong,
            Soundness::Open => Audit::Open,
        });
        Answer {
            problem,
            verdict,
            mate,
            at_least,
            shortest,
            keys,
            all_keys: answer.all_keys,
            pv,
            san,
            solutions,
            complete,
            stated,
            audit,
            notes: remarks.notes.clone(),
            warnings: remarks.warnings.clone(),
            stopped: *is_stopped,
            nodes,
            elapsed: *elapsed,
            outcome: Arc::new(outcome),
        }
    }

    /// The verdict as a sentence, without its full stop.
    ///
    /// ```
    /// # use deepmate::*;
    /// let answer = Solver::new()?.solve(&Problem::new("k7/8/1K6/8/8/8/8/7R b - -")?, &Limits::none())?;
    /// assert_eq!(answer.headline(), "Black is mated in 1");
    /// # Result::<()>::Ok(())
    /// ```
    pub fn headline(&self) -> String {
        let direct = || headline(&self.problem.0.problem, &self.outcome.answer);
        self.outcome.stipulated().map_or_else(direct, solution::headline)
    }

    /// The mate in SAN, with move numbers. Empty with no mate.
    ///
    /// ```
    /// # use deepmate::*;
    /// let answer = Solver::new()?.solve(&Problem::new("k7/8/1K6/8/8/8/8/7R b - -")?, &Limits::none())?;
    /// assert_eq!(answer.numbered_line(), "1... Kb8 2. Rh8#");
    /// # Result::<()>::Ok(())
    /// ```
    pub fn numbered_line(&self) -> String {
        match self.outcome.stipulated() {
            Some(it) => solution::numbered(it, &it.main_line(), solution::Letters::N),
            None => numbered_line(&self.problem.0.problem.game, &self.outcome.answer.pv),
        }
    }

    /// The object that `deepmate solve --json` prints, with every detail of an audit.
    ///
    /// ```
    /// # use deepmate::*;
    /// let answer = Solver::new()?.solve(&Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?, &Limits::none())?;
    /// assert!(answer.to_json().contains(r#""verdict":"mate","mate":2"#));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn to_json(&self) -> String {
        let line = self.encode(&Layout { format: Format::Json, columns: None });
        String::from_utf8_lossy(line.trim_ascii_end()).into_owned()
    }

    pub(crate) fn encode(&self, layout: &Layout) -> Vec<u8> {
        self.outcome.encode(&self.problem.0, layout)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Outcome { answer, remarks, .. } = &*self.outcome;
        let text = match self.outcome.stipulated() {
            Some(analysis) => text::solutions(analysis, solution::Letters::N),
            None => text::verdict(&self.problem.0.problem, answer),
        } + &text::remarks(remarks);
        f.write_str(text.trim_end())
    }
}

impl fmt::Debug for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Answer({})", self.to_json())
    }
}
