//! The moves of chess. A move is legal if the man can make it and his king is then not attacked,
//! which holds for composed positions too. Only the attack patterns come from shakmaty.

use std::fmt;

use shakmaty::{Bitboard, Board, Color, File, Rank, Role, Square, attacks, uci::UciMove};

use crate::lines::quoted;

/// The squares in play: all of them, or three ranks of the files a to c.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Area {
    Whole,
    A1ToC3,
    A6ToC8,
}

impl Area {
    pub fn squares(self) -> Bitboard {
        match self {
            Area::Whole => Bitboard::FULL,
            Area::A1ToC3 => Bitboard(0x07_0707),
            Area::A6ToC8 => Bitboard(0x07_0707 << 40),
        }
    }

    pub fn promotion_rank(self, color: Color) -> Rank {
        match self {
            Area::Whole => color.fold_wb(Rank::Eighth, Rank::First),
            Area::A1ToC3 => color.fold_wb(Rank::Third, Rank::First),
            Area::A6ToC8 => color.fold_wb(Rank::Eighth, Rank::Sixth),
        }
    }
}

/// Castling is the king's move of two squares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Move {
    pub from: Square,
    pub to: Square,
    promotion: Option<Role>,
}

impl Move {
    pub fn parse(text: &str) -> Result<Move, String> {
        match text.parse() {
            Ok(UciMove::Normal { from, to, promotion }) => Ok(Move { from, to, promotion }),
            _ => Err(format!("{} is not a move", quoted(text))),
        }
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        UciMove::Normal { from: self.from, to: self.to, promotion: self.promotion }.fmt(f)
    }
}

/// Equal exactly when the laws of chess call two positions the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Position {
    pub area: Area,
    pub men: Board,
    pub turn: Color,
    /// The rooks that may still castle.
    pub castling: Bitboard,
    /// Only if the capture is legal.
    pub en_passant: Option<Square>,
}

/// A whole position in half the room, and with no loss but its area.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Packed([u64; 5]);

impl Position {
    /// The men of `by` that attack a square, if only the squares of `occupied` block their lines.
    #[inline]
    fn attackers(&self, square: Square, by: Color, occupied: Bitboard) -> Bitboard {
        self.men.attacks_to(square, by, occupied)
    }

    fn is_attacked(&self, square: Square, by: Color) -> bool {
        self.attackers(square, by, self.men.occupied()).any()
    }

    #[inline]
    pub fn is_in_check(&self, color: Color) -> bool {
        self.men.king_of(color).is_some_and(|king| self.is_attacked(king, !color))
    }

    /// Where a man of the mover can go, whether or not that leaves his king attacked.
    #[inline]
    fn targets(&self, from: Square, role: Role) -> Bitboard {
        let attacked = attacks::attacks(from, role.of(self.turn), self.men.occupied());
        let targets = match role {
            Role::Pawn => {
                let prey = self.men.by_color(!self.turn) | Bitboard::from_iter(self.en_passant);
                attacked & prey | self.pushes(from)
            }
            Role::King => attacked | self.castlings(from),
            _ => attacked,
        };
        targets & self.area.squares() & !self.men.by_color(self.turn)
    }

    fn pushes(&self, pawn: Square) -> Bitboard {
        let ahead = |square: Square| {
            let next = square.offset(self.turn.fold_wb(8, -8));
            next.filter(|&next| !self.men.occupied().contains(next))
        };
        let is_home =
            self.area == Area::Whole && pawn.rank() == self.turn.relative_rank(Rank::Second);
        let single = ahead(pawn);
        single.into_iter().chain(single.filter(|_| is_home).and_then(ahead)).collect()
    }

    fn castlings(&self, king: Square) -> Bitboard {
        let mut targets = Bitboard::EMPTY;
        for rook in self.castling & self.men.by_color(self.turn) {
            let (_, crossed, to) = castling_squares(king, rook > king);
            if attacks::between(king, rook).is_disjoint(self.men.occupied())
                && !self.is_attacked(king, !self.turn)
                && !self.is_attacked(crossed, !self.turn)
            {
                targets.add(to);
            }
        }
        targets
    }

