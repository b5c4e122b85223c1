//! The cluster's decisions, as a state machine that does no I/O and reads no clock, so that the
//! same code runs under gRPC, under seeded faults and under a simulated clock.
//!
//! Tell a [`Scheduler`] what happened, call [`Scheduler::advance`] with the time, and carry out
//! the [`Effects`]. Messages may be lost, repeated and reordered.

mod distance;
mod exchange;
mod fault;
mod find;
mod graph;
mod job;
mod message;
mod position;
mod priority;
mod prove;
mod recheck;
mod requests;
mod results;
mod scheduler;
mod settings;
mod solution;
mod survey;
mod view;
mod workers;

pub use exchange::Exchange;
pub use fault::Fault;
pub use graph::VertexRecord;
pub use job::{Background, ProofState, StoredMate};
pub use job::{Conclusion, Evidence, JobRules, SearchState, Submission};

pub use message::{
    Assignment, ChildBound, JobId, Order, PositionId, Report, Searched, Step, TaskId, TaskKind,
    TaskResult, WorkerId,
};
pub use priority::SPARE_RANK;
pub use recheck::RECHECK_ONE_IN;
pub use scheduler::{Effects, Scheduler};
pub use settings::{FINDER_NODE_COST, MOST_PROOF_STEPS, Settings};
pub use survey::SurveyDetails;
pub use view::{MoveView, PositionView, WorkerView};
