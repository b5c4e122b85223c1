//! Tables store positions without the right to take en passant. This adds it.

use deepmate_board::{MoveKind, Position};

use crate::value::{Code, back_up};

/// The exact code of a position, given the codes that `stored` finds in the tables.
#[inline(always)]
pub(crate) fn exact_code(
    position: &Position,
    stored: impl Fn(&Position) -> Option<Code>,
) -> Option<Code> {
    let code = stored(position)?;
    if position.en_passant().is_none() {
        Some(code)
    } else {
        with_captures(position, code, &stored)
    }
}

#[cold]
fn with_captures(
    position: &Position,
    without: Code,
    stored: &dyn Fn(&Position) -> Option<Code>,
) -> Option<Code> {
    // Where the capture is the only move, the stored stalemate must not count as a choice.
    position.legal_moves().into_iter().try_fold(Code::MIN, |best, m| {
        let is_capture = m.kind() == MoveKind::EnPassant;
        Some(best.max(if is_capture { back_up(stored(&position.play(m))?) } else { without }))
    })
}

#[cfg(test)]
mod tests {
    use deepmate_board::Board;

    use super::*;
    use crate::value::{DRAW, Value};

    #[test]
    fn a_losing_capture_counts_only_where_it_is_forced() {
        let stored = |position: &Position| {
            Some(if position.occupied().count() == 5 { DRAW } else { 7u8.wrapping_neg() })
        };
        for (fen, value) in [
            ("8/8/8/8/Pp6/1K1B4/8/k7 b - a3 0 1", Value::Loss(7)),
            ("8/8/8/8/Pp6/1K2B3/8/k7 b - a3 0 1", Value::Draw),
        ] {
            let position = Position::from_fen(fen, Board::Standard).unwrap();
            assert_eq!(exact_code(&position, stored).map(Value::from_code), Some(value));
        }
    }
}
