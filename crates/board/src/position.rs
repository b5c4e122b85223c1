//! A position in one cache line, and how a move changes it.

use std::fmt;

use shakmaty::{Bitboard, Color, Piece, Role, Square, attacks};

use crate::{
    geometry::{Board, Geometry, Mini, Standard},
    moves::{Move, MoveKind},
};

/// A checked position: one king a side, and the side not on move is not in check.
/// It need not be reachable from the start of a game.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Position {
    pub(crate) pawns: Bitboard,
    pub(crate) knights: Bitboard,
    pub(crate) diagonal: Bitboard,
    pub(crate) straight: Bitboard,
    pub(crate) us: Bitboard,
    pub(crate) them: Bitboard,
    pub(crate) our_king: Square,
    pub(crate) their_king: Square,
    pub(crate) turn: Color,
    /// One bit for each entry of [`CASTLES`].
    pub(crate) castling: u8,
    /// Set only when the capture is legal, so that equal positions compare equal.
    pub(crate) en_passant: Option<Square>,
    pub(crate) counter: u8,
    pub(crate) board: Board,
    /// Whether a 3x3 position is written on a1 to c3.
    pub(crate) renamed: bool,
}

pub(crate) struct Castle {
    pub letter: char,
    pub color: Color,
    pub king: Square,
    pub king_to: Square,
    pub rook: Square,
    pub rook_to: Square,
}

pub(crate) const CASTLES: [Castle; 4] = {
    use Square::*;
    let (white, black) = (Color::White, Color::Black);
    [
        Castle { letter: 'K', color: white, king: E1, king_to: G1, rook: H1, rook_to: F1 },
        Castle { letter: 'Q', color: white, king: E1, king_to: C1, rook: A1, rook_to: D1 },
        Castle { letter: 'k', color: black, king: E8, king_to: G8, rook: H8, rook_to: F8 },
        Castle { letter: 'q', color: black, king: E8, king_to: C8, rook: A8, rook_to: D8 },
    ]
};

/// The castling rights that survive a move from or to each square.
const RIGHTS_KEPT: [u8; 64] = {
    let mut kept = [0xf; 64];
    let mut index = 0;
    while index < CASTLES.len() {
        kept[CASTLES[index].king as usize] &= !(1 << index);
        kept[CASTLES[index].rook as usize] &= !(1 << index);
        index += 1;
    }
    kept
};

impl Position {
    #[inline(always)]
    pub fn board(&self) -> Board {
        self.board
    }

    #[inline(always)]
    pub fn turn(&self) -> Color {
        self.turn
    }

    /// The men of the side to move.
    #[inline(always)]
    pub fn us(&self) -> Bitboard {
        self.us
    }

    #[inline(always)]
    pub fn them(&self) -> Bitboard {
        self.them
    }

    #[inline(always)]
    pub fn men_of(&self, color: Color) -> Bitboard {
        if color == self.turn { self.us } else { self.them }
    }

    #[inline(always)]
    pub fn occupied(&self) -> Bitboard {
        self.us | self.them
    }

    #[inline(always)]
    pub fn our_king(&self) -> Square {
        self.our_king
    }

    #[inline(always)]
    pub fn their_king(&self) -> Square {
        self.their_king
    }

    /// The bishops and queens of both sides.
    #[inline(always)]
    pub fn diagonal(&self) -> Bitboard {
        self.diagonal
    }

    /// The rooks and queens of both sides.
    #[inline(always)]
    pub fn straight(&self) -> Bitboard {
        self.straight
    }

    #[inline(always)]
    pub fn by_role(&self, role: Role) -> Bitboard {
        match role {
            Role::Pawn => self.pawns,
            Role::Knight => self.knights,
            Role::Bishop => self.diagonal & !self.straight,
            Role::Rook => self.straight & !self.diagonal,
            Role::Queen => self.diagonal & self.straight,
            Role::King => Bitboard::from(self.our_king) | self.their_king,
        }
    }

    /// The role of the man on a square that is known to be occupied.
    #[inline(always)]
    pub fn role_of(&self, square: Square) -> Role {
        use Role::*;
        let bit = |men: Bitboard| (men.0 >> square as u32 & 1) as usize;
        let code = bit(self.pawns | self.knights) << 2
            | bit(self.straight) << 1
            | bit(self.diagonal | self.knights);
        [King, Bishop, Rook, Queen, Pawn, Knight, King, King][code]
    }

    #[inline(always)]
    pub fn piece_at(&self, square: Square) -> Option<Piece> {
        let color = if self.us.contains(square) { self.turn } else { !self.turn };
        self.occupied().contains(square).then(|| self.role_of(square).of(color))
    }

