//! The words that every part of deepmate shares.
//!
//! A distance counts the attacker's moves up to and including the mate, whoever is on move:
//! a checkmate on the board has distance 0.

pub mod analysis;
mod answer;
pub mod audit;
pub mod driver;
pub mod effort;
pub mod forecast;
pub mod hint;
mod interval;
mod node;
mod problem;
pub mod solution;
pub mod stipulation;
mod strategy;
mod task;

pub use answer::{Answer, KeyMove, Verdict};
pub use interval::{Contradiction, Distance, Interval, MAX_MATE, NEVER};
pub use node::Node;
pub use problem::{Goal, Problem};
pub use strategy::Strategy;
pub use task::{Bound, Method, Outcome, Task};

/// Changes whenever keys change, or a fault is mended that could have made a bound wrong.
/// Bounds from another solver version must not be trusted, unless a migration vouches for them.
pub const SOLVER_VERSION: u32 = 2;
