//! The further inputs of the graph search's network. A long mate lives on the defender's lack of
//! freedom, so these say which of his men can move, and with what material on the board.

use deepmate_board::{Bitboard, Color, Geometry, Position, Role, attacks::king_attacks};

use super::{
    activity::Activity,
    features::{FEATURES, Feature, LEVELS, level, spread, starts},
};

/// How many values each feature has.
const WIDTHS: [usize; 13] = [
    LEVELS * 4,
    LEVELS * 4,
    LEVELS * 4,
    LEVELS * 4,
    3 * 3 * 3,
    8 * 3,
    LEVELS * 2,
    81,
    81,
    32,
    LEVELS * 8,
    4 * 8,
    LEVELS * 4 * 3,
];
const STARTS: [usize; WIDTHS.len() + 1] = starts(&WIDTHS);
pub const GRAPH_FEATURES: usize = FEATURES + 2 * STARTS[WIDTHS.len()];

const OFFICERS: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

/// `attacked` says that the attacker has just moved.
#[inline(always)]
pub fn freedom<G: Geometry>(
    position: &Position,
    attacked: bool,
    activity: &Activity,
) -> [Feature; WIDTHS.len()] {
    let Activity { attacker, defender, is_check, threatens_mate } = activity;
    let color = position.turn() ^ attacked;
    let (attackers, defenders) = (position.men_of(color), position.men_of(!color));
    let (king, other_king) = match attacked {
        true => (position.our_king(), position.their_king()),
        false => (position.their_king(), position.our_king()),
    };
    let forcing = usize::from(*is_check) + 2 * usize::from(*threatens_mate);
    let (mut mobility, mut safe_moves) = ([0; 4], 0);
    let (mut attacking, mut defending) = (0, 0);
    let pawns = position.by_role(Role::Pawn);
    let mut balance = (pawns & attackers).count() as i32 - (pawns & defenders).count() as i32;
    for (index, worth) in [3, 3, 5, 9].into_iter().enumerate() {
        let (moves, safe) = defender.moves_of(OFFICERS[index]);
        mobility[index] = level(moves) * 4 + safe.min(3);
        safe_moves += safe;
        let men = position.by_role(OFFICERS[index]);
        let (ours, theirs) = ((men & attackers).count(), (men & defenders).count());
        (attacking, defending) = (attacking * 3 + ours.min(2), defending * 3 + theirs.min(2));
        balance += worth * (ours as i32 - theirs as i32);
    }
    let (promotions, safe_promotions) = defender.moves_of(Role::Pawn);
    let open = G::BOARD.squares() & !defenders & !defender.guarded;
    let mut room = king_attacks(king) & open;
    for _ in 0..6 {
        room = spread(room) & open;
    }
    let runners = free_pawns(pawns & attackers, position.occupied(), color);
    let lead = runners.last().map_or(0, |square| square.rank() as usize);
    let mut features = [
        mobility[0],
        mobility[1],
        mobility[2],
        mobility[3],
        (promotions.div_ceil(4).min(2) * 3 + safe_promotions.div_ceil(4).min(2)) * 3 + forcing,
        defender.movers.count().min(7) * 3 + forcing,
        // In check, the legal moves hide what the men could do.
        level((attacker.guarded & !defenders).count()) * 2 + usize::from(*is_check),
        attacking,
        defending,
        (balance / 2 + 16).clamp(0, 31) as usize,
        level(room.count()) * 8 + king.distance(other_king) as usize,
        runners.count().min(3) * 8 + lead,
        (level(safe_moves) * 4 + defender.pawn_moves.min(3)) * 3 + forcing,
    ];
    let start = FEATURES + usize::from(attacked) * STARTS[WIDTHS.len()];
    for (feature, offset) in features.iter_mut().zip(STARTS) {
        *feature += start + offset;
    }
    features
}

/// The pawns with no man on the file before them, on a board turned so that they move up.
#[inline(always)]
fn free_pawns(pawns: Bitboard, occupied: Bitboard, color: Color) -> Bitboard {
    let turned = |squares: Bitboard| color.fold_wb(squares, squares.flip_vertical());
    let mut behind = turned(occupied).0 >> 8;
    behind |= behind >> 8;
    behind |= behind >> 16;
    behind |= behind >> 32;
    turned(pawns) & !Bitboard(behind)
}
