//! Which move to try next: the table's, good captures, the killer, checks, then by their history.

use arrayvec::ArrayVec;
use deepmate_board::{
    Bitboard, Geometry, MOST_MOVES, Move, MoveKind, MoveList, Position, Role,
    attacks::{bishop_attacks, king_attacks, knight_attacks, pawn_attacks, rook_attacks},
};

use super::exchange::{booty, gains, worth};

const FROM_TABLE: i32 = 1 << 30;
const GOOD_CAPTURE: i32 = 1 << 24;
const KILLER: i32 = 1 << 20;
const CHECK: i32 = 1 << 14;
const BAD_CAPTURE: i32 = -(1 << 20);
const MOST_HISTORY: i32 = 1 << 14;

/// A man of a colour and the square that it goes to. No move has the code 0.
pub(super) type Arrival = usize;
const ARRIVALS: usize = 12 * 64 + 1;

#[inline(always)]
pub(super) fn arrival(position: &Position, m: Move) -> Arrival {
    let man = 6 * position.turn() as usize + position.role_of(m.from()) as usize - 1;
    1 + 64 * man + m.to() as usize
}

#[inline(always)]
pub(super) fn is_quiet(position: &Position, m: Move) -> bool {
    !position.is_capture(m) && m.kind() != MoveKind::ToQueen
}

/// How well quiet moves have done: in all, and after each of the last two moves.
pub(super) struct History {
    plain: Vec<i16>,
    after: Vec<i16>,
}

impl History {
    pub fn new() -> History {
        History { plain: vec![0; 2 << 12], after: vec![0; ARRIVALS * ARRIVALS] }
    }

    #[inline(always)]
    fn places(position: &Position, m: Move, before: [Arrival; 2]) -> (usize, [usize; 2]) {
        let plain = (position.turn() as usize) << 12 | usize::from(m.to_bits() & 0xfff);
        let now = arrival(position, m);
        (plain, [before[0] * ARRIVALS + now, before[1] * ARRIVALS + now])
    }

    #[inline(always)]
    pub fn of(&self, position: &Position, m: Move, before: [Arrival; 2]) -> i32 {
        let (plain, [last, earlier]) = History::places(position, m, before);
        i32::from(self.plain[plain]) + i32::from(self.after[last]) + i32::from(self.after[earlier])
    }

    #[inline(always)]
    pub fn reward(&mut self, position: &Position, m: Move, before: [Arrival; 2], bonus: i32) {
        let nudge = |count: &mut i16| {
            *count += (bonus - i32::from(*count) * bonus.abs() / MOST_HISTORY) as i16;
        };
        let (plain, after) = History::places(position, m, before);
        nudge(&mut self.plain[plain]);
        for place in after {
            nudge(&mut self.after[place]);
        }
    }
}

/// What may lift a move above the others.
pub(super) struct Hints<'a> {
    pub from_table: Option<Move>,
    pub killer: Option<Move>,
    pub history: &'a History,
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
    pub fn add_all<G: Geometry>(&mut self, position: &Position, hints: &Hints) {
        let mut moves = MoveList::new();
        position.generate_on::<G>(&mut moves);
        let (king, occupied) = (position.their_king(), position.occupied());
        let (diagonal, straight) = (bishop_attacks(king, occupied), rook_attacks(king, occupied));
        let (pawn, knight) = (pawn_attacks(!position.turn(), king), knight_attacks(king));
        let checks = [pawn, knight, diagonal, straight, diagonal | straight, Bitboard::EMPTY];
        for &m in &moves {
            let rank = if Some(m) == hints.from_table {
                FROM_TABLE
            } else if !is_quiet(position, m) {
                let class = if gains(position, m, -20) { GOOD_CAPTURE } else { BAD_CAPTURE };
                class + capture_rank(position, m)
            } else if Some(m) == hints.killer {
                KILLER
            } else {
                let is_check = checks[position.role_of(m.from()) as usize - 1].contains(m.to());
                let bonus = if is_check && gains(position, m, 0) { CHECK } else { 0 };
                bonus + hints.history.of(position, m, hints.before)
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

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Drops the quiet moves that are left.
    #[inline(always)]
    pub fn skip_quiet(&mut self) {
        self.0.retain(|(rank, _)| !(BAD_CAPTURE / 2..KILLER).contains(rank));
    }

    #[inline(always)]
    pub fn pick(&mut self) -> Option<Move> {
        let (index, _) = self.0.iter().enumerate().max_by_key(|(_, (rank, _))| *rank)?;
        Some(self.0.swap_remove(index).1)
    }
}

/// The richest victim first, by the cheapest man.
#[inline(always)]
fn capture_rank(position: &Position, m: Move) -> i32 {
    16 * (booty(position, m) + m.promotion().map_or(0, worth)) - position.role_of(m.from()) as i32
}
