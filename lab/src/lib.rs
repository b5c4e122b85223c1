//! What the lab's programs share.

pub mod cluster;
pub mod suite;
pub mod weights;
