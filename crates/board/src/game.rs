//! A position with the moves that led to it.

use std::collections::HashSet;

use shakmaty::Color;

use crate::{
    draws::{Draws, Rules},
    moves::Move,
    notation::MoveError,
    position::Position,
};

const SEVENTY_FIVE_MOVES: u8 = 150;

/// A start position and legal moves from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Game {
    /// One more than there are moves.
    positions: Vec<Position>,
    moves: Vec<Move>,
    first_move_number: u32,
}

/// Why a game is over without anyone's claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Checkmate,
    Stalemate,
    #[strum(to_string = "draw by insufficient material")]
    InsufficientMaterial,
    #[strum(to_string = "draw by the seventy-five-move rule")]
    SeventyFiveMoves,
    #[strum(to_string = "draw by fivefold repetition")]
    FivefoldRepetition,
}

impl From<Position> for Game {
    fn from(start: Position) -> Game {
        Game::new(start, 1)
    }
}

impl Game {
    pub fn new(start: Position, first_move_number: u32) -> Game {
        // A puzzle mostly has one move before it.
        let mut positions = Vec::with_capacity(2);
        positions.push(start);
        Game { positions, moves: Vec::new(), first_move_number }
    }

    pub fn start(&self) -> &Position {
        &self.positions[0]
    }

    /// The position after the last move.
    pub fn position(&self) -> &Position {
        &self.positions[self.moves.len()]
    }

    /// Every position from the start to the present one.
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The number of the move that is to be played.
    pub fn move_number(&self) -> u32 {
        let plies = self.moves.len() as u32 + u32::from(self.start().turn == Color::Black);
        self.first_move_number.saturating_add(plies / 2)
    }

    pub fn start_fen(&self) -> String {
        self.start().fen_at_move(self.first_move_number)
    }

    pub fn fen(&self) -> String {
        self.position().fen_at_move(self.move_number())
    }

    /// Plays a legal move.
    pub fn push(&mut self, m: Move) {
        self.positions.push(self.position().play(m));
        self.moves.push(m);
    }

    /// Takes the last move back.
    pub fn pop(&mut self) -> Option<Move> {
        let m = self.moves.pop()?;
        self.positions.pop();
        Some(m)
    }

    /// Plays a move written in UCI notation or SAN.
    pub fn push_text(&mut self, text: &str) -> Result<Move, MoveError> {
        let m = self.position().parse_move(text)?;
        self.push(m);
        Ok(m)
    }

    /// Nothing from before the last capture or pawn move can come back.
    fn since_reset(&self) -> &[Position] {
        let reset = self.positions.iter().rposition(|position| position.counter == 0);
        &self.positions[reset.unwrap_or(0)..]
    }

    /// How often the present position has stood on the board, this time included.
    pub fn occurrences(&self) -> usize {
        let present = self.position().with_counter(0);
        self.since_reset().iter().filter(|position| position.with_counter(0) == present).count()
    }

    /// Problem rules know only checkmate and stalemate.
    pub fn ending(&self, rules: Rules) -> Option<Ending> {
        let position = self.position();
        if !position.has_legal_move() {
            Some(if position.is_check() { Ending::Checkmate } else { Ending::Stalemate })
        } else if rules == Rules::Problem {
            None
        } else if position.is_insufficient_material() {
            Some(Ending::InsufficientMaterial)
        } else if position.counter >= SEVENTY_FIVE_MOVES {
            Some(Ending::SeventyFiveMoves)
        } else {
            (self.occurrences() >= 5).then_some(Ending::FivefoldRepetition)
        }
    }

    /// The draws of a search from the present position.
    pub fn draws(&self, rules: Rules) -> Draws {
        let positions = self.since_reset();
        // A position needs four half-moves to come back.
        if positions.len() <= 4 {
            return Draws::new(rules, []);
        }
        let mut seen = HashSet::new();
        let keys = positions.iter().map(Position::key);
        Draws::new(rules, keys.filter(|&key| !seen.insert(key)))
    }
}
