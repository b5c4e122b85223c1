//! Spare moves of the waiting side, which a move without check must take away, all at once, if it
//! is to stalemate or to force a mate by zugzwang.

use deepmate_board::{
    Bitboard, Geometry, Position, Role, Square,
    attacks::{self, between, bishop_attacks, king_attacks, knight_attacks, ray, rook_attacks},
    pawn_pushes,
};

/// Where a move without check must go.
pub struct SpareMoves {
    /// The men that may pin by leaving their squares, and where those must go.
    on_pin_lines: Bitboard,
    for_those: Bitboard,
    for_others: Bitboard,
}

impl SpareMoves {
    pub const NONE: SpareMoves = SpareMoves {
        on_pin_lines: Bitboard::EMPTY,
        for_those: Bitboard::FULL,
        for_others: Bitboard::FULL,
    };

    /// With `QUIET`, only moves count that give no check as long as the mover's king stays.
    /// It looks at single steps, since nothing can come between.
    #[inline(always)]
    pub fn of<G: Geometry, const QUIET: bool>(position: &Position) -> SpareMoves {
        let (ours, theirs, them) = (position.our_king(), position.their_king(), position.them());
        let mut men = them.without(theirs) & !position.shields(theirs, position.us());
        let [mut pawn_checks, mut knight_checks, mut diagonals, mut lines] = [Bitboard::EMPTY; 4];
        if QUIET {
            pawn_checks = attacks::pawn_attacks(position.turn(), ours);
            knight_checks = knight_attacks(ours);
            diagonals = bishop_attacks(ours, Bitboard::EMPTY);
            lines = rook_attacks(ours, Bitboard::EMPTY);
            for sniper in (diagonals & position.diagonal() | lines & position.straight()) & them {
                men &= !between(ours, sniper);
            }
        }
        let mut spare = SpareMoves::NONE;
        let (color, pawns) = (!position.turn(), position.by_role(Role::Pawn));
        let open = G::BOARD.squares() & !position.occupied() & !pawn_checks;
        for to in pawn_pushes(color, men & pawns) & open & !G::BOARD.promotion_rank(color) {
            let from = Square::new((to as u32).wrapping_add_signed(color.fold_wb(-8, 8)) & 63);
            if spare.add(theirs, from, to.into()) {
                return spare;
            }
        }
        let open = G::BOARD.squares() & !them.with(ours);
        for from in men & !pawns {
            let (near, crowded) = (king_attacks(from), Bitboard::FULL);
            let steps = match position.role_of(from) {
                Role::Knight => knight_attacks(from) & !knight_checks,
                Role::Bishop => bishop_attacks(from, crowded) & !diagonals,
                Role::Rook => rook_attacks(from, crowded) & !lines,
                _ => near & !diagonals & !lines,
            };
            if steps.intersects(open) && spare.add(theirs, from, Bitboard::EMPTY) {
                return spare;
            }
        }
        spare
    }

    /// A man on `from` that stops only if it is taken, pinned or met on `blocks`. Says whether no
    /// move is left that stops all such men.
    #[inline(always)]
    fn add(&mut self, king: Square, from: Square, blocks: Bitboard) -> bool {
        let line = ray(king, from);
        self.on_pin_lines |= line;
        self.for_others &= line | blocks | from;
        self.for_those &= if line.any() { Bitboard::FULL } else { blocks.with(from) };
        self.for_those.is_empty()
    }

    /// The targets of any man.
    #[inline(always)]
    pub fn all_targets(&self) -> Bitboard {
        self.for_those
    }

    #[inline(always)]
    pub fn targets(&self, from: Square) -> Bitboard {
        if self.on_pin_lines.contains(from) { self.for_those } else { self.for_others }
    }
}
