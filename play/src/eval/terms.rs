//! Which entries of the tables a position on the 8x8 board counts, and how often.

use deepmate_board::{
    Bitboard, Color, Position, Role, Square,
    attacks::{bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    pawn_attacks, pawn_pushes,
};

use super::weights::Term;

const PIECES: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
/// The squares that a piece usually reaches, so that mobility does not add to material.
const USUAL_MOBILITY: [i32; 4] = [4, 6, 6, 12];

/// Receives the entries that count for the side to move; the other side's count negatively.
pub trait Tally {
    fn add(&mut self, entry: usize, count: i32);
}

/// One side's men, and what they attack.
struct Side {
    color: Color,
    sign: i32,
    men: Bitboard,
    pawns: Bitboard,
    king: Square,
    by_pawns: Bitboard,
    by_piece: [Bitboard; 4],
    by_any: Bitboard,
}

#[inline(always)]
pub fn tally(position: &Position, tally: &mut impl Tally) {
    let mut us = Side::new(position, position.turn(), position.our_king(), 1);
    let mut them = Side::new(position, !position.turn(), position.their_king(), -1);
    us.count_pieces(position, &them, tally);
    them.count_pieces(position, &us, tally);
    for (side, other) in [(&us, &them), (&them, &us)] {
        side.count_pawns(position, other, tally);
        side.count_threats(position, other, tally);
    }
    tally.add(Term::Tempo.at(0), 1);
}

#[inline(always)]
fn reach(role: Role, from: Square, occupied: Bitboard) -> Bitboard {
    match role {
        Role::Knight => knight_attacks(from),
        Role::Bishop => bishop_attacks(from, occupied),
        Role::Rook => rook_attacks(from, occupied),
        _ => bishop_attacks(from, occupied) | rook_attacks(from, occupied),
    }
}

/// The squares before `men`, as far as the edge.
#[inline(always)]
fn ahead(color: Color, men: Bitboard) -> Bitboard {
    let spread = |set: u64, by: u32| set | color.fold_wb(set << by, set >> by);
    Bitboard(spread(spread(spread(pawn_pushes(color, men).0, 8), 16), 32))
}

#[inline(always)]
fn files(men: Bitboard) -> Bitboard {
    men | ahead(Color::White, men) | ahead(Color::Black, men)
}

/// The squares to the left and right of `men`.
#[inline(always)]
fn beside(men: Bitboard) -> Bitboard {
    Bitboard((men.0 & 0xfefe_fefe_fefe_fefe) >> 1 | (men.0 & 0x7f7f_7f7f_7f7f_7f7f) << 1)
}

impl Side {
    #[inline(always)]
    fn new(position: &Position, color: Color, king: Square, sign: i32) -> Side {
        let men = position.men_of(color);
        let pawns = position.by_role(Role::Pawn) & men;
        let by_pawns = pawn_attacks(color, pawns);
        let (by_piece, by_any) = ([Bitboard::EMPTY; 4], by_pawns | king_attacks(king));
        Side { color, sign, men, pawns, king, by_pawns, by_piece, by_any }
    }

    #[inline(always)]
    fn rank(&self, square: Square) -> usize {
        (square as usize >> 3) ^ self.color.fold_wb(0, 7)
    }

    #[inline(always)]
    fn place(&self, role: Role, square: Square, tally: &mut impl Tally) {
        let file = square as usize & 7;
        let entry = 32 * (role as usize - 1) + 4 * self.rank(square) + file.min(7 - file);
        tally.add(Term::Squares.at(entry), self.sign);
    }

    #[inline(always)]
    fn count(&self, entry: usize, men: Bitboard, tally: &mut impl Tally) {
        tally.add(entry, self.sign * men.count() as i32);
    }

    #[inline(always)]
    fn count_pieces(&mut self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let room = !(self.pawns | self.king | other.by_pawns);
        let around_king = king_attacks(other.king);
        let mut attackers = 0;
        for (index, role) in PIECES.into_iter().enumerate() {
            let pieces = position.by_role(role) & self.men;
            self.count(Term::Material.at(index + 1), pieces, tally);
            for square in pieces {
                let attacks = reach(role, square, position.occupied());
                let mobility = (attacks & room).count() as i32;
                self.place(role, square, tally);
                tally.add(Term::Mobility.at(index), self.sign * (mobility - USUAL_MOBILITY[index]));
                tally.add(Term::Cramped.at(index), self.sign * i32::from(mobility <= 2));
                self.count(Term::KingAttack.at(index), attacks & around_king, tally);
                attackers += usize::from(attacks.intersects(around_king));
                self.by_piece[index] |= attacks;
            }
            self.by_any |= self.by_piece[index];
        }
        tally.add(Term::KingAttackers.at(attackers.min(3)), self.sign);
        self.place(Role::King, self.king, tally);
        let has_pair = (position.by_role(Role::Bishop) & self.men).more_than_one();
        tally.add(Term::BishopPair.at(0), self.sign * i32::from(has_pair));
        let free_rooks = position.by_role(Role::Rook) & self.men & !files(self.pawns);
        self.count(Term::OpenFile.at(0), free_rooks, tally);
        self.count(Term::OpenFile.at(1), free_rooks & !files(other.pawns), tally);
    }

    #[inline(always)]
    fn count_pawns(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let (color, pawns) = (self.color, self.pawns);
        self.count(Term::Material.at(0), pawns, tally);
        for square in pawns {
            self.place(Role::Pawn, square, tally);
        }
        for square in pawns & (self.by_pawns | beside(pawns)) {
            tally.add(Term::Connected.at(self.rank(square)), self.sign);
        }
        let doubled = pawns & ahead(!color, pawns);
        self.count(Term::Doubled.at(0), doubled, tally);
        self.count(Term::Isolated.at(0), pawns & !beside(files(pawns)), tally);
        let held = ahead(!color, other.pawns);
        for square in pawns & !(held | beside(held) | doubled) {
            let (rank, step) = (self.rank(square), pawn_pushes(color, square.into()));
            tally.add(Term::Passed.at(rank), self.sign);
            let is_free = step.is_disjoint(position.occupied() | other.by_any);
            tally.add(Term::PassedAndFree.at(rank), self.sign * i32::from(is_free));
            let next = step.first().unwrap_or(square);
            let urgency = self.sign * rank.saturating_sub(2) as i32;
            for (index, king) in [self.king, other.king].into_iter().enumerate() {
                let distance = king.distance(next).min(5) as i32 - 3;
                tally.add(Term::PassedKingDistance.at(index), urgency * distance);
            }
        }
        let front = pawn_pushes(color, beside(self.king.into()) | self.king);
        self.count(Term::Shelter.at(0), pawns & front, tally);
        self.count(Term::Shelter.at(1), pawns & pawn_pushes(color, front), tally);
    }

    #[inline(always)]
    fn count_threats(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let victims = other.men.without(other.king);
        let [by_knights, by_bishops, by_rooks, _] = self.by_piece;
        let threatened = [
            self.by_pawns & !other.pawns,
            (by_knights | by_bishops) & position.straight(),
            by_rooks & position.by_role(Role::Queen),
            self.by_any & !other.by_any,
        ];
        for (index, squares) in threatened.into_iter().enumerate() {
            self.count(Term::Threat.at(index), squares & victims, tally);
        }
        let safe = !(self.men | other.by_any);
        for (index, role) in PIECES.into_iter().enumerate() {
            let checks = reach(role, other.king, position.occupied()) & self.by_piece[index];
            tally.add(Term::SafeCheck.at(index), self.sign * i32::from(checks.intersects(safe)));
        }
    }
}
