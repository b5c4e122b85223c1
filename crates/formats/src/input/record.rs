//! One entry of a file: first as text, then as a position.

mod stipulation;

use deepmate_board::{Board, Fen, Game, Move};
use deepmate_model::stipulation::Stipulation;
pub(crate) use stipulation::is_only_stipulation;

use super::{
    Instructions, Language,
    moves::{self, Solution, play},
};
use crate::stated::Stated;

/// The warning for a PGN game whose moves were taken for its history, but need not be.
pub const MAY_BE_SOLUTION: &str = "moves that do not mate were played, and the position after them \
    solved; if they are keys or solutions, give --pgn-moves solution (else --pgn-moves history)";

const ODD_MOVES: &str = "the first of an odd number of Moves was played before the puzzle; \
    if they are all its solution, name the column Solution";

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
    pub(crate) fen: String,
    /// PGN moves, which may be either.
    pub(crate) movetext: String,
    /// Nothing names the solution as such, so it may begin with the opponent's move.
    pub(crate) is_solution_guessed: bool,
    /// The history and the solution come from an odd number of `Moves`, as Lichess has none.
    pub(crate) has_odd_moves: bool,
    pub(crate) is_translated_pv: bool,
    pub(crate) stated: Option<Stated>,
    /// Any but a direct mate.
    pub(crate) stipulation: Option<Stipulation>,
    pub(crate) instructions: Option<Box<Instructions>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) error: Option<String>,
}

/// What the moves after a PGN game's start position are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PgnMoves {
    History,
    Solution,
}

/// A position to solve, and what its file says about it.
#[derive(Clone, Debug)]
pub struct Puzzle {
    pub game: Game,
    pub stated: Option<Stated>,
    /// The given solution, as far as it is legal.
    pub solution: Vec<Move>,
    /// The first move of the given solution that cannot be played.
    pub illegal: Option<String>,
    /// What was dropped or assumed.
    pub warnings: Vec<String>,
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
    #[doc(hidden)]
    pub fn is_unplayed_game(&self) -> bool {
        self.error.as_deref() == Some(super::pgn::UNPLAYED)
    }

    /// Adds moves to the history. What the file said of the position before them no longer holds.
    pub fn play(&mut self, moves: &str) {
        self.history = format!("{} {} {moves}", self.history, std::mem::take(&mut self.movetext));
        self.solution.clear();
        (self.stated, self.has_odd_moves) = (None, false);
        if let Some(old) = self.stipulation.take() {
            self.warnings.push(format!("the stipulation {old} does not hold after the moves"));
        }
    }

    /// Reads the record's moves in this language.
    #[doc(hidden)]
    pub fn translate(&mut self, language: Language) {
        self.is_translated_pv = self.is_solution_pv();
        for moves in [&mut self.history, &mut self.solution, &mut self.movetext] {
            *moves = language.translate(moves);
        }
    }

    fn written_solution(&self) -> &str {
        if self.solution.is_empty() { &self.movetext } else { &self.solution }
    }

    /// Whether the last move of the solution is marked as mate.
    #[doc(hidden)]
    pub fn solution_claims_mate(&self) -> bool {
        moves::claims_mate(self.written_solution())
    }

    /// Whether the solution is an EPD `pv`, which engines cut short, or one line out of several.
    #[doc(hidden)]
    pub fn solution_may_stop_early(&self) -> bool {
        self.is_solution_pv() || moves::has_variations(self.written_solution())
    }

    fn is_solution_pv(&self) -> bool {
        self.is_translated_pv || self.field("pv") == Some(self.solution.as_str())
    }

    /// The position, or why there is none. Unless `pgn_moves` says otherwise, the moves of a PGN
    /// game are its history, but a solution if they mate from a set-up position or it has a stipulation.
    pub fn puzzle(&self, board: Board, pgn_moves: Option<PgnMoves>) -> Result<Puzzle, String> {
        let puzzle = self.any_puzzle(board, pgn_moves)?;
        match self.stipulation {
            Some(other) => {
                Err(format!("the stipulation \"{other}\" is not a direct mate, such as #2"))
            }
            None => Ok(puzzle),
        }
    }

    /// The same, for a caller that obeys [`Record::stipulation`]. Under that, no solution is read.
    #[doc(hidden)]
    pub fn any_puzzle(&self, board: Board, pgn_moves: Option<PgnMoves>) -> Result<Puzzle, String> {
        if let Some(cause) = &self.error {
            return Err(cause.clone());
        }
        let fen = Fen::parse(&self.fen_with_turn(), board).map_err(|error| error.to_string())?;
        let mut warnings = self.warnings.clone();
        warnings.extend(fen.warnings.iter().map(ToString::to_string));
        let mut game = fen.game();
        if self.has_odd_moves {
            let line = [self.history.as_str(), &self.solution].join(" ");
            let is_mate =
                |all: &Solution| all.is_mate || all.illegal.is_none() && moves::claims_mate(&line);
            if let Some(all) = Solution::read(&game, &line).ok().filter(is_mate) {
                let (stated, solution) = (self.stated, all.moves);
                return Ok(Puzzle { game, stated, solution, illegal: None, warnings });
            }
            warnings.extend((!self.solution.is_empty()).then(|| ODD_MOVES.into()));
        }
        play(&mut game, &self.history)?;
        let is_set_up = self.field("FEN").is_some();
        if self.stipulation.is_some() {
            if !pgn_moves.map_or(is_set_up, |role| role == PgnMoves::Solution) {
                play(&mut game, &self.movetext)?;
            }
            warnings.extend(self.turn_warning(game.position().turn()));
            return Ok(Puzzle {
                game,
                stated: None,
                solution: Vec::new(),
                illegal: None,
                warnings,
            });
        }
        let (mut text, mut may_begin_early) = (&self.solution, self.is_solution_guessed);
        if !self.movetext.is_empty() {
            let mut played = game.clone();
            let outcome = play(&mut played, &self.movetext);
            let is_meant_to_mate = || {
                self.stated.is_some()
                    || played.position().is_checkmate()
                    || moves::claims_mate(&self.movetext)
            };
            if pgn_moves
                .map_or_else(|| is_set_up && is_meant_to_mate(), |role| role == PgnMoves::Solution)
            {
                (text, may_begin_early) = (&self.movetext, is_set_up);
            } else {
                let is_open = is_set_up && pgn_moves.is_none();
                let advice =
                    if is_open { "; for a solution, give --pgn-moves solution" } else { "" };
                outcome.map_err(|cause| cause + advice)?;
                warnings.extend(is_open.then(|| MAY_BE_SOLUTION.into()));
                game = played;
            }
        }
        let mut solution = Solution::read(&game, text)?;
        if may_begin_early && self.begins_with_opponent(&game, &solution) {
            game.push(solution.moves.remove(0));
        }
        warnings.extend(solution.warning);
        let (solution, illegal) = (solution.moves, solution.illegal);
        Ok(Puzzle { game, stated: self.stated, solution, illegal, warnings })
    }

    /// Puzzle sites give the move that led to the puzzle too.
    fn begins_with_opponent(&self, game: &Game, solution: &Solution) -> bool {
        let is_lost = self.stated.is_some_and(|stated| stated.is_lost)
            || self.field("Verdict") == Some("mated");
        let loss = game.position().turn().fold_wb("0-1", "1-0");
        let is_won = solution.is_mate
            || self.solution_claims_mate()
            || self.stated.is_some() && self.field("Result") == Some(loss);
        !solution.moves.is_empty() && solution.length.is_multiple_of(2) && is_won && !is_lost
    }
}
