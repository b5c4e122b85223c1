//! What each side can do in a position, as if either were on move.

use deepmate_board::{Bitboard, Checks, Geometry, Move, Position, Role, Sink, Square};

use crate::kernels::mate_in_one::mate_in_one;

/// What one side can do.
pub struct Options {
    checks: Checks,
    queens: Bitboard,
    /// The squares that the other side attacks.
    pub guarded: Bitboard,
    pub targets: Bitboard,
    pub king_moves: usize,
    pub piece_moves: usize,
    pub pawn_moves: usize,
    pub all_checks: usize,
    pub safe_checks: usize,
}

impl Options {
    #[inline(always)]
    fn of<G: Geometry>(position: &Position, guarded: Bitboard) -> Options {
        let mut options = Options {
            checks: Checks::of(position),
            queens: position.by_role(Role::Queen),
            guarded,
            targets: Bitboard::EMPTY,
            king_moves: 0,
            piece_moves: 0,
            pawn_moves: 0,
            all_checks: 0,
            safe_checks: 0,
        };
        position.generate_given_on::<G>(guarded, &mut options);
        options
    }

    #[inline(always)]
    pub fn moves(&self) -> usize {
        self.king_moves + self.piece_moves + self.pawn_moves
    }

    #[inline(always)]
    fn note(&mut self, role: Role, targets: Bitboard) {
        let checks = targets & self.checks.by(role);
        self.all_checks += checks.count();
        self.safe_checks += (checks & !self.guarded).count();
        self.targets |= targets;
    }
}

impl Sink for Options {
    #[inline(always)]
    fn piece(&mut self, role: Role, from: Square, targets: Bitboard) {
        if role == Role::King {
            self.king_moves = targets.count();
            self.targets |= targets;
        } else {
            self.piece_moves += targets.count();
            let is_queen = role != Role::Knight && self.queens.contains(from);
            self.note(if is_queen { Role::Queen } else { role }, targets);
        }
    }

    #[inline(always)]
    fn pawns(&mut self, _: i32, targets: Bitboard) {
        self.pawn_moves += targets.count();
        self.note(Role::Pawn, targets);
    }

    #[inline(always)]
    fn special(&mut self, m: Move) {
        self.piece_moves += 1;
        self.note(m.promotion().unwrap_or(Role::King), m.to().into());
    }
}

pub struct Activity {
    pub attacker: Options,
    pub defender: Options,
    pub is_check: bool,
    pub threatens_mate: bool,
}

impl Activity {
    /// `None` if the side to move has no move.
    #[inline(always)]
    pub fn of<G: Geometry>(position: &Position, attacked_last: bool) -> Option<Activity> {
        let next = Options::of::<G>(position, position.their_attacks());
        if next.targets.is_empty() {
            return None;
        }
        let waiting = position.pass();
        let last = Options::of::<G>(&waiting, waiting.their_attacks());
        let is_check = next.guarded.contains(position.our_king());
        let threatens_mate = attacked_last && !is_check && mate_in_one::<G>(&waiting).is_some();
        let (attacker, defender) = if attacked_last { (last, next) } else { (next, last) };
        Some(Activity { attacker, defender, is_check, threatens_mate })
    }
}
