//! A position, with what is asked of it.

use std::{fmt, sync::Arc};

use deepmate_formats::input::{self, Record};

use super::{Error, Options, Result, Rules, case::Case};

/// A legal position, with its history and what is asked of it. Cheap to clone.
///
/// ```
/// let problem: deepmate::Problem = "kbK5/pp6/1P6/8/8/8/8/R7 w - - dm 2; id \"Morphy\";".parse()?;
/// assert_eq!(problem.id(), Some("Morphy"));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone)]
pub struct Problem(pub(crate) Arc<Case>);

impl Problem {
    /// Asks for the shortest mate of a FEN, an EPD line, a Lichess analysis URL or `startpos`.
    ///
    /// ```
    /// assert!(deepmate::Problem::new("8/5P1k/5K2/8/8/8/8/8 w - - 0 1").is_ok());
    /// ```
    pub fn new(position: &str) -> Result<Problem> {
        Problem::with(position, &Options::new())
    }

    /// The same, with options.
    ///
    /// ```
    /// # use deepmate::*;
    /// let error = Problem::with("startpos", &Options::new().moves("e5")).unwrap_err();
    /// assert_eq!(error.to_string(), "White's move 1: e5 is not a legal move");
    /// ```
    pub fn with(position: &str, options: &Options) -> Result<Problem> {
        options.check()?;
        Problem::of(input::read_argument(position.trim()), options)
    }

    pub(crate) fn of(record: Record, options: &Options) -> Result<Problem> {
        match Case::new(record, options) {
            Ok(case) => Ok(Problem(Arc::new(case))),
            Err(bad) => Err(Error::bad_input(bad.cause).at(bad.record.line)),
        }
    }

    /// The position to solve, after any moves.
    ///
    /// ```
    /// let problem = deepmate::Problem::new("8/5P1k/5K2/8/8/8/8/8 w - -")?;
    /// assert_eq!(problem.fen(), "8/5P1k/5K2/8/8/8/8/8 w - - 0 1");
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn fen(&self) -> String {
        self.0.problem.game.fen()
    }

    /// The rules that it is solved under.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert_eq!(Problem::with("startpos", &Options::new().moves("e4"))?.rules(), Rules::Game);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn rules(&self) -> Rules {
        match self.0.problem.rules {
            deepmate_board::Rules::Problem => Rules::Problem,
            deepmate_board::Rules::Game => Rules::Game,
        }
    }

    /// Its stipulation in Popeye's spelling, unless that is a direct mate.
    ///
    /// ```
    /// let problem = deepmate::Problem::new("8/6P1/8/8/8/8/2R5/K6k b - - stip \"H#2\";")?;
    /// assert_eq!(problem.stipulation().as_deref(), Some("h#2"));
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn stipulation(&self) -> Option<String> {
        self.0.record.stipulation().map(|stipulation| stipulation.to_string())
    }

    /// The same diagram with the sides' parts exchanged, under these options.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::new("8/6P1/8/8/8/8/2R5/K6k b - - stip \"h#2\";")?;
    /// assert!(problem.duplex(&Options::new())?.fen().contains(" w "));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn duplex(&self, options: &Options) -> Result<Problem> {
        options.check()?;
        Problem::of(self.0.record.duplex(), options)
    }

    /// What its file calls it.
    ///
    /// ```
    /// assert_eq!(deepmate::Problem::new("startpos")?.id(), None);
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn id(&self) -> Option<&str> {
        self.0.record.id.as_deref()
    }

    /// Where it starts in its file, counted from 1.
    ///
    /// ```
    /// # use deepmate::*;
    /// let mut file = Reader::new("\n8/5P1k/5K2/8/8/8/8/8 w - -\n".as_bytes(), &Options::new())?;
    /// assert_eq!(file.next().unwrap()?.line(), Some(2));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn line(&self) -> Option<u64> {
        Some(self.0.record.line).filter(|&line| line > 0)
    }

    /// Its EPD operations, CSV cells, PGN tags or Popeye headings, by name and in order.
    ///
    /// ```
    /// let problem = deepmate::Problem::new("8/5P1k/5K2/8/8/8/8/8 w - - c0 \"a minor piece\";")?;
    /// assert_eq!(problem.fields().collect::<Vec<_>>(), [("c0", "a minor piece")]);
    /// # deepmate::Result::<()>::Ok(())
    /// ```
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.record.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl std::str::FromStr for Problem {
    type Err = Error;

    fn from_str(position: &str) -> Result<Problem> {
        Problem::new(position)
    }
}

/// So that [`Solver::solve_many`](super::Solver::solve_many) takes problems and results alike.
impl From<Problem> for Result<Problem> {
    fn from(problem: Problem) -> Result<Problem> {
        Ok(problem)
    }
}

impl fmt::Debug for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Problem").field("fen", &self.fen()).finish_non_exhaustive()
    }
}
