//! Carrying out the stages of [`deepmate_model::driver`] on one machine.

pub(crate) mod context;
pub(crate) mod distance;
pub(crate) mod hint;
mod line;
mod position;
mod refutation;
pub(crate) mod resources;
mod restore;
pub(crate) mod resumable;
mod strategy;
mod threads;
pub(crate) mod work;
