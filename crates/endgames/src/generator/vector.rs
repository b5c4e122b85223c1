//! Runs a loop with the processor's best instructions.

use deepmate_board::{Board, Geometry, WithGeometry};

/// Compiles a block, with all that it inlines, once for each instruction set.
macro_rules! vectorised {
    ($body:block) => {
        $crate::generator::vector::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}

pub(super) use vectorised;

pub(super) fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    struct Work<F>(F);

    impl<R, F: FnOnce() -> R> WithGeometry for Work<F> {
        type Output = R;

        fn run<G: Geometry>(self) -> R {
            G::outlined(self.0)
        }
    }

    Board::Standard.dispatch(Work(body))
}
