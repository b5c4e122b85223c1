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
//! A `Cluster` does the same on many machines, and [`Engine`] is what the two have in common.
//!
//! Calls need no special stack, print nothing, and leave no thread behind. A bug in a search comes
//! back as an [`Error`], unless the program is built with `panic = "abort"`.
//!
//! | feature | adds |
//! |---|---|
//! | `cluster` (default) | `Cluster`, with tokio and tonic |
//! | `checkpoint` (default) | `Checkpoint`, with prost |
//! | `cli` (default) | the `deepmate` command |

pub use deepmate_api::*;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;
