//! What the lab's programs share.

pub mod suite;
pub mod weights;
