//! Which entries of the tables a position on the 8x8 board counts, and how often.

mod king;
mod pawns;

use deepmate_board::{
    Bitboard, Color, Position, Role, Square, attacks::king_attacks, pawn_attacks, pawn_pushes,
    reach,
};

use self::pawns::{ahead, beside, files};
use super::weights::Term;

const PIECES: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
/// What a piece that eyes the other king adds to the attack.
const MENACE: [usize; 4] = [3, 2, 2, 2];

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
    /// The squares around the king, as many at the edge as in the middle.
    home: Bitboard,
    by_pawns: Bitboard,
    by_piece: [Bitboard; 4],
    by_any: Bitboard,
    by_two: Bitboard,
    /// The weight of the pieces that attack the other king's home.
    menace: usize,
}

#[inline(always)]
pub fn tally(position: &Position, tally: &mut impl Tally) {
    let mut us = Side::new(position, position.turn(), position.our_king(), 1);
    let mut them = Side::new(position, !position.turn(), position.their_king(), -1);
    us.count_pieces(position, &them, tally);
    them.count_pieces(position, &us, tally);
    for (side, other) in [(&us, &them), (&them, &us)] {
        side.count_posts(position, other, tally);
        side.count_pawns(position, other, tally);
        side.count_threats(position, other, tally);
        side.count_shelter(other, tally);
        side.count_attack(position, other, tally);
    }
    tally.add(Term::Tempo.at(0), 1);
}

impl Side {
    #[inline(always)]
    fn new(position: &Position, color: Color, king: Square, sign: i32) -> Side {
        let men = position.men_of(color);
        let pawns = position.by_role(Role::Pawn) & men;
        let (by_pawns, by_king) = (pawn_attacks(color, pawns), king_attacks(king));
        let middle = (king as u32 & 7).clamp(1, 6) + 8 * (king as u32 >> 3).clamp(1, 6);
        Side {
            color,
            sign,
            men,
            pawns,
            king,
            home: king_attacks(Square::new(middle)).with(Square::new(middle)),
            by_pawns,
            by_piece: [Bitboard::EMPTY; 4],
            by_any: by_pawns | by_king,
            by_two: by_pawns & by_king,
            menace: 0,
        }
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
    fn count_if(&self, entry: usize, holds: bool, tally: &mut impl Tally) {
        tally.add(entry, self.sign * i32::from(holds));
    }

    #[inline(always)]
    fn count_pieces(&mut self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let stuck = self.pawns & pawn_pushes(other.color, position.occupied());
        let room = !(stuck | self.king | other.by_pawns);
        // Bishops and rooks look through queens.
        let occupied = position.occupied() & !position.by_role(Role::Queen);
        let pinned = position.shields(self.king, other.men);
        let spare_pawns = self.pawns.count() as i32 - 5;
        for (index, role) in PIECES.into_iter().enumerate() {
            for square in position.by_role(role) & self.men {
                let attacks = reach(role, square, occupied);
                let mobility = (attacks & room).count() >> usize::from(role == Role::Queen);
                let from_king = self.king.distance(square) as i32 - 3;
                self.place(role, square, tally);
                tally.add(Term::Material.at(index + 1), self.sign);
                tally.add(Term::Mobility.at(16 * index + mobility), self.sign);
                tally.add(Term::WithPawns.at(index), self.sign * spare_pawns);
                tally.add(Term::FromKing.at(index), self.sign * from_king);
                self.count_if(Term::Pinned.at(index), pinned.contains(square), tally);
                self.count(Term::KingAttack.at(index), attacks & other.home, tally);
                self.menace += MENACE[index] * usize::from(attacks.intersects(other.home));
                self.by_piece[index] |= attacks;
                self.by_two |= self.by_any & attacks;
                self.by_any |= attacks;
            }
        }
        self.place(Role::King, self.king, tally);
    }

    /// How the pieces stand to the pawns.
    #[inline(always)]
    fn count_posts(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let [knights, bishops, rooks] =
            [Role::Knight, Role::Bishop, Role::Rook].map(|role| position.by_role(role) & self.men);
        self.count_if(Term::BishopPair.at(0), bishops.more_than_one(), tally);
        let blocked = pawn_pushes(other.color, other.pawns);
        for colour in [Bitboard::LIGHT_SQUARES, Bitboard::DARK_SQUARES] {
            let pawns = if bishops.intersects(colour) { self.pawns & colour } else { Bitboard(0) };
            self.count(Term::BadBishop.at(0), pawns, tally);
            self.count(Term::BadBishop.at(1), pawns & blocked, tally);
        }
        let forward = Bitboard(self.color.fold_wb(0xff_ffff << 24, 0xff_ffff << 16));
        let outposts = forward & self.by_pawns & !beside(ahead(other.color, other.pawns));
        self.count(Term::Outpost.at(0), knights & outposts, tally);
        self.count(Term::Outpost.at(1), bishops & outposts, tally);
        let behind_pawns = pawn_pushes(other.color, self.pawns | other.pawns);
        self.count(Term::MinorBehindPawn.at(0), (knights | bishops) & behind_pawns, tally);
        let free_rooks = rooks & !files(self.pawns);
        self.count(Term::OpenFile.at(0), free_rooks, tally);
        self.count(Term::OpenFile.at(1), free_rooks & !files(other.pawns), tally);
    }

    #[inline(always)]
    fn count_threats(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let victims = other.men.without(other.king);
        let pieces = victims & !other.pawns;
        let loose = victims & !(other.by_pawns & other.pawns);
        let [by_knights, by_bishops, by_rooks, _] = self.by_piece;
        let threatened =
            [self.by_pawns & pieces, (by_knights | by_bishops) & loose, by_rooks & loose];
        for (index, men) in threatened.into_iter().enumerate() {
            for square in men {
                let victim = position.role_of(square) as usize - 1;
                tally.add(Term::Threat.at(5 * index + victim), self.sign);
            }
        }
        let hanging = self.by_any & !other.by_any | self.by_two & !(other.by_two | other.by_pawns);
        self.count(Term::Hanging.at(0), hanging & other.pawns, tally);
        self.count(Term::Hanging.at(1), hanging & pieces, tally);
        let safe = !(position.occupied() | other.by_pawns) & (self.by_any | !other.by_any);
        let after_step = pawn_attacks(self.color, pawn_pushes(self.color, self.pawns) & safe);
        self.count(Term::PawnStepThreat.at(0), after_step & pieces, tally);
        let held = other.by_pawns | other.by_two & !self.by_two;
        self.count(Term::Contested.at(0), self.by_any & other.by_any & !held, tally);
    }
}