    /// The square of a legal en passant capture.
    #[inline(always)]
    pub fn en_passant(&self) -> Option<Square> {
        self.en_passant
    }

    /// Whether the side has a castling right left.
    #[inline(always)]
    pub fn may_castle(&self, color: Color) -> bool {
        self.castling & color.fold_wb(0b0011, 0b1100) != 0
    }

    /// Half-moves since the last capture or pawn move. It stops at 255.
    #[inline(always)]
    pub fn counter(&self) -> u8 {
        self.counter
    }

    #[must_use]
    pub fn with_counter(self, counter: u8) -> Position {
        Position { counter, ..self }
    }

    #[inline(always)]
    pub fn is_capture(&self, m: Move) -> bool {
        self.them.contains(m.to()) || m.kind() == MoveKind::EnPassant
    }

    /// The position after a legal move.
    #[must_use]
    pub fn play(&self, m: Move) -> Position {
        match self.board {
            Board::Standard => self.play_on::<Standard>(m),
            Board::Mini => self.play_on::<Mini>(m),
        }
    }

    #[must_use]
    #[inline(always)]
    pub fn play_on<G: Geometry>(&self, m: Move) -> Position {
        // Asked first, so that the usual move's result is made in place and never copied.
        if !m.is_normal() || G::BOARD.has_special_moves() && self.passes_a_pawn(m) {
            return self.play_special(m);
        }
        self.carry::<G>(m)
    }

    /// Whether the move is a double step that ends beside a pawn of the other side.
    #[inline(always)]
    fn passes_a_pawn(&self, m: Move) -> bool {
        let (from, to) = (m.from() as u32, m.to() as u32);
        let takers = || attacks::pawn_attacks(self.turn, Square::new((from + to) / 2));
        (from ^ to == 16) & self.pawns.contains(m.from())
            && takers().intersects(self.pawns & self.them)
    }

    /// Moves one man.
    #[inline(always)]
    fn carry<G: Geometry>(&self, m: Move) -> Position {
        let (from, to) = (m.from(), m.to());
        let target = Bitboard::from(to);
        let [pawns, knights, diagonal, straight] =
            G::carry([self.pawns, self.knights, self.diagonal, self.straight], from, to);
        let resets = self.pawns.contains(from) | self.them.contains(to);
        let mut next = Position {
            pawns,
            knights,
            diagonal,
            straight,
            us: self.them & !target,
            them: self.us ^ (target | from),
            our_king: self.their_king,
            their_king: if from == self.our_king { to } else { self.our_king },
            turn: !self.turn,
            en_passant: None,
            counter: self.counter.saturating_add(1) & u8::from(resets).wrapping_sub(1),
            ..*self
        };
        if G::BOARD.has_special_moves() && self.castling != 0 {
            next.castling &= RIGHTS_KEPT[from as usize] & RIGHTS_KEPT[to as usize];
        }
        next
    }

    #[cold]
    #[inline(never)]
    fn play_special(&self, m: Move) -> Position {
        let mut next = self.carry::<Standard>(m);
        next.finish_special(m);
        next
    }

    /// What a double step, castling, en passant and promotion do besides moving one man.
    fn finish_special(&mut self, m: Move) {
        let to = m.to();
        match m.kind() {
            MoveKind::Normal => {
                self.offer_en_passant(Square::new((m.from() as u32 + to as u32) / 2))
            }
            MoveKind::EnPassant => {
                let victim = Square::from_coords(to.file(), m.from().rank());
                self.pawns ^= victim;
                self.us ^= victim;
            }
            MoveKind::Castle => {
                for castle in CASTLES.iter().filter(|castle| castle.king_to == to) {
                    let rook = Bitboard::from(castle.rook) | castle.rook_to;
                    self.straight ^= rook;
                    self.them ^= rook;
                }
            }
            kind => {
                self.pawns ^= to;
                self.knights.set(to, kind == MoveKind::ToKnight);
                self.diagonal.set(to, matches!(kind, MoveKind::ToBishop | MoveKind::ToQueen));
                self.straight.set(to, matches!(kind, MoveKind::ToRook | MoveKind::ToQueen));
            }
        }
    }

    #[cold]
    pub(crate) fn offer_en_passant(&mut self, square: Square) {
        self.en_passant = self.en_passant_takers(square).any().then_some(square);
    }

    /// The position with the other side to move. The side that passes must not be in check.
    #[must_use]
    #[inline(always)]
    pub fn pass(&self) -> Position {
        Position {
            us: self.them,
            them: self.us,
            our_king: self.their_king,
            their_king: self.our_king,
            turn: !self.turn,
            en_passant: None,
            ..*self
        }
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fen())
    }
}
