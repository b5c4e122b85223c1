//! Legal moves, handed over as sets so that counting them costs little.

use shakmaty::{Bitboard, Rank, Role, Square};

use crate::{
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, ray, rook_attacks},
    geometry::{Board, Geometry, Mini, Standard},
    moves::{Move, MoveKind, MoveList},
    position::{CASTLES, Position},
    threats::{pawn_attacks_by_wing, pawn_pushes},
};

/// Receives legal moves.
pub trait Sink {
    /// Moves of the man on `from`. A queen's come in two parts, as a bishop's and a rook's.
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard);

    /// Pawn moves that do not promote, each from `step` squares before its target.
    fn pawns(&mut self, step: i32, targets: Bitboard);

    /// Castling, en passant or a promotion.
    fn special(&mut self, m: Move);
}

#[inline(always)]
fn behind(to: Square, step: i32) -> Square {
    Square::new((to as i32 - step) as u32 & 63)
}

impl Sink for MoveList {
    #[inline(always)]
    fn piece(&mut self, _: Role, from: Square, targets: Bitboard) {
        for to in targets {
            self.push(Move::normal(from, to));
        }
    }

    #[inline(always)]
    fn pawns(&mut self, step: i32, targets: Bitboard) {
        for to in targets {
            self.push(Move::normal(behind(to, step), to));
        }
    }

    #[inline(always)]
    fn special(&mut self, m: Move) {
        self.push(m);
    }
}

/// A sink that counts.
impl Sink for usize {
    #[inline(always)]
    fn piece(&mut self, _: Role, _: Square, targets: Bitboard) {
        *self += targets.count();
    }

    #[inline(always)]
    fn pawns(&mut self, _: i32, targets: Bitboard) {
        *self += targets.count();
    }

    #[inline(always)]
    fn special(&mut self, _: Move) {
        *self += 1;
    }
}

impl Position {
    pub fn legal_moves(&self) -> MoveList {
        let mut moves = MoveList::new();
        match self.board {
            Board::Standard => self.generate_on::<Standard>(&mut moves),
            Board::Mini => self.generate_on::<Mini>(&mut moves),
        }
        moves
    }

    pub fn has_legal_move(&self) -> bool {
        let attacked = self.their_attacks();
        if (king_attacks(self.our_king) & self.board.squares() & !(self.us | attacked)).any() {
            return true;
        }
        let mut count = 0;
        match self.board {
            Board::Standard => self.generate_given_on::<Standard>(attacked, &mut count),
            Board::Mini => self.generate_given_on::<Mini>(attacked, &mut count),
        }
        count > 0
    }

    /// For a move that may be of another position.
    pub fn is_legal(&self, m: Move) -> bool {
        match self.board {
            Board::Standard if m.is_normal() => self.is_legal_normal_on::<Standard>(m),
            _ => self.legal_moves().contains(&m),
        }
    }

    pub fn is_checkmate(&self) -> bool {
        self.is_check() && !self.has_legal_move()
    }

    pub fn is_stalemate(&self) -> bool {
        !self.is_check() && !self.has_legal_move()
    }

    #[inline(always)]
    pub fn generate_on<G: Geometry>(&self, sink: &mut impl Sink) {
        self.generate_given_on::<G>(self.their_attacks(), sink);
    }

    /// Like [`Position::generate_on`], for a caller that has [`Position::their_attacks`] already.
    #[inline(always)]
    pub fn generate_given_on<G: Geometry>(&self, attacked: Bitboard, sink: &mut impl Sink) {
        let king = self.our_king;
        let mut allowed = G::BOARD.squares() & !self.us;
        sink.piece(Role::King, king, king_attacks(king) & allowed & !attacked);
        if attacked.contains(king) {
            allowed &= self.check_blocks(self.checkers());
        } else if G::BOARD.has_special_moves() && self.may_castle(self.turn) {
            self.generate_castling(attacked, sink);
        }
        self.generate_men_on::<G>(allowed, sink);
    }

    /// The squares on which a man other than the king answers the check of `checkers`.
    #[inline(always)]
    pub fn check_blocks(&self, checkers: Bitboard) -> Bitboard {
        match checkers.single_square() {
            Some(checker) => between(self.our_king, checker) | checkers,
            None => Bitboard::EMPTY,
        }
    }

