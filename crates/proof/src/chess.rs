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
    from: Square,
    to: Square,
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

impl Position {
    fn is_attacked(&self, square: Square, by: Color) -> bool {
        self.men.attacks_to(square, by, self.men.occupied()).any()
    }

    pub fn is_in_check(&self, color: Color) -> bool {
        self.men.king_of(color).is_some_and(|king| self.is_attacked(king, !color))
    }

    /// Where the mover's man on `from` can go, whether or not that leaves his king attacked.
    fn targets(&self, from: Square) -> Bitboard {
        let Some(man) = self.men.piece_at(from).filter(|man| man.color == self.turn) else {
            return Bitboard::EMPTY;
        };
        let attacked = attacks::attacks(from, man, self.men.occupied());
        let targets = match man.role {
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
    pub fn play(&self, m: Move) -> Option<Position> {
        let Move { from, to, promotion } = m;
        if !self.targets(from).contains(to) || !self.promotions(from, to).contains(&promotion) {
            return None;
        }
        let mut next = Position { turn: !self.turn, en_passant: None, ..self.clone() };
        let role = next.men.remove_piece_at(from)?.role;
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

    pub fn legal_moves(&self) -> Vec<Move> {
        let mut moves = Vec::new();
        for from in self.men.by_color(self.turn) {
            for to in self.targets(from) {
                let promotions = self.promotions(from, to).iter();
                let candidates = promotions.map(|&promotion| Move { from, to, promotion });
                moves.extend(candidates.filter(|&m| self.play(m).is_some()));
            }
        }
        moves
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
