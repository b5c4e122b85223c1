//! What the searches remember: intervals, proof numbers, killer moves and endgames.

pub(crate) mod busy;
pub(crate) mod costs;
pub(crate) mod endgames;
pub(crate) mod export_queue;
pub(crate) mod history;
pub(crate) mod intervals;
pub(crate) mod killers;
pub(crate) mod memory;
pub(crate) mod no_mates;
pub(crate) mod proof_numbers;
pub(crate) mod set;
pub(crate) mod view;
