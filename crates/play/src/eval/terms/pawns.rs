//! The terms of the pawn structure.

use deepmate_board::{Bitboard, Color, Position, Role, Square, pawn_pushes};

use super::{Side, Tally};
use crate::eval::weights::Term;

/// The squares before `men`, as far as the edge.
#[inline(always)]
pub(super) fn ahead(color: Color, men: Bitboard) -> Bitboard {
    let spread = |set: u64, by: u32| set | color.fold_wb(set << by, set >> by);
    Bitboard(spread(spread(spread(pawn_pushes(color, men).0, 8), 16), 32))
}

#[inline(always)]
pub(super) fn files(men: Bitboard) -> Bitboard {
    men | ahead(Color::White, men) | ahead(Color::Black, men)
}

/// The squares to the left and right of `men`.
#[inline(always)]
pub(super) fn beside(men: Bitboard) -> Bitboard {
    Bitboard((men.0 & 0xfefe_fefe_fefe_fefe) >> 1 | (men.0 & 0x7f7f_7f7f_7f7f_7f7f) << 1)
}

impl Side {
    #[inline(always)]
    pub(super) fn count_pawns(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let (color, pawns) = (self.color, self.pawns);
        self.count(Term::Material.at(0), pawns, tally);
        let abreast = beside(pawns);
        for square in pawns {
            self.place(Role::Pawn, square, tally);
            let rank = self.rank(square);
            self.count_if(Term::Guarded.at(rank), self.by_pawns.contains(square), tally);
            self.count_if(Term::Abreast.at(rank), abreast.contains(square), tally);
        }
        let doubled = pawns & ahead(!color, pawns);
        let isolated = pawns & !beside(files(pawns));
        let held_back = pawn_pushes(!color, other.by_pawns | other.pawns);
        let backward = pawns & held_back & !(isolated | abreast | ahead(color, abreast));
        let opposed = ahead(!color, other.pawns);
        self.count(Term::Doubled.at(0), doubled, tally);
        self.count(Term::Isolated.at(0), isolated, tally);
        self.count(Term::Backward.at(0), backward, tally);
        self.count(Term::Exposed.at(0), (isolated | backward) & !opposed, tally);
        for square in pawns & !(opposed | beside(opposed) | doubled) {
            self.count_passed(position, other, square, tally);
        }
    }

    #[inline(always)]
    fn count_passed(
        &self,
        position: &Position,
        other: &Side,
        pawn: Square,
        tally: &mut impl Tally,
    ) {
        let (rank, occupied) = (self.rank(pawn), position.occupied());
        let (step, way) = (pawn_pushes(self.color, pawn.into()), ahead(self.color, pawn.into()));
        tally.add(Term::Passed.at(rank), self.sign);
        self.count_if(Term::PassedAndBlocked.at(rank), step.intersects(occupied), tally);
        self.count_if(
            Term::PassedAndFree.at(rank),
            step.is_disjoint(occupied | other.by_any),
            tally,
        );
        self.count_if(
            Term::PassedAndClear.at(rank),
            way.is_disjoint(other.men | other.by_any),
            tally,
        );
        let next = step.first().unwrap_or(pawn);
        let steps = |king: Square| self.sign * (king.distance(next).min(5) as i32 - 3);
        tally.add(Term::PassedOwnKing.at(rank), steps(self.king));
        tally.add(Term::PassedOtherKing.at(rank), steps(other.king));
        if other.men == other.pawns.with(other.king) {
            let goal = self.color.fold_wb(way.last(), way.first()).unwrap_or(pawn);
            let moves = (7 - rank).min(5) as u32 + u32::from(position.turn() != self.color);
            self.count_if(Term::Unstoppable.at(0), other.king.distance(goal) > moves, tally);
        }
    }
}
