//! A worker: it takes tasks from a coordinator and searches them.
//!
//! [`TaskQueue`] and [`Executor`] do no I/O, so the simulator runs them as they are. The `network`
//! feature puts them behind a gRPC stream.

mod execute;
mod executor;
#[cfg(feature = "network")]
mod network;

#[cfg(feature = "network")]
mod pool;
mod queue;
#[cfg(feature = "network")]
mod uplink;

pub use executor::Executor;

#[cfg(feature = "network")]
pub use network::{Config, TurnedAway, run};
pub use queue::{Signal, TaskQueue};
