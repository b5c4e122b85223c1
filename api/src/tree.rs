//! The composer's test of a problem.

use std::{fmt, sync::Arc};

use deepmate_formats::{
    notation::Pieces,
    write::solution::{self, Export, Heading},
};
use deepmate_model::{
    Goal, Review,
    analysis::{Analysis, Attack, MoveStatus, Soundness, Stage},
};

use crate::{
    answer::Answer,
    error::{Error, Result},
    problem::Problem,
};

/// A problem's keys with their threats, variations and duals, its tries and its set play. It
/// prints as `deepmate solve --all-keys` does.
///
/// ```
/// # use deepmate_api::*;
/// let morphy = Problem::with("kbK5/pp6/1P6/8/8/8/8/R7 w - -", &Options::new().mate(2).test(true))?;
/// let tree = Solver::new()?.solve(&morphy, &Limits::none())?.tree().unwrap();
/// assert_eq!((tree.sound, tree.duals, tree.complete), (true, 0, true));
/// assert!(tree.to_magazine(Pieces::S).contains("1.Ra6! (zugzwang) bxa6 2.b7#; B~ 2.Rxa7#"));
/// # Result::<()>::Ok(())
/// ```
#[derive(Clone, Debug, derive_more::Display)]
#[display("{}{}", self.export().tree(), self.conclusion())]
#[non_exhaustive]
pub struct Tree {
    /// Whether it is proven that there are as many solutions as intended, and none is short.
    pub sound: bool,
    /// How many variations have more than one quickest continuation.
    pub duals: usize,
    /// False if a limit cut the tree short. All that it does hold is true.
    pub complete: bool,
    problem: Problem,
    analysis: Arc<Analysis>,
    pieces: Pieces,
}

/// An attacker's move in the main line of a [`Tree`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MainMove {
    /// The key has the number 1.
    pub number: usize,
    /// The move in UCI notation.
    pub uci: String,
    /// The same in SAN.
    pub san: String,
    /// Whether another move does as well.
    pub status: MoveStatus,
    /// The moves that are proven to, in UCI notation.
    pub others: Vec<String>,
    /// The line of each of those, in the tree's piece letters: `7.Sf7 Kb8 8.Rh8#`.
    pub lines: Vec<String>,
}

impl Answer {
    /// The composer's test as far as this answer holds it, which with [`Options::test`](crate::Options::test)
    /// is all of it. `None` unless all keys or solutions were sought, of a mate or a stipulation.
    pub fn tree(&self) -> Option<Tree> {
        let analysis = self.found.analysis.clone()?;
        Some(Tree {
            sound: analysis.soundness() == Soundness::Sound,
            duals: analysis.duals(),
            complete: analysis.cut.is_none() && self.problem.has_test(),
            problem: self.problem.clone(),
            analysis,
            pieces: Pieces::default(),
        })
    }

    /// Its tree, after `test` has given the answer with the test if this one lacks it.
    pub(crate) fn tree_by(&self, test: impl FnOnce(Problem) -> Result<Answer>) -> Result<Tree> {
        let is_whole = self.problem.has_test() && self.found.review > Review::Test;
        let tree = match self.tree() {
            Some(_) if !is_whole && self.found.stipulated().is_none() => {
                test(self.problem.with_test())?.tree()
            }
            tree => tree,
        };
        tree.ok_or_else(|| match self.problem.goal() {
            Goal::AllKeys => Error::bad_input("there is neither a mate nor a stipulation to test"),
            _ => Error::bad_input("the composer's test needs an answer with all keys"),
        })
    }
}

impl Tree {
    /// Stands near the start of every PGN and HTML export.
    pub const MARK: &str = solution::EXPORT_MARK;

    /// With these letters in its text and its page. The default has S for the knight.
    #[must_use]
    pub fn with_pieces(self, pieces: Pieces) -> Tree {
        Tree { pieces, ..self }
    }

    /// The soundness and the duals in words, and what is missing if the test was cut short.
    pub fn verdict(&self) -> String {
        solution::soundness(&self.analysis, self.pieces)
    }

    /// Of a direct mate, what an editor can quote: `C+`, or `C+ from move 9; no cook or dual found in
    /// moves 1 to 8 in 10 minutes`.
    pub fn statement(&self) -> Option<String> {
        solution::statement(&self.analysis, self.pieces)
    }

    /// The verdict, and under it the statement.
    pub fn conclusion(&self) -> String {
        self.export().conclusion()
    }

    /// Each attacker's move of the main line, and how far it is tested.
    ///
    /// ```
    /// # use deepmate_api::*;
    /// let problem = Problem::with("7k/8/8/5K2/8/8/8/R7 w - -", &Options::new().test(true))?;
    /// let tree = Solver::new()?.solve(&problem, &Limits::none())?.tree().unwrap();
    /// let key = &tree.main_line()[0];
    /// assert_eq!((key.san.as_str(), key.status), ("Kg6", MoveStatus::Unique));
    /// assert_eq!(tree.statement().unwrap(), "C+");
    /// # Result::<()>::Ok(())
    /// ```
    pub fn main_line(&self) -> Vec<MainMove> {
        let moves = self.analysis.main_moves().into_iter().map(|main| {
            let line =
                |other: &&Attack| solution::line_of(&self.analysis, &main, other, self.pieces);
            MainMove {
                number: main.number,
                uci: main.before.uci(main.attack.m),
                san: main.before.san(main.attack.m),
                status: main.status,
                others: main.others.iter().map(|other| main.before.uci(other.m)).collect(),
                lines: main.others.iter().map(line).collect(),
            }
        });
        moves.collect()
    }

    /// The part that a test which is under way has reached, such as `duals`.
    pub fn stage(&self) -> Option<&'static str> {
        let stage = self.analysis.stage;
        (self.problem.has_test() && (Stage::MainLine..Stage::Done).contains(&stage))
            .then(|| stage.name())
    }

    /// The variations that are proven and not among those `printed`, which they are added to.
    pub fn news(&self, printed: &mut Vec<String>) -> Option<String> {
        (self.analysis.stage > Stage::MainLine).then(|| self.export().news(printed))?
    }

    /// The `composer` object of `deepmate solve --all-keys --json`.
    pub fn to_json(&self) -> String {
        serde_json::to_string(&solution::Json(&self.analysis)).expect("every key is a string")
    }

    /// A PGN game with variations.
    pub fn to_pgn(&self) -> String {
        self.export().pgn().to_string()
    }

    /// One page with a board, which loads nothing else.
    pub fn to_html(&self) -> String {
        self.html().to_string()
    }

    /// The same page, which is made as it is written, in little memory.
    pub fn html(&self) -> impl fmt::Display {
        fmt::from_fn(|f| write!(f, "{}", self.export().html()))
    }

    /// The heading, the solution, the tries and the set play as a magazine prints them.
    pub fn to_magazine(&self, pieces: Pieces) -> String {
        self.export().magazine_heading() + &self.clone().with_pieces(pieces).magazine()
    }

    /// The same without the heading.
    pub fn magazine(&self) -> String {
        self.export().magazine().to_string()
    }

    fn export(&self) -> Export<'_> {
        let asked = self.problem.asked();
        let (heading, all_defences) = (Heading::of(&asked.source), asked.test.all_defences);
        Export { analysis: &self.analysis, heading, pieces: self.pieces, all_defences }
    }
}
