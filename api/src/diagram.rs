//! A board to draw, and to play moves on.

use deepmate_board::{Game, Position};
use deepmate_formats::{
    notation::{diagram, men, side_name, squares},
    write::solution,
};

/// A position with its move number. It prints as the command line draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, derive_more::Display)]
#[display("{}", diagram(position))]
pub struct Diagram {
    position: Position,
    move_number: u32,
}

impl Diagram {
    /// The JavaScript module that draws the board of [`Tree::to_html`](crate::Tree::to_html), for other pages too.
    pub const SCRIPT: &str = solution::BOARD_SCRIPT;
    /// Its style sheet.
    pub const STYLE: &str = solution::BOARD_STYLE;

    pub(crate) fn of(game: &Game) -> Diagram {
        Diagram { position: *game.position(), move_number: game.move_number() }
    }

    /// The names of the squares in reading order.
    pub fn squares(&self) -> Vec<String> {
        squares(&self.position)
    }

    /// A letter for each square in reading order, with `.` for an empty one.
    pub fn men(&self) -> String {
        men(&self.position)
    }

    /// `White` or `Black`: the side to move.
    pub fn side(&self) -> &'static str {
        side_name(self.position.turn())
    }

    /// Its FEN.
    pub fn fen(&self) -> String {
        Game::new(self.position, self.move_number).fen()
    }

    /// The number of the next move.
    pub fn move_number(&self) -> u32 {
        self.move_number
    }

    /// The same men with the other side to move, as for a threat or a series. `None` in check.
    pub fn passed(&self) -> Option<Diagram> {
        (!self.position.is_check()).then(|| Diagram { position: self.position.pass(), ..*self })
    }

    /// A legal move in SAN, and the diagram after it. The move is in UCI notation or SAN.
    pub fn play(&self, text: &str) -> Option<(String, Diagram)> {
        let (before, m) = (self.position, self.position.parse_move(text).ok()?);
        let move_number = self.move_number.saturating_add(before.turn().is_black().into());
        Some((before.san(m), Diagram { position: before.play(m), move_number }))
    }
}
