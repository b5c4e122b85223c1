//! The cluster's decisions, as a state machine that does no I/O and reads no clock, so that the
//! same code runs under gRPC, under seeded faults and under a simulated clock.
//!
//! Tell a [`Scheduler`] what happened, call [`Scheduler::advance`] with the time, and carry out
//! the [`Ready`]. Messages may be lost, repeated and reordered.

mod clock;
mod distance;
mod exchange;
mod fault;
mod graph;
mod job;
mod load;
mod message;
mod position;
mod priority;
mod prove;
mod recheck;
mod requests;
mod root;
mod scheduler;
mod settings;
mod solution;
mod stats;
mod submission;
mod view;
mod whole;
mod workers;

pub use clock::JobRules;
pub use exchange::Exchange;
pub use fault::Fault;
pub use graph::VertexRecord;
pub use message::{
    Assignment, ChildBound, JobId, Learned, LongProof, Order, PositionId, Report, Searched, Step,
    TaskId, TaskKind, TaskResult, Work, WorkerId,
};
pub use priority::Priority;
pub use scheduler::{Ready, Scheduler};
pub use settings::{MOST_PROOF_STEPS, Settings};
pub use submission::{Conclusion, Draft, Evidence, SearchState, StateChange, Submission};
pub use view::{Activity, PositionView, WorkerView};
