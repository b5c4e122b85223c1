//! Checks a table against its own successors. The moves are the board's: it shares none with the generator.
//!
//! If every position's value follows from those of its successors, the table is right, by induction
//! on the distance to mate.

use deepmate_board::{Bitboard, Board, Color, Piece, Position, Role, Square};
use deepmate_endgames::{Material, Tables, Value};

/// The squares to which the symmetries can bring any square.
const TRIANGLE: [Square; 10] = {
    use Square::*;
    [A1, B1, C1, D1, B2, C2, D2, C3, D3, D4]
};

#[derive(Debug, Default)]
pub struct Checked {
    pub positions: u64,
    /// The most moves of any win.
    pub longest: u16,
}

/// Checks every legal position that the table stores, and each with en passant that these lead to.
/// It panics at the first wrong value. `None` if the table or a sub-table is missing or damaged.
pub fn check_successors(tables: &Tables, material: Material) -> Option<Checked> {
    let name = material.to_string();
    let (white, black) = name.split_once('v').expect("a name has two sides");
    let letters = white.to_owned() + &black.to_lowercase();
    let mut men = Vec::from_iter(letters.chars().filter_map(Piece::from_char));
    // The black king changes fastest, as in the table.
    men.sort_by_key(|&man| (man.role != Role::Pawn, man == Color::Black.king()));
    let men = men.into_iter().map(|man| (Square::A1, man)).collect();
    let mut walk = Walk { tables, men, checked: Checked::default() };
    Color::ALL.into_iter().try_for_each(|turn| walk.place(turn, 0, Bitboard::FULL))?;
    Some(walk.checked)
}

/// The value that a position's successors give it, if `value_of` knows them all.
pub fn best_move(
    position: &Position,
    mut value_of: impl FnMut(&Position) -> Option<Value>,
) -> Option<Value> {
    let mut best = (i32::MIN, if position.is_check() { Value::Loss(0) } else { Value::Draw });
    for &m in &position.legal_moves() {
        let scored = match value_of(&position.play(m))? {
            Value::Loss(moves) => (1000 - i32::from(moves), Value::Win(moves + 1)),
            Value::Draw => (0, Value::Draw),
            Value::Win(moves) => (i32::from(moves) - 1000, Value::Loss(moves)),
        };
        best = if scored.0 > best.0 { scored } else { best };
    }
    Some(best.1)
}

struct Walk<'a> {
    tables: &'a Tables,
    men: Vec<(Square, Piece)>,
    checked: Checked,
}

impl Walk<'_> {
    /// The squares to try for a man, without those that only repeat a stored position.
    fn squares(&self, index: usize) -> Bitboard {
        let man = self.men[index].1;
        let squares = match man.role {
            Role::King if index == 0 => TRIANGLE.into_iter().collect(),
            // With several pawns, both mirror images of a position may be stored.
            Role::Pawn if index == 0 && self.men[1].1.role != Role::Pawn => Bitboard::WEST,
            _ => Bitboard::FULL,
        };
        let after_twin = match self.men[..index].last() {
            Some(&(square, twin)) if twin == man => Bitboard(!0 << square as u32),
            _ => Bitboard::FULL,
        };
        let banned = if man.role == Role::Pawn { Bitboard::BACKRANKS } else { Bitboard::EMPTY };
        squares & after_twin & !banned
    }

    fn place(&mut self, turn: Color, index: usize, free: Bitboard) -> Option<()> {
        for square in self.squares(index) & free {
            self.men[index].0 = square;
            if index + 1 < self.men.len() {
                self.place(turn, index + 1, free.without(square))?;
            } else if let Ok(position) = Position::from_men(&self.men, turn, Board::Standard) {
                self.check(&position)?;
            }
        }
        Some(())
    }

    fn check(&mut self, position: &Position) -> Option<Value> {
        let derived = best_move(position, |next| match next.en_passant() {
            Some(_) => self.check(next),
            None => self.tables.probe(next),
        })?;
        assert_eq!(self.tables.probe(position)?, derived, "stored and derived, in {position:?}");
        if let Value::Win(moves) = derived {
            self.checked.longest = self.checked.longest.max(moves);
        }
        self.checked.positions += 1;
        Some(derived)
    }
}
