//! Checks a table against its own successors, with the board's move generator and the public probe.
//!
//! If every position's value follows from those of its successors, the table is right, by induction
//! on the distance to mate.

use deepmate_board::{
    Bitboard, Board, Color, Geometry, Piece, Position, Role, Square, WithGeometry, hot,
};

use crate::{material::Material, symmetry::TRIANGLE, tables::Tables, value::Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub positions: u64,
    /// The most moves of any win.
    pub longest: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("{position:?}: the table says {stored:?}, and its successors {derived:?}")]
pub struct Mismatch {
    position: Position,
    stored: Option<Value>,
    derived: Option<Value>,
}

/// Checks every legal position that the table stores, and each with en passant that these lead to.
pub fn check_successors(tables: &Tables, material: Material) -> Result<Checked, Mismatch> {
    // The black king changes fastest, as in the table.
    let (pawns, pieces): (Vec<_>, Vec<_>) =
        material.others().partition(|man| man.role == Role::Pawn);
    let men = [pawns, vec![Color::White.king()], pieces, vec![Color::Black.king()]].concat();
    let men = men.into_iter().map(|man| (Square::A1, man)).collect();
    Board::Standard.dispatch(Walk { tables, men, checked: Checked::default() })
}

struct Walk<'a> {
    tables: &'a Tables,
    men: Vec<(Square, Piece)>,
    checked: Checked,
}

impl WithGeometry for Walk<'_> {
    type Output = Result<Checked, Mismatch>;

    fn run<G: Geometry>(mut self) -> Self::Output {
        Color::ALL.into_iter().try_for_each(|turn| self.place::<G>(turn, 0, Bitboard::FULL))?;
        Ok(self.checked)
    }
}

impl Walk<'_> {
    /// The squares to try for a man, without those that only repeat a position by symmetry.
    fn squares(&self, index: usize) -> Bitboard {
        let man = self.men[index].1;
        let squares = match man.role {
            Role::King if index == 0 => TRIANGLE.into_iter().collect(),
            // With several pawns, both mirror images of a placement may be stored.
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

    fn place<G: Geometry>(
        &mut self,
        turn: Color,
        index: usize,
        free: Bitboard,
    ) -> Result<(), Mismatch> {
        if index == self.men.len() {
            let position = Position::from_men(&self.men, turn, Board::Standard);
            return position.map_or(Ok(()), |position| self.check::<G>(&position));
        }
        (self.squares(index) & free).into_iter().try_for_each(|square| {
            self.men[index].0 = square;
            self.place::<G>(turn, index + 1, free.without(square))
        })
    }

    fn check<G: Geometry>(&mut self, position: &Position) -> Result<(), Mismatch> {
        hot!(G, {
            let stored = self.tables.probe(position);
            let mismatch = |derived| Mismatch { position: *position, stored, derived };
            let moves = position.legal_moves();
            let (mut quickest_win, mut slowest_loss) = (u16::MAX, 0);
            let mut can_draw = moves.is_empty() && !position.is_check();
            for &m in &moves {
                let next = position.play_on::<G>(m);
                if next.en_passant().is_some() {
                    self.check::<G>(&next)?;
                }
                match self.tables.probe(&next).ok_or_else(|| mismatch(None))? {
                    Value::Loss(moves) => quickest_win = quickest_win.min(moves + 1),
                    Value::Win(moves) => slowest_loss = slowest_loss.max(moves),
                    Value::Draw => can_draw = true,
                }
            }
            let derived = match quickest_win {
                u16::MAX if can_draw => Value::Draw,
                u16::MAX => Value::Loss(slowest_loss),
                moves => {
                    self.checked.longest = self.checked.longest.max(moves);
                    Value::Win(moves)
                }
            };
            self.checked.positions += 1;
            if stored == Some(derived) { Ok(()) } else { Err(mismatch(Some(derived))) }
        })
    }
}
