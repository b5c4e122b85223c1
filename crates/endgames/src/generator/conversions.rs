//! Gives each position of a slice its first code: that of its best capture or pawn move.
//!
//! A position with no such move starts as checkmate, the worst code. An illegal one is a draw.

use deepmate_board::{
    Bitboard, Board, Color, Move, Piece, Position, Rank, Role, Square, attacks, pawn_pushes,
};
use rayon::prelude::*;

use super::{
    memory::Zeroed,
    plane::{Plane, PlaneCodes},
    row::{self, Row},
    slice::{Slice, Squares, attacked_by},
    vector::vectorised,
};
use crate::{
    en_passant::exact_code,
    entry::{Arrangement, Entry},
    layout::Layout,
    material::{LISTS, Man, Material, OTHERS, PROMOTIONS},
    progress::{BuildError, Meter},
    table::Table,
    value::{Code, DRAW},
};

/// All men but the black king, as in [`Squares`]. One that was taken is `None`.
#[derive(Clone, Copy)]
struct Men {
    pieces: [Option<Piece>; OTHERS + 1],
    squares: Squares,
    occupied: Bitboard,
}

impl Men {
    /// The black king's squares that make a legal position.
    #[inline(always)]
    fn legal(&self, turn: Color) -> Bitboard {
        let king = self.squares[0];
        let mut legal = !self.occupied & !attacks::king_attacks(king);
        for man in 1..=OTHERS {
            let Some(piece) = self.pieces[man].filter(|piece| piece.color == turn) else {
                continue;
            };
            let attacked = attacked_by(piece, self.squares[man], self.occupied);
            if turn == Color::White {
                legal &= !attacked;
            } else if attacked.contains(king) {
                legal &= attacks::between(self.squares[man], king);
            }
        }
        legal
    }

    /// Takes off whatever stands on a square.
    #[inline(always)]
    fn without(mut self, square: Square) -> Men {
        for man in 1..=OTHERS {
            if self.squares[man] == square {
                self.pieces[man] = None;
            }
        }
        self.occupied.discard(square);
        self
    }

    #[inline(always)]
    fn after(&self, man: usize, to: Square) -> Men {
        let mut next = self.without(to);
        next.occupied = self.occupied.without(self.squares[man]).with(to);
        next.squares[man] = to;
        next
    }

    #[inline(always)]
    fn arrangement(&self) -> &'static Arrangement {
        let kind = |man: usize| self.pieces[man].map_or(Man::NONE, Man::of);
        Arrangement::of([kind(1), kind(2), kind(3)])
    }

    #[inline(always)]
    fn entry(&self, arrangement: &Arrangement, turn: Color, black_king: Square) -> Entry {
        let [white_king, others @ ..] = self.squares;
        arrangement.entry(turn, [white_king, black_king], others)
    }

    fn position(&self, turn: Color, black_king: Square) -> Position {
        let others = (0..=OTHERS).filter_map(|man| Some((self.squares[man], self.pieces[man]?)));
        let men: arrayvec::ArrayVec<_, { OTHERS + 2 }> =
            others.chain([(black_king, Color::Black.king())]).collect();
        Position::from_men(&men, turn, Board::Standard).expect("only legal squares are tried")
    }
}

/// All that a conversion can lead to.
pub(super) struct Conversions<'a> {
    layout: &'a Layout,
    /// The slices of this table whose pawns are further on.
    solved: &'a [Row],
    /// By the number of the material.
    sub_tables: Vec<Option<&'a Table>>,
}

impl<'a> Conversions<'a> {
    pub fn new(layout: &'a Layout, solved: &'a [PlaneCodes], tables: &'a [Table]) -> Self {
        let mut sub_tables = vec![None; LISTS];
        for table in tables {
            sub_tables[table.file.layout.material.number()] = Some(table);
        }
        Conversions { layout, solved: solved.as_flattened(), sub_tables }
    }

    /// Fills in the codes of one side to move, and returns its legal positions.
    pub fn start(
        &self,
        slice: &Slice,
        turn: Color,
        codes: &mut [PlaneCodes],
        meter: &Meter,
    ) -> Result<Zeroed<Plane>, BuildError> {
        let mut legal = Zeroed::<Plane>::new(slice.planes, slice.material)?;
        let planes = codes.par_iter_mut().zip(legal.par_iter_mut()).enumerate();
        planes.try_for_each(|(plane, (codes, legal))| {
            vectorised!({ self.start_plane(slice, turn, plane, codes, legal) })
                .ok_or_else(|| BuildError::Unreadable(self.damaged()))?;
            meter.poll()
        })?;
        Ok(legal)
    }

    fn damaged(&self) -> Material {
        let table = self.sub_tables.iter().flatten().find(|table| table.file.is_damaged());
        table.expect("a lookup fails only on a damaged block").file.layout.material
    }

