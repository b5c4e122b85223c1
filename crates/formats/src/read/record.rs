//! One entry of a file, as text.

mod puzzle;
mod stipulation;

use deepmate_model::{StatedMate, stipulation::Stipulation};
pub use puzzle::{MAY_BE_SOLUTION, PgnMoves};

use super::language::Language;
use crate::instructions::Instructions;

pub(super) const UNPLAYED: &str = "the game has no FEN and no moves";

/// An entry as its file has it. [`Record::puzzle`] does the chess, so that can be done in parallel.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Where it starts, from 1; 0 for a position from the command line.
    pub line: u64,
    pub id: Option<String>,
    /// The EPD operations, the cells, the PGN tags or the Popeye headings, by name and in order.
    pub fields: Vec<(String, String)>,
    /// Moves that lead to the position to solve.
    pub history: String,
    /// Moves from that position that the puzzle gives as its solution.
    pub solution: String,
    /// A length comes with the position, so it is a problem even if its file states none.
    pub has_limit: bool,
    pub(crate) fen: String,
    /// PGN moves, which may be either.
    pub(crate) movetext: String,
    /// Of a PGN problem with a stipulation, the last one first, so that each follows on its start.
    pub(crate) variations: String,
    /// Nothing names the solution as such, so it may begin with the opponent's move.
    pub(crate) is_solution_guessed: bool,
    /// The history and the solution come from an odd number of `Moves`, as Lichess has none.
    pub(crate) has_odd_moves: bool,
    /// The stated mate comes from Lichess's themes, so Lichess's conventions hold.
    pub(crate) has_themes: bool,
    /// Those themes name no mate.
    pub(crate) has_other_goal: bool,
    /// The solution is an engine's line.
    pub(crate) is_pv: bool,
    /// It has moves that may be a solution, and were not read.
    pub(crate) has_unread_solution: bool,
    pub(crate) stated: Option<StatedMate>,
    /// Any but a direct mate.
    pub(crate) stipulation: Option<Stipulation>,
    pub(crate) instructions: Option<Box<Instructions>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) error: Option<String>,
    /// Why a PGN game cannot be read beyond `movetext`.
    pub(crate) broken: Option<String>,
}

impl Record {
    pub(crate) fn at(line: u64) -> Record {
        Record { line, ..Record::default() }
    }

    pub(crate) fn bad(line: u64, cause: impl Into<String>) -> Record {
        Record { error: Some(cause.into()), ..Record::at(line) }
    }

    pub(crate) fn guess_solution(&mut self, moves: &str) {
        (self.solution, self.is_solution_guessed) = (moves.into(), true);
    }

    /// Marks the record as bad input. The first cause stays.
    pub(crate) fn fail(&mut self, cause: impl Into<String>) {
        self.error.get_or_insert_with(|| cause.into());
    }

    pub(crate) fn set_fen(&mut self, fen: Result<String, String>) {
        match fen {
            Ok(fen) => self.fen = fen,
            Err(cause) => self.fail(cause),
        }
    }

    /// A field that comes twice gets both values.
    pub(crate) fn add_field(&mut self, name: &str, value: &str) {
        match self.fields.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => known.extend([" ", value]),
            None => self.fields.push((name.into(), value.into())),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&str> {
        let found = self.fields.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    /// A game with nothing but tags, as when a player has not come.
    pub fn is_unplayed_game(&self) -> bool {
        self.error.as_deref() == Some(UNPLAYED)
    }

    /// Adds moves to the history. What the file said of the position before them no longer holds.
    pub fn play(&mut self, moves: &str) {
        self.history = format!("{} {} {moves}", self.history, std::mem::take(&mut self.movetext));
        self.solution.clear();
        (self.stated, self.has_odd_moves, self.has_other_goal) = (None, false, false);
        if let Some(old) = self.stipulation.take() {
            self.warnings.push(format!("the stipulation {old} does not hold after the moves"));
        }
    }

    pub fn has_moves(&self) -> bool {
        [&self.history, &self.solution, &self.movetext].iter().any(|moves| !moves.is_empty())
    }

    /// Reads the record's moves in this language.
    pub fn translate(&mut self, language: Language) {
        self.is_pv = self.is_solution_pv();
        for moves in
            [&mut self.history, &mut self.solution, &mut self.movetext, &mut self.variations]
        {
            *moves = language.translate(moves);
        }
    }

    fn written_solution(&self) -> &str {
        if self.solution.is_empty() { &self.movetext } else { &self.solution }
    }

    fn is_solution_pv(&self) -> bool {
        self.is_pv || self.field("pv") == Some(self.solution.as_str())
    }
}
