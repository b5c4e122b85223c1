//! The words that every part of deepmate shares, and the rules that need no search of their own.
//!
//! A distance counts the attacker's moves up to and including the mate, whoever is on move:
//! a checkmate on the board has distance 0.

/// Gives each variant the word that JSON and result files have for it.
macro_rules! words {
    ($name:ident: $($variant:ident $word:literal),* $(,)?) => {
        impl $name {
            /// Its word in JSON and in result files.
            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $word),* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

pub mod analysis;
mod answer;
pub mod audit;
pub mod composer;
mod control;
pub mod driver;
pub mod effort;
pub mod example;
pub mod forecast;
pub mod hint;
mod interval;
mod node;
mod problem;
pub mod refutation;
pub mod repair;
mod review;
pub mod stipulation;
mod strategy;
mod task;

pub use answer::{Answer, Check, KeyMove, Review, Spoiled, Stated, Verdict};
pub use control::{Control, NodeLimit, Unlimited};
pub use interval::{Contradiction, Distance, Interval, MAX_MATE, NEVER};
pub use node::Node;
pub use problem::{Goal, Problem, Solution, Source, StatedMate, Test};
pub use strategy::Strategy;
pub use task::{Bound, GraphProgress, Method, Outcome, Task};

/// Changes whenever keys change, or a fault is mended that could have made a bound wrong.
/// Bounds from another solver version must not be trusted, unless a migration vouches for them.
pub const SOLVER_VERSION: u32 = 2;
pub use review::prefer_parry;
