//! The exhaustive search: depth-bounded AND/OR, deepened at the root.

mod ordering;
mod schedule;
mod scout;
mod search;
#[cfg(test)]
mod tests;
mod trials;

pub(crate) use self::{ordering::FirstOrder, schedule::Schedule, search::Prover};
