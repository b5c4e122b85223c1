//! The coordinator: gRPC, the job store and the proof check, around the scheduler.
//!
//! One thread, the engine, owns the scheduler and the store. The two services, for clients and for
//! workers, talk to it through its handle.

mod check;
mod connections;
mod engine;
mod guard;
mod jobs;
mod listener;
mod metrics;
mod server;
mod store;
mod workers;

pub use deepmate_scheduler::Settings;
pub use server::{Config, Server, TlsIdentity, runtime};
