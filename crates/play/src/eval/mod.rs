//! What a position is worth without a search: a sum of table entries, tapered from the
//! middlegame to the endgame.

mod terms;
mod weights;

use deepmate_board::{Bitboard, Board, Geometry, Position, Role, Square, hot};

pub use self::{
    terms::{Tally, tally},
    weights::Weights,
};

/// The phase of the initial position; with only kings and pawns it is 0.
pub const FULL_PHASE: i32 = 24;
/// No evaluation is higher, however many queens there are.
pub(crate) const MOST: i32 = 9_000;
/// A lead in pieces of less than this, in pawns, seldom wins without a pawn.
const WINNING_LEAD: i32 = 4;

struct Sum<'a> {
    weights: &'a Weights,
    total: [i32; 2],
}

impl Tally for Sum<'_> {
    #[inline(always)]
    fn add(&mut self, entry: usize, count: i32) {
        let [middlegame, endgame] = self.weights.0[entry];
        self.total[0] += middlegame * count;
        self.total[1] += endgame * count;
    }
}

#[inline(always)]
pub fn phase(position: &Position) -> i32 {
    let minor = position.by_role(Role::Knight) | position.diagonal();
    let phase =
        minor.count() + 2 * position.straight().count() + position.by_role(Role::Queen).count();
    (phase as i32).min(FULL_PHASE)
}

/// Whether the evaluation is the tapered sum alone.
#[inline(always)]
pub fn is_linear(position: &Position) -> bool {
    let pawns = position.by_role(Role::Pawn);
    pawns.intersects(position.us())
        && pawns.intersects(position.them())
        && !has_opposite_bishops(position)
}

/// Whether the only pieces are a bishop each, on different colours.
#[inline(always)]
fn has_opposite_bishops(position: &Position) -> bool {
    let bishops = position.diagonal();
    (position.straight() | position.by_role(Role::Knight)).is_empty()
        && bishops.count() == 2
        && (bishops & position.us()).count() == 1
        && (bishops & Bitboard::LIGHT_SQUARES).count() == 1
}

/// In centipawns, for the side to move.
#[inline(always)]
pub(crate) fn evaluate<G: Geometry>(weights: &Weights, position: &Position) -> i32 {
    hot!(G, {
        let value = if G::BOARD == Board::Mini {
            let pawns = position.by_role(Role::Pawn);
            let worth = |men| force(position, men) + (pawns & men).count() as i32;
            100 * (worth(position.us()) - worth(position.them()))
        } else {
            let mut sum = Sum { weights, total: [0; 2] };
            tally(position, &mut sum);
            let ([middlegame, endgame], phase) = (sum.total, phase(position));
            let value = (middlegame * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE;
            match () {
                _ if is_linear(position) => value,
                _ if has_opposite_bishops(position) => value / 2,
                _ => in_ending(position, value),
            }
        };
        value.clamp(-MOST, MOST)
    })
}

/// The worth of the pieces among `men`, in pawns.
#[inline(always)]
fn force(position: &Position, men: Bitboard) -> i32 {
    let count = |set: Bitboard| (set & men).count() as i32;
    3 * count(position.by_role(Role::Knight) | position.diagonal())
        + 5 * count(position.straight())
        + count(position.by_role(Role::Queen))
}

/// Corrects the sum where a side has no pawn: a small lead draws, and a large one must corner
/// the king.
#[inline(always)]
fn in_ending(position: &Position, value: i32) -> i32 {
    let (mut strong, mut weak) = (position.us(), position.them());
    let (mut hunter, mut prey) = (position.our_king(), position.their_king());
    if value < 0 {
        (strong, weak, hunter, prey) = (weak, strong, prey, hunter);
    }
    let pawns = position.by_role(Role::Pawn);
    let lead = force(position, strong) - force(position, weak);
    let has_only_knights = (strong & !position.by_role(Role::Knight)).count() == 1;
    if pawns.is_disjoint(strong) && (lead < WINNING_LEAD || has_only_knights && lead <= 6) {
        return value / 8;
    }
    if lead < WINNING_LEAD {
        return value;
    }
    let steps = |a: Square, b: Square| a.file().distance(b.file()) + a.rank().distance(b.rank());
    // A lone bishop helps to mate only in a corner of its colour.
    let bishop = (position.diagonal() & strong).single_square();
    let colour = bishop.filter(|_| position.straight().is_disjoint(strong)).map(Square::is_light);
    let corners = Bitboard::CORNERS.into_iter();
    let corners = corners.filter(|corner| colour.is_none_or(|light| corner.is_light() == light));
    let to_corner = corners.map(|corner| steps(prey, corner)).min().unwrap_or(0) as i32;
    value + value.signum() * (20 * (7 - to_corner) + 8 * (14 - steps(hunter, prey) as i32))
}

#[cfg(test)]
mod tests {
    use deepmate_board::{Color, WithGeometry};

    use super::*;

    struct Value(Position);

    impl WithGeometry for Value {
        type Output = i32;

        fn run<G: Geometry>(self) -> i32 {
            evaluate::<G>(&Weights::learned(), &self.0)
        }
    }

    fn with_colours_changed(position: &Position) -> Position {
        let epd = position.epd();
        let placement = epd.split(' ').next().unwrap().rsplit('/').collect::<Vec<_>>().join("/");
        let change = |c: char| if c.is_ascii_alphabetic() { (c as u8 ^ 0x20) as char } else { c };
        let turn = if position.turn() == Color::White { 'b' } else { 'w' };
        let fen = format!("{} {turn} - -", placement.chars().map(change).collect::<String>());
        Position::from_fen(&fen, Board::Standard).unwrap()
    }

    #[test]
    fn both_colours_are_judged_alike() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let others = rng.usize(1..=30);
            let position = Position::random(Board::Standard, others, &mut |n| rng.usize(..n));
            let value = |position| Board::Standard.dispatch(Value(position));
            assert_eq!(value(position), value(with_colours_changed(&position)), "{position:?}");
        }
    }
}
