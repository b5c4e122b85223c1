//! The mate search on one machine: a table of intervals, an exhaustive prover, a selective finder,
//! a graph search and their threads.
//! It does no I/O and reads no clock: it polls a [`Control`].
//!
//! ```
//! use deepmate_board::{Board, Position, Rules};
//! use deepmate_model::Problem;
//! use deepmate_search::{Solver, Unlimited};
//!
//! let morphy = Position::from_fen("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1", Board::Standard)?;
//! let answer = Solver::new(16, 1)?.solve(&Problem::new(morphy, Rules::Problem), &Unlimited);
//! assert_eq!(answer.mate(), Some(2));
//! assert!(answer.is_shortest());
//! assert_eq!(morphy.san(answer.pv[0]), "Ra6");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod audit;
mod composer;
mod control;
mod cost;
mod draws;
mod driver;
mod finder;
mod graph;
mod guide;
mod kernels;
pub mod lab;
mod learning;
mod lock;
mod moremover;
mod prover;
mod repair;
mod review;
mod sampler;
mod searcher;
mod settings;
mod solver;
mod tables;
mod weighted;

pub use control::{Control, NodeLimit, Unlimited};
pub use deepmate_board::prefetch;
pub use driver::resources::{MAX_THREADS, STACK_BYTES};
pub use driver::resumable::{ResumableSearch, Turn, TurnOutcome};
pub use sampler::sample_branching;
pub use solver::Solver;
pub use tables::memory::{HashError, MAX_HASH_MB};
