//! What the lab's programs share.

pub mod cluster;
pub mod measure;
pub mod suite;
pub mod weights;
