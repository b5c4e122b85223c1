//! From a record to its position, and which of its moves are the solution.

use deepmate_board::{Board, Fen, Game, Rules};
use deepmate_model::{self as model, Problem, StatedMate, stipulation::Stipulation};

use super::Record;
use crate::read::moves::{self, Break, Played, Solution};

/// The warning for a PGN game whose moves were taken for its history, but need not be.
pub const MAY_BE_SOLUTION: &str = "moves that do not mate were played, and the position after them \
    solved; if they are keys or solutions, give --pgn-moves solution (else --pgn-moves history)";

const ODD_MOVES: &str = "the first of an odd number of Moves was played before the puzzle; \
    if they are all its solution, name the column Solution";

const KEY_IN_MOVES: &str = "an odd number of Moves beside a stated mate was taken for its solution; \
    if the first is the opponent's, add the rest of the line";
const NULL_MOVE: &str = "a null move passed the turn, and the game's history begins after it";
const UNDECODED_SOLUTION: &str = "the solution has bytes that do not decode, and was not audited";

/// What the moves after a PGN game's start position are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum PgnMoves {
    /// They lead to the position to solve.
    History,
    /// They are the solution of the start position, and are audited.
    Solution,
}

impl Record {
    fn start(&self, board: Board) -> Result<(Played, Vec<String>), String> {
        if let Some(cause) = &self.error {
            return Err(cause.clone());
        }
        let mut fen = Fen::parse(&self.fen_with_turn(), board).map_err(|it| it.to_string())?;
        if self.has_limit || self.stated.is_some() || self.stipulation.is_some() {
            fen.assume_castling();
        }
        let mut warnings = self.warnings.clone();
        warnings.extend(fen.warnings.iter().map(ToString::to_string));
        Ok((fen.game().into(), warnings))
    }

    /// The moves of a PGN game as far as they can be played, why no further, and the warnings.
    pub fn game(&self, board: Board) -> Result<(Played, Option<Break>, Vec<String>), String> {
        let (mut played, warnings) = self.start(board)?;
        let unread = || Some(Break { cause: self.broken.clone()?, rest: String::new() });
        let broken = played.play(&self.movetext)?.or_else(unread);
        Ok((played, broken, warnings))
    }

    /// The position with what the record says of it, or why there is none. Unless `pgn_moves` says
    /// otherwise, the moves of a PGN game are its history, but a solution if they mate from a set-up
    /// position or it has a stipulation. Under [`Record::stipulation`], no solution is audited.
    pub fn puzzle(&self, board: Board, pgn_moves: Option<PgnMoves>) -> Result<Problem, String> {
        let (mut played, mut warnings) = self.start(board)?;
        if let Some(cause) = &self.broken {
            return Err(cause.clone());
        }
        let (mut text, mut may_begin_early) = (self.solution.as_str(), self.is_solution_guessed);
        let all_moves = self.has_odd_moves.then(|| [&self.history, text].join(" "));
        match all_moves.as_ref().filter(|all| self.are_solution(all, &played.game, &mut warnings)) {
            Some(all) => text = all,
            None => played.play_all(&self.history)?,
        }
        if !self.movetext.is_empty() {
            let (is_set_up, mut after) = (self.field("FEN").is_some(), played.clone());
            let outcome = after.play_all(&self.movetext);
            let is_meant_to_mate = || {
                self.stated.is_some()
                    || self.stipulation.is_some()
                    || after.game.position().is_checkmate()
                    || moves::claims_mate(&self.movetext)
                    || moves::ends_with_mate(&self.movetext)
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
                played = after;
            }
        }
        warnings.extend((!played.earlier.is_empty()).then(|| NULL_MOVE.into()));
        let mut puzzle = Problem::new(played.game, Rules::Problem);
        puzzle.source.has_solution = self.has_unread_solution || !text.trim().is_empty();
        (puzzle.source.warnings, puzzle.source.time) = (warnings, self.instructions().time);
        match self.stipulation {
            Some(stipulation) => self.add_stipulation(&mut puzzle, stipulation, text),
            None => self.add_solution(&mut puzzle, text, may_begin_early)?,
        }
        Ok(puzzle)
    }

    /// Whether an odd number of `Moves` has no move of the opponent before the solution.
    fn are_solution(&self, line: &str, game: &Game, warnings: &mut Vec<String>) -> bool {
        let is_stated = self.stated.is_some_and(|stated| !stated.is_lost) && !self.has_themes;
        if self.solution.is_empty() && self.has_themes {
            return false;
        }
        let is_mate =
            |all: Solution| all.is_mate || all.illegal.is_none() && moves::claims_mate(line);
        if Solution::read(game, line).is_ok_and(is_mate) {
            return true;
        }
        warnings.push(if is_stated { KEY_IN_MOVES } else { ODD_MOVES }.into());
        is_stated
    }

    fn add_solution(
        &self,
        puzzle: &mut Problem,
        text: &str,
        may_begin_early: bool,
    ) -> Result<(), String> {
        let mut solution = match Solution::read(&puzzle.game, text) {
            Err(_) if text.contains(char::REPLACEMENT_CHARACTER) => {
                Solution { warning: Some(UNDECODED_SOLUTION.into()), ..Solution::default() }
            }
            solution => solution?,
        };
        if may_begin_early && self.begins_with_opponent(&puzzle.game, &solution) {
            puzzle.game.push(solution.moves.remove(0));
        }
        let is_blank = solution.length == 0 && !text.trim().is_empty();
        let warning = is_blank.then(|| "the solution has no move, and was not audited".into());
        puzzle.source.warnings.extend(solution.warning.or(warning));
        // The file says that it is no mate, and its solution does not say otherwise.
        puzzle.is_skipped = self.has_other_goal
            && self.stated.is_none()
            && !solution.is_mate
            && solution.illegal.is_none();
        (puzzle.stated, puzzle.limit) = (self.stated, self.stated.and_then(StatedMate::limit));
        let Solution { moves, illegal, .. } = solution;
        if !moves.is_empty() || illegal.is_some() {
            let (claims_mate, has_variations) = moves::claims(self.written_solution());
            // Engines cut their lines short.
            let may_stop_early = has_variations || self.is_solution_pv();
            puzzle.solution = Some(model::Solution { moves, illegal, claims_mate, may_stop_early });
        }
        Ok(())
    }

    /// Help play often has several solutions, and a file may show that only by listing them.
    fn add_stipulation(&self, puzzle: &mut Problem, stipulation: Stipulation, text: &str) {
        let (position, warnings) = (puzzle.game.position(), &mut puzzle.source.warnings);
        puzzle.stipulation = Some(stipulation);
        warnings.extend(self.turn_warning(position.turn()));
        let count =
            || moves::count_lines(position, stipulation, &[text, &self.variations].join(" "));
        if self.instructions().intended.is_none()
            && !stipulation.has_defence()
            && let count @ 2.. = count()
        {
            puzzle.test.intended = count;
            warnings.push(format!("took the file's {count} solutions for the intended ones"));
        }
    }

    /// Puzzle sites give the move that led to the puzzle too.
    fn begins_with_opponent(&self, game: &Game, solution: &Solution) -> bool {
        let is_lost = self.stated.is_some_and(|stated| stated.is_lost)
            || self.field("Verdict") == Some("mated");
        let loss = game.position().turn().fold_wb("0-1", "1-0");
        let is_won = solution.is_mate
            || moves::claims_mate(self.written_solution())
            || self.stated.is_some() && self.field("Result") == Some(loss);
        !solution.moves.is_empty() && solution.length.is_multiple_of(2) && is_won && !is_lost
    }
}
