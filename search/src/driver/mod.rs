//! Which search gets which position next, and how their bounds become an answer.

pub(crate) mod context;
pub(crate) mod distance;
mod hint;
mod line;
mod position;
pub(crate) mod resources;
mod restore;
pub(crate) mod resumable;
mod strategy;
mod threads;
