//! What each search keeps at a vertex.

mod learned;
mod prover;
mod root;

pub(crate) use self::{
    learned::LearnedPool,
    prover::{Growth, ProverStats},
    root::RootStats,
};
