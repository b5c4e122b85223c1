//! Problems that are like a given one. Many are easier, and have the same mechanism.

use deepmate_board::{Bitboard, Color, Piece, Position, Role, Square, attacks::king_attacks};
use fastrand::Rng;

/// The position with one man moved a step, removed or added. `None` if that made it illegal.
pub fn vary(position: &Position, rng: &mut Rng) -> Option<Position> {
    let chosen = draw(position.occupied(), rng)?;
    let (man, empty) =
        (position.piece_at(chosen)?, position.board().squares() & !position.occupied());
    match rng.usize(..4) {
        0 => {
            let role = Role::ALL[rng.usize(..7).saturating_sub(3)];
            changed(position, None, Some((draw(empty, rng)?, role.of(man.color))))
        }
        1 => changed(position, Some(chosen), None),
        _ => changed(position, Some(chosen), Some((draw(empty & king_attacks(chosen), rng)?, man))),
    }
}

/// The position with a man less for one side.
pub(super) fn weaken(position: &Position, side: Color, rng: &mut Rng) -> Option<Position> {
    let chosen = draw(position.men_of(side) & !position.by_role(Role::King), rng)?;
    changed(position, Some(chosen), None)
}

fn draw(squares: Bitboard, rng: &mut Rng) -> Option<Square> {
    rng.choice(squares)
}

fn changed(
    position: &Position,
    removed: Option<Square>,
    added: Option<(Square, Piece)>,
) -> Option<Position> {
    let kept = position.occupied().into_iter().filter(|&square| Some(square) != removed);
    let men: Vec<_> =
        kept.filter_map(|square| Some((square, position.piece_at(square)?))).chain(added).collect();
    Position::from_men(&men, position.turn(), position.board()).ok()
}
