//! Drawing by weight.

use fastrand::Rng;

/// `None` if nothing has weight.
pub fn pick<T: Copy>(rng: &mut Rng, weighted: &[(T, f32)]) -> Option<T> {
    let mut left = rng.f32() * weighted.iter().map(|(_, weight)| weight).sum::<f32>();
    let is_reached = |&&(_, weight): &&(T, f32)| {
        left -= weight;
        weight > 0.0 && left <= 0.0
    };
    weighted.iter().find(is_reached).map(|&(item, _)| item)
}
