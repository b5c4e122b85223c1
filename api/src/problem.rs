//! A position, with what is asked of it.

mod record;

use std::sync::Arc;

use deepmate_board::{Board, Rules};
use deepmate_formats::read;
use deepmate_model::{self as model, Goal};
pub use record::Record;

use crate::{
    diagram::Diagram,
    error::{Error, Result},
    options::Options,
};

/// A legal position, with its history and what is asked of it. Cheap to clone.
///
/// ```
/// # use deepmate_api as deepmate;
/// let problem: deepmate::Problem = "kbK5/pp6/1P6/8/8/8/8/R7 w - - dm 2; id \"Morphy\";".parse()?;
/// assert_eq!(problem.id(), Some("Morphy"));
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, derive_more::Debug)]
#[debug("Problem {{ fen: {:?}, .. }}", self.fen())]
pub struct Problem(Arc<Parts>);

struct Parts {
    asked: model::Problem,
    wants_proof: bool,
    /// What it was read from, without the fields that its source has taken over.
    text: Option<read::Record>,
}

impl Problem {
    /// Asks for the shortest mate of a FEN, an EPD line, a Lichess analysis URL or `startpos`.
    pub fn new(position: &str) -> Result<Problem> {
        Problem::with(position, &Options::new())
    }

    /// The same, with options.
    pub fn with(position: &str, options: &Options) -> Result<Problem> {
        options.check()?;
        Record::of_position(position, options).problem()
    }

    #[cfg(feature = "cluster")]
    pub(crate) fn of(asked: model::Problem) -> Problem {
        Problem(Arc::new(Parts { asked, wants_proof: false, text: None }))
    }

    /// As the searches take it.
    pub(crate) fn asked(&self) -> &model::Problem {
        &self.0.asked
    }

    pub(crate) fn wants_proof(&self) -> bool {
        self.0.wants_proof
    }

    /// The same, with the composer's test.
    pub(crate) fn with_test(&self) -> Problem {
        let mut asked = self.asked().clone();
        asked.test.has_tree = true;
        Problem(Arc::new(Parts { asked, wants_proof: false, text: self.0.text.clone() }))
    }

    /// The position to solve, after any moves.
    pub fn fen(&self) -> String {
        self.asked().game.fen()
    }

    /// Whether [`Options::certify`] was given.
    pub fn wants_certificate(&self) -> bool {
        self.asked().wants_certificate
    }

    /// The rules that it is solved under.
    pub fn rules(&self) -> Rules {
        self.asked().rules
    }

    /// The position to solve, to be drawn.
    pub fn diagram(&self) -> Diagram {
        Diagram::of(&self.asked().game)
    }

    /// The size of its board.
    pub fn board(&self) -> Board {
        self.asked().game.start().board()
    }

    /// The FEN that its game starts from, and the moves since then in SAN.
    pub fn history(&self) -> (String, Vec<String>) {
        let game = &self.asked().game;
        (game.start_fen(), game.start().san_line(game.moves()))
    }

    /// The longest direct mate that is looked for, if there is a limit.
    pub fn limit(&self) -> Option<u16> {
        self.asked().limit
    }

    /// How much is to be found out.
    pub fn goal(&self) -> Goal {
        self.asked().goal
    }

    /// Whether the composer's test is worked out with the answer.
    pub fn has_test(&self) -> bool {
        self.asked().test.has_tree
    }

    /// How many solutions it has if it is sound.
    pub fn intended(&self) -> usize {
        self.asked().test.intended
    }

    /// Whether the key of its stipulation has been played.
    pub fn is_post_key(&self) -> bool {
        self.asked().test.is_key_played
    }

    /// The solution that comes with it, in SAN. A move that cannot be played ends it, as it was written.
    pub fn solution(&self) -> Option<Vec<String>> {
        let (asked, solution) = (self.asked(), self.asked().solution.as_ref());
        let moves = asked.game.position().san_line(asked.solution_moves());
        let illegal = solution.and_then(|solution| solution.illegal.clone());
        asked.source.has_solution.then(|| moves.into_iter().chain(illegal).collect())
    }

    /// Whether a solution comes with it, readable or not.
    pub fn has_solution(&self) -> bool {
        self.asked().source.has_solution
    }

    /// Whether it is left unsearched, as a puzzle whose themes name no mate is without [`Options::mate`].
    pub fn is_skipped(&self) -> bool {
        self.asked().is_skipped
    }

    /// What was dropped from the input, or assumed.
    pub fn warnings(&self) -> &[String] {
        &self.asked().source.warnings
    }

    /// A number that tells its position, history and rules from others, such as in a file's name.
    pub fn fingerprint(&self) -> u32 {
        self.asked().root(self.asked().mover()).key().0 as u32
    }

    /// Its stipulation in words, such as `helpmate in 2`, unless that is a direct mate.
    pub fn stipulation_name(&self) -> Option<String> {
        self.asked().stipulation.map(|stipulation| stipulation.name())
    }

    /// Its stipulation in Popeye's spelling, unless that is a direct mate.
    pub fn stipulation(&self) -> Option<String> {
        self.asked().stipulation.map(|stipulation| stipulation.to_string())
    }

    /// The same diagram with the sides' parts exchanged, under these options.
    pub fn duplex(&self, options: &Options) -> Result<Problem> {
        options.check()?;
        Record::of_problem(self, options).duplex().problem()
    }

    /// What its file calls it.
    pub fn id(&self) -> Option<&str> {
        self.asked().source.id.as_deref()
    }

    /// Where it starts in its file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        Some(self.asked().source.line).filter(|&line| line > 0)
    }

    /// Its EPD operations, CSV cells, PGN tags or Popeye headings, by name and in order.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.asked().source.fields.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl std::str::FromStr for Problem {
    type Err = Error;

    fn from_str(position: &str) -> Result<Problem> {
        Problem::new(position)
    }
}

/// So that [`Solver::solve_many`](crate::Solver::solve_many) takes problems and results alike.
impl From<Problem> for Result<Problem> {
    fn from(problem: Problem) -> Result<Problem> {
        Ok(problem)
    }
}
