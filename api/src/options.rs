//! What to ask of a position.

use deepmate_board::{Board, Rules};
use deepmate_formats::read::{Encoding, Language, PgnMoves};
use deepmate_model::{Goal, MAX_MATE, stipulation::Stipulation};
use derive_setters::Setters;

use crate::error::{Error, Result};

/// What to ask of a position, or of each one in a file. The default is its shortest mate, within
/// the length that its file states.
///
/// ```
/// # use deepmate_api as deepmate;
/// use deepmate::{Limits, Options, Problem, Rules, Solver};
///
/// let options = Options::new().mate(3).rules(Rules::Game);
/// let problem = Problem::with("k7/8/8/8/2R2P2/3K4/7R/8 w - - 98 90", &options)?;
/// let answer = Solver::new()?.solve(&problem, &Limits::none())?;
/// assert_eq!(answer.notes, ["mate in 2 as a problem, but Black can claim a draw first"]);
/// # deepmate::Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, Default, Setters)]
#[setters(strip_option)]
#[must_use]
pub struct Options {
    /// Looks no further than this many moves, from 1 to 250.
    pub(crate) mate: Option<u16>,
    /// The default is the shortest mate.
    pub(crate) goal: Goal,
    /// The default is game rules when moves lead to the position, and else problem rules.
    pub(crate) rules: Option<Rules>,
    /// The default is 8x8.
    pub(crate) board: Board,
    /// Plays these moves first, in UCI notation or SAN. They count for repetition.
    #[setters(into)]
    pub(crate) moves: Option<String>,
    /// Searches only these first moves. The verdict is of them alone, so no
    /// [`solution`](Options::solution) can be given.
    #[setters(into)]
    pub(crate) first: Option<String>,
    /// Tries this line first, with any variations as in PGN. It never changes a verdict.
    #[setters(into)]
    pub(crate) hint: Option<String>,
    /// Audits this solution: is each move legal, the quickest and the only one?
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let options = Options::new().solution("f8=R Kh6 Rh8#");
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &options)?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Sound));
    /// # Result::<()>::Ok(())
    /// ```
    #[setters(into)]
    pub(crate) solution: Option<String>,
    /// Audits a puzzle that comes with no solution too, for a second key.
    pub(crate) strict: bool,
    /// By default the moves of a PGN game are a solution if they mate from a set-up position.
    pub(crate) pgn_moves: Option<PgnMoves>,
    /// The key of the [`stipulation`](Options::stipulation) has been played, and the defender is to move.
    /// It implies the [`test`](Options::test).
    pub(crate) post_key: bool,
    /// How many solutions a sound problem has. The default is what its file says, or one. For a direct
    /// mate it implies the [`test`](Options::test), which counts them.
    pub(crate) intended: Option<usize>,
    /// Works out the composer's test with the answer, which [`Answer::tree`](crate::Answer::tree) then
    /// gives. It implies [`Goal::AllKeys`]. No option of the test can be given with [`Goal::Any`].
    pub(crate) test: bool,
    /// A first move that fails to no more defences than this is a try. The default is 1. It implies
    /// the [`test`](Options::test).
    pub(crate) refutations: Option<usize>,
    /// The tree of the composer's test stops growing at about this many moves. The default is 20,000.
    /// It implies the [`test`](Options::test).
    pub(crate) tree_limit: Option<usize>,
    /// The composer's test follows and prints the defences that parry no threat too. It implies the
    /// [`test`](Options::test).
    pub(crate) all_defences: bool,
    /// Gathers the mate's proof with the answer, which [`Answer::proof`](crate::Answer::proof) then gives.
    pub(crate) proof: bool,
    /// The proof also shows what the answer rules out: a shorter mate, any mate within the limit, and
    /// with [`Goal::AllKeys`] any other key. An answer with no mate then has a proof too.
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let options = Options::new().certify(true).goal(Goal::AllKeys);
    /// let solver = Solver::new()?;
    /// let answer = solver.solve(&Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?, &Limits::none())?;
    /// let verified = verify(solver.prove(&answer, &Limits::none())?.as_bytes())?;
    /// assert_eq!((verified.mate, verified.at_least, verified.only_key()), (2, Some(2), true));
    /// # Result::<()>::Ok(())
    /// ```
    pub(crate) certify: bool,
    #[setters(skip)]
    pub(crate) language: Option<Language>,
    #[setters(skip)]
    pub(crate) encoding: Encoding,
    #[setters(skip)]
    pub(crate) stipulation: Option<Stipulation>,
    /// Comes before an option's name in an error: `--` on the command line.
    #[setters(skip)]
    pub(crate) prefix: &'static str,
}

