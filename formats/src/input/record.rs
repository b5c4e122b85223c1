//! One entry of a file: first as text, then as a position.

use deepmate_board::{Board, Fen, Game, Move, MoveError, Position};

use crate::stated::Stated;

const MOST_PLIES: usize = 20_000;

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
    pub(crate) stated: Option<Stated>,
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

    pub(crate) fn state(&mut self, stipulation: &str) {
        match Stated::parse(stipulation) {
            Ok(stated) => self.stated = stated.or(self.stated),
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

    /// Adds moves to the history. What the file said of the position before them no longer holds.
    pub fn play(&mut self, moves: &str) {
        self.history = format!("{} {} {moves}", self.history, std::mem::take(&mut self.movetext));
        self.solution.clear();
        self.stated = None;
    }

    /// Whether the last move of the solution is marked as mate.
    #[doc(hidden)]
    pub fn solution_claims_mate(&self) -> bool {
        let last = move_words(&self.solution).last().or(move_words(&self.movetext).last());
        last.is_some_and(|word| word.contains('#'))
    }

    /// Whether the solution is an EPD `pv`, which engines cut short.
    #[doc(hidden)]
    pub fn solution_may_stop_early(&self) -> bool {
        self.field("pv") == Some(self.solution.as_str())
    }

    /// The position, or why there is none. Unless `pgn_moves` says otherwise, the moves of a PGN
    /// game are its history, but a solution if they mate from a set-up position or it has a stipulation.
    pub fn puzzle(&self, board: Board, pgn_moves: Option<PgnMoves>) -> Result<Puzzle, String> {
        if let Some(cause) = &self.error {
            return Err(cause.clone());
        }
        let fen = Fen::parse(&self.fen, board).map_err(|error| error.to_string())?;
        let mut warnings = self.warnings.clone();
        warnings.extend(fen.warnings.iter().map(ToString::to_string));
        let mut game = fen.game();
        play(&mut game, &self.history)?;
        let mut solution = &self.solution;
        if !self.movetext.is_empty() {
            let mut played = game.clone();
            let outcome = play(&mut played, &self.movetext);
            let is_set_up = self.field("FEN").is_some();
            let is_meant_to_mate = played.position().is_checkmate()
                || outcome.is_err() && self.movetext.trim_end().ends_with('#');
            let is_solution = match pgn_moves {
                Some(choice) => choice == PgnMoves::Solution,
                None => is_set_up && (self.stated.is_some() || is_meant_to_mate),
            };
            if is_solution {
                solution = &self.movetext;
            } else {
                outcome?;
                game = played;
            }
        }
        let (solution, illegal) = follow(&game, solution);
        Ok(Puzzle { game, stated: self.stated, solution, illegal, warnings })
    }
}

/// The moves in a text, without move numbers, results and annotations.
pub(crate) fn move_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c.is_control() || c == ',').filter_map(|word| {
        let unnumbered = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_numbered = unnumbered.starts_with(['.', '\u{2026}']);
        let word =
            if is_numbered { unnumbered.trim_start_matches(['.', '\u{2026}']) } else { word };
        let word = word.strip_suffix("e.p.").unwrap_or(word);
        let is_move = word.contains(char::is_alphanumeric) || word == "--";
        (is_move && !word.starts_with('$') && !is_result(word)).then_some(word)
    })
}

pub(crate) fn is_result(word: &str) -> bool {
    matches!(word, "*" | "1-0" | "0-1" | "1/2-1/2" | "½-½" | "1\u{2013}0" | "0\u{2013}1")
}

fn parse_move(position: &Position, word: &str) -> Result<Move, MoveError> {
    position.parse_move(word).or_else(|error| {
        // Problemists write S for the knight, and word processors lengthen the dashes of castling.
        let plain = word.replace('S', "N").replace('\u{2013}', "-").replace("++", "+");
        position.parse_move(&plain).map_err(|_| error)
    })
}

/// A move at the end of a game, or an error that names it and its place.
pub(crate) fn next_move(game: &Game, word: &str) -> Result<Move, String> {
    parse_move(game.position(), word).map_err(|error| {
        let side = crate::facts::side_name(game.position().turn());
        format!("{side}'s move {}: {error}", game.move_number())
    })
}

fn play(game: &mut Game, moves: &str) -> Result<(), String> {
    for word in move_words(moves) {
        if game.moves().len() == MOST_PLIES {
            return Err(format!("the game is longer than {MOST_PLIES} half-moves"));
        }
        game.push(next_move(game, word)?);
    }
    Ok(())
}

/// The legal start of a line, and the word at which it breaks off.
fn follow(game: &Game, moves: &str) -> (Vec<Move>, Option<String>) {
    let mut position = *game.position();
    let mut line = Vec::new();
    for word in move_words(moves).take(MOST_PLIES) {
        let Ok(m) = parse_move(&position, word) else { return (line, Some(word.into())) };
        position = position.play(m);
        line.push(m);
    }
    (line, None)
}
