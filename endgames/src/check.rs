//! Checks a table against its own successors. The moves are the board's: it shares none with the generator.
//!
//! If every position's value follows from those of its successors, the table is right, by induction
//! on the distance to mate.

use deepmate_board::{
    Bitboard, Board, Color, Geometry, Move, MoveList, Piece, Position, Role, Sink, Square,
    WithGeometry, hot,
};

use crate::{
    entry::Entry,
    material::{Material, OTHERS},
    symmetry::TRIANGLE,
    table::Table,
    tables::Tables,
    value::Value,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checked {
    pub positions: u64,
    /// The most moves of any win.
    pub longest: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum Mismatch {
    #[error("{0} or one of its sub-tables is missing or damaged")]
    Missing(Material),
    #[error("{position:?}: the table says {stored:?}, and its successors {derived:?}")]
    Value { position: Position, stored: Value, derived: Value },
}

/// Checks every legal position that the table stores, and each with en passant that these lead to.
pub fn check_successors(tables: &Tables, material: Material) -> Result<Checked, Mismatch> {
    let table = tables.find(material).ok_or(Mismatch::Missing(material))?;
    let (pawns, pieces): (Vec<_>, Vec<_>) =
        material.others().partition(|man| man.role == Role::Pawn);
    // The black king changes fastest, as in the table.
    let men = [pawns, vec![Color::White.king()], pieces, vec![Color::Black.king()]].concat();
    let men = men.into_iter().map(|man| (Square::A1, man)).collect();
    Board::Standard.dispatch(Walk { tables, table, men, checked: Checked::default() })
}

struct Walk<'a> {
    tables: &'a Tables,
    table: &'a Table,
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
            Some(&(square, twin)) if twin == man && man.role != Role::Pawn => {
                Bitboard(!0 << square as u32)
            }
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
        (self.squares(index) & free).into_iter().try_for_each(|square| {
            self.men[index].0 = square;
            if index + 1 < self.men.len() {
                return self.place::<G>(turn, index + 1, free.without(square));
            }
            let position = Position::from_valid_men(&self.men, turn);
            position.map_or(Ok(()), |position| self.check::<G>(&position))
        })
    }

    fn check<G: Geometry>(&mut self, position: &Position) -> Result<(), Mismatch> {
        hot!(G, {
            let entry = Entry::of(position);
            let missing = || Mismatch::Missing(entry.material);
            let mut successors = Successors {
                table: self.table,
                entry: Entry { turn: !entry.turn, ..entry },
                them: position.them(),
                best: Best::default(),
                conversions: MoveList::new(),
            };
            position.generate_on::<G>(&mut successors);
            let mut best = successors.best;
            for &m in &successors.conversions {
                let next = position.play_on::<G>(m);
                if next.en_passant().is_some() {
                    self.check::<G>(&next)?;
                }
                best.add(self.tables.probe(&next));
            }
            let stored = self.tables.probe(position).ok_or_else(missing)?;
            let derived = best.value(position).ok_or_else(missing)?;
            if let Value::Win(moves) = derived {
                self.checked.longest = self.checked.longest.max(moves);
            }
            self.checked.positions += 1;
            let position = *position;
            if stored == derived {
                Ok(())
            } else {
                Err(Mismatch::Value { position, stored, derived })
            }
        })
    }
}

/// The best of a position's moves, as a score that is zero while there is none.
#[derive(Clone, Copy, Default)]
struct Best(u16);

impl Best {
    const LOSS: u16 = 1;
    const DRAW: u16 = 1000;
    const WIN: u16 = 2000;
    const UNKNOWN: u16 = u16::MAX;

    #[inline(always)]
    fn add(&mut self, successor: Option<Value>) {
        self.0 = self.0.max(match successor {
            Some(Value::Loss(moves)) => Best::WIN - (moves + 1),
            Some(Value::Win(moves)) => Best::LOSS + moves,
            Some(Value::Draw) => Best::DRAW,
            None => Best::UNKNOWN,
        });
    }

    #[inline(always)]
    fn value(self, position: &Position) -> Option<Value> {
        match self.0 {
            0 if position.is_check() => Some(Value::Loss(0)),
            0 | Best::DRAW => Some(Value::Draw),
            Best::UNKNOWN => None,
            Best::LOSS..Best::DRAW => Some(Value::Loss(self.0 - Best::LOSS)),
            score => Some(Value::Win(Best::WIN - score)),
        }
    }
}

/// Looks quiet moves up without playing them, which is several times as fast, and collects the others.
struct Successors<'a> {
    table: &'a Table,
    entry: Entry,
    them: Bitboard,
    best: Best,
    conversions: MoveList,
}

impl Sink for Successors<'_> {
    #[inline(always)]
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard) {
        self.conversions.piece(role, from, targets & self.them);
        let Entry { white_king, black_king, others, .. } = self.entry;
        for to in targets & !self.them {
            let moved = |square| if square == from { to } else { square };
            let others: [_; OTHERS] = [moved(others[0]), moved(others[1]), moved(others[2])];
            let (white_king, black_king) = (moved(white_king), moved(black_king));
            let next = Entry { white_king, black_king, others, ..self.entry };
            self.best.add(self.table.code(&next).map(Value::from_code));
        }
    }

    #[inline(always)]
    fn pawns(&mut self, step: i32, targets: Bitboard) {
        self.conversions.pawns(step, targets);
    }

    #[inline(always)]
    fn special(&mut self, m: Move) {
        self.conversions.push(m);
    }
}
