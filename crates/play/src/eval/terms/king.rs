//! The terms of the kings' safety.

use deepmate_board::{Bitboard, File, Position, Role, attacks::king_attacks, reach};

use super::{PIECES, Side, Tally, pawns::ahead};
use crate::eval::weights::Term;

/// What a safe check by each piece adds to an attack.
const CHECK_MENACE: [usize; 4] = [5, 3, 5, 4];

impl Side {
    #[inline(always)]
    pub(super) fn count_shelter(&self, other: &Side, tally: &mut impl Tally) {
        let level = Bitboard::from_rank(self.king.rank());
        let front = level | ahead(self.color, level);
        let nearest_rank = |pawns: Bitboard| {
            self.color.fold_wb(pawns.first(), pawns.last()).map_or(0, |pawn| self.rank(pawn))
        };
        let own_file = self.king as u32 & 7;
        for offset in 0..3 {
            let file = own_file.clamp(1, 6) + offset - 1;
            let squares = front & Bitboard::from_file(File::new(file));
            let (own, others) =
                (nearest_rank(self.pawns & squares), nearest_rank(other.pawns & squares));
            let is_blocked = own != 0 && own + 1 == others;
            tally.add(Term::Shelter.at(8 * usize::from(file != own_file) + own), self.sign);
            tally.add(Term::Storm.at(8 * usize::from(is_blocked) + others), self.sign);
        }
    }

    /// An attack is worth more than the sum of its parts, so its whole weight has a table too.
    #[inline(always)]
    pub(super) fn count_attack(&self, position: &Position, other: &Side, tally: &mut impl Tally) {
        let poorly_guarded =
            !other.by_two & (!other.by_any | king_attacks(other.king) | other.by_piece[3]);
        let weak = self.by_any & poorly_guarded;
        let safe = !other.by_any | weak & self.by_two;
        let mut menace = self.menace + 2 * (weak & other.home).count();
        for (index, role) in PIECES.into_iter().enumerate() {
            let checks =
                reach(role, other.king, position.occupied()) & self.by_piece[index] & !self.men;
            let has_safe_check = checks.intersects(safe);
            self.count_if(Term::SafeCheck.at(index), has_safe_check, tally);
            self.count(Term::UnsafeCheck.at(index), checks & !safe, tally);
            menace += CHECK_MENACE[index] * usize::from(has_safe_check);
        }
        let has_queen = position.by_role(Role::Queen).intersects(self.men);
        tally.add(Term::Danger.at(16 * usize::from(has_queen) + (menace / 2).min(15)), self.sign);
    }
}
