//! What to ask of a position.

use deepmate_board::{Board, Rules};
use deepmate_formats::read::{Encoding, Language, PgnMoves};
use deepmate_model::{Goal, MAX_MATE, stipulation::Stipulation};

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
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) mate: Option<u16>,
    pub(crate) goal: Goal,
    pub(crate) rules: Option<Rules>,
    pub(crate) board: Board,
    pub(crate) moves: Option<String>,
    pub(crate) first: Option<String>,
    pub(crate) hint: Option<String>,
    pub(crate) solution: Option<String>,
    pub(crate) is_strict: bool,
    pub(crate) pgn_moves: Option<PgnMoves>,
    pub(crate) language: Option<Language>,
    pub(crate) encoding: Encoding,
    pub(crate) stipulation: Option<Stipulation>,
    pub(crate) is_key_played: bool,
    pub(crate) intended: Option<usize>,
    pub(crate) refutations: Option<usize>,
    pub(crate) tree_limit: Option<usize>,
    pub(crate) all_defences: bool,
    pub(crate) has_test: bool,
    pub(crate) wants_proof: bool,
    pub(crate) wants_certificate: bool,
    /// Comes before an option's name in an error: `--` on the command line.
    pub(crate) prefix: &'static str,
}

impl Options {
    /// The defaults.
    pub fn new() -> Options {
        Options::default()
    }

    /// Looks no further than this many moves, from 1 to 250.
    pub fn mate(self, moves: u16) -> Options {
        Options { mate: Some(moves), ..self }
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

    /// The key of the [`stipulation`](Options::stipulation) has been played, and the defender is to move.
    /// It implies the [`test`](Options::test).
    pub fn post_key(self, is_key_played: bool) -> Options {
        Options { is_key_played, ..self }
    }

    /// How many solutions a sound problem has. The default is what its file says, or one. For a direct
    /// mate it implies the [`test`](Options::test), which counts them.
    pub fn intended(self, solutions: usize) -> Options {
        Options { intended: Some(solutions.max(1)), ..self }
    }

    /// A first move that fails to no more defences than this is a try. The default is 1. It implies
    /// the [`test`](Options::test).
    pub fn refutations(self, most: usize) -> Options {
        Options { refutations: Some(most), ..self }
    }

    /// Works out the composer's test with the answer, which [`Answer::tree`](crate::Answer::tree) then
    /// gives. It implies [`Goal::AllKeys`]. No option of the test can be given with [`Goal::Any`].
    pub fn test(self, has_test: bool) -> Options {
        Options { has_test, ..self }
    }

    /// The tree of the composer's test stops growing at about this many moves. The default is 20,000.
    /// It implies the [`test`](Options::test).
    pub fn tree_limit(self, moves: usize) -> Options {
        Options { tree_limit: Some(moves), ..self }
    }

    /// The composer's test follows and prints the defences that parry no threat too. It implies the
    /// [`test`](Options::test).
    pub fn all_defences(self, all_defences: bool) -> Options {
        Options { all_defences, ..self }
    }

    /// Gathers the mate's proof with the answer, which [`Answer::proof`](crate::Answer::proof) then gives.
    pub fn proof(self, wants_proof: bool) -> Options {
        Options { wants_proof, ..self }
    }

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
    pub fn certify(self, wants_certificate: bool) -> Options {
        Options { wants_certificate, ..self }
    }

    /// Errors name an option as the command line does: `--hint`.
    pub fn as_flags(self) -> Options {
        Options { prefix: "--", ..self }
    }

    /// The default is the shortest mate.
    pub fn goal(self, goal: Goal) -> Options {
        Options { goal, ..self }
    }

    /// The default is game rules when moves lead to the position, and else problem rules.
    pub fn rules(self, rules: Rules) -> Options {
        Options { rules: Some(rules), ..self }
    }

    /// The default is 8x8.
    pub fn board(self, board: Board) -> Options {
        Options { board, ..self }
    }

    /// Plays these moves first, in UCI notation or SAN. They count for repetition.
    pub fn moves(self, moves: impl Into<String>) -> Options {
        Options { moves: Some(moves.into()), ..self }
    }

    /// Searches only these first moves. The verdict is of them alone, so no
    /// [`solution`](Options::solution) can be given.
    pub fn first(self, moves: impl Into<String>) -> Options {
        Options { first: Some(moves.into()), ..self }
    }

    /// Tries this line first, with any variations as in PGN. It never changes a verdict.
    pub fn hint(self, line: impl Into<String>) -> Options {
        Options { hint: Some(line.into()), ..self }
    }

    /// Audits this solution: is each move legal, the quickest and the only one?
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let options = Options::new().solution("f8=R Kh6 Rh8#");
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &options)?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Sound));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solution(self, line: impl Into<String>) -> Options {
        Options { solution: Some(line.into()), ..self }
    }

    /// Audits a puzzle that comes with no solution too, for a second key.
    pub fn strict(self, is_strict: bool) -> Options {
        Options { is_strict, ..self }
    }

    /// By default the moves of a PGN game are a solution if they mate from a set-up position.
    pub fn pgn_moves(self, role: PgnMoves) -> Options {
        Options { pgn_moves: Some(role), ..self }
    }

    /// Reads the piece letters of this language, named by its ISO 639-1 code, in all moves.
    pub fn language(self, code: &str) -> Result<Options> {
        Ok(Options { language: Some(parse_language(code)?), ..self })
    }

    /// The encoding of a file that has no byte-order mark. The default is UTF-8.
    pub fn encoding(self, label: &str) -> Result<Options> {
        Ok(Options { encoding: parse_encoding(label)?, ..self })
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
            self.is_key_played.then(|| "after the key".into()),
        ];
        others.into_iter().chain(of_tree.into_iter().filter(|_| has_tree)).flatten().collect()
    }

    /// The name of an option that was given, and that only the composer's test obeys.
    pub(crate) fn of_test(&self, is_direct_mate: bool) -> Option<&'static str> {
        let options = [
            ("test", self.has_test),
            ("post_key", self.is_key_played),
            ("refutations", self.refutations.is_some()),
            ("tree_limit", self.tree_limit.is_some()),
            ("all_defences", self.all_defences),
            // Under another stipulation, the search itself counts the solutions.
            ("intended", self.intended.is_some() && is_direct_mate),
        ];
        options.into_iter().find_map(|(name, is_given)| is_given.then_some(name))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_key_played && self.stipulation.is_none() {
            return Err(Error::bad_input("post_key needs a stipulation"));
        } else if let Some(name) = self.of_test(true).filter(|_| self.goal == Goal::Any) {
            return Err(Error::bad_input(format!("{name} cannot be used with the goal \"any\"")));
        } else if self.first.is_some() && self.solution.is_some() {
            return Err(Error::bad_input("solution cannot be used with first"));
        }
        self.mate.map_or(Ok(()), check_mate)
    }
}

pub(crate) fn parse_language(code: &str) -> Result<Language> {
    code.parse().map_err(|advice| Error::bad_input(format!("unknown language {code:?}: {advice}")))
}

pub(crate) fn parse_encoding(label: &str) -> Result<Encoding> {
    label.parse().map_err(|why| Error::bad_input(format!("unknown encoding {label:?}: {why}")))
}

pub(crate) fn check_mate(mate: u16) -> Result<()> {
    let most = MAX_MATE;
    match (1..=most).contains(&mate) {
        true => Ok(()),
        false => Err(Error::bad_input(format!("mate is {mate}, but must be from 1 to {most}"))),
    }
}
