//! Answers as sentences, result files, solutions and proof files.

pub mod certificate;
pub mod notes;
pub mod pace;
pub mod pgn;
pub mod results;
pub mod solution;
