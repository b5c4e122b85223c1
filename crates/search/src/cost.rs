//! Proof numbers as logarithms. The arithmetic is exact, so every machine searches the same nodes.

/// The integer for one bit.
pub(crate) const BIT: i32 = 256;

/// The binary logarithm of a proof number, in units of [`BIT`].
pub(crate) type Cost = i32;

pub(crate) const PROVEN: Cost = 0;
pub(crate) const HOPELESS: Cost = u16::MAX as Cost;

const MANTISSA_SHIFT: u32 = 23 - BIT.ilog2();
const ONE: i32 = 127 * BIT;

/// A cost that is neither proven nor hopeless.
#[inline(always)]
pub(crate) fn open(cost: Cost) -> Cost {
    cost.clamp(PROVEN + 1, HOPELESS - 1)
}

/// Two to the power of `cost`, linear between whole bits.
#[inline(always)]
pub(crate) fn exp(cost: Cost) -> f32 {
    f32::from_bits(((cost.clamp(-100 * BIT, 100 * BIT) + ONE) as u32) << MANTISSA_SHIFT)
}

/// The inverse of [`exp`].
#[inline(always)]
pub(crate) fn log(value: f32) -> Cost {
    (value.to_bits() >> MANTISSA_SHIFT) as i32 - ONE
}

/// `cost` times a weight in hundredths.
#[inline(always)]
pub(crate) fn scaled(cost: Cost, percent: i32) -> Cost {
    cost * percent / 100
}
