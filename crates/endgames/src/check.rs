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
    material::Material,
    symmetry::TRIANGLE,
    table::Table,
    tables::Tables,
    value::{Code, Value},
};

const NO_QUIET_MOVE: u32 = u32::MAX;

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
    Board::Standard.dispatch(Walk {
        tables,
        rows: Rows::new(table),
        men,
        checked: Checked::default(),
    })
}

struct Walk<'a> {
    tables: &'a Tables,
    rows: Rows<'a>,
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
        let (squares, is_last) = (self.squares(index) & free, index + 1 == self.men.len());
        hot!(G, {
            for square in squares {
                self.men[index].0 = square;
                if !is_last {
                    self.place::<G>(turn, index + 1, free.without(square))?;
                } else if let Some(position) = Position::from_valid_men(&self.men, turn) {
                    self.check::<G>(&position)?;
                }
            }
            Ok(())
        })
    }

    fn check<G: Geometry>(&mut self, position: &Position) -> Result<(), Mismatch> {
        hot!(G, {
            let entry = Entry::of(position);
            let missing = || Mismatch::Missing(entry.material);
            self.rows.turn_to(Entry { turn: !entry.turn, ..entry });
            let mut conversions = MoveList::new();
            let mut successors = Successors {
                rows: &mut self.rows,
                black_king: entry.black_king,
                them: position.them(),
                least: NO_QUIET_MOVE,
                conversions: &mut conversions,
            };
            position.generate_on::<G>(&mut successors);
            // The successor that is worst for the opponent.
            let mut worst = Code::try_from(successors.least).ok().map(Value::from_code);
            for &m in &conversions {
                let next = position.play_on::<G>(m);
                if next.en_passant().is_some() {
                    self.check::<G>(&next)?;
                }
                let value = self.tables.probe(&next).ok_or_else(missing)?;
                worst = worst.filter(|&worst| merit(worst) < merit(value)).or(Some(value));
            }
            let derived = match worst {
                None if position.is_check() => Value::Loss(0),
                None | Some(Value::Draw) => Value::Draw,
                Some(Value::Loss(moves)) => Value::Win(moves + 1),
                Some(Value::Win(moves)) => Value::Loss(moves),
            };
            let stored = self.tables.probe(position).ok_or_else(missing)?;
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

/// Orders values as the side to move likes them.
#[inline(always)]
fn merit(value: Value) -> i32 {
    match value {
        Value::Win(moves) => 1000 - i32::from(moves),
        Value::Draw => 0,
        Value::Loss(moves) => i32::from(moves) - 1000,
    }
}

/// The rows that quiet moves lead to. They stay the same while only the black king's square changes.
struct Rows<'a> {
    table: &'a Table,
    /// The position in hand, with the other side to move, and without the black king's square.
    entry: Option<Entry>,
    /// By the two squares of a move.
    known: [Bitboard; 64],
    codes: Vec<[[Code; 64]; 64]>,
}

impl<'a> Rows<'a> {
    fn new(table: &'a Table) -> Rows<'a> {
        Rows { table, entry: None, known: [Bitboard::EMPTY; 64], codes: vec![[[0; 64]; 64]; 64] }
    }

    #[inline(always)]
    fn turn_to(&mut self, entry: Entry) {
        let entry = Some(Entry { black_king: Square::A1, ..entry });
        if entry != self.entry {
            (self.entry, self.known) = (entry, [Bitboard::EMPTY; 64]);
        }
    }

    /// Reads the rows of those moves that are not known yet.
    #[inline(always)]
    fn read(&mut self, from: Square, targets: Bitboard) -> &[[Code; 64]; 64] {
        for to in targets & !self.known[from as usize] {
            let entry = self.entry.expect("a position is in hand");
            let moved = |square| if square == from { to } else { square };
            let next = Entry {
                white_king: moved(entry.white_king),
                others: entry.others.map(moved),
                ..entry
            };
            // After a damaged block, the probe of the position itself fails.
            self.codes[from as usize][to as usize] = self.table.row(&next).unwrap_or([0; 64]);
        }
        self.known[from as usize] |= targets;
        &self.codes[from as usize]
    }
}

/// Looks quiet moves up without playing them, which is several times as fast, and collects the others.
struct Successors<'a, 'b> {
    rows: &'a mut Rows<'b>,
    black_king: Square,
    them: Bitboard,
    /// The least code that a quiet move leads to.
    least: u32,
    conversions: &'a mut MoveList,
}

impl Sink for Successors<'_, '_> {
    #[inline(always)]
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard) {
        self.conversions.piece(role, from, targets & self.them);
        let quiet = targets & !self.them;
        if from == self.black_king {
            // The other men stand still, as in a move from a square to itself.
            let row = &self.rows.read(Square::A1, Square::A1.into())[Square::A1 as usize];
            for to in quiet {
                self.least = self.least.min(row[to as usize].into());
            }
        } else {
            let rows = self.rows.read(from, quiet);
            for to in quiet {
                self.least = self.least.min(rows[to as usize][self.black_king as usize].into());
            }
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
