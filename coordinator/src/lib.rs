//! The coordinator: gRPC, the job store and the proof check, around the scheduler.
//!
//! One thread, the engine, owns the scheduler and the store. Everything else talks to it through
//! a [`Handle`].

mod check;
mod connections;
mod dashboard;
mod engine;
mod faults;
mod guard;
mod handle;
mod jobs;
mod listener;
mod metrics;
mod parts;
mod searches;
mod server;
mod store;
mod workers;

pub use dashboard::local::{LocalReport, LocalSolver, LocalTask};
pub use handle::{Handle, JobError, JobOptions, MOST_OPEN_JOBS, Snapshot};
pub use server::{Config, Server, TlsIdentity};
