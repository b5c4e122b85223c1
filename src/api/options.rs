//! What to ask of a position.

use deepmate_formats::input;
use deepmate_model::stipulation::Stipulation;

use super::{Error, Result};

/// What to ask of a position, or of each one in a file. The default is its shortest mate, within
/// the length that its file states.
///
/// ```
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
    pub(crate) goal: deepmate_model::Goal,
    pub(crate) rules: Option<deepmate_board::Rules>,
    pub(crate) board: deepmate_board::Board,
    pub(crate) moves: Option<String>,
    pub(crate) first: Option<String>,
    pub(crate) hint: Option<String>,
    pub(crate) solution: Option<String>,
    pub(crate) is_strict: bool,
    pub(crate) pgn_moves: Option<input::PgnMoves>,
    pub(crate) language: Option<input::Language>,
    pub(crate) encoding: input::Encoding,
    pub(crate) stipulation: Option<Stipulation>,
    pub(crate) is_key_played: bool,
    pub(crate) intended: Option<usize>,
    pub(crate) refutations: Option<usize>,
    pub(crate) tree_limit: Option<usize>,
    pub(crate) all_defences: bool,
    /// Comes before an option's name in an error: `--` on the command line.
    pub(crate) prefix: &'static str,
}

/// How much to find out.
///
/// ```
/// # use deepmate::*;
/// let problem = Problem::with("7k/8/6K1/8/8/8/8/RR6 w - - 0 1", &Options::new().goal(Goal::AllKeys))?;
/// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.keys.len(), 2);
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Goal {
    /// The shortest mate, with one key.
    Shortest,
    /// The first mate that is found.
    Any,
    /// Every first move that mates within [`Options::mate`]; without that, as soon as the best.
    AllKeys,
}

/// Whether draws by rule count.
///
/// ```
/// # use deepmate::*;
/// let fen = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 99 80";
/// let problem = Problem::with(fen, &Options::new().mate(2).rules(Rules::Game))?;
/// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.verdict, Verdict::NoMate);
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rules {
    /// The fifty-move counter and repetitions are ignored.
    Problem,
    /// The defender may claim a draw.
    Game,
}

/// The size of the board.
///
/// ```
/// # use deepmate::*;
/// assert!(Problem::with("KrN/Pnn/PPk w - -", &Options::new().board(Board::Standard)).is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Board {
    /// 8x8.
    Standard,
    /// 3x3.
    Mini,
}

/// What the moves of a PGN game are.
///
/// ```
/// # use deepmate::*;
/// let options = Options::new().pgn_moves(PgnMoves::History);
/// let problem = Reader::new("1. f3 e5 2. g4 *".as_bytes(), &options)?.next().unwrap()?;
/// assert!(problem.fen().ends_with("b KQkq - 0 2"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PgnMoves {
    /// They lead to the position to solve.
    History,
    /// They are the solution of the start position, and are audited.
    Solution,
}

impl Options {
    /// The defaults.
    ///
    /// ```
    /// # use deepmate::*;
    /// assert!(Problem::with("startpos", &Options::new()).is_ok());
    /// ```
    pub fn new() -> Options {
        Options::default()
    }

