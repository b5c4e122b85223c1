//! New problems, made from those of the suite.

use deepmate_board::{Board, Position, Role, Square, attacks::king_attacks};
use fastrand::Rng;

/// The position with one man moved a step, removed or added.
pub fn vary(position: &Position, rng: &mut Rng) -> Position {
    loop {
        let mut men: Vec<_> = position
            .occupied()
            .into_iter()
            .filter_map(|square| Some((square, position.piece_at(square)?)))
            .collect();
        let chosen = rng.usize(..men.len());
        let mut empty = |squares| {
            rng.choice((!position.occupied() & squares).into_iter().collect::<Vec<Square>>())
        };
        let (step, anywhere) =
            (empty(king_attacks(men[chosen].0)), empty(Board::Standard.squares()));
        match (rng.usize(..4), step, anywhere) {
            (0, _, Some(square)) => men.push((
                square,
                Role::ALL[rng.usize(..7).saturating_sub(3)].of(men[chosen].1.color),
            )),
            (1, ..) | (_, None, _) => drop(men.swap_remove(chosen)),
            (_, Some(square), _) => men[chosen].0 = square,
        }
        if let Ok(varied) = Position::from_men(&men, position.turn(), Board::Standard) {
            return varied;
        }
    }
}
