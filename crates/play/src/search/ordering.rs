//! Which move to try next: the table's, good captures, the killer, checks, then by their history.

use arrayvec::ArrayVec;
use deepmate_board::{
    Checks, Geometry, MOST_MOVES, Move, MoveKind, MoveList, Position, Role, attacks::king_attacks,
};

use super::{
    exchange::{booty, gains, worth},
    history::{Arrival, History},
};

const FROM_TABLE: i32 = 1 << 30;
const GOOD_CAPTURE: i32 = 1 << 24;
const KILLER: i32 = 1 << 20;
const CHECK: i32 = 1 << 14;
const BAD_CAPTURE: i32 = -(1 << 20);

#[inline(always)]
pub(super) fn is_quiet(position: &Position, m: Move) -> bool {
    !position.is_capture(m) && m.kind() != MoveKind::ToQueen
}

/// What may lift a move above the others.
#[derive(Default)]
pub(super) struct Hints {
    pub from_table: Option<Move>,
    /// Whether the table's move has been searched already.
    pub is_tried: bool,
    pub killer: Option<Move>,
    pub before: [Arrival; 2],
}

/// Moves with their ranks. Most nodes end early, so they are picked and not sorted.
pub(super) struct Picker(ArrayVec<(i32, Move), MOST_MOVES>);

impl Picker {
    #[inline(always)]
    pub fn new() -> Picker {
        Picker(ArrayVec::new())
    }

    #[inline(always)]
    pub fn add_all<G: Geometry>(&mut self, position: &Position, history: &History, hints: &Hints) {
        let mut moves = MoveList::new();
        position.generate_on::<G>(&mut moves);
        let checks = Checks::of(position);
        for &m in &moves {
            let rank = if Some(m) == hints.from_table {
                if hints.is_tried {
                    continue;
                }
                FROM_TABLE
            } else if !is_quiet(position, m) {
                let class = if gains(position, m, -20) { GOOD_CAPTURE } else { BAD_CAPTURE };
                class + capture_rank(position, m)
            } else if Some(m) == hints.killer {
                KILLER
            } else {
                let is_check = checks.given_by(position, m);
                let bonus = if is_check && gains(position, m, 0) { CHECK } else { 0 };
                bonus + history.of(position, m, hints.before)
            };
            self.0.push((rank, m));
        }
    }

    /// Adds the captures and the promotions to a queen, of a side that is not in check.
    #[inline(always)]
    pub fn add_captures<G: Geometry>(&mut self, position: &Position) {
        let mut moves = MoveList::new();
        let last_rank = G::BOARD.promotion_rank(position.turn()) & G::BOARD.squares();
        let pushes = position.pawn_steps::<G>(position.by_role(Role::Pawn) & position.us())[0];
        position.generate_men_on::<G>(position.them() | pushes & last_rank, &mut moves);
        let king = position.our_king();
        for to in king_attacks(king) & position.them() {
            if position.their_attackers(to, position.occupied() ^ king).is_empty() {
                moves.push(Move::normal(king, to));
            }
        }
        for &m in &moves {
            if !is_quiet(position, m) && m.promotion().is_none_or(|role| role == Role::Queen) {
                self.0.push((capture_rank(position, m), m));
            }
        }
    }

    /// Drops the quiet moves that are left.
    #[inline(always)]
    pub fn skip_quiet(&mut self) {
        self.0.retain(|(rank, _)| !(BAD_CAPTURE / 2..KILLER).contains(rank));
    }

    #[inline(always)]
    pub fn pick(&mut self) -> Option<Move> {
        let highest = self.0.iter().map(|&(rank, _)| rank).max()?;
        let index = self.0.iter().position(|&(rank, _)| rank == highest)?;
        Some(self.0.swap_remove(index).1)
    }
}

/// The richest victim first, by the cheapest man.
#[inline(always)]
fn capture_rank(position: &Position, m: Move) -> i32 {
    16 * (booty(position, m) + m.promotion().map_or(0, worth)) - position.role_of(m.from()) as i32
}