    /// Looks no further than this many moves, from 1 to 250.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("startpos", &Options::new().mate(2))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.verdict, Verdict::NoMate);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn mate(self, moves: u16) -> Options {
        Options { mate: Some(moves), ..self }
    }

    /// A stipulation in Popeye's spelling, in place of the file's: `#2`, `h#2.5`, `s#3`, `r#2`,
    /// `semi-r#2`, `hs#3`, `ser-#8`, `ser-h#8`, or one of them with `=`. The side to move begins.
    /// With [`Goal::AllKeys`], the variations, the tries and the set play are worked out too.
    ///
    /// ```
    /// # use deepmate::*;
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
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().stipulation("#2")?.post_key(true);
    /// let problem = Problem::with("kbK5/pp6/RP6/8/8/8/8/8 b - -", &options)?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.stated, Some(Stated::Right));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn post_key(self, is_key_played: bool) -> Options {
        Options { is_key_played, ..self }
    }

    /// How many solutions a sound problem has. The default is what its file says, or one.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().mate(1).goal(Goal::AllKeys).intended(2);
    /// let (solver, problem) = (Solver::new()?, Problem::with("7k/8/6K1/8/8/8/8/RR6 w - -", &options)?);
    /// assert!(solver.tree(&solver.solve(&problem, &Limits::none())?, &Limits::none())?.sound);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn intended(self, solutions: usize) -> Options {
        Options { intended: Some(solutions.max(1)), ..self }
    }

    /// A first move that fails to no more defences than this is a try. The default is 1.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().mate(2).goal(Goal::AllKeys).refutations(0);
    /// let (solver, morphy) = (Solver::new()?, Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &options)?);
    /// let tree = solver.tree(&solver.solve(&morphy, &Limits::none())?, &Limits::none())?;
    /// assert!(!tree.to_string().contains("but"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn refutations(self, most: usize) -> Options {
        Options { refutations: Some(most), ..self }
    }

    /// The default is the shortest mate.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &Options::new().goal(Goal::Any))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.verdict, Verdict::Mate);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn goal(self, goal: Goal) -> Options {
        let goal = match goal {
            Goal::Shortest => deepmate_model::Goal::Shortest,
            Goal::Any => deepmate_model::Goal::Any,
            Goal::AllKeys => deepmate_model::Goal::AllKeys,
        };
        Options { goal, ..self }
    }

    /// The default is game rules when moves lead to the position, and else problem rules.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("startpos", &Options::new().moves("e4").rules(Rules::Problem))?;
    /// assert_eq!(problem.rules(), Rules::Problem);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn rules(self, rules: Rules) -> Options {
        let rules = match rules {
            Rules::Problem => deepmate_board::Rules::Problem,
            Rules::Game => deepmate_board::Rules::Game,
        };
        Options { rules: Some(rules), ..self }
    }

    /// The default is 8x8.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("KrN/Pnn/PPk w - -", &Options::new().board(Board::Mini))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.mate, Some(16));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn board(self, board: Board) -> Options {
        let board = match board {
            Board::Standard => deepmate_board::Board::Standard,
            Board::Mini => deepmate_board::Board::Mini,
        };
        Options { board, ..self }
    }

    /// Plays these moves first, in UCI notation or SAN. They count for repetition.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("startpos", &Options::new().moves("1. f3 e7e5 2. g4"))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.san, ["Qh4#"]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn moves(self, moves: impl Into<String>) -> Options {
        Options { moves: Some(moves.into()), ..self }
    }

    /// Searches only these first moves. The verdict is of them alone.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &Options::new().first("f8=Q"))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none().nodes(1000))?.mate, None);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn first(self, moves: impl Into<String>) -> Options {
        Options { first: Some(moves.into()), ..self }
    }

    /// Tries this line first, with any variations as in PGN. It never changes a verdict.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &Options::new().hint("1.Ke7 Kg6"))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.keys, ["f7f8r"]);
    /// # Result::<()>::Ok(())
    /// ```
    pub fn hint(self, line: impl Into<String>) -> Options {
        Options { hint: Some(line.into()), ..self }
    }

    /// Audits this solution: is each move legal, the quickest and the only one?
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().solution("f8=R Kh6 Rh8#");
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &options)?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Sound));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn solution(self, line: impl Into<String>) -> Options {
        Options { solution: Some(line.into()), ..self }
    }

    /// Audits a puzzle that comes with no solution too, for a second key.
    ///
    /// ```
    /// # use deepmate::*;
    /// let problem = Problem::with("7k/8/8/8/8/8/1R6/R6K w - -", &Options::new().strict(true))?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Cooked));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn strict(self, is_strict: bool) -> Options {
        Options { is_strict, ..self }
    }

    /// By default the moves of a PGN game are a solution if they mate from a set-up position.
    ///
    /// ```
    /// # use deepmate::*;
    /// let pgn = "[FEN \"8/5P1k/5K2/8/8/8/8/8 w - - 0 1\"]\n\n1. f8=R *";
    /// let options = Options::new().pgn_moves(PgnMoves::Solution);
    /// let problem = Reader::new(pgn.as_bytes(), &options)?.next().unwrap()?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Sound));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn pgn_moves(self, role: PgnMoves) -> Options {
        let role = match role {
            PgnMoves::History => input::PgnMoves::History,
            PgnMoves::Solution => input::PgnMoves::Solution,
        };
        Options { pgn_moves: Some(role), ..self }
    }

    /// Reads the piece letters of this language, named by its ISO 639-1 code, in all moves.
    ///
    /// ```
    /// # use deepmate::*;
    /// let options = Options::new().language("de")?.solution("1.f8T Kh6 2.Th8#");
    /// let problem = Problem::with("8/5P1k/5K2/8/8/8/8/8 w - -", &options)?;
    /// assert_eq!(Solver::new()?.solve(&problem, &Limits::none())?.audit, Some(Audit::Sound));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn language(self, code: &str) -> Result<Options> {
        Ok(Options { language: Some(parse_language(code)?), ..self })
    }

    /// The encoding of a file that has no byte-order mark. The default is UTF-8.
    ///
    /// ```
    /// # use deepmate::*;
    /// let file: &[u8] = b"8/5P1k/5K2/8/8/8/8/8 w - - id \"Dvo\xf8\xe1k\";";
    /// let mut problems = Reader::new(file, &Options::new().encoding("windows-1250")?)?;
    /// assert_eq!(problems.next().unwrap()?.id(), Some("Dvořák"));
    /// # Result::<()>::Ok(())
    /// ```
    pub fn encoding(self, label: &str) -> Result<Options> {
        Ok(Options { encoding: parse_encoding(label)?, ..self })
    }

    /// Moves of these options, with English piece letters.
    pub(crate) fn in_english(&self, moves: &str) -> String {
        self.language.map_or_else(|| moves.into(), |language| language.translate(moves))
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_key_played && self.stipulation.is_none() {
            return Err(Error::bad_input("post_key needs a stipulation"));
        }
        self.mate.map_or(Ok(()), check_mate)
    }
}

pub(crate) fn parse_language(code: &str) -> Result<input::Language> {
    code.parse().map_err(|advice| Error::bad_input(format!("unknown language {code:?}: {advice}")))
}

pub(crate) fn parse_encoding(label: &str) -> Result<input::Encoding> {
    label
        .parse()
        .map_err(|advice| Error::bad_input(format!("unknown encoding {label:?}: {advice}")))
}

pub(crate) fn check_mate(mate: u16) -> Result<()> {
    let most = deepmate_model::MAX_MATE;
    match (1..=most).contains(&mate) {
        true => Ok(()),
        false => Err(Error::bad_input(format!("mate is {mate}, but must be from 1 to {most}"))),
    }
}
