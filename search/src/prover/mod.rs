//! The exhaustive search: depth-bounded AND/OR, deepened at the root.

mod ordering;
mod search;

pub(crate) use self::{ordering::FirstOrder, search::Prover};