impl Options {
    /// The defaults.
    pub fn new() -> Options {
        Options::default()
    }

    /// A stipulation in Popeye's spelling, in place of the file's: `#2`, `h#2.5`, `s#3`, `r#2`,
    /// `semi-r#2`, `hs#3`, `ser-#8`, `ser-h#8`, or one of them with `=`. The side to move begins.
    /// With [`Goal::AllKeys`], the variations, the tries and the set play are worked out too.
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let problem = Problem::with("8/6P1/8/8/8/8/2R5/K6k b - -", &Options::new().stipulation("h#2")?)?;
    /// let answer = Solver::new()?.solve(&problem, &Limits::none())?;
    /// assert_eq!((answer.verdict, answer.complete), (Verdict::Solved, true));
    /// assert_eq!(answer.solutions, [["h1g1", "g7g8q", "g1h1", "g8g2"]]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn stipulation(self, text: &str) -> Result<Options> {
        Ok(Options { stipulation: Some(text.parse().map_err(Error::bad_input)?), ..self })
    }

    /// Errors name an option as the command line does: `--hint`.
    pub fn as_flags(self) -> Options {
        Options { prefix: "--", ..self }
    }

    /// Reads the piece letters of this language, named by its ISO 639-1 code, in all moves.
    pub fn language(self, code: &str) -> Result<Options> {
        let unknown = |advice| Error::bad_input(format!("unknown language {code:?}: {advice}"));
        Ok(Options { language: Some(code.parse().map_err(unknown)?), ..self })
    }

    /// The encoding of a file that has no byte-order mark. The default is UTF-8.
    pub fn encoding(self, label: &str) -> Result<Options> {
        let unknown = |advice| Error::bad_input(format!("unknown encoding {label:?}: {advice}"));
        Ok(Options { encoding: label.parse().map_err(unknown)?, ..self })
    }

    /// Moves of these options, with English piece letters.
    pub(crate) fn in_english(&self, moves: &str) -> String {
        self.language.map_or_else(|| moves.into(), |language| language.translate(moves))
    }

    /// The options that a result depends on whatever it says, in words.
    pub(crate) fn terms(&self, has_solution: bool, has_tree: bool) -> Vec<String> {
        let plain = |moves: &String| moves.replace(|c: char| !c.is_alphanumeric(), "");
        let of_tree = [
            self.refutations.map(|most| format!("{most} refutations")),
            self.tree_limit.map(|moves| format!("a tree of {moves} moves")),
            self.all_defences.then(|| "all defences".into()),
        ];
        let others = [
            self.language.filter(|_| has_solution).map(|language| format!("language {language}")),
            self.solution.as_ref().map(|moves| format!("solution {}", plain(moves))),
            self.post_key.then(|| "after the key".into()),
        ];
        others.into_iter().chain(of_tree.into_iter().filter(|_| has_tree)).flatten().collect()
    }

    /// The name of an option that was given, and that only the composer's test obeys.
    pub(crate) fn of_test(&self, is_direct_mate: bool) -> Option<&'static str> {
        let options = [
            ("test", self.test),
            ("post_key", self.post_key),
            ("refutations", self.refutations.is_some()),
            ("tree_limit", self.tree_limit.is_some()),
            ("all_defences", self.all_defences),
            // Under another stipulation, the search itself counts the solutions.
            ("intended", self.intended.is_some() && is_direct_mate),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    pub(crate) fn check(&self) -> Result<()> {
        Err(Error::bad_input(if self.post_key && self.stipulation.is_none() {
            "post_key needs a stipulation".into()
        } else if let Some(name) = self.of_test(true).filter(|_| self.goal == Goal::Any) {
            format!("{name} cannot be used with the goal \"any\"")
        } else if self.first.is_some() && self.solution.is_some() {
            "solution cannot be used with first".into()
        } else if let Some(mate) = self.mate.filter(|mate| !(1..=MAX_MATE).contains(mate)) {
            format!("mate is {mate}, but must be from 1 to {MAX_MATE}")
        } else {
            return Ok(());
        }))
    }
}
