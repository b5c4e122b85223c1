//! What one thread learns as it searches: which quiet moves do well, and how the evaluation errs.

use deepmate_board::{Move, Position, Role};

use crate::eval::MOST;

const MOST_HISTORY: i32 = 1 << 14;
const ERROR_BITS: u32 = 14;
/// An error of [`MOST_HISTORY`] corrects the evaluation by this many centipawns.
const MOST_CORRECTION: i32 = 64;

/// A man of a colour and the square that it goes to. No move has the code 0.
pub(super) type Arrival = usize;
const ARRIVALS: usize = 12 * 64 + 1;

#[inline(always)]
pub(super) fn arrival(position: &Position, m: Move) -> Arrival {
    let man = 6 * position.turn() as usize + position.role_of(m.from()) as usize - 1;
    1 + 64 * man + m.to() as usize
}

pub(super) struct History {
    /// How well quiet moves have done: in all, and after each of the last two moves.
    plain: Vec<i16>,
    after: Vec<i16>,
    /// How searches have differed from the evaluation: by the pawns, and by each side's other men.
    errors: Vec<i16>,
}

#[inline(always)]
fn nudge(count: &mut i16, bonus: i32) {
    *count += (bonus - i32::from(*count) * bonus.abs() / MOST_HISTORY) as i16;
}

impl History {
    pub fn new() -> History {
        History {
            plain: vec![0; 2 << 12],
            after: vec![0; ARRIVALS * ARRIVALS],
            errors: vec![0; 3 << ERROR_BITS],
        }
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
        let (plain, after) = History::places(position, m, before);
        nudge(&mut self.plain[plain], bonus);
        for place in after {
            nudge(&mut self.after[place], bonus);
        }
    }

    #[inline(always)]
    fn error_places(position: &Position) -> [usize; 3] {
        let pawns = position.by_role(Role::Pawn);
        let place = |table: usize, men: u64| {
            let mixed = (men ^ position.turn() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            table << ERROR_BITS | (hash >> (64 - ERROR_BITS)) as usize
        };
        [
            place(0, pawns.0),
            place(1, (position.us() & !pawns).0),
            place(2, (position.them() & !pawns).0),
        ]
    }

    /// An evaluation, less its usual error. A lead fades as the fifty-move rule comes near.
    #[inline(always)]
    pub fn corrected(&self, position: &Position, value: i32) -> i32 {
        let error: i32 = History::error_places(position)
            .iter()
            .map(|&place| i32::from(self.errors[place]))
            .sum();
        let faded = value * (256 - i32::from(position.counter().min(100))) / 256;
        (faded + error * MOST_CORRECTION / MOST_HISTORY).clamp(-MOST, MOST)
    }

    #[inline(always)]
    pub fn correct(&mut self, position: &Position, error: i32, depth: i32) {
        let bonus = (2 * error * depth).clamp(-MOST_HISTORY / 4, MOST_HISTORY / 4);
        for place in History::error_places(position) {
            nudge(&mut self.errors[place], bonus);
        }
    }
}