    /// Here and below, `None` means that a sub-table is damaged.
    #[inline(always)]
    fn start_plane(
        &self,
        slice: &Slice,
        turn: Color,
        plane: usize,
        codes: &mut PlaneCodes,
        legal: &mut Plane,
    ) -> Option<()> {
        *codes = [[DRAW; 64]; 64];
        let Some((mut squares, occupied)) = slice.squares(plane) else { return Some(()) };
        for square in !occupied {
            squares[slice.inner] = square;
            let men = Men { pieces: slice.men, squares, occupied: occupied.with(square) };
            let kings = men.legal(turn);
            if kings.any() {
                let mut row = [Code::MIN; 64];
                self.offer_all(&mut row, &men, turn, kings)?;
                row::set(&mut row, !kings.0, DRAW);
                (codes[square as usize], legal.0[square as usize]) = (row, kings.0);
            }
        }
        Some(())
    }

    /// Offers each conversion to a row, in which the black king can stand on `kings`.
    #[inline(always)]
    fn offer_all(&self, row: &mut Row, men: &Men, turn: Color, kings: Bitboard) -> Option<()> {
        let mut victims = Bitboard::EMPTY;
        for man in 1..=OTHERS {
            if men.pieces[man].is_some_and(|piece| piece.color != turn) {
                victims.add(men.squares[man]);
            }
        }
        if turn == Color::Black {
            for to in victims {
                let (origins, next) = (kings & attacks::king_attacks(to), men.without(to));
                if origins.any() && next.legal(Color::White).contains(to) {
                    let code = self.code(&next.entry(next.arrangement(), Color::White, to))?;
                    row::improve(row, origins.0, &[code; 64]);
                }
            }
        }
        for man in 0..=OTHERS {
            let Some(piece) = men.pieces[man].filter(|piece| piece.color == turn) else { continue };
            let (from, is_pawn) = (men.squares[man], piece.role == Role::Pawn);
            let mut targets = attacked_by(piece, from, men.occupied) & victims;
            if is_pawn {
                let step = pawn_pushes(turn, from.into()) & !men.occupied;
                let double_rank = Bitboard::from_rank(turn.relative_rank(Rank::Fourth));
                targets |= step | pawn_pushes(turn, step) & double_rank & !men.occupied;
            }
            for to in targets {
                let mut next = men.after(man, to);
                let origins = kings & !attacks::between(from, to) & next.legal(!turn);
                if origins.is_empty() {
                    continue;
                }
                let promotes = is_pawn && Bitboard::BACKRANKS.contains(to);
                for &role in
                    if promotes { &PROMOTIONS[..] } else { std::slice::from_ref(&piece.role) }
                {
                    next.pieces[man] = Some(role.of(turn));
                    let successors = if is_pawn && may_be_taken_in_passing(men, turn, from, to) {
                        self.after_double_step(men, turn, Move::normal(from, to), origins)?
                    } else {
                        self.row(&next, !turn, origins)?
                    };
                    row::improve(row, origins.0, &successors);
                }
            }
        }
        Some(())
    }

    /// The codes for the black king on each of `kings`.
    #[inline(always)]
    fn row(&self, men: &Men, turn: Color, kings: Bitboard) -> Option<Row> {
        let arrangement = men.arrangement();
        if arrangement.swaps_colors {
            // The black king is White's there, so each of its squares is in another row.
            let mut row = [DRAW; 64];
            for king in kings {
                row[king as usize] = self.code(&men.entry(arrangement, turn, king))?;
            }
            return Some(row);
        }
        let entry = men.entry(arrangement, turn, Square::A1);
        match self.sub_tables[entry.material.number()] {
            Some(table) => table.row(&entry),
            None if entry.material == Material::KINGS => Some([DRAW; 64]),
            None => {
                assert!(entry.material == self.layout.material, "every successor is given");
                let (row, symmetry) = self.layout.row(&entry);
                Some(symmetry.pull(&self.solved[row]))
            }
        }
    }

    #[inline(always)]
    fn code(&self, entry: &Entry) -> Option<Code> {
        match self.sub_tables[entry.material.number()] {
            Some(table) => table.code(entry),
            None if entry.material == Material::KINGS => Some(DRAW),
            None => {
                assert!(entry.material == self.layout.material, "every successor is given");
                Some(self.solved.as_flattened()[self.layout.index(entry)])
            }
        }
    }

    /// En passant is rare enough to leave its rules to the board, a position at a time.
    #[cold]
    fn after_double_step(&self, men: &Men, turn: Color, m: Move, kings: Bitboard) -> Option<Row> {
        let mut row = [DRAW; 64];
        for king in kings {
            let next = men.position(turn, king).play(m);
            row[king as usize] = exact_code(&next, |position| self.code(&Entry::of(position)))?;
        }
        Some(row)
    }
}

#[inline(always)]
fn may_be_taken_in_passing(men: &Men, turn: Color, from: Square, to: Square) -> bool {
    let is_beside = |man: usize| {
        let square = men.squares[man];
        men.pieces[man] == Some((!turn).pawn())
            && square.rank() == to.rank()
            && square.distance(to) == 1
    };
    from as u32 ^ to as u32 == 16 && (1..=OTHERS).any(is_beside)
}
