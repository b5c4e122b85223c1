//! The composer's test of a moremover, which has something to show at any moment.
//!
//! It keeps an interval for each position in and beside the variations of full length, and the tree
//! is read from those. Each position that could still change the tree is a question. The prover takes
//! the questions from the mate backwards, while the selective searches go round all of them.

mod main_line;
mod questions;
mod schedule;
mod seed;
mod tree;
mod until_mate;
mod vertices;

pub(crate) use schedule::test;
pub(crate) use until_mate::UntilMate;
