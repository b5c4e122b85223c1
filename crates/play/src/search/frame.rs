//! How deep and how wide a node is searched.

/// The window and the place of a node.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub alpha: i32,
    pub beta: i32,
    pub depth: i32,
    pub ply: usize,
    /// Whether the node is expected to fail high.
    pub is_cut: bool,
}

impl Frame {
    #[inline(always)]
    pub fn is_principal(&self) -> bool {
        self.beta - self.alpha > 1
    }

    /// The frame of a child, which is asked only whether it beats `alpha`.
    #[inline(always)]
    pub fn scout(&self, depth: i32) -> Frame {
        Frame {
            alpha: -self.alpha - 1,
            beta: -self.alpha,
            depth,
            ply: self.ply + 1,
            is_cut: !self.is_cut,
        }
    }

    #[inline(always)]
    pub fn child(&self, depth: i32) -> Frame {
        Frame {
            alpha: -self.beta,
            is_cut: !self.is_cut && !self.is_principal(),
            ..self.scout(depth)
        }
    }
}

/// Grows with the logarithms of the depth and of the move's place.
#[inline(always)]
pub(super) fn late_move_reduction(depth: i32, tried: i32) -> i32 {
    // The bits of a float are nearly its binary logarithm; this is it in sixteenths.
    let log = |number: i32| ((number as f32).to_bits() >> 19) as i32 - (127 << 4);
    (log(depth) * log(tried + 1) + 800) / 1200
}
