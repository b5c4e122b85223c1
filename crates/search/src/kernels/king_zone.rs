//! The king's zone: how the side to move holds the squares around the other king.

use deepmate_board::{
    Bitboard, File, Geometry, Position, Role, Square,
    attacks::{bishop_attacks, king_attacks, knight_attacks, rook_attacks},
    pawn_attacks,
};

const EVEN_PAIRS: Bitboard = Bitboard(0x3333_3333_3333_3333);

#[derive(Clone, Copy)]
pub(crate) struct KingZone {
    pub king: Square,
    /// The squares next to the king, and those of them that its own men leave free.
    pub adjacent: Bitboard,
    pub ring: Bitboard,
    /// All men but the king, which does not hide a square behind it.
    pub occupied: Bitboard,
    pub attacked: Bitboard,
    pub twice: Bitboard,
    /// The king's and the adjacent squares that a slider would attack but for one man of its side.
    pub hidden: Bitboard,
    /// Those men, and some others.
    pub screens: Bitboard,
}

impl KingZone {
    #[inline(always)]
    pub fn of<G: Geometry>(position: &Position) -> KingZone {
        let (us, king, color) = (position.us(), position.their_king(), position.turn());
        let adjacent = king_attacks(king) & G::BOARD.squares();
        let pawns = position.by_role(Role::Pawn) & us;
        let mut zone = KingZone {
            king,
            adjacent,
            ring: adjacent & !position.them(),
            occupied: position.occupied() ^ king,
            attacked: king_attacks(position.our_king()),
            twice: Bitboard::EMPTY,
            hidden: Bitboard::EMPTY,
            screens: Bitboard::EMPTY,
        };
        // Two pawns that attack one square are two files apart, so each is in a group of its own.
        zone.add(pawn_attacks(color, pawns & EVEN_PAIRS));
        zone.add(pawn_attacks(color, pawns & !EVEN_PAIRS));
        for from in position.by_role(Role::Knight) & us {
            zone.add(knight_attacks(from));
        }
        for from in position.diagonal() & us {
            zone.add_slider(us, |occupied| bishop_attacks(from, occupied));
        }
        for from in position.straight() & us {
            zone.add_slider(us, |occupied| rook_attacks(from, occupied));
        }
        zone
    }

    #[inline(always)]
    fn add(&mut self, attacks: Bitboard) {
        self.twice |= self.attacked & attacks;
        self.attacked |= attacks;
    }

    #[inline(always)]
    fn add_slider(&mut self, us: Bitboard, reach: impl Fn(Bitboard) -> Bitboard) {
        let attacks = reach(self.occupied);
        self.add(attacks);
        let screens = attacks & us;
        let hidden = reach(self.occupied ^ screens) & !attacks & self.adjacent.with(self.king);
        self.hidden |= hidden;
        self.screens |= if hidden.any() { screens } else { Bitboard::EMPTY };
    }

    /// All that may stay attacked near the king when the man on `from`, with these attacks, leaves.
    #[inline(always)]
    pub fn held_without(&self, from: Square, attacks: Bitboard) -> Bitboard {
        let opened = if self.screens.contains(from) { self.hidden } else { Bitboard::EMPTY };
        self.twice | self.attacked & !attacks | opened
    }
}

/// Only the rook can check in castling, from beside its king's old square. `walls` stay in its way.
#[inline(always)]
pub(crate) fn castling_may_check(position: &Position, walls: Bitboard) -> bool {
    let (color, king, target) = (position.turn(), position.our_king(), position.their_king());
    position.may_castle(color)
        && (matches!(target.file(), File::D | File::F) || target.rank() == color.backrank())
        && rook_attacks(target, walls.without(king))
            .intersects(king_attacks(king) & king.rank() & !walls)
}