    /// The moves to `allowed` of all men but the king that break no pin, and legal en passant.
    #[inline(always)]
    pub fn generate_men_on<G: Geometry>(&self, allowed: Bitboard, sink: &mut impl Sink) {
        let (king, occupied) = (self.our_king, self.occupied());
        let pinned = self.shields(king, self.them) & self.us;
        let reach = |from| if pinned.contains(from) { allowed & ray(king, from) } else { allowed };
        for from in self.knights & self.us & !pinned {
            sink.piece(Role::Knight, from, knight_attacks(from) & allowed);
        }
        for from in self.diagonal & self.us {
            sink.piece(Role::Bishop, from, bishop_attacks(from, occupied) & reach(from));
        }
        for from in self.straight & self.us {
            sink.piece(Role::Rook, from, rook_attacks(from, occupied) & reach(from));
        }
        self.generate_pawns::<G>(self.pawns & self.us & !pinned, allowed, sink);
        for from in self.pawns & pinned {
            self.generate_pawns::<G>(from.into(), reach(from), sink);
        }
        if let Some(to) = self.en_passant {
            for from in self.en_passant_takers(to) {
                sink.special(Move::new(from, to, MoveKind::EnPassant));
            }
        }
    }

    #[inline(always)]
    fn generate_pawns<G: Geometry>(
        &self,
        pawns: Bitboard,
        allowed: Bitboard,
        sink: &mut impl Sink,
    ) {
        let forward = self.turn.fold_wb(8, -8);
        let last_rank = G::BOARD.promotion_rank(self.turn);
        let [single, double] = self.pawn_steps::<G>(pawns);
        let [west, east] = pawn_attacks_by_wing(self.turn, pawns);
        let (single, west, east) =
            (single & allowed, west & self.them & allowed, east & self.them & allowed);
        sink.pawns(forward, single & !last_rank);
        sink.pawns(forward - 1, west & !last_rank);
        sink.pawns(forward + 1, east & !last_rank);
        sink.pawns(2 * forward, double & allowed);
        if ((single | west | east) & last_rank).any() {
            for (step, targets) in [(forward, single), (forward - 1, west), (forward + 1, east)] {
                for to in targets & last_rank {
                    for kind in MoveKind::PROMOTIONS {
                        sink.special(Move::new(behind(to, step), to, kind));
                    }
                }
            }
        }
    }

    /// Where `pawns` of the side to move arrive by a single step, and by a double step.
    #[inline(always)]
    pub fn pawn_steps<G: Geometry>(&self, pawns: Bitboard) -> [Bitboard; 2] {
        let empty = !self.occupied();
        let single = pawn_pushes(self.turn, pawns) & empty;
        if !G::BOARD.has_special_moves() {
            return [single, Bitboard::EMPTY];
        }
        let third_rank = self.turn.fold_wb(Rank::Third, Rank::Sixth);
        [single, pawn_pushes(self.turn, single & Bitboard::from_rank(third_rank)) & empty]
    }

    #[inline(always)]
    fn generate_castling(&self, attacked: Bitboard, sink: &mut impl Sink) {
        for (index, castle) in CASTLES.iter().enumerate() {
            if self.castling >> index & 1 != 0
                && castle.color == self.turn
                && (between(castle.king, castle.rook) & self.occupied()).is_empty()
                && !attacked.contains(castle.rook_to)
                && !attacked.contains(castle.king_to)
            {
                sink.special(Move::new(castle.king, castle.king_to, MoveKind::Castle));
            }
        }
    }

    /// Whether a move remembered from another position is legal here.
    /// It says no to castling, en passant and promotions, legal or not.
    #[inline(always)]
    pub fn is_legal_normal_on<G: Geometry>(&self, m: Move) -> bool {
        let (from, to) = (m.from(), m.to());
        if !(m.is_normal() & self.us.contains(from) & (G::BOARD.squares() & !self.us).contains(to))
        {
            return false;
        }
        let occupied = self.occupied();
        let (king, reach) = if from == self.our_king {
            (to, king_attacks(from))
        } else if self.pawns.contains(from) {
            let [single, double] = self.pawn_steps::<G>(from.into());
            let captures = attacks::pawn_attacks(self.turn, from) & self.them;
            (self.our_king, (single | double | captures) & !G::BOARD.promotion_rank(self.turn))
        } else {
            let as_one_of =
                |men: Bitboard, reach| if men.contains(from) { reach } else { Bitboard::EMPTY };
            let reach = as_one_of(self.knights, knight_attacks(from))
                | as_one_of(self.diagonal, bishop_attacks(from, occupied))
                | as_one_of(self.straight, rook_attacks(from, occupied));
            (self.our_king, reach)
        };
        reach.contains(to)
            && self.their_attackers(king, (occupied ^ from) | to).without(to).is_empty()
    }
}
