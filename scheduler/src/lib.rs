//! The cluster's decisions, as a state machine that does no I/O and reads no clock, so that the
//! same code runs under gRPC, under seeded faults and under a simulated clock.
//!
//! Tell a [`Scheduler`] what happened, call [`Scheduler::advance`] with the time, and carry out
//! the [`Effects`]. Messages may be lost, repeated and reordered.

mod agenda;
mod closing;
mod crew;
mod exchange;
mod find;
mod graph;
mod inquiry;
mod job;
mod message;
mod prove;
mod quest;
mod scheduler;
mod settings;
mod view;

pub use exchange::Exchange;
pub use graph::VertexRecord;
pub use job::{Conclusion, Evidence, JobRules, Progress, Submission};
pub use message::{
    Assignment, Finding, Glimpse, JobId, Kind, Order, PositionId, Report, Searched, Step, TaskId,
    WorkerId,
};
pub use prove::SPARE_RANK;
pub use scheduler::{Effects, Scheduler};
pub use settings::{FINDER_NODE_COST, MOST_PROOF_STEPS, Settings};
pub use view::{MoveView, PositionView, WorkerView};
