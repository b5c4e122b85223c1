//! The mate search on one machine: a table of intervals, an exhaustive prover, a selective finder
//! and their threads. It does no I/O and reads no clock: it polls a [`Control`].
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

pub mod audit;
pub mod composer;
mod control;
mod covering;
mod finder;
mod fortress;
mod guide;
mod hunt;
#[doc(hidden)]
pub mod lab;
mod line;
mod mate_in_one;
mod memory;
mod net;
mod offers;
mod prover;
mod searcher;
mod session;
mod settings;
mod solve;
mod solver;
mod strategy;
mod table;

pub use control::{Control, NodeLimit, Unlimited};
pub use memory::{HashError, prefetch};
pub use solver::{MAX_HASH_MB, MAX_THREADS, STACK_BYTES, Solver};
