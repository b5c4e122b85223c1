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
