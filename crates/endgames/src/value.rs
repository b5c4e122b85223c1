//! What a table says of a position, and the byte that stores it.

/// The result for the side to move, in the winner's moves. It ignores the fifty-move rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Win(u16),
    /// `Loss(0)` is checkmate.
    Loss(u16),
    Draw,
}

/// A value in a byte, larger where it is better for the side to move: a loss in `n` is `n`,
/// a draw 128, and a win in `n` is `256 - n`.
pub(crate) type Code = u8;

pub(crate) const DRAW: Code = 128;

/// The longest mate of five men, in KPPvKP. It uses up the byte.
pub(crate) const LONGEST_MATE: u8 = 127;

impl Value {
    #[inline(always)]
    pub(crate) fn from_code(code: Code) -> Value {
        match code {
            ..DRAW => Value::Loss(code.into()),
            DRAW => Value::Draw,
            _ => Value::Win(code.wrapping_neg().into()),
        }
    }
}

/// What a move is worth to its player, given the code of the position that it leads to.
///
/// A move that would win in 128 is taken to win in 127. That changes no position's value, since
/// whoever can play such a move has another that wins within [`LONGEST_MATE`].
#[inline(always)]
pub(crate) fn back_up(code: Code) -> Code {
    if code < DRAW { (!code).max(DRAW + 1) } else { code.wrapping_neg() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backing_up_changes_sides_and_counts_the_winners_moves() {
        for code in 0..=Code::MAX {
            let expected = match Value::from_code(code) {
                Value::Loss(moves) => Value::Win((moves + 1).min(127)),
                Value::Win(moves) => Value::Loss(moves),
                Value::Draw => Value::Draw,
            };
            assert_eq!(Value::from_code(back_up(code)), expected);
        }
    }
}
