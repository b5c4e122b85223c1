//! The library. `lib.rs` exports its public types; the command line also uses what lies under them.

mod analysis;
mod answer;
mod builder;
pub(crate) mod case;
mod claims;
#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod composer;
pub(crate) mod earlier;
mod error;
pub(crate) mod files;
mod limits;
pub(crate) mod line;
pub(crate) mod memory;
pub(crate) mod monitor;
pub(crate) mod options;
mod pipeline;
mod problem;
pub(crate) mod proof;
pub(crate) mod resume;
pub(crate) mod scan;
mod solver;
mod tables;
pub(crate) mod text;
pub(crate) mod threads;

pub use answer::{Answer, Audit, Stated, Verdict};
pub use builder::SolverBuilder;
#[cfg(feature = "cluster")]
pub use cluster::{Cluster, ClusterBuilder};
pub use composer::{Pieces, Tree};
pub use error::{Error, ErrorKind, Result};
pub use files::{Format, Reader, Writer};
pub use limits::{Cancel, Limits};
pub use options::{Board, Goal, Options, PgnMoves, Rules};
pub use problem::Problem;
pub use proof::{Verified, verify};
pub use scan::{Finding, FindingKind, Puzzle, Scan, ScanOptions, ScannedGame};
pub use solver::{Answers, Progress, Solver};
pub use tables::Tables;
