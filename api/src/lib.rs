//! The library. The `deepmate` crate exports all of it, and the command line, the Python module and
//! the web page reach chess through nothing else.
//!
//! A `Record` of a file, or a FEN, becomes a `Problem` under some `Options`. An `Engine`, which is a
//! `Solver` or a `Cluster`, turns that into an `Answer`. Many problems go through one ordered
//! pipeline, which a `Batch` delivers from and `Answers` is read from.

#![warn(missing_docs)]

mod answer;
mod batch;
mod bench;
#[cfg(feature = "checkpoint")]
mod checkpoint;
mod clock;
#[cfg(feature = "cluster")]
mod cluster;
mod diagram;
mod engine;
mod error;
mod explore;
mod limits;
mod memory;
mod monitor;
mod options;
mod pipeline;
mod popeye;
mod problem;
mod proof;
mod reader;
mod repair;
pub mod results;
mod scan;
mod solver;
mod threads;
#[cfg(target_family = "wasm")]
mod ticks;
mod tree;

pub use answer::{Answer, Progress};
pub use batch::Batch;
pub use bench::bench;
#[cfg(feature = "checkpoint")]
pub use checkpoint::Checkpoint;
pub use clock::Stopwatch;
#[cfg(feature = "cluster")]
pub use cluster::{
    Activity, Cluster, ClusterBuilder, Event, FirstMove, Job, JobPosition, Overview, Worker,
};
pub use deepmate_board::{Board, Rules};
pub use deepmate_endgames::Location as Tables;
pub use deepmate_formats::{
    notation::{Pieces, counted, one_line},
    read::PgnMoves,
    write::{
        notes::NOT_SEARCHED,
        pace::{Pace, core_time},
        results::Format,
    },
};
pub use deepmate_model::{
    Check, Goal, MAX_MATE, Stated, Verdict,
    analysis::{Duals, MoveStatus},
    audit::Audit,
};
#[cfg(feature = "cluster")]
pub use deepmate_proto::Link;
pub use deepmate_search::{MAX_HASH_MB, MAX_THREADS};
pub use diagram::Diagram;
pub use engine::{Answers, Engine};
pub use error::{Error, ErrorKind, Result};
pub use explore::{Candidate, Exploration};
pub use limits::{Cancel, Limits};
pub use options::Options;
pub use popeye::Popeye;
pub use problem::{Problem, Record};
pub use proof::{Verified, verify, verify_with};
pub use reader::Reader;
pub use repair::{Repair, Repairs};
pub use results::Writer;
pub use scan::{Finding, FindingKind, Puzzle, Scan, ScanOptions, ScannedGame};
pub use solver::{Solver, SolverBuilder};
pub use tree::{MainMove, Tree};

/// Building, listing and removing the endgame tables that [`Tables::open`] gives.
pub mod endgames {
    pub use deepmate_endgames::{
        BuildError, BuildProgress, Listed, Material, Tables, list, remove,
    };
}
