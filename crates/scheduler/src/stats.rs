//! What each search keeps at a vertex.

mod finder;
mod learned;
mod prover;
mod root;

pub(crate) use self::{
    finder::{FinderStats, HOPELESS},
    learned::LearnedPool,
    prover::{Growth, ProverStats},
    root::RootStats,
};
