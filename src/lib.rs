//! Finds and proves forced mates in chess.

// The command line, which the binary and the Python package both run.
#[cfg(feature = "cli")]
mod bench;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod coordinator;
#[cfg(feature = "cli")]
mod jobs;
#[cfg(feature = "cli")]
mod play;
#[cfg(feature = "cli")]
mod remote;
#[cfg(feature = "cli")]
mod report;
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
