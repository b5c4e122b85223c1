//! A guide that learns from the problem at hand.
//!
//! The built-in network is wrong about a few moves of most hard problems, and stays so however long
//! a search runs. So a search that has proved hard fits a copy of it to what it has seen: proofs of
//! side lines, work in vain, and easier variations of the problem. Short restarts try each new guide
//! from scratch, with weights drawn at random, while the first graph goes on.

pub mod inputs;
pub mod learner;
pub mod loss;
pub mod model;
pub mod online;
pub mod restart;
pub mod run;
pub mod variation;
pub mod walk;