    fn promotions(&self, from: Square, to: Square) -> &'static [Option<Role>] {
        if self.men.pawns().contains(from) && to.rank() == self.area.promotion_rank(self.turn) {
            &[Some(Role::Queen), Some(Role::Rook), Some(Role::Bishop), Some(Role::Knight)]
        } else {
            &[None]
        }
    }

    /// The position after a move, if the move is legal.
    #[inline]
    pub fn play(&self, m: Move) -> Option<Position> {
        let Move { from, to, promotion } = m;
        let role = self.men.piece_at(from).filter(|man| man.color == self.turn)?.role;
        let can_go =
            self.targets(from, role).contains(to) && self.promotions(from, to).contains(&promotion);
        if can_go { self.go(role, m) } else { None }
    }

    /// The same for a move to one of the man's targets.
    #[inline]
    fn go(&self, role: Role, Move { from, to, promotion }: Move) -> Option<Position> {
        let mut next = Position { turn: !self.turn, en_passant: None, ..self.clone() };
        next.men.discard_piece_at(from);
        next.men.set_piece_at(to, promotion.unwrap_or(role).of(self.turn));
        next.castling = next.castling.without(from).without(to);
        if role == Role::King {
            next.castling.discard(self.turn.backrank());
            if from.distance(to) == 2 {
                let (rook, crossed, _) = castling_squares(from, to > from);
                next.men.discard_piece_at(rook);
                next.men.set_piece_at(crossed, self.turn.rook());
            }
        } else if role == Role::Pawn && Some(to) == self.en_passant {
            next.men.discard_piece_at(Square::from_coords(to.file(), from.rank()));
        } else if role == Role::Pawn && from.distance(to) == 2 {
            next.offer_en_passant(attacks::between(from, to).first()?);
        }
        (!next.is_in_check(self.turn)).then_some(next)
    }

    pub fn offer_en_passant(&mut self, to: Square) {
        self.en_passant = Some(to);
        let takers = attacks::pawn_attacks(!self.turn, to) & self.men.by_piece(self.turn.pawn());
        if !takers.into_iter().any(|from| self.play(Move { from, to, promotion: None }).is_some()) {
            self.en_passant = None;
        }
    }

    /// Plays the legal moves that end on a square that `wanted` gives for their man, until `is_it`
    /// holds for one and the position after it. Returns whether it did.
    #[inline]
    pub fn any_move_to(
        &self,
        wanted: impl Fn(Square, Role) -> Bitboard,
        mut is_it: impl FnMut(Move, &Position) -> bool,
    ) -> bool {
        let parries = self.parries();
        for role in [Role::King, Role::Queen, Role::Rook, Role::Bishop, Role::Knight, Role::Pawn] {
            let useful = if role == Role::King { Bitboard::FULL } else { parries };
            for from in self.men.by_piece(role.of(self.turn)) {
                for to in self.targets(from, role) & useful & wanted(from, role) {
                    for &promotion in self.promotions(from, to) {
                        let m = Move { from, to, promotion };
                        if self.go(role, m).is_some_and(|next| is_it(m, &next)) {
                            return true;
                        }
                    }
                }
            }
        }
        false
    }

    /// The same for all legal moves.
    #[inline]
    pub fn any_move(&self, is_it: impl FnMut(Move, &Position) -> bool) -> bool {
        self.any_move_to(|_, _| Bitboard::FULL, is_it)
    }

    /// In check, any man but the king must take the checking man or step into his line.
    #[inline]
    fn parries(&self) -> Bitboard {
        let Some(king) = self.men.king_of(self.turn) else { return Bitboard::FULL };
        self.attackers(king, !self.turn, self.men.occupied())
            .first()
            .map_or(Bitboard::FULL, |man| {
                attacks::between(king, man).with(man) | Bitboard::from_iter(self.en_passant)
            })
    }

    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        self.any_move(|m, _| {
            moves.push(m);
            false
        });
        moves
    }

    /// Most checks leave the king a flight, which is seen without playing a move.
    #[inline]
    pub fn is_checkmate(&self) -> bool {
        let Some(king) = self.men.king_of(self.turn) else { return false };
        let steps = attacks::king_attacks(king) & self.area.squares();
        let is_flight = |to| self.attackers(to, !self.turn, self.men.occupied() ^ king).is_empty();
        !(steps & !self.men.by_color(self.turn)).into_iter().any(is_flight)
            && self.is_in_check(self.turn)
            && !self.any_move_to(
                |from, _| if from == king { Bitboard::EMPTY } else { Bitboard::FULL },
                |_, _| true,
            )
    }

    /// Whether the mover has a checkmate. Only the moves that may give check are played.
    pub fn has_mate_in_one(&self) -> bool {
        let (men, occupied) = (&self.men, self.men.occupied());
        let Some(king) = men.king_of(!self.turn) else { return false };
        let aimed = attacks::bishop_attacks(king, Bitboard::EMPTY) & men.bishops_and_queens()
            | attacks::rook_attacks(king, Bitboard::EMPTY) & men.rooks_and_queens();
        let uncovering: Bitboard = (aimed & men.by_color(self.turn))
            .into_iter()
            .filter_map(|slider| (attacks::between(king, slider) & occupied).single_square())
            .collect();
        let special = Bitboard::from_rank(self.area.promotion_rank(self.turn))
            | Bitboard::from_iter(self.en_passant);
        let diagonal = attacks::bishop_attacks(king, occupied);
        let straight = attacks::rook_attacks(king, occupied);
        let checks = |from, role| match role {
            _ if uncovering.contains(from) => Bitboard::FULL,
            Role::Pawn => attacks::pawn_attacks(!self.turn, king) | special,
            Role::Knight => attacks::knight_attacks(king),
            Role::Bishop => diagonal,
            Role::Rook => straight,
            Role::Queen => diagonal | straight,
            // These are its castlings.
            Role::King => !attacks::king_attacks(from),
        };
        self.any_move_to(checks, |_, next| next.is_checkmate())
    }

    /// Whether no series of moves ends in a mate by `color`, for want of men: it has only its king,
    /// or the board has nothing but the kings and one knight, or bishops of one colour.
    pub fn cannot_mate(&self, color: Color) -> bool {
        let men = &self.men;
        let others = men.occupied() & !men.kings();
        let are_bishops_on = |squares| others.is_subset(men.bishops() & squares);
        others.is_disjoint(men.by_color(color))
            || others == men.knights() && !others.more_than_one()
            || are_bishops_on(Bitboard::DARK_SQUARES)
            || are_bishops_on(Bitboard::LIGHT_SQUARES)
    }

    /// Each role is a different choice among the first three words.
    pub fn packed(&self) -> Packed {
        let men = &self.men;
        let en_passant = self.en_passant.map_or(0, |square| 64 | square as u64);
        Packed([
            (men.pawns() | men.bishops() | men.queens()).0,
            (men.knights() | men.bishops() | men.kings()).0,
            (men.rooks() | men.queens() | men.kings()).0,
            men.white().0,
            // The rooks that may castle stand on the first rank or the last.
            self.castling.0 | en_passant << 8 | (self.turn as u64) << 16,
        ])
    }

    /// The fifty-move counter after a legal move.
    pub fn counter_after(&self, m: Move, counter: u32) -> u32 {
        let resets = self.men.pawns().contains(m.from) || self.men.occupied().contains(m.to);
        if resets { 0 } else { counter.saturating_add(1) }
    }
}

/// The rook's square, the square that the king crosses, and the king's destination.
fn castling_squares(king: Square, is_short: bool) -> (Square, Square, Square) {
    let files = if is_short { [File::H, File::F, File::G] } else { [File::A, File::D, File::C] };
    files.map(|file| Square::from_coords(file, king.rank())).into()
}
