//! A worker: it takes tasks from a coordinator and searches them.
//!
//! [`TaskQueue`] and [`Executor`] do no I/O, so the simulator runs them as they are. [`run`] puts
//! them behind a gRPC stream.

mod execute;
mod executor;
mod learned;
mod network;
mod pool;
mod queue;
mod uplink;

pub use executor::Executor;
pub use network::{Config, Session, TurnedAway, run};
pub use queue::{Signal, TaskQueue};
