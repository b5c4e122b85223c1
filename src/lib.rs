//! Finds and proves forced mates in chess.
//!
//! ```
//! use std::time::Duration;
//!
//! use deepmate::{Limits, Problem, Solver};
//!
//! let solver = Solver::new()?;
//! let morphy = Problem::new("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1")?;
//! let answer = solver.solve(&morphy, &Limits::none().time(Duration::from_secs(10)))?;
//! assert_eq!((answer.mate, answer.shortest), (Some(2), true));
//! assert_eq!(answer.san[0], "Ra6");
//!
//! let proof = solver.prove(&answer, &Limits::none())?;
//! assert_eq!(deepmate::verify(proof.as_bytes())?.mate, 2);
//! # deepmate::Result::<()>::Ok(())
//! ```
//!
//! A [`Problem`] is a position with its [`Options`]; a [`Reader`] gives those of a file. A
//! [`Solver`] turns it into an [`Answer`] within some [`Limits`], and a [`Writer`] stores that.
//!
//! Calls need no special stack, print nothing, and leave no thread behind. A bug in a search comes
//! back as an [`Error`], unless the program is built with `panic = "abort"`.
//!
//! | feature | adds |
//! |---|---|
//! | `cluster` (default) | `Cluster`, with tokio and tonic |
//! | `cli` (default) | the `deepmate` command |

#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod api;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

pub use api::*;

// The command line, which the binary and the Python package both run.
#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod coordinator;
#[cfg(feature = "cli")]
mod disk;
#[cfg(feature = "cli")]
mod jobs;
#[cfg(feature = "cli")]
mod play;
#[cfg(feature = "cli")]
mod popeye;
#[cfg(feature = "cli")]
mod remote;
#[cfg(feature = "cli")]
mod report;
#[cfg(feature = "cli")]
mod scan;
#[cfg(feature = "cli")]
mod serve;
#[cfg(feature = "cli")]
mod solution;
#[cfg(feature = "cli")]
mod solve;
#[cfg(feature = "cli")]
mod tables;
#[cfg(feature = "cli")]
mod uci;
#[cfg(feature = "cli")]
mod verify;
#[cfg(feature = "cli")]
mod worker;

#[cfg(feature = "cli")]
use cli::BadInput;
