//! The versions that a repair has found.

use std::fmt;

use deepmate_formats::notation::{counted, numbered_line};
use deepmate_model::{
    analysis::{Analysis, Duals},
    repair::Version,
};
use serde_json::json;

/// A version of a problem that is proven sound, and in which the author's line works.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Repair {
    /// The new diagram.
    pub fen: String,
    /// In words: `add a black pawn on e6`.
    pub change: String,
    /// How many men it has, of both sides.
    pub men: usize,
    /// The duals that it has.
    pub duals: Duals,
    /// Its main line in SAN, with move numbers.
    pub line: String,
}

/// The repairs of a problem, as far as they are found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Repairs {
    /// What the composer's test says of the problem as it stands, once that is known.
    pub verdict: Option<String>,
    /// Those with the fewest men first, and of them those with the fewest duals.
    pub found: Vec<Repair>,
    /// The first so many of `found` keep their places, whatever is found later.
    pub settled: usize,
    /// How many versions there are to test. A problem that is sound and has no dual needs none.
    pub versions: usize,
    /// How many of them are decided.
    pub tested: usize,
    /// False while the search runs, and if a limit has ended it.
    pub complete: bool,
}

impl Repair {
    pub(super) fn new(Version { position, change }: Version, test: &Analysis) -> Repair {
        Repair {
            fen: position.fen(),
            change: change.to_string(),
            men: position.occupied().count(),
            duals: test.duals_apart(),
            line: numbered_line(&test.game, &test.main_line()),
        }
    }

    /// Its place in the list.
    pub(super) fn rank(&self) -> impl Ord {
        (self.men, self.duals.all(), self.duals, &self.change)
    }

    /// The object that `deepmate repair` prints.
    pub fn to_json(&self) -> String {
        let Repair { fen, change, men, duals, line } = self;
        let object = json!({
            "fen": fen, "change": change, "soundness": "sound", "men": men, "duals": duals.all(),
            "main_line_duals": duals.main_line, "full_length_duals": duals.full_length,
            "short_duals": duals.short, "line": line,
        });
        object.to_string()
    }
}

/// `add a black pawn on e6 (15 men, 3 duals, 1 in the main line)`.
impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Repair { change, men, duals, .. } = self;
        write!(f, "{change} ({men} men, {}", counted(duals.all(), "dual"))?;
        match duals.main_line {
            0 => write!(f, ")"),
            count => write!(f, ", {count} in the main line)"),
        }
    }
}
